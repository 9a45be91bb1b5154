"""The producer, consumer and admin client that every part uses: aiokafka's, on a client that fails over."""

import math
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from evidence_ledger.connections.batches import PRODUCER_OPTIONS
from evidence_ledger.connections.failover import FailoverClient
from evidence_ledger.connections.settings import KafkaSettings

_CONSUMER_METADATA_MS = 5_000
"""A leader that is cut off from its peers answers every fetch, with nothing. Only the others can tell."""


class Producer(AIOKafkaProducer):  # type: ignore[misc]
    """Idempotent. It tries until Kafka confirms or refuses, so the caller sets the deadline."""

    def __init__(self, settings: KafkaSettings, **options: Any) -> None:
        connection = settings.connection()
        super().__init__(**connection, **PRODUCER_OPTIONS, **options)
        FailoverClient.adopt(self.client, connection)
        self._message_accumulator._batch_ttl = math.inf  # or a batch would fail while its partition has no leader

    async def abandon(self) -> None:
        """As `stop`, but it waits for nothing: what Kafka has not confirmed is no longer sent."""
        self._closed = True
        sending = self._sender.sender_task
        if sending:
            sending.cancel()
        await self.client.close()


class Consumer(AIOKafkaConsumer):  # type: ignore[misc]
    """Never commits by itself."""

    def __init__(self, settings: KafkaSettings, *topics: str, **options: Any) -> None:
        connection = settings.connection()
        super().__init__(
            *topics, **connection, enable_auto_commit=False, metadata_max_age_ms=_CONSUMER_METADATA_MS, **options
        )
        FailoverClient.adopt(self._client, connection)

    async def confirm_leaders(self) -> None:
        """Asks two brokers, so that one that Kafka has dropped is no longer taken for a leader."""
        for _ in range(3):  # the first question may be under way already
            await self._client.force_metadata_update()

    async def log_reaches(self, tp: TopicPartition, offset: int) -> bool:
        """For an offset that was called out of range, which a former leader does for all that came after it."""
        await self.confirm_leaders()
        ends: dict[TopicPartition, int] = await self.end_offsets([tp])
        return offset <= ends[tp]


class Admin(AIOKafkaAdminClient):  # type: ignore[misc]
    """Asks a second broker when the first is slow to answer."""

    def __init__(self, settings: KafkaSettings) -> None:
        connection = settings.connection()
        super().__init__(**connection, request_timeout_ms=15_000)
        FailoverClient.adopt(self._client, connection)

    async def _send_request(self, request: Any, node_id: int | None = None) -> Any:
        if node_id is None:
            return await self._client.send_to_any(request)
        return await self._client.send(node_id, request)
