"""The Kafka transactions of one stage partition, under an id that fences whoever had the partition before."""

import asyncio
import logging

from aiokafka import TopicPartition
from aiokafka.errors import InvalidProducerIdMapping, InvalidTxnState, KafkaError, ProducerFenced

from evidence_ledger.checks.stages.state import Changes
from evidence_ledger.connections.batches import produce
from evidence_ledger.connections.kafka_clients import Producer
from evidence_ledger.schemas import topics
from evidence_ledger.streams.settings import StreamSettings

log = logging.getLogger(__name__)

_FORGOTTEN = (InvalidProducerIdMapping, InvalidTxnState)
"""The id of an idle partition has expired, or a coordinator that has just woken from a hang was asked about it."""
_PAUSES_SECONDS = (0, 2)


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
        is_renewed = False
        for pause in _PAUSES_SECONDS:
            try:
                return await self._commit(changes, offset, is_renewed=is_renewed)
            except KafkaError as error:
                cause = error.__cause__ or error
                if not isinstance(cause, _FORGOTTEN):
                    raise
            log.info("Kafka has lost track of the transactional id %s (%s); renewing it", self._id, cause)
            await self.stop()
            await asyncio.sleep(pause)
            await self.start()
            is_renewed = True
        return await self._commit(changes, offset, is_renewed=True)

    async def _commit(self, changes: Changes, offset: int, *, is_renewed: bool) -> int:
        producer = self._producer
        with producer.client.suspecting_stale_metadata():
            await producer.begin_transaction()
            records = [(key, value, ()) for key, value in changes.items()]
            written = (await produce(producer, {self._changelog: records}))[self._changelog]
            if is_renewed and not self._follows_own_writes(first_written=written - len(records) + 1):
                await producer.abort_transaction()
                raise ProducerFenced
            self._last_written = written
            await producer.send_offsets_to_transaction({self._input: offset}, self._settings.stage_group)
            await producer.commit_transaction()
        return written

    def _follows_own_writes(self, first_written: int) -> bool:
        """A renewed id does not know whether we were fenced, so the changelog must tell.

        Every owner commits to it before anything else. That takes a record and a marker, behind our own marker.
        """
        return self._last_written is not None and first_written - self._last_written - 1 <= 2
