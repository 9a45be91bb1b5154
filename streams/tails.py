"""Reads the ends of topic partitions, for tasks that take over after a crash."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import TopicPartition

from evidence_ledger.connections.kafka_clients import Consumer
from evidence_ledger.schemas import topics
from evidence_ledger.streams.settings import StreamSettings


class KafkaTails:
    """`Tails` on a consumer outside any group. Tasks may use it at the same time, each for its own partitions."""

    def __init__(self, consumer: Any) -> None:
        self._consumer = consumer

    async def end_offset(self, tp: TopicPartition) -> int:
        ends: dict[TopicPartition, int] = await self._consumer.end_offsets([tp])
        return ends[tp]

    async def last_records(self, tp: TopicPartition, count: int) -> list[Any]:
        consumer = self._consumer
        end = await self.end_offset(tp)
        first_kept = (await consumer.beginning_offsets([tp]))[tp]
        records = []
        consumer.seek(tp, max(first_kept, end - count))
        consumer.resume(tp)
        while await consumer.position(tp) < end:
            fetched = await consumer.getmany(tp, timeout_ms=100)
            records += fetched.get(tp, [])
        consumer.pause(tp)
        return [record for record in records if record.offset < end]


@asynccontextmanager
async def open_tails(settings: StreamSettings, partitions: Collection[int]) -> AsyncIterator[KafkaTails]:
    """For the ledgered topics' records on these partitions."""
    ledgered = [TopicPartition(settings.topic(topic), number) for topic in topics.LEDGERED for number in partitions]
    consumer = Consumer(settings, isolation_level="read_committed", fetch_max_wait_ms=20)
    async with consumer:
        consumer.assign(ledgered)
        consumer.pause(*ledgered)
        yield KafkaTails(consumer)
