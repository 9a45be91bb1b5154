"""The transport over Kafka. A thread of its own sends what has gathered, one confirmed round after another."""

import asyncio
import itertools
import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import MessageSizeTooLargeError, TopicAuthorizationFailedError
from msgspec.structs import replace

from evidence_ledger.client.errors import DeliveryFailed
from evidence_ledger.client.transport import Sourced
from evidence_ledger.connections.batches import Destination, Outgoing, produce
from evidence_ledger.connections.control import Secret, read_control
from evidence_ledger.connections.kafka_clients import Consumer, Producer
from evidence_ledger.connections.kafka_connect import unreachable_kafka
from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas import codec, public_form, topics
from evidence_ledger.schemas.answers import Answer, Outcome, Rejection, Verdict
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.json_form import unreadable
from evidence_ledger.schemas.limits import SMALLEST_MESSAGE, InvalidEvent
from evidence_ledger.schemas.requests import Request

_BUFFER_BYTES = 32 * 2**20


class _Round:
    """The records that are sent and confirmed together."""

    def __init__(self) -> None:
        self.records: dict[Destination, list[Outgoing]] = {}
        self.size = 0
        self.asked: list[Future[Answer]] = []
        self.delivered: Future[None] = Future()
        self.delivered.set_running_or_notify_cancel()  # many callers share it, so none may cancel it


class KafkaTransport:
    """Produces events to the entry topic, and consumes the answers to them."""

    def __init__(
        self,
        settings: KafkaSettings,
        delivery_timeout: float = 60,
        *,
        as_operator: bool = False,
    ) -> None:
        """With `as_operator` it signs requests, if Kafka lets it read the deployment's secret."""
        self._is_operator = as_operator
        self._secret: Secret | None = None
        self._settings = settings
        self._delivery_timeout = delivery_timeout
        self._topic = settings.topic(topics.ATTEMPTS)
        self._name = uuid.uuid4().hex
        self._tokens = itertools.count()
        self._waiting: dict[bytes, Future[Answer]] = {}
        self._round = _Round()
        self._room = threading.Condition()
        self._closed = False
        self._producer: Any = None
        self._listener: asyncio.Task[None] | None = None
        started: Future[int] = Future()
        self._thread = threading.Thread(
            target=asyncio.run,
            args=[self._run(started)],
            name="evidence",
            daemon=True,
        )
        self._thread.start()
        self._partitions = started.result()

    @property
    def has_room(self) -> bool:
        return self._round.size < _BUFFER_BYTES

    def send(self, events: Sequence[Sourced]) -> Future[None]:
        return self._enqueue([self._record(origin, event, None) for origin, event in events], [])

    def ask(self, events: Sequence[Sourced]) -> list[Future[Answer]]:
        tokens = [f"{self._name}:{next(self._tokens)}".encode() for _ in events]
        addressed = zip(events, tokens, strict=True)
        records = [self._record(origin, event, token) for (origin, event), token in addressed]
        futures = [self._expect(token) for token in tokens]
        self._enqueue(records, futures)
        return futures

    def close(self) -> None:
        with self._room:
            was_open = not self._closed
            self._closed = True
        if was_open:
            self._loop.call_soon_threadsafe(self._wake.set)
            self._thread.join()

    def _expect(self, token: bytes) -> Future[Answer]:
        future = self._waiting[token] = Future()
        future.add_done_callback(lambda _: self._waiting.pop(token, None))
        return future

    def _record(
        self,
        origin: str,
        event: codec.Event,
        reply_to: bytes | None,
    ) -> tuple[int, Outgoing]:
        event, value, added = public_form.split_event(event, self._settings.message_size)
        if self._secret and isinstance(event, Request):
            value, added = self._secret.with_signature(value, added)
        key = topics.entry_key(event)
        headers = list(added)
        if origin:
            headers.append((topics.ORIGIN_HEADER, origin.encode(errors="replace")))
        if reply_to:
            headers.append((topics.REPLY_HEADER, reply_to))
        return topics.partition_of(key, self._partitions), (key.encode(), value, headers)

    def _enqueue(
        self,
        records: list[tuple[int, Outgoing]],
        asked: list[Future[Answer]],
    ) -> Future[None]:
        with self._room:
            while not self.has_room:
                self._room.wait()
            if self._closed:
                raise LedgerError("the connection is closed")
            gathering = self._round
            if not gathering.size:
                self._loop.call_soon_threadsafe(self._wake.set)
            gathering.size += 1
            for partition, (key, value, headers) in records:
                gathering.records.setdefault((self._topic, partition), []).append((key, value, headers))
                gathering.size += len(value or b"") + sum(len(header) for _, header in headers) + 200
            gathering.asked += asked
            return gathering.delivered

    async def _run(self, started: Future[int]) -> None:
        self._loop = asyncio.get_running_loop()
        self._wake = asyncio.Event()
        try:
            started.set_result(await self._connect())
        except Exception as error:
            await self._disconnect()
            if not isinstance(error, LedgerError):
                error = unreachable_kafka(self._settings, error)
            started.set_exception(error)
            return
        closed = False
        while not closed:
            await self._wake.wait()
            self._wake.clear()
            with self._room:
                leaving = self._round
                self._round = _Round()
                closed = self._closed
                self._room.notify_all()
            await self._deliver(leaving)
        await self._disconnect()
        _fail(list(self._waiting.values()), LedgerError("the connection was closed before the answer came"))

    async def _connect(self) -> int:
        self._producer = Producer(self._settings)
        async with asyncio.timeout(15):
            await self._producer.start()
            # All topics, because asking for one by name may make the broker create it with its own defaults.
            cluster = await self._producer.client.fetch_all_metadata()
            if self._is_operator and cluster.partitions_for_topic(self._settings.topic(topics.CONTROL)):
                with suppress(TopicAuthorizationFailedError):
                    self._secret = (await read_control(self._settings)).secret
        partitions = cluster.partitions_for_topic(self._topic)
        if not partitions:
            raise LedgerError(f"the topic {self._topic} does not exist; run `evidence migrate`, or check the ACLs")
        return len(partitions)

    async def _disconnect(self) -> None:
        producer = self._producer
        self._producer = None
        if producer:
            await producer.abandon()

    async def _deliver(self, leaving: _Round) -> None:
        try:
            async with asyncio.timeout(self._delivery_timeout):
                if leaving.records and self._producer is None:
                    await self._connect()
                if leaving.asked and (self._listener is None or self._listener.done()):
                    await self._start_listening()
                await self._produce(leaving.records)
        except Exception as error:
            count = sum(map(len, leaving.records.values()))
            cause = f"Kafka at {self._settings.kafka} did not confirm {count:,} events ({type(error).__name__})"
            if isinstance(error, DeliveryFailed):
                cause = str(error)
            _fail([leaving.delivered, *leaving.asked], DeliveryFailed(cause))
            await self._disconnect()
        else:
            leaving.delivered.set_result(None)

    async def _produce(self, records: dict[Destination, list[Outgoing]]) -> None:
        """One event that is too large for the topic must not fail the others.

        To repeat those changes nothing.
        """
        while True:
            try:
                await produce(self._producer, records)
                return
            except MessageSizeTooLargeError:
                if not _give_up_largest(records):
                    raise
            await self._disconnect()  # an idempotent producer cannot go on after a refusal
            await self._connect()

    async def _start_listening(self) -> None:
        """One partition of `replies`, from its present end: never the fleet's verdicts."""
        partition = TopicPartition(self._settings.topic(topics.REPLIES), topics.reply_partition(self._name))
        cluster = await self._producer.client.fetch_all_metadata()
        if not cluster.partitions_for_topic(partition.topic):  # Kafka hides a topic on which a user has no ACL
            raise self._cannot_listen()
        consumer = Consumer(self._settings, auto_offset_reset="latest")
        try:
            await consumer.start()
            consumer.assign([partition])
            await consumer.position(partition)
        except BaseException:
            await consumer.stop()
            raise
        self._listener = asyncio.create_task(self._listen(consumer))

    async def _listen(self, consumer: Any) -> None:
        try:
            while True:
                for records in (await consumer.getmany(timeout_ms=10_000)).values():
                    for record in records:
                        future = self._waiting.get(record.key)
                        if future:
                            _resolve(future, public_form.read_known_fields(record.value, record.headers))
        except TopicAuthorizationFailedError:
            _fail(list(self._waiting.values()), self._cannot_listen())
        finally:
            await consumer.stop()

    def _cannot_listen(self) -> DeliveryFailed:
        topic = self._settings.topic(topics.REPLIES)
        cause = f"answers come on the topic {topic}, which this Kafka user cannot read"
        return DeliveryFailed(f"{cause}; check its ACLs")


def _give_up_largest(records: dict[Destination, list[Outgoing]]) -> bool:
    """Puts a note in its place, which is ledgered as a rejection.

    False if every cluster takes what is left.
    """
    places = [(len(value or b""), each, at) for each in records.values() for at, (_, value, _) in enumerate(each)]
    size, partition, at = max(places, key=lambda place: place[0])
    if size < SMALLEST_MESSAGE.value:
        return False
    key, value, headers = partition[at]
    original = public_form.join(value or b"", headers)
    event = codec.decode(original)
    assert isinstance(event, Attempt | Request | Unreadable)
    if not isinstance(event, Unreadable):
        message = f"the event has {len(original):,} bytes, which is more than Kafka takes"
        cause = InvalidEvent("limit_exceeded", message)
        event = unreadable(cause, original, event.tenant)
    note = codec.encode(replace(event, original=event.original[: SMALLEST_MESSAGE.kept]))
    partition[at] = (key, note, [header for header in headers if header[0] != topics.ADDED_FIELDS_HEADER])
    return True


def _resolve(future: Future[Answer], answer: object) -> None:
    if isinstance(answer, Verdict | Outcome | Rejection):
        with suppress(InvalidStateError):  # the caller has stopped waiting
            future.set_result(answer)


def _fail(futures: Sequence[Future[Any]], error: LedgerError) -> None:
    for future in futures:
        with suppress(InvalidStateError):
            future.set_exception(error)
