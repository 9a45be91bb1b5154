"""Makes a `Move` on Kafka, in an order that may be cut short at any point.

The changelogs get their new partitions first, and the entry topic last. In between the topics disagree, so no worker
starts, and no producer learns of a partition that is not ready.
"""

import asyncio
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import rocksdict
from aiokafka import TopicPartition
from aiokafka.admin import NewPartitions
from aiokafka.errors import KafkaError, for_code

from evidence_ledger.connections.batches import produce
from evidence_ledger.connections.kafka_clients import Consumer, Producer
from evidence_ledger.connections.kafka_connect import STALL_SECONDS, kafka_deadline
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.topics import Topic
from evidence_ledger.streams.admin import admin_client, require_topics
from evidence_ledger.streams.disk import RocksDisk, open_database
from evidence_ledger.streams.repartition.move import Move, TaskId, Transaction
from evidence_ledger.streams.settings import StreamSettings

SESSIONS_TO_WAIT = 2
_TRANSACTIONS_A_REPORT = 50
_CHANGELOGS = list(topics.CHANGELOGS.values())
_INNER = [topic for topic in topics.TOPICS if topic not in (*_CHANGELOGS, topics.ATTEMPTS, topics.REPLIES)]


class Repartitioning:
    """One run of `evidence repartition`. It needs room in `scratch` for a copy of the whole state."""

    def __init__(self, settings: StreamSettings, partitions: int, scratch: Path, say: Callable[[str], None]) -> None:
        self._settings = settings
        self._partitions = partitions
        self._scratch = scratch
        self._say = say

    async def run(self) -> int:
        """Returns how many keys it moved. Raises LedgerError."""
        counts = await self._partition_counts()
        most = max(counts.values())
        if most > self._partitions:
            raise LedgerError(f"the topics have up to {most} partitions, and Kafka cannot take any away")
        if min(counts.values()) == self._partitions:
            return 0
        await self._require_no_workers()
        with _scratch_database(self._scratch) as database:
            move = await self._read(database, counts)
            if not move.is_done:
                await self._write(move)
        await self._expand(_INNER)
        await self._expand([topics.ATTEMPTS])
        return move.moved

    async def _partition_counts(self) -> dict[Topic, int]:
        async with admin_client(self._settings) as admin:
            layout = await require_topics(admin, self._settings)
        return {topic: len(described) for topic, described in layout.items() if topic is not topics.REPLIES}

    async def _require_no_workers(self) -> None:
        """One that has just stopped may stay in the group until its session times out."""
        deadline = time.monotonic() + SESSIONS_TO_WAIT * self._settings.session_timeout_seconds
        async with admin_client(self._settings) as admin:
            while True:
                (response,) = await admin.describe_consumer_groups([self._settings.stage_group])
                code, _, _, _, _, members, *_ = response.groups[0]
                if not (code or members) or time.monotonic() > deadline:
                    break
                await asyncio.sleep(0.2)
        if code:
            raise LedgerError(f"Kafka cannot say whether workers are running: {for_code(code).__name__}")
        if members:
            names = ", ".join(sorted(client_id for _, client_id, *_ in members))
            raise LedgerError(f"workers are running ({names}); stop them all with SIGTERM first")

    async def _read(self, database: rocksdict.Rdict, counts: dict[Topic, int]) -> Move:
        disks = {
            (stage, number): RocksDisk(database, f"{stage} {number} ".encode())
            for stage in topics.CHANGELOGS
            for number in range(self._partitions)
        }
        existing = [(stage, number) for stage, number in disks if number < counts[topics.CHANGELOGS[stage]]]
        await self._fence(self._own_id)  # an earlier run may have left a transaction open
        for stage, number in existing:
            self._say(f"reading the state of {stage} partition {number}")
            await self._fence(self._settings.transactional_id(stage, number))
            await self._restore((stage, number), disks[stage, number])
        move = Move(disks, RocksDisk(database, b"directory "), before=min(counts.values()), after=self._partitions)
        if not move.is_done:
            self._say("checking every key")
            move.prepare(await self._input_ends(move.before))
        return move

    @property
    def _own_id(self) -> str:
        return f"{self._settings.topic_prefix}.repartition"

    async def _fence(self, transactional_id: str) -> None:
        producer = Producer(self._settings, transactional_id=transactional_id)
        async with kafka_deadline(self._settings, STALL_SECONDS), producer:
            pass

    def _changelog(self, task: TaskId) -> TopicPartition:
        stage, partition = task
        return TopicPartition(self._settings.topic(topics.CHANGELOGS[stage]), partition)

    async def _restore(self, task: TaskId, disk: RocksDisk) -> None:
        changelog = self._changelog(task)
        end = (await self._end_offsets([changelog]))[changelog]
        consumer = Consumer(self._settings, isolation_level="read_committed", auto_offset_reset="earliest")
        try:
            async with kafka_deadline(self._settings, STALL_SECONDS):
                await consumer.start()
                consumer.assign([changelog])
                position = await consumer.position(changelog)
            while position < end:
                async with kafka_deadline(self._settings, STALL_SECONDS):
                    position = await _copy_some(consumer, changelog, disk)
        finally:
            await consumer.stop()

    async def _end_offsets(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        """Past every transaction, also one that is committed and not readable yet."""
        async with kafka_deadline(self._settings, STALL_SECONDS), Consumer(self._settings) as consumer:
            return dict(await consumer.end_offsets(partitions))

    async def _input_ends(self, partitions: int) -> dict[TaskId, int]:
        inputs = {
            (stage, number): TopicPartition(self._settings.topic(topic), number)
            for stage, topic in topics.STAGE_INPUTS.items()
            for number in range(partitions)
        }
        ends = await self._end_offsets(list(inputs.values()))
        return {task: ends[tp] for task, tp in inputs.items()}

    async def _write(self, move: Move) -> None:
        await self._require_no_workers()  # reading may have taken hours
        producer = Producer(self._settings, transactional_id=self._own_id)
        try:
            async with kafka_deadline(self._settings, STALL_SECONDS):
                await producer.start()
            await self._commit(producer, move.beginning())
            await self._expand(_CHANGELOGS)
            await self._learn_of_new_partitions(producer)
            for number, transaction in enumerate(move.transactions()):
                await self._commit(producer, transaction)
                if number % _TRANSACTIONS_A_REPORT == 0:
                    self._say(f"moved {move.moved:,} keys")
        finally:
            await producer.abandon()

    async def _commit(self, producer: Any, transaction: Transaction) -> None:
        records = {
            self._changelog(task): [(key, value, ()) for key, value in changes.items()]
            for task, changes in transaction.items()
        }
        async with kafka_deadline(self._settings, STALL_SECONDS):
            await producer.begin_transaction()
            await produce(producer, records)
            await producer.commit_transaction()

    async def _learn_of_new_partitions(self, producer: Any) -> None:
        async with kafka_deadline(self._settings, STALL_SECONDS):
            for topic in _CHANGELOGS:
                while len(await producer.partitions_for(self._settings.topic(topic))) < self._partitions:
                    await asyncio.sleep(0.1)
                    await producer.client.force_metadata_update()

    async def _expand(self, which: list[Topic]) -> None:
        counts = await self._partition_counts()
        short = [topic for topic in which if counts[topic] < self._partitions]
        if not short:
            return
        async with admin_client(self._settings) as admin:
            try:
                await admin.create_partitions(
                    {self._settings.topic(topic): NewPartitions(self._partitions) for topic in short}
                )
            except KafkaError as error:
                raise LedgerError(f"Kafka refused to add partitions: {error}. Run this command again") from None
        async with kafka_deadline(self._settings, STALL_SECONDS):
            while any(counts[topic] < self._partitions for topic in short):
                await asyncio.sleep(0.1)
                counts = await self._partition_counts()


async def _copy_some(consumer: Any, changelog: TopicPartition, disk: RocksDisk) -> int:
    """Returns the next offset, once that has moved."""
    start = position = await consumer.position(changelog)
    while position == start:
        fetched = await consumer.getmany(changelog, timeout_ms=100)
        disk.write({record.key: record.value for record in fetched.get(changelog, ())})
        position = await consumer.position(changelog)
    return int(position)


@contextmanager
def _scratch_database(path: Path) -> Iterator[rocksdict.Rdict]:
    """At a fixed path, so that the next run removes what a killed one left: it holds text that no erasure reaches."""
    shutil.rmtree(path, ignore_errors=True)
    try:
        with closing(open_database(path, is_copy=True)) as database:
            yield database
    finally:
        shutil.rmtree(path, ignore_errors=True)
