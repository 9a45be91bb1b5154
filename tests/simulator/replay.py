"""What the stages give for a run's logs when they are driven without tasks."""

from msgspec.structs import replace

from evidence_ledger.checks.stages.items import Entry
from evidence_ledger.checks.stages.keys import SharedKeys
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.pipeline import STAGES, Pipeline
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.schemas import topics
from evidence_ledger.streams.inputs import entry_items
from evidence_ledger.streams.packets import SequenceTracker, decode_packet
from tests.simulator.cluster import SECRET


def _items(run, slot):
    """Those that the slot took, in order, with why it set them aside. Each comes under the rules that handled it."""
    numbers = SequenceTracker()
    for record in slot.input:
        if record.offset not in slot.versions:  # deleted unread
            numbers.resynchronize = []
            continue
        run.rules.set_version(slot.versions[record.offset])
        if slot.stage == "classify":
            items = entry_items(record, numbers.unpack, SECRET)
        else:
            items = numbers.unpack(decode_packet(record.value))
        for number, item in enumerate(items):
            cause = slot.causes.get((record.offset, number)) or slot.causes.get((record.offset, None))
            yield replace(item, at=min(item.at, record.timestamp * 1000)) if cause else item, cause


def _give(stage, item, cause):
    if cause:
        stage.set_aside(item, cause)
    else:
        stage.handle(item)


def _new_stage(run, slot, disk, outbox):
    return STAGES[slot.stage](State(disk), slot.partition, run.trouble.partitions, outbox)


def chains(run, *, save_each):
    """Each ledgered record's hash, with no checkpoint at all, or with a new owner after every item."""
    outbox = Outbox()
    for slot in run.cluster.slots:
        disk = MemoryDisk()
        stage = _new_stage(run, slot, disk, outbox)
        for item, cause in _items(run, slot):
            _give(stage, item, cause)
            if save_each:
                disk.write(stage.state.take_changes())
                stage = _new_stage(run, slot, disk, outbox)
    return {(topic.name, record.partition, record.sequence): record.chain for topic, _, record, _ in outbox.records}


def traces_of_faults(run):
    """What WEIGH stored or announced for an item on which a rule failed."""
    for slot in run.cluster.of_stage("weigh"):
        disk = MemoryDisk()
        for item, cause in _items(run, slot):
            stage = _new_stage(run, slot, disk, Outbox())
            run.rules.raised = []
            _give(stage, item, cause)
            changes = stage.state.take_changes()
            stored = [key for key, value in changes.items() if value not in (None, disk.get(key))]
            stored = [key for key in stored if key != SharedKeys.META]
            failed_in = [name for name in run.rules.raised if not name.endswith(".expire")]
            if failed_in and (stored or stage.outbox.records):
                yield f"{failed_in[0]} left {stored} and {len(stage.outbox.records)} records"
            disk.write(changes)


def changes_on_one_partition(run):
    """Each event is finished before the next begins."""
    pipeline = Pipeline(lambda *_: State(MemoryDisk()))
    for sent in run.fleet.sent.values():
        pipeline.run("classify", 0, Entry(sent.record.timestamp * 1000, sent.record.value))
    return [record for topic, _, record, _ in pipeline.outbox.records if topic is topics.CHANGES]


def memory(changes):
    """The last word on each claim."""
    in_order = sorted(changes, key=lambda change: change.sequence)
    return {each.claim_id: (each.status, each.level, each.independent_sources) for each in in_order}
