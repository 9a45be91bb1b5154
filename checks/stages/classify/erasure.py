"""One partition's share of an erasure (E1)."""

from msgspec.structs import replace

from evidence_ledger.checks.stages.classify import doubts, recorded
from evidence_ledger.checks.stages.classify.grounds import RunGrounds, forget_grounds
from evidence_ledger.checks.stages.classify.tenants import Tenants
from evidence_ledger.checks.stages.items import Command, ErasureStart
from evidence_ledger.checks.stages.keys import SHARE, run_key
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.text import clear_caches
from evidence_ledger.schemas import commands


def erase(stage: Stage, tenants: Tenants, item: Command, erasure: commands.Erase) -> None:
    """The command follows this partition's earlier claims to WEIGH, so that none of them comes after it."""
    doubts.give_up(stage, item.tenant)
    tenants.add_tombstone(item.tenant, erasure.what, erasure.target)
    if isinstance(erasure, commands.EraseRun):
        recorded.forget_run(stage, run_key(item.tenant, erasure.target))
        RunGrounds(stage, run_key(item.tenant, erasure.target)).forget()
    else:
        recorded.forget_texts(stage, item.tenant, erasure.target)
        forget_grounds(stage, item.tenant, erasure.target)
    clear_caches()
    stage.outbox.erased = True
    stage.outbox.erased_tenants.append(item.tenant)

    share = item.event_key + SHARE
    for partition in range(stage.partitions):
        part = replace(item, at=stage.now, event_key=share, gate=stage.partition, index=partition)
        stage.send("weigh", partition, part)
    start = ErasureStart(
        at=stage.now,
        event_key=share,
        results=stage.partitions,
        reply_to=None,
        command=item,
        marks=stage.marks(),
    )
    stage.send("gate", stage.partition, start)
