"""Our own stage code, for a framework that hands over one record at a time and keeps the state itself.

A peer is spared the numbering of items and the search for expired keys, for which its store has no call.
"""

from functools import cache

from benchmarks.speed.peers import REPLIES, SETTINGS, reply_to
from evidence_ledger.checks.stages.items import Entry, decode_item
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.pipeline import STAGES
from evidence_ledger.checks.stages.state import State
from evidence_ledger.checks.stages.wire import key_and_value
from evidence_ledger.schemas import codec, public_form, topics

INPUTS = {stage: SETTINGS.topic(topic) for stage, topic in topics.STAGE_INPUTS.items()}


class _Disk:
    """`get` is set for each record, as a framework's state may be used only while it hands one over."""

    def keys(self, prefix, start):
        return iter(())


_disk, _outbox = _Disk(), Outbox()


@cache
def _stage(name, partition):
    return STAGES[name](State(_disk), partition, SETTINGS.partitions, _outbox)


def handle(name, partition, millis, headers, value, get):
    """The changes to the state, and the topic, partition, key and value of each record to send."""
    _disk.get = get
    stage = _stage(name, partition)
    if name == "classify":
        stage.handle(Entry(millis * 1000, public_form.join(value, headers or ()), "", reply_to(headers)))
    else:
        stage.handle(decode_item(value))
    changes = stage.state.take_changes()
    stage.state.changes_stored()
    records = [(INPUTS[receiver], number, None, item) for receiver, number, item in _outbox.items]
    for topic, key, record, event in _outbox.records:
        records.append((SETTINGS.topic(topic), partition, *key_and_value(key, record, event)))
    for client, answer in _outbox.replies:
        records.append((REPLIES, topics.reply_partition(client), client.encode(), codec.encode(answer)))
    _outbox.clear()
    return changes, records
