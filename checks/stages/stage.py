"""What the three stages have in common.

A stage is a deterministic function of the items of one input partition. It reads no clock: its time is log time,
made strictly increasing, so that an item's time also tells its place in the order. It changes only its `State` and
its `Outbox`, and knows nothing of delivery.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar, TypeVar

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.items import (
    INTERNAL_ERROR,
    LIMIT_EXCEEDED,
    AnyItem,
    Compact,
    Entry,
    Resize,
    encode_item,
)
from evidence_ledger.checks.stages.keys import SharedKeys
from evidence_ledger.checks.stages.outbox import Outbox, Savepoint
from evidence_ledger.checks.stages.state import FATAL, State
from evidence_ledger.checks.text import MEETING_VERSION
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.answers import Ledgered, Mark
from evidence_ledger.schemas.digests import link
from evidence_ledger.schemas.events import Unreadable
from evidence_ledger.schemas.limits import LARGEST_MESSAGE, InvalidEvent, MessageSize
from evidence_ledger.schemas.owners import NOBODY
from evidence_ledger.schemas.sequences import next_sequence
from evidence_ledger.schemas.times import DAY, SECOND, from_micros
from evidence_ledger.schemas.topics import Topic

T = TypeVar("T")

log = logging.getLogger(__name__)

RULES_VERSION = 2
"""Each verdict names it (V2). A release whose stages write other bytes for the same log has a higher one."""

KEYS_AT_A_TIME = 500
"""How many keys one piece of background work may go through."""

_SWEEP_EVERY = 60 * SECOND
_BUSY_SWEEP_EVERY = SECOND
"""While things keep falling due. A minute's worth at once would hold up the verdicts behind it."""
_SWEEP_AT_MOST = 2_000
_SWEEP_WRITES = 20_000
"""One run that falls due may hold thousands of texts."""


class StageMeta(Compact):
    """A stage's own bookkeeping, which it holds in memory and stores with every change."""

    now: int = 0
    next_sweep: int = 0
    chains: dict[str, tuple[int, str]] = {}
    """By topic, the last sequence number and hash."""
    open_questions: int = 0
    meeting_version: int = 0
    """In CLASSIFY, the version for which it has had the stored claims keyed anew."""
    message_size: MessageSize = LARGEST_MESSAGE
    resized_at: int = 0
    next_barrier: int = 0
    """In GATE, when it next looks for events that have waited too long."""
    fatal: list[str] = []
    """In CLASSIFY, the hashes of the records that were set aside lately."""
    fatal_until: int = 0
    era: int = 0
    """How often the deployment has been repartitioned."""


_meta = msgspec.msgpack.Decoder(StageMeta)


def stored_meta(state: State) -> StageMeta:
    return state.get(SharedKeys.META, _meta) or StageMeta(meeting_version=MEETING_VERSION)


class Stage(ABC):
    """One state machine on one partition. A driver calls `handle` with each item, and empties the outbox."""

    name: ClassVar[str]
    erased_at_a_time: ClassVar[int] = KEYS_AT_A_TIME
    """An erasure goes through so many runs or claims, and then lets other events have their turn."""

    def __init__(self, state: State, partition: int, partitions: int, outbox: Outbox) -> None:
        self.state = state
        self.partition = partition
        self.partitions = partitions
        self.outbox = outbox
        self.meta = stored_meta(self.state)
        self.now = self.meta.now
        self._first_expiry = b""
        """None is stored below this key. A sweep starts here, and not among the deletions of all earlier sweeps."""

    def handle(self, item: AnyItem) -> None:
        """Raises only what is FATAL, after which this stage must not be used again."""
        self.upgrade(item.at)
        self.advance(item.at)
        self.apply(item)

    def upgrade(self, at: int) -> None:  # noqa: B027  (most stages have nothing to do)
        """Begin whatever state from an earlier release needs. It does nothing the second time."""

    def advance(self, after: int) -> None:
        """Move log time on, and do what has fallen due."""
        self.tick(after)
        if self.now >= self.meta.next_sweep:
            self.sweep()

    def tick(self, after: int) -> None:
        self.now = self.meta.now = max(after, self.meta.now) + 1

    def set_aside(self, item: AnyItem, cause: str) -> None:
        """In place of `handle`, for an item that ends the process: its event fails, and nothing else is done."""
        self.tick(item.at)
        self.contain(partial(self.fail, error=InvalidEvent(INTERNAL_ERROR, cause)), item)

    def ledger_set_aside(self, origin: str, cause: str) -> None:
        """As a rejection that belongs to no tenant. It keeps none of the items, as no erasure would find them."""
        said = f"{origin}: {cause}".encode()
        notice = Unreadable(tenant=NOBODY, code=INTERNAL_ERROR, message=cause, original=said, original_size=len(said))
        self.send("classify", self.partition, Entry(self.now, codec.encode(notice), origin))

    def apply(self, item: AnyItem) -> None:
        if isinstance(item, Resize):
            self.contain(self.resize, item)
            return
        error = self.contain(self.process, item)
        if isinstance(error, InvalidEvent):  # no fault so far, but refusing the event may meet one
            error = self.contain(partial(self.fail, error=error), item)
        if error is not None:
            self.contain(partial(self.fail, error=error), item)

    def resize(self, item: Resize) -> None:
        size = MessageSize(item.message_bytes)
        if (item.at, size) > (self.meta.resized_at, self.meta.message_size):
            self.meta.resized_at = item.at
            self.meta.message_size = size

    @abstractmethod
    def process(self, item: AnyItem) -> None:
        """Do what the item asks, changing only the state and the outbox. It must not block.

        It may raise at any point. All that it did is then undone, and `fail` is called.
        """

    @abstractmethod
    def fail(self, item: AnyItem, error: Exception) -> None:
        """See that the item's event still gets an answer, by as little code as can be."""

    def contain(self, work: Callable[[T], None], argument: T) -> Exception | None:
        """Run the work whole or not at all, and return what it raised. Calls must not nest.

        This is the only place where a fault is caught. A rule that fails would fail the same way after every
        restart, so it must cost only its own event (invariant 8). So would a record that Kafka refuses for its size.
        """
        self.state.commit()
        savepoint = self.outbox.savepoint()
        try:
            work(argument)
            self.outbox.check_sizes(savepoint, self.meta.message_size.value)
            self._commit()
        except FATAL:
            raise
        except Exception as error:
            self._roll_back(savepoint)
            if not isinstance(error, InvalidEvent):
                log.exception("a rule failed in %s, on %s", self.name, _describe(argument))
                self.outbox.faults.append("rule")
            return error
        return None

    def _commit(self) -> None:
        self.state.put(SharedKeys.META, self.meta)
        self.state.commit(self.meta.message_size.value)

    def _roll_back(self, savepoint: Savepoint) -> None:
        self.outbox.rollback(savepoint)
        self.state.rollback()
        stored = stored_meta(self.state)
        self.meta = replace(stored, now=self.now, next_sweep=self.meta.next_sweep)  # time goes on
        self._commit()

    def send(self, stage: str, partition: int, item: AnyItem) -> None:
        self.outbox.items.append((stage, partition, encode_item(item)))

    def publish(self, topic: Topic, key: str, record: Ledgered, event: bytes = b"") -> None:
        """Add a record to this partition's hash chain for the topic, and send it there."""
        sequence, previous = self.meta.chains.get(topic.name, (0, ""))
        record.partition = self.partition
        record.sequence = next_sequence(sequence, self.meta.era)
        record.recorded_at = from_micros(self.now)
        link(record, previous)
        self.meta.chains[topic.name] = (record.sequence, record.chain)
        self.state.put(SharedKeys.META, self.meta)
        self.outbox.records.append((topic, key, record, event))

    def marks(self) -> list[Mark]:
        """Where each of this partition's chains ends."""
        chains = sorted(self.meta.chains.items())
        return [Mark(stream=name, partition=self.partition, sequence=sequence) for name, (sequence, _) in chains]

    def expire_at(self, time: int, key: bytes) -> None:
        """Have `expire` called with the key once log time has passed `time`."""
        entry = _expiry_key(time) + key
        self._first_expiry = min(self._first_expiry, entry)
        self.state.put(entry, True)

    def continue_soon(self, key: bytes) -> None:
        """Have `expire` called with the key before the next item, for work that is done in pieces."""
        self.expire_at(self.now, key)
        self.meta.next_sweep = self.now

    def expire(self, key: bytes) -> None:
        self.state.delete(key)

    def sweep(self) -> None:
        end = _expiry_key(self.now)
        due = self.state.keys(SharedKeys.EXPIRY, _SWEEP_AT_MOST, start=self._first_expiry, end=end)
        self._first_expiry = min(due, default=end)
        self.meta.next_sweep = self.now
        if not due:
            self.meta.next_sweep += _SWEEP_EVERY
        elif len(due) < _SWEEP_AT_MOST:
            self.meta.next_sweep += _BUSY_SWEEP_EVERY
        most_writes = self.state.writes + _SWEEP_WRITES
        for entry in due:
            if self.state.writes > most_writes:  # the rest is due before the next item
                self.meta.next_sweep = self.now
                return
            if self.contain(self._expire_entry, entry) is not None:
                self.contain(self._postpone_entry, entry)

    def _expire_entry(self, entry: bytes) -> None:
        self.state.delete(entry)
        self.expire(entry[EXPIRY_KEY_BYTES:])

    def _postpone_entry(self, entry: bytes) -> None:
        self.state.delete(entry)
        self.expire_at(self.now + DAY, entry[EXPIRY_KEY_BYTES:])


def refusal_for(error: Exception) -> str:
    """The public reason for work that was undone."""
    if isinstance(error, InvalidEvent) and error.code == LIMIT_EXCEEDED:
        return LIMIT_EXCEEDED
    return INTERNAL_ERROR


def _expiry_key(time: int) -> bytes:
    return SharedKeys.EXPIRY + time.to_bytes(8)


EXPIRY_KEY_BYTES = len(_expiry_key(0))


def _describe(argument: object) -> str:
    """For the log, which must hold no outside text but ids."""
    if isinstance(argument, Entry):
        return f"a record from {argument.origin!r}"
    if isinstance(argument, bytes):
        return f"the key {argument!r}"
    return f"a {type(argument).__name__} of {getattr(argument, 'event_key', b'')!r}"
