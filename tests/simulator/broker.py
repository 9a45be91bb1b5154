"""Kafka as lists, and what a task needs of a worker. Whatever would wait for the network yields to the schedule."""

import types
from collections import defaultdict, deque
from typing import NamedTuple

from evidence_ledger.checks.stages.state import MemoryDisk
from evidence_ledger.schemas import codec, public_form, topics

START_MS = 1_800_000_000_000


class Record(NamedTuple):
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: tuple

    @property
    def serialized_value_size(self):
        return len(self.value or b"")

    @property
    def content(self):
        return self.key, self.value, self.headers


def decode(topic, record):
    if topic in (topics.ADMITTED, topics.REQUESTS):
        return codec.decode(record.key)
    return codec.decode(public_form.join(record.value, record.headers))


def without_prefix(topic_name):
    return topic_name.partition(".")[2]


class Broker:
    """Every topic partition, and the clock that stamps their records."""

    def __init__(self):
        self.now_ms = START_MS
        self.logs = defaultdict(list)
        self.replies = []

    def append(self, topic_name, partition, key, value, headers=()):
        log = self.logs[topic_name, partition]
        log.append(Record(partition, len(log), self.now_ms, key, value, tuple(headers)))
        if topic_name == topics.REPLIES.name:
            self.replies.append(log[-1])

    def records(self, topic):
        return [record for (name, _), log in sorted(self.logs.items()) if name == topic.name for record in log]

    async def end_offset(self, tp):
        return len(self.logs[without_prefix(tp.topic), tp.partition])

    async def last_records(self, tp, count):
        return self.logs[without_prefix(tp.topic), tp.partition][-count:]


@types.coroutine
def pause():
    yield


def finish(coroutine):
    """Run one that waits for nothing but the schedule."""
    while advance(coroutine):
        pass


def advance(coroutine):
    """False when it has ended."""
    try:
        coroutine.send(None)
    except StopIteration:
        return False
    return True


class Link:
    """One task's outputs on their way to the broker. Each partition keeps its order, and a crash loses the rest."""

    def __init__(self, broker):
        self._broker = broker
        self.waiting = {}
        self._sent = 0

    def send(self, topic, partition, key, value, headers=()):
        self._sent += 1
        queue = self.waiting.setdefault((without_prefix(topic), partition), deque())
        queue.append((self._sent, key, value, headers))

    send_later = send

    def deliver(self, destination, count):
        queue = self.waiting[destination]
        for _ in range(min(count, len(queue))):
            _, key, value, headers = queue.popleft()
            self._broker.append(*destination, key, value, headers)
        if not queue:
            del self.waiting[destination]

    def deliver_all(self):
        for destination, queue in list(self.waiting.items()):
            self.deliver(destination, len(queue))

    def confirmation(self):
        last = self._sent

        async def wait():
            while any(queue[0][0] <= last for queue in self.waiting.values()):
                await pause()

        return types.SimpleNamespace(wait=wait)


class Changelog:
    """What a stage partition has committed. It outlives every task."""

    def __init__(self, path):
        self.disk = MemoryDisk()
        self.path = path

    def write(self, changes, _offset):
        self.disk.write(changes)

    def purge_after(self, _erasures):
        pass

    async def finish_purge(self):
        pass


class SimulatedTransactions:
    """Each takes a turn of the schedule, and commits when the changes reach the `Changelog`."""

    async def commit(self, changes, offset):
        await pause()
        return 0
