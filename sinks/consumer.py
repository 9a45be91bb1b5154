"""The sink: copies the hash-chained topics to ClickHouse, in a consumer group of its own.

It commits an offset only after the insert. While ClickHouse is away it holds one batch and tries again for ever;
the backlog stays in Kafka, and the stages do not notice. A batch that ClickHouse keeps refusing counts as no progress.
"""

import asyncio
import logging
import os
import socket
import time
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError, NoOffsetForPartitionError
from aiokafka.errors import OffsetOutOfRangeError as OutOfRange
from prometheus_client import Counter

from evidence_ledger.connections.kafka_clients import Consumer
from evidence_ledger.connections.kafka_connect import COMMIT_SECONDS, STALL_SECONDS, kafka_deadline
from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.schemas.errors import LedgerError, Unreachable
from evidence_ledger.sinks import writer
from evidence_ledger.sinks.database import ClickHouseSettings, Database, QueryFailed
from evidence_ledger.sinks.maintenance import run_maintenance
from evidence_ledger.sinks.migrate import require_migrated

log = logging.getLogger(__name__)

ROWS = Counter("evidence_sink_rows_total", "Rows that ClickHouse has taken.", ["stream"])
RETRIES = Counter("evidence_sink_retries_total", "Failed calls to ClickHouse, each of which is tried again.")

_FLUSH_SECONDS = 1.0
_FLUSH_BYTES = 16 * 2**20
_LONGEST_PAUSE_SECONDS = 5.0
_MAINTENANCE_SECONDS = 2.0
_LONGEST_MAINTENANCE_PAUSE_SECONDS = 16.0


class Sink:
    """Consumes the ledgered topics and inserts them in batches. One sink also runs maintenance."""

    def __init__(self, kafka: KafkaSettings, clickhouse: ClickHouseSettings, *, accept_loss: bool) -> None:
        self._kafka = kafka
        self._uncommitted: dict[TopicPartition, int] = {}
        self._clickhouse = clickhouse
        self._accept_loss = accept_loss
        self._streams = {kafka.topic(topic): topic.name for topic in topics.LEDGERED}
        self._leader_holds = TopicPartition(kafka.topic(topics.OUTCOMES), 0)
        self._consumer = Consumer(
            kafka,
            *self._streams,
            client_id=f"{socket.gethostname()}-{os.getpid()}",
            group_id=kafka.sink_group,
            auto_offset_reset="none",
            session_timeout_ms=10_000,
            heartbeat_interval_ms=1_000,
            max_poll_interval_ms=2**31 - 1,  # an outage of ClickHouse is no reason to hand the partitions on
            fetch_min_bytes=256 * 1024,
            fetch_max_wait_ms=250,
            fetch_max_bytes=4 * 2**20,
            max_partition_fetch_bytes=512 * 1024,
        )
        self._database: Database | None = None
        self._stopping = False
        self.ready = False
        self._progressed = time.monotonic()
        for stream in self._streams.values():  # a series that begins above 0 would hide its first rise
            ROWS.labels(stream)

    @property
    def stalled_seconds(self) -> float:
        return time.monotonic() - self._progressed

    def stop(self) -> None:
        """`run` returns once what it holds is written."""
        self._stopping = True

    async def run(self) -> None:
        async with kafka_deadline(self._kafka, STALL_SECONDS):
            await self._consumer.start()
        self.ready = True
        maintenance = asyncio.create_task(self._maintain())
        while not self._stopping:
            await self._copy(await self._gather())
        maintenance.cancel()
        await self._consumer.stop()

    async def _gather(self) -> dict[TopicPartition, list[Any]]:
        gathered: dict[TopicPartition, list[Any]] = {}
        size = 0
        deadline = time.monotonic() + _FLUSH_SECONDS
        while size < _FLUSH_BYTES and (left := deadline - time.monotonic()) > 0:
            for tp, records in (await self._fetch(left)).items():
                gathered.setdefault(tp, []).extend(records)
                size += sum([record.serialized_value_size + 300 for record in records])
        return gathered

    async def _fetch(self, seconds: float) -> Any:
        try:
            return await self._consumer.getmany(timeout_ms=seconds * 1000)
        except NoOffsetForPartitionError as error:
            self._consumer.seek(error.args[0], 0)  # not the earliest offset, which would hide a loss
        except OutOfRange as error:
            for tp, offset in error.args[0].items():
                await self._skip_deleted(tp, offset)
        return {}

    async def _skip_deleted(self, tp: TopicPartition, offset: int) -> None:
        first = (await self._consumer.beginning_offsets([tp]))[tp]
        if first <= offset and await self._consumer.log_reaches(tp, offset):
            return
        where = f"{tp.topic} partition {tp.partition}"
        if offset < first:
            lost = f"Kafka has deleted offsets {offset} to {first - 1} of {where}, which the sink had not read"
        else:
            lost = f"{where} has lost records: it now ends before offset {offset}, which the sink had reached"
        if not self._accept_loss:
            raise LedgerError(f"{lost}. To go on without them, start one worker with EVIDENCE_ACCEPT_LOSS=true")
        log.error("%s; going on without them", lost)
        self._consumer.seek(tp, first)

    async def _copy(self, gathered: dict[TopicPartition, list[Any]]) -> None:
        by_stream: dict[str, list[writer.KeyAndValue]] = {}
        for tp, records in gathered.items():
            whole = [(each.key, public_form.join(each.value, each.headers)) for each in records]
            by_stream.setdefault(self._streams[tp.topic], []).extend(whole)
        for stream, pairs in by_stream.items():
            if not await self._write(stream, pairs):
                return
            ROWS.labels(stream).inc(len(pairs))
        self._progressed = time.monotonic()
        owned = self._consumer.assignment()
        self._uncommitted |= {tp: records[-1].offset + 1 for tp, records in gathered.items()}
        offsets = {tp: offset for tp, offset in self._uncommitted.items() if tp in owned}
        self._uncommitted = {}
        try:
            if offsets:
                await asyncio.wait_for(self._consumer.commit(offsets), COMMIT_SECONDS)
        except (CommitFailedError, IllegalStateError, KafkaError, TimeoutError) as error:
            log.info("offsets not committed (%s); trying again", type(error).__name__)
            self._uncommitted = offsets  # or a partition that has gone quiet would seem to lag for ever

    async def _write(self, stream: str, records: list[writer.KeyAndValue]) -> bool:
        """False if the sink was stopped first."""
        pause = 0.25
        while True:
            try:
                await asyncio.to_thread(lambda: writer.write(self._connected(), stream, records))
                return True
            except (Unreachable, QueryFailed) as error:
                RETRIES.inc()
                if isinstance(error, Unreachable):  # an outage ends by itself, and a refusal may not
                    self._progressed = time.monotonic()
                log.warning("%s; trying again in %.2g s", error, pause)
            if self._stopping:
                return False
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _connected(self) -> Database:
        if self._database is None:
            database = Database.connect(self._clickhouse)
            require_migrated(database)
            self._database = database
        return self._database

    async def _maintain(self) -> None:
        """No failure here ends the worker, whose stages and inserts do not depend on it."""
        pause = _MAINTENANCE_SECONDS
        while True:
            await asyncio.sleep(pause)
            if self._leader_holds not in self._consumer.assignment():
                continue
            try:
                await run_maintenance(await asyncio.to_thread(self._connected), self._clickhouse)
                pause = _MAINTENANCE_SECONDS
            except Exception as error:
                RETRIES.inc()
                pause = min(2 * pause, _LONGEST_MAINTENANCE_PAUSE_SECONDS)
                is_unexpected = not isinstance(error, LedgerError)
                log.warning("maintenance: %s; trying again in %.2g s", error, pause, exc_info=is_unexpected)
