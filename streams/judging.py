"""The semantic judge's stage. It stores nothing, and has a consumer group of its own, so it scales on its own.

A judge may cache in memory. So a stage that erases a tenant's text writes a notice to its partition of `questions`,
behind all that it has asked about that text. Whoever answered those questions reads the notice next, unless the
partition has moved meanwhile, and then it drops its whole cache.
"""

import asyncio
import os
import socket
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, Protocol

import msgspec
from aiokafka import ConsumerRebalanceListener
from aiokafka.errors import KafkaError

from evidence_ledger.checks.stages.items import Question
from evidence_ledger.checks.stages.questions import open_questions, scores_request
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.connections.batches import Destination, Outgoing, produce
from evidence_ledger.connections.control import read_control
from evidence_ledger.connections.kafka_clients import Consumer, Producer
from evidence_ledger.connections.kafka_connect import COMMIT_SECONDS, STALL_SECONDS, kafka_deadline
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.schemas.requests import Request
from evidence_ledger.streams.settings import StreamSettings

ERASURE_NOTICE = b""
"""The value of a record whose key is a tenant that has erased something."""

_BATCH_PAIRS = 32
_question = msgspec.msgpack.Decoder(Question)


class Answerer(Protocol):
    """What the stage needs of the judges. It makes one call at a time."""

    def answer(self, questions: Sequence[Question]) -> list[Request]:
        """A `scores` request for each question; all have one policy. It may block, and never raises."""

    def forget(self, tenant: str | None) -> None:
        """Drop what is cached for this tenant, or with None for all."""


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Notes that partitions were taken away. The consumer calls it in the background, perhaps during a batch."""

    def __init__(self) -> None:
        self.was_revoked = False

    def on_partitions_revoked(self, revoked: Collection[object]) -> None:
        if revoked:
            self.was_revoked = True

    def on_partitions_assigned(self, assigned: Collection[object]) -> None:
        pass


class JudgeStage:
    """Reads questions, and writes their scores to the entry topic."""

    def __init__(self, settings: StreamSettings, partitions: int, judges: Answerer) -> None:
        self._settings = settings
        self._partitions = partitions
        self._judges = judges

    async def run(self) -> None:
        settings = self._settings
        consumer = Consumer(
            settings,
            client_id=f"{socket.gethostname()}-{os.getpid()}",
            group_id=settings.judge_group,
            auto_offset_reset="earliest",
            max_poll_interval_ms=30 * 60_000,  # the first question may have to wait for a download
        )
        rebalances = _Rebalances()
        consumer.subscribe([settings.topic(topics.QUESTIONS)], listener=rebalances)
        producer = Producer(settings)
        try:
            async with kafka_deadline(settings, STALL_SECONDS):
                await producer.start()
                await consumer.start()
                self._secret = (await read_control(settings)).secret
            await self._consume(consumer, producer, rebalances)
        finally:
            await producer.abandon()
            await consumer.stop()

    async def _consume(self, consumer: Consumer, producer: Producer, rebalances: _Rebalances) -> None:
        has_uncommitted = False
        while True:
            fetched = await consumer.getmany(timeout_ms=1000, max_records=64)
            await self._handle([record for records in fetched.values() for record in records], producer)
            if rebalances.was_revoked:
                rebalances.was_revoked = False
                self._judges.forget(None)
            if fetched or has_uncommitted:  # or a partition that has gone quiet would seem to lag for ever
                has_uncommitted = True
                with suppress(KafkaError, TimeoutError):  # asked again, a question changes nothing
                    await asyncio.wait_for(consumer.commit(), COMMIT_SECONDS)
                    has_uncommitted = False

    async def _handle(self, records: list[Any], producer: Producer) -> None:
        erased = {record.key.decode() for record in records if record.value == ERASURE_NOTICE}
        # Before the batches, so that none is answered from what was erased; after them, so that none leaves a trace.
        for tenant in erased:
            self._judges.forget(tenant)
        for batch in _batches([record for record in records if record.value != ERASURE_NOTICE]):
            requests = await asyncio.to_thread(self._judges.answer, batch)
            async with kafka_deadline(self._settings, STALL_SECONDS):
                await produce(producer, self._entries(requests))
        for tenant in erased:
            self._judges.forget(tenant)

    def _entries(self, requests: list[Request]) -> dict[Destination, list[Outgoing]]:
        entries: dict[Destination, list[Outgoing]] = {}
        for request in requests:
            where = (self._settings.topic(topics.ATTEMPTS), home_of(request, self._partitions))
            entries.setdefault(where, []).append((None, *self._secret.with_signature(*public_form.split(request))))
        return entries


def home_of(request: Request, partitions: int) -> int:
    return topics.partition_of(topics.entry_key(request), partitions)


def _batches(records: list[Any]) -> Iterator[list[Question]]:
    """Questions of one policy together. Those that are too old are passed over, or the judge could never catch up."""
    batch: list[Question] = []
    for record in records:
        question = _question.decode(record.value)
        if batch and (question.policy != batch[0].policy or sum(len(each.pairs) for each in batch) >= _BATCH_PAIRS):
            yield batch
            batch = []
        if time.time() < record.timestamp / 1000 + question.policy.timeout_seconds:
            batch.append(question)
    if batch:
        yield batch


class Deadlines:
    """A stage has no clock, so its driver tells it through the log when the judge has taken too long.

    Time counts from when this process first saw the question: in a backlog, log time is long past.
    """

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._due: dict[str, float] = {}

    def missed(self) -> list[Request]:
        now = time.monotonic()
        still_open = open_questions(self._stage)
        self._due = {each.id: self._due.get(each.id, now + each.policy.timeout_seconds) for each in still_open}
        late = [each for each in still_open if self._due[each.id] <= now]
        self._due.update({each.id: float("inf") for each in late})
        return [scores_request(each) for each in late]
