"""One partition's share of an erasure (E1)."""

from msgspec.structs import replace

from evidence_ledger.checks.stages.classify import doubts, recorded
from evidence_ledger.checks.stages.classify.grounds import RunGrounds, forget_grounds
from evidence_ledger.checks.stages.classify.tenants import Tenants
from evidence_ledger.checks.stages.items import AnySubRequest, Command, ErasureStart, SubResult
from evidence_ledger.checks.stages.keys import SHARE, run_key
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.text import clear_caches
from evidence_ledger.schemas import commands


def erase(stage: Stage, tenants: Tenants, item: Command, erasure: commands.Erase) -> None:
    """What many runs have read goes in pieces. The request's gate sends the command again for each."""
    tenants.add_tombstone(item.tenant, erasure.what, erasure.target)
    if _forget_some(stage, item.tenant, erasure):
        again: list[tuple[int, AnySubRequest]] = [(stage.partition, item)]
        result = SubResult(stage.now, item.event_key, item.index, follow_ups=again, follow_up_stage=stage.name)
        stage.send("gate", item.gate, result)
    else:
        _pass_on(stage, item)


def _forget_some(stage: Stage, tenant: str, erasure: commands.Erase) -> bool:
    """Returns whether more may be left."""
    if isinstance(erasure, commands.EraseRun):
        recorded.forget_run(stage, run_key(tenant, erasure.target))
        RunGrounds(stage, run_key(tenant, erasure.target)).forget()
        return False
    has_more_texts = recorded.forget_texts(stage, tenant, erasure.target)
    has_more_grounds = forget_grounds(stage, tenant, erasure.target)
    return has_more_texts or has_more_grounds


def _pass_on(stage: Stage, item: Command) -> None:
    """The command follows this partition's earlier claims to WEIGH, so that none of them comes after it."""
    doubts.give_up(stage, item.tenant)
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
