"""Reads one feed's topics and posts its messages, one at a time. An offset is committed only after delivery."""

import asyncio
import logging
import random
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from typing import Any, TypeVar

import aiohttp
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError
from msgspec.structs import replace
from prometheus_client import Counter, Gauge

from evidence_ledger.app.webhooks.feeds import Feed
from evidence_ledger.app.webhooks.messages import Message
from evidence_ledger.app.webhooks.posting import NotDelivered, post
from evidence_ledger.connections.kafka_clients import Consumer
from evidence_ledger.connections.kafka_connect import COMMIT_SECONDS, STALL_SECONDS, kafka_deadline
from evidence_ledger.schemas import public_form
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.streams.settings import StreamSettings

log = logging.getLogger(__name__)

T = TypeVar("T")

_LABELS = ["webhook", "type"]
DELIVERED = Counter("evidence_webhook_delivered_total", "Messages that a receiver has taken.", _LABELS)
RETRIES = Counter("evidence_webhook_retries_total", "Failed tries, each of which is made again.", _LABELS)
BEHIND = Gauge("evidence_webhook_behind_seconds", "The age of the record in hand, or 0 without one.", _LABELS)

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60
_BATCH_RECORDS = 2000
_REMEMBERED_IDS = 10_000
_SETTLING_SECONDS = 2


class Sender:
    """Delivers one feed at least once. A message that is refused is tried until it is taken, and the rest wait."""

    def __init__(
        self, name: str, feed: Feed, settings: StreamSettings, session: aiohttp.ClientSession, skipped: Collection[str]
    ) -> None:
        self._name = name
        self._feed = feed
        self._settings = settings
        self._session = session
        self._skipped = skipped
        self._group = f"{settings.topic_prefix}.webhooks.{name}.{feed.kind}"
        self._topics = [settings.topic(topic) for topic in feed.reads]
        self._recent: deque[str] = deque(maxlen=_REMEMBERED_IDS)
        """Workers repeat records after a crash, and Slack would show each twice."""
        self._in_hand_since: float | None = None
        self._delivered = DELIVERED.labels(name, feed.kind)
        self._retries = RETRIES.labels(name, feed.kind)
        BEHIND.labels(name, feed.kind).set_function(self._seconds_behind)

    def _seconds_behind(self) -> float:
        since = self._in_hand_since
        if since is None:
            return 0
        return time.time() - since

    async def mark_start(self, partitions: int) -> None:
        """A new webhook begins with what happens from now on, and keeps that place even if it crashes at once."""
        wanted = [TopicPartition(topic, number) for topic in self._topics for number in range(partitions)]
        async with (
            kafka_deadline(self._settings, STALL_SECONDS),
            Consumer(self._settings, group_id=self._group) as consumer,
        ):
            consumer.assign(wanted)
            if await consumer.committed(wanted[0]) is None:
                await consumer.commit(await consumer.end_offsets(wanted))

    async def run(self) -> None:
        consumer = Consumer(
            self._settings,
            *self._topics,
            group_id=self._group,
            auto_offset_reset="none",
            session_timeout_ms=round(self._settings.session_timeout_seconds * 1000),
            heartbeat_interval_ms=1_000,
            max_poll_interval_ms=2**31 - 1,  # a receiver that is down would refuse another process too
            fetch_min_bytes=64 * 1024,
            fetch_max_wait_ms=250,
        )
        try:
            async with kafka_deadline(self._settings, STALL_SECONDS):
                await consumer.start()
            while True:
                await self._send_batch(consumer, await self._fetch(consumer))
        finally:
            await asyncio.wait_for(consumer.stop(), COMMIT_SECONDS)

    async def _fetch(self, consumer: Consumer) -> list[Any]:
        try:
            fetched = await consumer.getmany(timeout_ms=1000, max_records=_BATCH_RECORDS)
        except NoOffsetForPartitionError as error:  # it was added after this webhook began
            consumer.seek(error.args[0], 0)
            return []
        except OffsetOutOfRangeError as error:
            for tp, offset in error.args[0].items():
                lost = f"offsets from {offset} of {tp.topic} partition {tp.partition}"
                log.error(
                    "webhook %s: Kafka deleted %s unread; going on with the oldest that is left", self._name, lost
                )
                await consumer.seek_to_beginning(tp)
            return []
        return [record for records in fetched.values() for record in records]

    async def _send_batch(self, consumer: Consumer, batch: list[Any]) -> None:
        if not batch:
            return
        self._in_hand_since = min(record.timestamp for record in batch) / 1000
        await _let_settle(max(record.timestamp for record in batch) / 1000)
        read = [*map(_decoded, batch)]
        messages = await self._until_done("the next messages", partial(self._feed.messages, read))
        done: dict[TopicPartition, int] = {}
        for index, record in enumerate(batch):
            done[TopicPartition(record.topic, record.partition)] = record.offset + 1
            if index in messages:
                await self._deliver(messages[index])
                await _commit(consumer, done)
        await _commit(consumer, done)
        self._in_hand_since = None

    async def _deliver(self, message: Message) -> None:
        if message.id in self._skipped:
            log.warning("webhook %s: %s is skipped, as asked", self._name, message.id)
        elif message.id not in self._recent:
            await self._until_done(message.id, partial(self._post, message))
            self._recent.append(message.id)
            self._delivered.inc()

    async def _post(self, message: Message) -> None:
        if self._feed.webhook.text:  # anew for each try, so that what was erased meanwhile is not sent
            message = replace(message, text=await self._feed.text_for(message))
        await post(self._session, self._feed.webhook, message)

    async def _until_done(self, what: str, call: Callable[[], Awaitable[T]]) -> T:
        backoff = _FIRST_PAUSE_SECONDS
        while True:
            try:
                return await call()
            except LedgerError as error:
                pause = backoff * random.uniform(1, 1.3)
                if isinstance(error, NotDelivered):
                    pause = max(pause, error.retry_after)
                self._retries.inc()
                log.warning("webhook %s, %s: %s; trying again in %.1f s", self._name, what, error, pause)
            await asyncio.sleep(pause)
            backoff = min(2 * backoff, _LONGEST_PAUSE_SECONDS)


async def _let_settle(written_at: float) -> None:
    """Workers send an answer at once, and its event up to a quarter of a second later. Lookups need both."""
    age = max(0, time.time() - written_at)
    await asyncio.sleep(_SETTLING_SECONDS - age)


def _decoded(record: Any) -> object:
    """None for what the pipeline cannot have written."""
    try:
        return public_form.read_known_fields(record.value or b"", record.headers)
    except InvalidEvent as error:
        log.error("offset %d of %s partition %d is left out: %s", record.offset, record.topic, record.partition, error)
        return None


async def _commit(consumer: Consumer, offsets: dict[TopicPartition, int]) -> None:
    owned = consumer.assignment()
    try:
        await asyncio.wait_for(consumer.commit({tp: offsets[tp] for tp in offsets if tp in owned}), COMMIT_SECONDS)
    except (KafkaError, TimeoutError) as error:
        log.info("offsets not committed (%s); their messages may be sent again", type(error).__name__)
