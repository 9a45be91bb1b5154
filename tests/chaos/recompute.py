"""What the stages should have written, worked out afresh from the logs.

Of the inner topics only the order is used: which sender's item came next. Each item's content is recomputed.
"""

from collections import defaultdict, deque

from evidence_ledger.checks.stages.items import Entry, decode_item
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.pipeline import STAGES, Pipeline
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.streams.packets import decode_packet


def _entry(record):
    """None for what CLASSIFY itself wrote to the entry topic."""
    headers = {name: value.decode(errors="replace") for name, value in record.headers}
    if topics.PACKET_HEADER in headers:
        return None
    origin = headers.get(topics.ORIGIN_HEADER) or f"partition {record.partition}, offset {record.offset}"
    event = public_form.join(record.value, record.headers)
    return Entry(record.timestamp * 1000, event, origin, headers.get(topics.REPLY_HEADER))


def _turns(name, records):
    """By partition: an Entry, or the name of the sender whose next item it is."""
    turns, taken = defaultdict(deque), defaultdict(int)
    for record in records:
        if name == "classify" and (entry := _entry(record)):
            turns[record.partition].append(entry)
            continue
        packet = decode_packet(record.value)
        for number in range(packet.first, packet.first + len(packet.items)):
            if number == taken[record.partition, packet.sender]:
                taken[record.partition, packet.sender] += 1
                turns[record.partition].append(packet.sender)
    return turns


def recomputed_chains(inputs, partitions):
    """The hash of every ledgered record, by topic, partition and sequence number."""
    outbox, mail, chains = Outbox(), defaultdict(deque), {}
    turns = {name: _turns(name, records) for name, records in inputs.items()}
    stages = [kind(State(MemoryDisk()), n, partitions, outbox) for kind in STAGES.values() for n in range(partitions)]

    def step(stage):
        waiting = turns[stage.name][stage.partition]
        if not waiting or not (isinstance(waiting[0], Entry) or mail[waiting[0], stage.name, stage.partition]):
            return False
        turn = waiting.popleft()
        stage.handle(
            turn if isinstance(turn, Entry) else decode_item(mail[turn, stage.name, stage.partition].popleft())
        )
        for name, partition, item in outbox.items:
            mail[f"{stage.name}{stage.partition}", name, partition].append(item)
        chains.update({(topic.name, each.partition, each.sequence): each.chain for topic, _, each, _ in outbox.records})
        outbox.clear()
        return True

    while sum(step(stage) for stage in stages):
        pass
    return chains


def memory_without_faults(entry_records, except_tenant):
    """One partition, no Kafka, each event finished before the next."""
    pipeline, memory = Pipeline(lambda *_: State(MemoryDisk())), {}
    for record in sorted(entry_records, key=lambda each: (each.timestamp, each.offset)):
        if entry := _entry(record):
            pipeline.run("classify", 0, entry)
            changes = [each for topic, _, each, _ in pipeline.outbox.records if topic is topics.CHANGES]
            changes = [each for each in changes if each.tenant != except_tenant]
            memory.update({each.claim_id: (each.status, each.level, each.independent_sources) for each in changes})
            pipeline.outbox.clear()
    return memory
