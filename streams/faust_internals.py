"""The private names of Faust and aiokafka that workers rely on. A test fails if one moves.

Faust keeps the group, the rebalances, the agents and table recovery. What it would get wrong is changed here:
it must read only committed records, must not commit offsets, and must hand over whole fetches, since it spends
more on each message than our rules do.
"""

import asyncio
import shutil
import time
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn, Protocol

import faust
import uvloop
from aiokafka.errors import ConsumerStoppedError
from faust.stores import rocksdb
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from evidence_ledger.connections.kafka_clients import Consumer
from evidence_ledger.schemas import topics
from evidence_ledger.streams import disk
from evidence_ledger.streams.inputs import Batch
from evidence_ledger.streams.settings import StreamSettings

OFFSET_KEY = rocksdb.Store.offset_key
_NEVER_BEHIND = 2**62
_FETCH_WAIT_MS = 100
_FETCH_BYTES = 512 * 1024
"""Compressed. It bounds the work under way, and with it memory, however many partitions there are."""
_ENTRY_TURN = 8
"""The entry topic gets at least one in this many fetches, so that a hot subject cannot starve it."""


class Owner(Protocol):
    """The worker, as the adapter sees it."""

    settings: StreamSettings
    write_buffer_bytes: int

    async def take_over(self, assigned: set[TP]) -> None:
        """Before recovery begins."""

    async def resume(self) -> None:
        """After recovery, before any input is fetched."""

    async def let_go(self) -> None:
        """Before the partitions can go to another worker."""

    async def wanted_inputs(self, *, behind: bool) -> dict[TP, int]:
        """Returns when it is time for the next fetch, with the offset of each partition's first unhandled record."""

    def fetched(self, topic: str) -> None: ...

    def fail(self, error: BaseException) -> NoReturn: ...


class _Thread(driver.AIOKafkaConsumerThread):
    """Makes the aiokafka consumer with our settings, and fetches whole batches from it."""

    behind = False
    """Whether the last fetch left records in Kafka."""
    _catching_up = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._skipped_to: dict[TP, int] = {}
        """Past records that were delivered directly. It is done once, so that a log that has shrunk is noticed."""

    def _create_worker_consumer(self, transport: Any) -> Any:
        app: Any = self.app
        settings = app.owner.settings
        return Consumer(
            settings,
            client_id=app.conf.broker_client_id,
            group_id=settings.stage_group,
            partition_assignment_strategy=[app.assignor],
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            fetch_max_wait_ms=_FETCH_WAIT_MS,
            fetch_max_bytes=_FETCH_BYTES,
            max_partition_fetch_bytes=_FETCH_BYTES // 4,
            session_timeout_ms=int(settings.session_timeout_seconds * 1000),
            heartbeat_interval_ms=1000,
            rebalance_timeout_ms=30_000,
        )

    async def _fetch_records(self, consumer: Any, wanted: dict[TP, int], timeout: Any = None, **_: Any) -> Any:  # type: ignore[override]
        """One `Batch` for each partition whose position moved, be it only past a transaction's marker."""
        if consumer._closed:
            raise ConsumerStoppedError
        subscription = consumer._subscription.subscription
        assignment = subscription and subscription.assignment
        if not assignment or not assignment.active or consumer._subscription.reassignment_in_progress:
            await asyncio.sleep(0.02)
            return {}
        app: Any = self.app
        active_partitions = set(wanted)
        inner = {tp for tp in active_partitions if tp.topic != app.owner.settings.topic(topics.ATTEMPTS)}
        if self._catching_up and inner:
            active_partitions = inner
        states = {tp: state for tp in active_partitions if (state := assignment.state_value(tp))}
        before = {tp: max(state.position, wanted[tp]) for tp, state in states.items() if state.has_valid_position}
        for tp, offset in before.items():
            if offset > states[tp].position and offset != self._skipped_to.get(tp):
                self._skipped_to[tp] = offset
                consumer.seek(tp, offset)
        generation = self.app.consumer_generation_id
        for state in states.values():
            state.resume()
        with consumer._subscription.fetch_context():
            fetched = await consumer._fetcher.fetched_records(active_partitions, timeout=timeout)
        if not assignment.active:
            for tp, records in fetched.items():  # taken from the next generation, so put back
                consumer.seek(tp, records[0].offset)
            return {}
        for tp in states:
            await _undo_false_reset(consumer, assignment, tp, before.get(tp, wanted[tp]), fetched)
        lagging = {
            tp for tp, each in states.items() if each.has_valid_position and each.position < (each.highwater or 0)
        }
        self.behind = bool(lagging or self._catching_up)
        # Items are larger than attempts, so a backlog would only move inward. While they lag, they go first.
        if inner.isdisjoint(lagging):
            self._catching_up = 0
        else:
            self._catching_up = (self._catching_up + 1) % _ENTRY_TURN
        if fetched and not self.behind and not app.rebalancing:
            for state in states.values():  # or aiokafka would fetch ahead
                state.pause()
        batches = {}
        for tp, state in states.items():
            records = fetched.get(tp, [])
            start = before.get(tp, records[0].offset if records else None)
            if start is not None and state.has_valid_position and (records or state.position > start):
                batches[tp] = Batch(tp.partition, start, state.position, records, generation)
        return batches


async def _undo_false_reset(consumer: Consumer, assignment: Any, tp: TP, expected: int, fetched: dict[TP, Any]) -> None:
    """aiokafka starts over when an offset is out of range. That stands only if the log has really shrunk."""
    state = assignment.state_value(tp)
    if not state.has_valid_position:
        return
    went_on_from = fetched[tp][0].offset if tp in fetched else state.position
    if went_on_from < expected and await consumer.log_reaches(tp, expected):
        fetched.pop(tp, None)
        if assignment.active:
            consumer.seek(tp, expected)


class _Consumer(driver.Consumer):
    """Fetches only what the worker wants, and leaves offsets to the checkpoints."""

    def _new_consumer_thread(self) -> Any:
        return _Thread(self, loop=self.loop, thread_loop=uvloop.new_event_loop(), beacon=self.beacon)

    async def _getmany(self, active_partitions: Any, timeout: float) -> Any:
        app: Any = self.app
        thread: Any = self._thread
        if app.rebalancing:  # the end of a rebalance clears the agents' queues, so fetch changelogs only
            wanted = {tp: 0 for tp in active_partitions if tp.topic in app.tables.changelog_topics}
        else:
            await app.owner.resume()
            wanted = await app.owner.wanted_inputs(behind=thread.behind)
        if not wanted:
            await asyncio.sleep(0.02)
            return {}
        messages: dict[TP, list[list[Batch]]] = {}
        carriers: dict[str, TP] = {}
        for tp, batch in (await thread.getmany(wanted, 0.1)).items():
            # Recovery follows each partition, but an agent gets all of its topic's batches as one message.
            carrier = tp if tp.topic in app.tables.changelog_topics else carriers.setdefault(tp.topic, tp)
            messages.setdefault(carrier, [[]])[0].append(batch)
        for tp in messages:
            app.owner.fetched(tp.topic)
        return messages

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        app: Any = self.app
        if tp.topic in app.tables.changelog_topics:
            offset = record[0].end - 1
        else:  # Faust would drop a message whose offset goes back, and the worker would wait for it for ever
            offset = _NEVER_BEHIND
        generation = record[0].generation
        return ConsumerMessage(
            tp.topic, tp.partition, offset, time.time(), 0, [], None, record, None, 0, 0, tp, generation_id=generation
        )

    def highwater(self, tp: TP) -> int:
        return 0  # only Faust's monitor asks, and lag is measured from the broker

    async def _commit(self, offsets: Any) -> bool:
        return False  # offsets move only in a checkpoint's transaction

    async def perform_seek(self) -> None:
        """The position is in the state, and `Owner.resume` seeks to it."""

    async def verify_all_partitions_active(self) -> None:
        """Faust would complain of every idle partition."""


class _Transport(driver.Transport):
    """Faust's aiokafka transport, with our consumer."""

    Consumer = _Consumer


class ChangelogStore(rocksdb.Store):
    """Faust's RocksDB store, with our memory limits, fed by batches that must follow one another."""

    def _open_for_partition(self, partition: int) -> Any:
        app: Any = self.app
        return disk.open_database(self.partition_path(partition), app.owner.write_buffer_bytes, is_copy=True)

    def partition_path(self, partition: int) -> Path:
        app: Any = self.app
        return Path(app.owner.settings.state_dir) / f"{self.table_name}-{partition}"

    def database(self, partition: int) -> Any:
        return self._db_for_partition(partition)

    def discard(self, partition: int) -> None:
        self._dbs.pop(partition, None)
        shutil.rmtree(self.partition_path(partition), ignore_errors=True)

    def apply_changelog_batch(self, batch: Iterable[Any], to_key: Callable[..., Any], to_value: Any) -> None:
        app: Any = self.app
        try:
            for event in batch:
                self._restore(event.message.tp, event.message.value[0], app.changelog_starts)
        except Exception as error:  # Faust would log it and hang
            app.owner.fail(error)

    def _restore(self, tp: TP, batch: Batch, starts: dict[TP, int]) -> None:
        applied = self.persisted_offset(tp)
        following = max(starts.get(tp, 0), 0 if applied is None else applied + 1)
        if batch.start > following:
            raise RuntimeError(f"recovery skipped offsets {following} to {batch.start - 1} of {tp}")
        if batch.end > following:
            changes = {record.key: record.value for record in batch.records if record.offset >= following}
            disk.write(self.database(tp.partition), {**changes, OFFSET_KEY: b"%d" % (batch.end - 1)})


class ChangelogTable(faust.Table):  # type: ignore[type-arg]
    """A table that exists only so that Faust restores its changelog into our store."""

    def _new_store(self) -> Any:
        return ChangelogStore("rocksdb://", self.app, self, table_name=self.name, loop=self.loop)


class AsFetched(faust.Schema):  # type: ignore[type-arg]
    """A message's value is a list of `Batch`, which there is no need to decode."""

    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class _NoMonitor(faust.Sensor):
    """Faust's own monitor runs four hooks for each message."""

    def track_tp_end_offset(self, tp: TP, offset: int) -> None:
        pass


class _Boot(faust.App.BootStrategy):  # type: ignore[misc,valid-type]
    """Which of Faust's services start."""

    enable_kafka_producer = False  # Faust's own only queues, and is not awaited before a commit
    enable_web = False  # it would show every table to the network


class App(faust.App):
    """The Faust application, which tells its `Owner` of every rebalance."""

    BootStrategy = _Boot

    def __init__(self, owner: Owner, client_id: str) -> None:
        self.owner = owner
        self.changelog_starts: dict[TP, int] = {}
        super().__init__(
            owner.settings.stage_group,
            broker="kafka://unused",  # `_Thread` connects with our own settings
            broker_client_id=client_id,
            env_prefix="EVIDENCE_FAUST_",  # else a stray variable such as BROKER_URL would beat these
            datadir=Path(owner.settings.state_dir) / "faust",
            Table=ChangelogTable,
            monitor=_NoMonitor(),  # type: ignore[arg-type]
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            stream_buffer_maxsize=4096,
            broker_session_timeout=60,
            broker_request_timeout=90,
            web_enabled=False,
        )

    def _new_transport(self) -> Any:
        return _Transport(self.conf.broker_consumer, self)

    async def _producer_flush(self, logger: Any) -> None:
        """There is no producer to flush."""

    async def _on_partitions_revoked(self, revoked: set[TP]) -> None:
        try:
            await self.owner.let_go()
        except Exception as error:
            self.owner.fail(error)
        await super()._on_partitions_revoked(revoked)

    async def _on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        try:
            await self.owner.take_over(assigned)
            # Or recovery could end where a former leader's copy of the changelog does.
            await self._in_consumer_thread(lambda consumer: consumer.confirm_leaders())
            changelogs = [tp for tp in assigned if tp.topic in self.tables.changelog_topics]
            self.changelog_starts = dict(await self.consumer.earliest_offsets(*changelogs)) if changelogs else {}
        except Exception as error:
            self.owner.fail(error)
        await super()._on_partitions_assigned(assigned, generation_id)

    async def on_stop(self) -> None:
        """Faust's orderly stop takes seconds and saves nothing that a checkpoint has not."""

    async def leave_group(self) -> None:
        """So that the others need not wait for the session to time out. Only a closed coordinator stays away."""
        await self._in_consumer_thread(lambda consumer: consumer._coordinator.close())

    async def _in_consumer_thread(self, call: Callable[[Consumer], Awaitable[None]]) -> None:
        consumer: Any = self.consumer
        thread = consumer._thread
        await thread.call_thread(call, thread._ensure_consumer())

    def hidden_crash(self) -> BaseException | None:
        """Faust stays up after a crash inside, doing nothing."""
        consumer: Any = self.consumer
        tables: Any = self.tables
        services = (self, consumer, consumer._thread, self._fetcher, tables.recovery)
        return next((service.crash_reason for service in services if service.crashed), None)
