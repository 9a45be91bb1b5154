"""One stage on one partition. State and position move together (invariant 3).

Changes wait in memory while outputs leave. A checkpoint then goes in this order, which `docs/internals/guarantees.md`
examines: outputs confirmed, one Kafka transaction with the changes and the offset, RocksDB.
"""

import asyncio
import logging
import math
import time
from pathlib import Path
from typing import Any, Protocol

import msgspec
from aiokafka import TopicPartition
from msgspec.structs import replace

from evidence_ledger.checks.stages.classify.stage import Classify
from evidence_ledger.checks.stages.items import AnyItem, Entry
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.pipeline import STAGES
from evidence_ledger.checks.stages.state import Changes, Disk, DiskFailure, State
from evidence_ledger.connections.control import Control, SetAside
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams import metrics
from evidence_ledger.streams.crash_loop import STRIKES, CrashLoopGuard
from evidence_ledger.streams.inputs import Batch, entry_items
from evidence_ledger.streams.judging import Deadlines, home_of
from evidence_ledger.streams.outputs import Outputs
from evidence_ledger.streams.packets import Packet, decode_packet
from evidence_ledger.streams.position import POSITION, Position, decode_position
from evidence_ledger.streams.redo import PublishedRecords, RedoDiffers, Tails
from evidence_ledger.streams.registry import Registry
from evidence_ledger.streams.sender import Sender
from evidence_ledger.streams.settings import StreamSettings

log = logging.getLogger(__name__)

_RULES_OF_UNSIGNED_PACKETS = 1


class Store(Protocol):
    """The local copy of one changelog partition."""

    @property
    def disk(self) -> Disk: ...

    @property
    def path(self) -> Path: ...

    def write(self, changes: Changes, changelog_offset: int) -> None: ...

    def purge_after(self, erasures: int) -> None: ...

    async def finish_purge(self) -> None: ...


class Committer(Protocol):
    """Saves changes and an input offset together, or neither."""

    async def commit(self, changes: Changes, offset: int) -> int:
        """Returns the changelog offset of the last change."""


class Shared(Protocol):
    """What the tasks of a worker have in common."""

    settings: StreamSettings
    partitions: int
    sender: Sender
    registry: Registry
    control: Control


class Task:
    """Feeds one partition's input to a stage, sends what the stage makes, and saves its state and position."""

    def __init__(self, stage: str, partition: int, store: Store, transactions: Committer, shared: Shared) -> None:
        self.name = stage
        self.partition = partition
        self.input = TopicPartition(shared.settings.topic(topics.STAGE_INPUTS[stage]), partition)
        self._store = store
        self._transactions = transactions
        self._settings = shared.settings
        self._sender = shared.sender
        self._control = shared.control
        self.state = State(store.disk)
        self.position = self.state.get(POSITION, decode_position) or Position(shared.partitions)
        self.position.check(str(self), shared.partitions, accept_changed_rules=self._settings.accepts_other_output)
        self.position.adopt_secret(str(self), self._control.secret.id, accept_loss=self._settings.accept_loss)
        self._saved_offset = self.position.offset
        self._outbox = Outbox()
        self._stage = STAGES[stage](self.state, partition, shared.partitions, self._outbox)
        if isinstance(self._stage, Classify):
            self._stage.registered = shared.registry.schemas
        self._outputs = Outputs(stage, partition, self.position, shared.sender, shared.settings, self._control.secret)
        self._published = PublishedRecords(self._settings, stage, partition)
        self._redo_may_differ = False
        self._crash_guard = CrashLoopGuard(store.path / "SUSPECTS")
        self._deadlines = Deadlines(self._stage)
        self._one_at_a_time = asyncio.Lock()
        self.unsaved_since: float | None = None
        self.unsaved_bytes = 0
        self.uncommitted_seconds = 0.0
        """Of work that a crash would undo, also while its checkpoint is under way."""
        self.last_input_at = 0.0

    def __str__(self) -> str:
        return f"{self.name} partition {self.partition}"

    async def begin(self, tails: Tails) -> None:
        """Say in the changelog that work is under way, before any output can leave."""
        if not self.position.drained:
            await self._published.load(tails, self._stage.marks(), self.position.accepted_until)
            # Asked second, so that all that was loaded follows from the input before this offset.
            self.position.redo_until = await tails.end_offset(self.input)
            self._redo_may_differ = self._settings.accepts_other_output
            self.position.fruitless_starts += 1
        if self._redo_may_differ:
            self.position.numbers.reserve_epoch()
        if self.position.rules == _RULES_OF_UNSIGNED_PACKETS:
            self.position.unsigned_until = await tails.end_offset(self.input)
        self._take_orders()
        self.position.begin()
        await self.checkpoint()
        self._send_outputs()  # there may be nothing to redo

    def _take_orders(self) -> None:
        """Those of operators, and one for the item on which the process has died too often."""
        orders = [*self.position.set_aside, *self._control.orders]
        offset, item, strikes = self._crash_guard.suspect
        if offset >= self.position.offset:
            log.error("%s: the worker died on offset %d; strike %d of %d", self, offset, strikes, STRIKES)
        if strikes >= STRIKES:
            cause = f"the worker died on this record {STRIKES} times"
            orders.append(SetAside(self.name, self.partition, offset, cause, item))
        self.position.set_aside = [
            order
            for order in dict.fromkeys(orders)
            if (order.stage, order.partition) == (self.name, self.partition) and order.offset >= self.position.offset
        ]

    async def drain(self) -> None:
        """Let go in good order. That drains the partition only if a crashed owner's work has been done again."""
        self.position.drained = self._has_caught_up()
        await self.checkpoint()
        await self._store.finish_purge()

    def _has_caught_up(self) -> bool:
        return self.position.offset >= self.position.redo_until

    def require_kept(self, first_kept: int) -> None:
        """Raises LedgerError if Kafka has deleted unread input, unless that loss is accepted."""
        if first_kept <= self.position.offset:
            return
        lost = (
            f"Kafka has deleted offsets {self.position.offset} to {first_kept - 1} of {self.input.topic} "
            f"partition {self.partition}, which {self.name} had not read"
        )
        if not self._settings.accept_loss:
            raise LedgerError(f"{lost}. To go on without them, start one worker with EVIDENCE_ACCEPT_LOSS=true")
        log.error("%s; going on without them", lost)
        self.position.offset = first_kept
        self.position.numbers.resynchronize = []

    def process(self, batch: Batch, seconds: float = math.inf) -> Batch | None:
        """Returns the records for which there was no time. A fetch may hold many heavy events."""
        began = time.perf_counter()
        done, rest = batch.split(self._handle_until(batch.records, began + seconds))
        self.position.offset = done.end
        self.last_input_at = time.monotonic()
        self.unsaved_since = self.unsaved_since or self.last_input_at
        self.unsaved_bytes += sum([record.serialized_value_size for record in done.records])
        self._send_outputs()
        metrics.RECORDS.labels(self.name).inc(len(done.records))
        busy_seconds = time.perf_counter() - began
        self.uncommitted_seconds += busy_seconds
        metrics.BUSY.labels(self.name).inc(busy_seconds)
        return rest

    def _handle_until(self, records: list[Any], deadline: float) -> int:
        """Returns how many it handled: at least one."""
        count = 0
        try:
            for record in records:
                self._handle(record)
                count += 1
                if time.perf_counter() > deadline:
                    break
        except RedoDiffers as error:
            self._crash_guard.done()  # the record is not to blame
            raise RedoDiffers(f"{self}: {error.difference}") from None
        except DiskFailure:
            self._crash_guard.done()
            raise
        self._crash_guard.done()
        return count

    def _handle(self, record: Any) -> None:
        if self.position.fruitless_starts >= STRIKES:  # the guard's file may not outlive the worker
            log.warning("%s keeps starting over; handling offset %d", self, record.offset)
        self._crash_guard.unpacking(record.offset)
        orders = [order for order in self.position.set_aside if order.offset == record.offset]
        if orders:
            self._set_aside(record, orders)
            return
        for number, item in enumerate(self._items_of(record)):
            self._crash_guard.handling(number)
            self._stage.handle(item)

    def _set_aside(self, record: Any, orders: list[SetAside]) -> None:
        """Each item that is ordered aside leaves its trace in the ledger; the record's others are handled."""
        written_at = record.timestamp * 1000
        causes = {order.item: order.cause for order in orders}
        origin = f"{self}, offset {record.offset}"
        try:
            items = self._items_of(record)
        except msgspec.DecodeError:
            items = []
            self.position.numbers.resynchronize = []  # whatever it held is lost
        for number, item in enumerate(items):
            self._crash_guard.handling(number)
            cause = causes.get(number) or causes.get(None)
            if cause:
                self._stage.set_aside(replace(item, at=min(item.at, written_at)), cause)
            else:
                self._stage.handle(item)
        is_rejected_itself = len(items) == 1 and isinstance(items[0], Entry)
        for cause in causes.values():
            log.error("%s: %s", origin, cause)
            if not is_rejected_itself:
                self._stage.ledger_set_aside(origin, cause)

    def _items_of(self, record: Any) -> list[AnyItem]:
        if isinstance(self._stage, Classify):
            return entry_items(record, self._unpack, self._control.secret, self.position.unsigned_until)
        return self._unpack(decode_packet(record.value or b""))

    def _unpack(self, packet: Packet) -> list[AnyItem]:
        return self.position.numbers.unpack(packet, accept_differences=self._settings.accepts_other_output)

    def _send_outputs(self) -> None:
        outbox = self._outbox
        has_caught_up = self._has_caught_up()
        # First, so that nothing leaves of a batch that came out differently.
        outbox.records = self._published.without_repeats(outbox.records, caught_up=has_caught_up)
        self._outputs.send(outbox)
        if self._redo_may_differ and has_caught_up:
            self._redo_may_differ = False
            self._outputs.restart_numbers()
        metrics.count(self.name, outbox)
        self.position.erasures += outbox.erased
        outbox.clear()

    def end_late_questions(self) -> None:
        for request in self._deadlines.missed():
            signed = self._control.secret.with_signature(*public_form.split(request))
            home = home_of(request, self.position.partitions)
            self._sender.send(self._settings.topic(topics.ATTEMPTS), home, None, *signed)

    async def checkpoint(self) -> None:
        async with self._one_at_a_time:
            began = time.perf_counter()
            if self.position.offset > self._saved_offset or self.position.drained:
                self.position.fruitless_starts = 0
            self._saved_offset = self.position.offset
            self.state.put(POSITION, self.position)
            changes = self.state.take_changes()
            offset = self.position.offset
            erasures = self.position.erasures
            work_seconds = self.uncommitted_seconds
            self.unsaved_since = None
            self.unsaved_bytes = 0
            await self._sender.confirmation().wait()
            changelog_offset = await self._transactions.commit(changes, offset)
            self._store.write(changes, changelog_offset)
            self.state.changes_stored()
            self.uncommitted_seconds -= work_seconds
            metrics.CHECKPOINTS.labels(self.name).observe(time.perf_counter() - began)
            self._store.purge_after(erasures)
