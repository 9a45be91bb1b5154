"""The Kafka transactions of one stage partition, under an id that fences whoever had the partition before."""

import logging

from aiokafka import TopicPartition
from aiokafka.errors import InvalidProducerIdMapping, KafkaError, ProducerFenced

from evidence_ledger.checks.stages.state import Changes
from evidence_ledger.connections.batches import produce
from evidence_ledger.connections.kafka_clients import Producer
from evidence_ledger.schemas import topics
from evidence_ledger.streams.settings import StreamSettings

log = logging.getLogger(__name__)


class Transactions:
    """Commits a task's changes together with its input offset."""

    def __init__(self, settings: StreamSettings, stage: str, partition: int) -> None:
        self._settings = settings
        self._id = settings.transactional_id(stage, partition)
        self._input = TopicPartition(settings.topic(topics.STAGE_INPUTS[stage]), partition)
        self._changelog = (settings.topic(topics.CHANGELOGS[stage]), partition)
        self._last_written: int | None = None

    async def start(self) -> None:
        """Fences the former owner, and aborts what it left open."""
        self._producer = Producer(self._settings, transactional_id=self._id)
        await self._producer.start()

    async def stop(self) -> None:
        await self._producer.abandon()

    async def commit(self, changes: Changes, offset: int) -> int:
        """Returns the changelog offset of the last change. Raises ProducerFenced if the partition has a new owner."""
        try:
            written = await self._write(changes)
        except KafkaError as error:
            if not isinstance(error.__cause__, InvalidProducerIdMapping):
                raise
            written = await self._write_under_renewed_id(changes)
        with self._producer.client.suspecting_stale_metadata():
            await self._producer.send_offsets_to_transaction({self._input: offset}, self._settings.stage_group)
            await self._producer.commit_transaction()
        self._last_written = written
        return written

    async def _write(self, changes: Changes) -> int:
        await self._producer.begin_transaction()
        records = [(key, value, ()) for key, value in changes.items()]
        with self._producer.client.suspecting_stale_metadata():
            offsets = await produce(self._producer, {self._changelog: records})
        return offsets[self._changelog]

    async def _write_under_renewed_id(self, changes: Changes) -> int:
        """Kafka forgets the id of an idle partition, and with it who was fenced. So the changelog must tell.

        Every owner writes to it before anything else. If only our own commit marker lies between our last change
        and these, there has been no other owner.
        """
        log.info("the transactional id %s has expired; renewing it", self._id)
        await self.stop()
        await self.start()
        written = await self._write(changes)
        if self._last_written is None or written - len(changes) != self._last_written + 1:
            await self._producer.abort_transaction()
            raise ProducerFenced
        return written
