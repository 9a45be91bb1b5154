"""Tells the stages, through the log, how large a message their topics take."""

import itertools
import uuid

from aiokafka import AIOKafkaProducer

from evidence_ledger.connections.batches import PRODUCER_OPTIONS, Destination, Outgoing, produce
from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.schemas.commands import MESSAGE_SIZE
from evidence_ledger.schemas.requests import ALL_TENANTS, Request


async def ledger_message_size(settings: KafkaSettings, partitions: int, message_bytes: int) -> None:
    """Call it once every topic takes messages of this size.

    Each partition gets a request of its own, so that in new topics the size comes before the first event.
    """
    records: dict[Destination, list[Outgoing]] = {}
    for partition in range(partitions):
        request = Request(
            tenant=ALL_TENANTS,
            request_id=_request_id_on(partition, partitions),
            kind="policy",
            target=MESSAGE_SIZE,
            text=str(message_bytes),
        )
        records[settings.topic(topics.ATTEMPTS), partition] = [(None, *public_form.split(request))]
    async with AIOKafkaProducer(**settings.connection(), **PRODUCER_OPTIONS) as producer:
        await produce(producer, records)


def _request_id_on(partition: int, partitions: int) -> str:
    candidates = (uuid.uuid4().hex for _ in itertools.count())
    return next(each for each in candidates if topics.partition_of(each, partitions) == partition)
