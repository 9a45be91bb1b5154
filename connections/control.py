"""The topic `control`, which only workers and operators may read: the deployment's secret, and records to set aside.

Anyone may write to the entry topic, yet CLASSIFY must have one ordered input (invariant 1). So what the stages and
operators put there is signed. An order to set a record aside cannot go there at all, as it would wait behind it.
"""

import hmac
import secrets
from hashlib import sha256
from typing import NamedTuple

import msgspec
from aiokafka import TopicPartition

from evidence_ledger.connections.batches import produce
from evidence_ledger.connections.kafka_clients import Consumer, Producer
from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas import public_form, topics

_SECRET = b"secret "
_SET_ASIDE = b"set-aside "


class Secret:
    """Signs records of the entry topic."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self.id = sha256(key).hexdigest()[:16]

    def sign_packet(self, partition: int, packet: bytes) -> bytes:
        return hmac.digest(self._key, b"packet %d " % partition + packet, sha256)

    def sign_event(self, encoded: bytes) -> bytes:
        return hmac.digest(self._key, b"event " + encoded, sha256)

    def with_signature(self, value: bytes, headers: public_form.Headers) -> tuple[bytes, public_form.Headers]:
        """An event in its public form, marked as the deployment's own."""
        signature = self.sign_event(public_form.join(value, headers))
        return value, [*headers, (topics.SIGNATURE_HEADER, signature)]


class SetAside(msgspec.Struct, frozen=True):
    """An input record that a stage must fail instead of handling it. Add fields only with defaults."""

    stage: str
    partition: int
    offset: int
    cause: str
    item: int | None = None
    """One of the record's items, by its place among the new ones; None for all."""


class Control(NamedTuple):
    """What the topic holds."""

    secret: Secret
    orders: tuple[SetAside, ...] = ()


async def read_control(settings: KafkaSettings) -> Control:
    """The first caller makes the secret. Of two that race, both take the one that Kafka stored first."""
    records = await _read(settings)
    while not any(key.startswith(_SECRET) for key in records):
        await _write(settings, _SECRET + secrets.token_hex(8).encode(), secrets.token_bytes(32))
        records = await _read(settings)
    secret = next(value for key, value in records.items() if key.startswith(_SECRET))
    orders = [value for key, value in records.items() if key.startswith(_SET_ASIDE)]
    return Control(Secret(secret), tuple(msgspec.json.decode(order, type=SetAside) for order in orders))


async def order_set_aside(settings: KafkaSettings, order: SetAside) -> None:
    """It takes effect when a worker next takes the partition."""
    key = _SET_ASIDE + f"{order.stage} {order.partition} {order.offset}".encode()
    await _write(settings, key, msgspec.json.encode(order))


async def _read(settings: KafkaSettings) -> dict[bytes, bytes]:
    partition = TopicPartition(settings.topic(topics.CONTROL), 0)
    records = {}
    async with Consumer(settings, auto_offset_reset="earliest", fetch_max_wait_ms=20) as consumer:
        consumer.assign([partition])
        end = (await consumer.end_offsets([partition]))[partition]
        while await consumer.position(partition) < end:
            fetched = await consumer.getmany(partition, timeout_ms=100)
            records.update({record.key: record.value for record in fetched.get(partition, ())})
    return {key: value for key, value in records.items() if value}


async def _write(settings: KafkaSettings, key: bytes, value: bytes) -> None:
    producer = Producer(settings)
    try:
        await producer.start()
        await produce(producer, {(settings.topic(topics.CONTROL), 0): [(key, value, ())]})
    finally:
        await producer.abandon()
