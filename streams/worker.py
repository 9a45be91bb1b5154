"""A worker: the Faust agents of some stages, and the tasks for the partitions that the group gives it.

Any failure ends the process. Whoever takes over starts from the last checkpoint, and fences this worker first.
"""

import asyncio
import logging
import os
import socket
import time
from collections.abc import AsyncIterable, Callable, Sequence
from typing import Any, NoReturn

from faust.types import TP

from evidence_ledger.connections.batches import Destination, Outgoing
from evidence_ledger.connections.control import Control, read_control
from evidence_ledger.connections.kafka_clients import Producer
from evidence_ledger.connections.kafka_connect import STALL_SECONDS, kafka_deadline
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams import metrics
from evidence_ledger.streams.admin import tombstone_seconds
from evidence_ledger.streams.checkpoints import CheckpointScheduler, Job
from evidence_ledger.streams.faust_internals import App, AsFetched, ChangelogStore
from evidence_ledger.streams.fetch_scheduler import FetchScheduler
from evidence_ledger.streams.inputs import Batch, as_if_fetched
from evidence_ledger.streams.registry import Registry
from evidence_ledger.streams.sender import Sender
from evidence_ledger.streams.settings import StreamSettings
from evidence_ledger.streams.stores import LocalStore, discard_outdated, discard_stale
from evidence_ledger.streams.tails import open_tails
from evidence_ledger.streams.task import Task
from evidence_ledger.streams.transactions import Transactions

log = logging.getLogger(__name__)

_HELD_UP_SECONDS = 5
_LOST_FETCH_SECONDS = 10
_WRITE_BUFFERS_BYTES = 32 * 2**20
_DIRECT_SECONDS = 0.1
_SLICE_SECONDS = 1
_PAUSE_SECONDS = 0.02
"""After a slice of heavy events, for the several turns of the loop that a send or a health check takes."""


class Worker:
    """Owns the tasks of one process: starts them after a rebalance, feeds them, and ends them before the next."""

    control: Control
    """Read anew before each set of tasks."""

    def __init__(
        self,
        settings: StreamSettings,
        stages: Sequence[str],
        partitions: int,
        fail: Callable[[BaseException], NoReturn],
    ) -> None:
        self.settings = settings
        self.partitions = partitions
        self._fail = fail
        self.write_buffer_bytes = max(2**19, _WRITE_BUFFERS_BYTES // (partitions * len(stages)))
        self._producer = Producer(settings)
        self.sender = Sender(self._producer, self._deliver_directly)
        self.registry = Registry(settings.schema_registry)
        self._app = App(self, client_id=f"{socket.gethostname()}-{os.getpid()}")
        self._stage_of = {settings.topic(topics.STAGE_INPUTS[stage]): stage for stage in stages}
        self._tables = {stage: self._declare(stage) for stage in stages}
        self._transactions: dict[TP, Transactions] = {}
        self._tasks: dict[TP, Task] = {}
        self._stores: dict[TP, LocalStore] = {}
        self._amid_a_fetch: set[Task] = set()
        self._fetches = FetchScheduler(self.sender, self._stage_of)
        self._generation: int | None = None  # that of the running tasks
        self._handover = asyncio.Lock()
        self._stopping = False
        self._background: set[asyncio.Task[None]] = set()
        self._checkpoints = CheckpointScheduler(lambda: self._tasks.values(), self._spawn)
        self._progressed = time.monotonic()

    def _declare(self, stage: str) -> Any:
        def topic(declared: topics.Topic) -> Any:
            name = self.settings.topic(declared)
            return self._app.topic(name, schema=AsFetched(), acks=False)

        async def agent(fetches: AsyncIterable[list[Batch]]) -> None:
            name = self.settings.topic(topics.STAGE_INPUTS[stage])
            async for batches in fetches:
                self._fetches.handling(name)
                try:
                    for batch in batches:
                        await self._process(TP(name, batch.partition), batch)
                except Exception as error:  # Faust would restart the agent and go on without the batch
                    self.fail(error)
                self._fetches.handled(name)

        self._app.agent(topic(topics.STAGE_INPUTS[stage]), name=stage)(agent)
        changelog = topic(topics.CHANGELOGS[stage])
        return self._app.Table(
            stage, key_type=bytes, value_type=bytes, changelog_topic=changelog, recovery_buffer_size=2
        )

    def _store_of(self, stage: str) -> ChangelogStore:
        store: ChangelogStore = self._tables[stage].data
        return store

    async def start(self) -> None:
        deletions_kept = await tombstone_seconds(self.settings)
        for stage in self._tables:
            discard_outdated(self._store_of(stage), self.partitions, deletions_kept)
        async with kafka_deadline(self.settings, STALL_SECONDS):
            await self._producer.start()
        for job in (self.sender.run(), self._app.start(), self._checkpoints.run(), self._supervise()):
            self._spawn(job)

    async def stop(self) -> list[str]:
        """Returns the partitions that it held and does not leave drained."""
        self._stopping = True
        async with self._handover:  # a takeover that is under way ends first
            tasks = list(self._tasks.values())
            restoring = [tp for tp in self._transactions if tp not in self._tasks]
        await self.let_go()
        await self._app.leave_group()
        undrained = [str(task) for task in tasks if not task.position.drained]
        return sorted(undrained + [f"{self._stage_of[tp.topic]} partition {tp.partition}" for tp in restoring])

    def fail(self, error: BaseException) -> NoReturn:
        self._fail(error)

    def _spawn(self, job: Job) -> None:
        def done(task: asyncio.Task[None]) -> None:
            self._background.discard(task)
            if task.cancelled():
                return
            error = task.exception()
            if error:
                self.fail(error)

        task = asyncio.create_task(job)
        self._background.add(task)
        task.add_done_callback(done)

    @property
    def ready(self) -> bool:
        """Whether it has its partitions, and no checkpoint holds up their work."""
        checkpoints = self._checkpoints
        is_held_up = checkpoints.are_late and checkpoints.longest_seconds > _HELD_UP_SECONDS
        return self._is_running and not is_held_up

    @property
    def _is_running(self) -> bool:
        return self._generation is not None

    @property
    def stalled_seconds(self) -> float:
        """An idle worker is not stalled: its fetches come back, empty."""
        return max(time.monotonic() - self._progressed, self._checkpoints.longest_seconds)

    async def take_over(self, assigned: set[TP]) -> None:
        """Fences the former owners of these partitions."""
        await self.let_go()
        if self._stopping:
            return
        self._progressed = time.monotonic()
        self._transactions = {
            tp: Transactions(self.settings, self._stage_of[tp.topic], tp.partition)
            for tp in assigned
            if tp.topic in self._stage_of
        }
        await asyncio.gather(*(each.start() for each in self._transactions.values()))

    async def resume(self) -> None:
        self._progressed = time.monotonic()
        if self._is_running:
            return
        async with self._handover:
            if self._app.rebalancing or self._stopping:
                return
            generation = self._app.consumer_generation_id
            try:
                await self._begin_tasks()
            except Exception as error:
                self.fail(error)
            self._fetches.reset()
            self._generation = generation
            log.info("working on %d stage partitions", len(self._tasks))

    async def _begin_tasks(self) -> None:
        async with kafka_deadline(self.settings, STALL_SECONDS):
            self.control = await read_control(self.settings)
        for tp, transactions in self._transactions.items():
            stage = self._stage_of[tp.topic]
            self._stores[tp] = LocalStore(self._store_of(stage), tp.partition)
            self._tasks[tp] = Task(stage, tp.partition, self._stores[tp], transactions, self)
        if not self._tasks:
            return
        for tp, first_kept in (await self._app.consumer.earliest_offsets(*self._tasks)).items():
            self._tasks[tp].require_kept(first_kept)
        async with open_tails(self.settings, {tp.partition for tp in self._tasks}) as tails:
            await asyncio.gather(*(task.begin(tails) for task in self._tasks.values()))
        await self._app.consumer.seek_wait({tp: task.position.offset for tp, task in self._tasks.items()})

    async def let_go(self) -> None:
        async with self._handover:
            self._fetches.reset()
            tasks = self._tasks.values()
            transactions = self._transactions.values()
            self._tasks = {}
            self._transactions = {}
            self._stores = {}
            self._generation = None
            await asyncio.gather(*(task.drain() for task in tasks))
            await asyncio.gather(*(each.stop() for each in transactions))

    async def wanted_inputs(self, *, behind: bool) -> dict[TP, int]:
        await self._fetches.wait_for_turn(behind=behind)
        if not self._is_running:
            return {}
        return {tp: task.position.offset for tp, task in self._tasks.items() if self._fetches.has_room(tp.topic)}

    def fetched(self, topic: str) -> None:
        if topic in self._stage_of:
            self._fetches.fetched(topic)
        self._progressed = time.monotonic()

    async def _process(self, tp: TP, batch: Batch) -> None:
        if batch.generation != self._generation:
            return
        task = self._tasks[tp]
        await self._give_way()
        if task.name == "classify":
            await self.registry.look_up(record.value for record in batch.records)
        elif not batch.went_back:
            batch = batch.from_offset(task.position.offset)  # some may have been delivered directly meanwhile
        if not batch.records and batch.end == task.position.offset:
            return
        self._amid_a_fetch.add(task)
        await self._work_through(tp, task, batch)
        self._amid_a_fetch.remove(task)

    async def _work_through(self, tp: TP, task: Task, batch: Batch) -> None:
        if batch.end - task.position.offset != len(batch.records):
            await self._check_gap(tp, task, batch)
        rest: Batch | None = batch
        while rest and self._tasks.get(tp) is task:  # no rebalance came in between
            rest = task.process(rest, _SLICE_SECONDS)
            self._progressed = time.monotonic()  # or the watchdog would take a long erasure for a hung broker
            if rest:
                await asyncio.sleep(_PAUSE_SECONDS)
                await self._give_way()

    async def _give_way(self) -> None:
        """So that a checkpoint can begin, and outputs can leave, between long batches."""
        await asyncio.sleep(0)
        if self._checkpoints.are_late:
            self.sender.release()
            await self._checkpoints.catch_up()
        await self.sender.wait_for_room()

    def _deliver_directly(self, where: Destination, offset: int, packets: Sequence[Outgoing]) -> None:
        """Give a task of ours the packets that Kafka has just confirmed, if they are the next in its input.

        That spares a fetch, and the log still sets the order (invariant 1): had another worker written in between,
        the offset would be higher. Whatever is not taken here comes with a fetch, as does every record for which the
        broker's timestamp is needed: an entry, or one that is to be set aside.
        """
        task = self._tasks.get(TP(*where))
        if self._generation is None or task is None or task.name == "classify":
            return
        if offset != task.position.offset or task in self._amid_a_fetch:
            return
        if any(order.offset >= offset for order in task.position.set_aside):
            return
        task.process(as_if_fetched(task.partition, offset, packets, self._generation), _DIRECT_SECONDS)
        metrics.DIRECT_RECORDS.labels(task.name).inc(task.position.offset - offset)

    async def _check_gap(self, tp: TP, task: Task, batch: Batch) -> None:
        """Offsets without records are a transaction's markers, unless Kafka has deleted them."""
        first_kept = await self._app.consumer.earliest_offsets(tp)
        task.require_kept(first_kept[tp])
        went_on_from = batch.records[0].offset if batch.went_back else batch.start
        if batch.start > task.position.offset or (batch.records and batch.records[0].offset < task.position.offset):
            raise LedgerError(f"{task} is at offset {task.position.offset}, but Kafka went on from {went_on_from}")

    async def _supervise(self) -> None:
        while not self._stopping:
            await asyncio.sleep(1)
            reason = self._app.hidden_crash()
            if reason:
                raise reason
            if self.stalled_seconds > STALL_SECONDS:
                raise LedgerError(f"no progress for {STALL_SECONDS} seconds; is Kafka reachable?")
            if self._fetches.count_ignored_second() > _LOST_FETCH_SECONDS:
                raise LedgerError("fetched records never reached their stage")
            if self._is_running:
                self._maintain_stores()
                for task in self._tasks.values():
                    task.end_late_questions()

    def _maintain_stores(self) -> None:
        for stage in self._tables:
            owned = {tp.partition: store for tp, store in self._stores.items() if self._stage_of[tp.topic] == stage}
            for store in owned.values():
                store.maintain()
            discard_stale(self._store_of(stage), self.partitions, set(owned))
            metrics.STATE_BYTES.labels(stage).set(sum(store.size() for store in owned.values()))
