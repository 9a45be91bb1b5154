"""Tells the stages, through the log, how large a message their topics take."""

import itertools
import uuid

from evidence_ledger.connections.batches import Destination, Outgoing, produce
from evidence_ledger.connections.control import read_control
from evidence_ledger.connections.kafka_clients import Producer
from evidence_ledger.connections.kafka_connect import STALL_SECONDS, kafka_deadline
from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.schemas.commands import MESSAGE_SIZE
from evidence_ledger.schemas.requests import ALL_TENANTS, Request


async def ledger_message_size(settings: KafkaSettings, partitions: int, message_bytes: int) -> None:
    """Call it once every topic takes messages of this size.

    Each partition gets a request of its own, so that in new topics the size comes before the first event.
    """
    async with kafka_deadline(settings, STALL_SECONDS):
        secret = (await read_control(settings)).secret
    records: dict[Destination, list[Outgoing]] = {}
    for partition in range(partitions):
        request = Request(
            tenant=ALL_TENANTS,
            request_id=_request_id_on(partition, partitions),
            kind="policy",
            target=MESSAGE_SIZE,
            text=str(message_bytes),
        )
        value, headers = secret.with_signature(*public_form.split(request))
        records[settings.topic(topics.ATTEMPTS), partition] = [(None, value, headers)]
    producer = Producer(settings)
    try:
        async with kafka_deadline(settings, STALL_SECONDS):
            await producer.start()
            await produce(producer, records)
    finally:
        await producer.abandon()


def _request_id_on(partition: int, partitions: int) -> str:
    candidates = (uuid.uuid4().hex for _ in itertools.count())
    return next(each for each in candidates if topics.partition_of(each, partitions) == partition)
