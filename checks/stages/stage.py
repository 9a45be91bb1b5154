"""What the three stages have in common.

A stage is a deterministic function of the items of one input partition. It reads no clock: its time is log time,
made strictly increasing, so that an item's time also tells its place in the order. It changes only its `State` and
its `Outbox`, and knows nothing of delivery.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

import msgspec

from evidence_ledger.checks.stages.items import AnyItem, Compact, Question, encode_item
from evidence_ledger.checks.stages.state import FATAL, State
from evidence_ledger.schemas.answers import Answer, Ledgered, Mark
from evidence_ledger.schemas.digests import link
from evidence_ledger.schemas.times import SECOND, from_micros
from evidence_ledger.schemas.topics import Topic

log = logging.getLogger(__name__)

RULES_VERSION = 2
"""Each verdict names it (V2). A release whose stages write other bytes for the same log has a higher one."""

_META = b"h"
_EXPIRY = b"x"
_SWEEP_EVERY = 60 * SECOND
_SWEEP_AT_MOST = 2_000


class Outbox:
    """What a stage has made since its driver last emptied this."""

    def __init__(self) -> None:
        self.items: list[tuple[str, int, bytes]] = []
        """Stage, partition and encoded item."""
        self.records: list[tuple[Topic, str, Ledgered, bytes]] = []
        """Topic, key, record and, for an admission, the encoded event; all for the stage's own partition number."""
        self.replies: list[tuple[str, Answer]] = []
        self.questions: list[Question] = []
        self.erased = False
        """Text was erased, so deleted values must also leave the disk."""

    def clear(self) -> None:
        self.items, self.records, self.replies, self.questions, self.erased = [], [], [], [], False


class StageMeta(Compact):
    now: int = 0
    next_sweep: int = 0
    chains: dict[str, tuple[int, str]] = {}
    open_questions: int = 0


_meta = msgspec.msgpack.Decoder(StageMeta)


class Stage(ABC):
    name: ClassVar[str]

    def __init__(self, state: State, partition: int, partitions: int, outbox: Outbox) -> None:
        self.state, self.partition, self.partitions, self.outbox = state, partition, partitions, outbox
        self.meta = state.get(_META, _meta) or StageMeta()
        self.now = self.meta.now

    def handle(self, item: AnyItem) -> None:
        self.advance(item.at)
        self.process(item)

    def advance(self, after: int) -> None:
        meta = self.meta
        self.now = meta.now = (after if after > meta.now else meta.now) + 1
        self.state.put(_META, meta)
        if self.now >= meta.next_sweep:
            self._sweep()

    @abstractmethod
    def process(self, item: AnyItem) -> None: ...

    def send(self, stage: str, partition: int, item: AnyItem) -> None:
        self.outbox.items.append((stage, partition, encode_item(item)))

    def publish(self, topic: Topic, key: str, record: Ledgered, event: bytes = b"") -> None:
        """Add a record to this partition's hash chain for the topic, and send it there."""
        sequence, previous = self.meta.chains.get(topic.name, (0, ""))
        record.partition, record.sequence, record.recorded_at = self.partition, sequence + 1, from_micros(self.now)
        link(record, previous)
        self.meta.chains[topic.name] = (record.sequence, record.chain)
        self.outbox.records.append((topic, key, record, event))

    def marks(self) -> list[Mark]:
        chains = sorted(self.meta.chains.items())
        return [Mark(stream=name, partition=self.partition, sequence=sequence) for name, (sequence, _) in chains]

    def expire_at(self, time: int, key: bytes) -> None:
        """Have `expire` called with the key once log time has passed `time`."""
        self.state.put(_EXPIRY + time.to_bytes(8) + key, True)

    def expire(self, key: bytes) -> None:
        self.state.delete(key)

    def _sweep(self) -> None:
        horizon = _EXPIRY + self.now.to_bytes(8)
        due = [entry for entry in self.state.keys(_EXPIRY, _SWEEP_AT_MOST) if entry < horizon]
        for entry in due:
            self.state.delete(entry)
            self.expire(entry[len(horizon) :])
        self.meta.next_sweep = self.now + (0 if len(due) == _SWEEP_AT_MOST else _SWEEP_EVERY)


@contextmanager
def contained(event_key: bytes, give_up: Callable[[], None]) -> Iterator[None]:
    """A rule that fails would fail the same way for ever, so it must cost only its own event (L3)."""
    try:
        yield
    except FATAL:
        raise
    except Exception:
        log.exception("an item of %r made a rule fail", event_key)
        give_up()
