"""One stage on one partition. State and position move together (invariant 3).

Changes wait in memory while outputs leave. A checkpoint then goes in this order, which `docs/guarantees.md`
examines: outputs confirmed, one Kafka transaction with the changes and the offset, RocksDB.
"""

import asyncio
import time
from pathlib import Path
from typing import Any, Protocol

import msgspec
from aiokafka import TopicPartition

from evidence_ledger.checks.stages.classify.stage import Classify
from evidence_ledger.checks.stages.items import Compact, Entry, encode_item
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.pipeline import STAGES
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.checks.stages.state import Changes, Disk, State
from evidence_ledger.checks.stages.wire import kafka_record
from evidence_ledger.connections.batches import produce
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams import metrics
from evidence_ledger.streams.crash_loop import STRIKES, CrashLoopGuard
from evidence_ledger.streams.inputs import Batch, entry_items, inner_items
from evidence_ledger.streams.judging import ERASURE_NOTICE, Deadlines, home_of
from evidence_ledger.streams.packets import SequenceTracker
from evidence_ledger.streams.registry import Registry
from evidence_ledger.streams.sender import Sender
from evidence_ledger.streams.settings import StreamSettings

POSITION = b"@"
_PACKET_HEADERS = [(topics.PACKET_HEADER, b"")]
_UNHURRIED = (topics.ADMITTED, topics.REQUESTS, topics.CHANGES)


class Position(Compact):
    partitions: int
    offset: int = 0
    numbers: SequenceTracker = msgspec.field(default_factory=SequenceTracker)
    rules: int = RULES_VERSION
    drained: bool = True
    """Whether the last owner let go in good order, so that no output has to be made again."""
    erasures: int = 0
    has_asked: bool = False
    """Whether the judge was ever asked from here. Only then is it told of erasures."""


decode_position = msgspec.msgpack.Decoder(Position)


class Store(Protocol):
    """The local copy of one changelog partition."""

    @property
    def disk(self) -> Disk: ...

    @property
    def path(self) -> Path: ...

    def write(self, changes: Changes, changelog_offset: int) -> None: ...

    async def purge_after(self, erasures: int) -> None: ...


class Shared(Protocol):
    """What the tasks of a worker have in common."""

    settings: StreamSettings
    partitions: int
    sender: Sender
    registry: Registry


class Task:
    def __init__(self, stage: str, partition: int, store: Store, transactions: Any, shared: Shared) -> None:
        self.name, self.partition, self._store, self._transactions = stage, partition, store, transactions
        self._settings, self._sender = shared.settings, shared.sender
        self.input = TopicPartition(shared.settings.topic(topics.STAGE_INPUTS[stage]), partition)
        self.state, self._outbox = State(store.disk), Outbox()
        self.position = self.state.get(POSITION, decode_position) or Position(shared.partitions)
        self._check_position(shared.partitions)
        self._stage = STAGES[stage](self.state, partition, shared.partitions, self._outbox)
        if isinstance(self._stage, Classify):
            self._stage.registered = shared.registry.schemas
        self._crash_guard = CrashLoopGuard(store.path / "SUSPECTS")
        self._deadlines = Deadlines(self._stage)
        self._one_at_a_time = asyncio.Lock()
        self.unsaved_since: float | None = None
        self.unsaved_bytes = 0

    def __str__(self) -> str:
        return f"{self.name} partition {self.partition}"

    def _check_position(self, partitions: int) -> None:
        position = self.position
        if position.partitions != partitions:
            raise LedgerError(f"{self} was made for {position.partitions} partitions, but the topics have {partitions}")
        if position.rules > RULES_VERSION:
            raise LedgerError(f"{self} was last run by a newer version of Evidence Ledger; upgrade this worker")
        if position.rules != RULES_VERSION and not position.drained and not self._settings.accept_loss:
            raise LedgerError(
                f"{self} was not drained by the version before this one, whose rules differ. Run that version and "
                "stop it with SIGTERM, or an attempt could get two different verdicts"
            )

    async def begin(self) -> None:
        """Say in the changelog that work is under way, before any output can leave."""
        self.position.rules, self.position.drained = RULES_VERSION, False
        await self.checkpoint()

    async def drain(self) -> None:
        self.position.drained = True
        await self.checkpoint()

    def process(self, batch: Batch) -> None:
        began = time.perf_counter()
        if isinstance(self._stage, Classify):
            self._process_entries(self._stage, batch)
        else:
            handle, numbers = self._stage.handle, self.position.numbers
            for record in batch.records:
                for item in inner_items(record, numbers):
                    handle(item)
        self.position.offset = batch.end
        self.unsaved_since = self.unsaved_since or time.monotonic()
        self.unsaved_bytes += sum([record.serialized_value_size for record in batch.records])
        self._send_outputs()
        metrics.RECORDS.labels(self.name).inc(len(batch.records))
        metrics.BUSY.labels(self.name).inc(time.perf_counter() - began)

    def _process_entries(self, stage: Classify, batch: Batch) -> None:
        crash_guard, numbers = self._crash_guard, self.position.numbers
        for record in batch.records:
            crash_guard.handling(record.offset)
            for item in entry_items(record, numbers):
                if record.offset == crash_guard.guilty and isinstance(item, Entry):
                    stage.advance(item.at)
                    stage.reject(item, None, "internal_error", f"the worker died on this record {STRIKES} times")
                else:
                    stage.handle(item)
        crash_guard.done()

    def _send_outputs(self) -> None:
        outbox, send, name_of = self._outbox, self._sender.send, self._settings.topic
        for stage, partition, packet in self.position.numbers.pack(f"{self.name}{self.partition}", outbox.items):
            headers = _PACKET_HEADERS if stage == "classify" else ()
            send(name_of(topics.STAGE_INPUTS[stage]), partition, None, packet, headers)
        for question in outbox.questions:
            send(name_of(topics.QUESTIONS), self.partition, None, encode_item(question))
            self.position.has_asked = True
        if self.position.has_asked:
            for tenant in outbox.erased_tenants:
                send(name_of(topics.QUESTIONS), self.partition, tenant.encode(), ERASURE_NOTICE)
        encoded = {}
        for topic, key, record, event in outbox.records:
            wire_key, value, added = kafka_record(key, record, event)
            encoded[id(record)] = value, added
            send_record = self._sender.send_later if topic in _UNHURRIED else send
            send_record(name_of(topic), self.partition, wire_key, value, added)
        for reply_to, answer in outbox.replies:
            value, added = encoded.get(id(answer)) or public_form.split(answer)
            send(name_of(topics.REPLIES), topics.reply_partition(reply_to), reply_to.encode(), value, added)
        if self.name != "weigh":
            metrics.count([record for _, _, record, _ in outbox.records])
        self.position.erasures += outbox.erased
        outbox.clear()

    def end_late_questions(self) -> None:
        for request in self._deadlines.missed():
            home = home_of(request, self.position.partitions)
            self._sender.send(self._settings.topic(topics.ATTEMPTS), home, None, *public_form.split(request))

    async def checkpoint(self) -> None:
        async with self._one_at_a_time:
            began = time.perf_counter()
            self.state.put(POSITION, self.position)
            changes, offset, erasures = self.state.take_changes(), self.position.offset, self.position.erasures
            self.unsaved_since, self.unsaved_bytes = None, 0
            await self._sender.confirmation().wait()
            changelog_offset = await self._commit(changes, offset)
            self._store.write(changes, changelog_offset)
            self.state.changes_stored()
            metrics.CHECKPOINTS.labels(self.name).observe(time.perf_counter() - began)
            await self._store.purge_after(erasures)

    async def _commit(self, changes: Changes, offset: int) -> int:
        changelog = (self._settings.topic(topics.CHANGELOGS[self.name]), self.partition)
        await self._transactions.begin_transaction()
        written = await produce(self._transactions, {changelog: [(key, value, ()) for key, value in changes.items()]})
        await self._transactions.send_offsets_to_transaction({self.input: offset}, self._settings.stage_group)
        await self._transactions.commit_transaction()
        return written[changelog]
