"""Questions to ClickHouse, which lags behind the topics that the webhooks read."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from aiokafka import TopicPartition

from evidence_ledger.connections.kafka_clients import Admin, Consumer
from evidence_ledger.connections.kafka_connect import kafka_deadline
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.database import ClickHouseSettings, Database
from evidence_ledger.sinks.tenancy import TenantDatabase
from evidence_ledger.streams.admin import require_topics
from evidence_ledger.streams.settings import StreamSettings

T = TypeVar("T")

_KAFKA_SECONDS = 15
_SINK_SECONDS = 30
_POLL_SECONDS = 0.25


class Lookups:
    """One feed's way to the ledger. Each method raises LedgerError, and may then be called again."""

    def __init__(self, kafka: StreamSettings, clickhouse: ClickHouseSettings, admin: Admin, consumer: Consumer) -> None:
        self._kafka = kafka
        self._clickhouse = clickhouse
        self._admin = admin
        self._consumer = consumer
        self._database: Database | None = None
        self._awaited: dict[TopicPartition, int] = {}

    async def wait_for_sink(self) -> None:
        """Until ClickHouse has all that is on the topics now.

        A call after a failed one waits for the same records, so a sink that is always far behind still gets there.
        """
        if not self._awaited:
            async with kafka_deadline(self._kafka, _KAFKA_SECONDS):
                self._awaited = await self._consumer.end_offsets(await self._partitions())
        for _ in range(round(_SINK_SECONDS / _POLL_SECONDS)):
            async with kafka_deadline(self._kafka, _KAFKA_SECONDS):
                committed = await self._admin.list_consumer_group_offsets(self._kafka.sink_group)
            reached = {tp: position.offset for tp, position in committed.items()}
            if all(end <= max(0, reached.get(tp, 0)) for tp, end in self._awaited.items()):
                self._awaited = {}
                return
            await asyncio.sleep(_POLL_SECONDS)
        raise LedgerError("the sink has not yet copied the records to ClickHouse")

    async def _partitions(self) -> list[TopicPartition]:
        """Asked each time, as `evidence repartition` may have added some."""
        layout = await require_topics(self._admin, self._kafka)
        return [
            TopicPartition(self._kafka.topic(topic), n) for topic in topics.LEDGERED for n in range(len(layout[topic]))
        ]

    async def ask(self, tenant: str, question: Callable[[TenantDatabase], T]) -> T:
        return await asyncio.to_thread(lambda: question(TenantDatabase(self._connected(), tenant)))

    def _connected(self) -> Database:
        if self._database is None:
            self._database = Database.connect(self._clickhouse)
        return self._database
