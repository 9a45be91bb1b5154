"""The semantic judge's stage. It keeps no state, and has a consumer group of its own, so it scales on its own."""

import asyncio
import os
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError

from evidence_ledger.checks.stages.items import Question
from evidence_ledger.checks.stages.questions import open_questions, scores_request
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.connections.batches import PRODUCER_OPTIONS, Destination, Outgoing, produce
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.schemas.requests import Request
from evidence_ledger.streams.settings import StreamSettings

_BATCH_PAIRS = 32
_question = msgspec.msgpack.Decoder(Question)


class JudgeStage:
    def __init__(
        self, settings: StreamSettings, partitions: int, answer: Callable[[Sequence[Question]], list[Request]]
    ) -> None:
        self._settings, self._partitions, self._answer = settings, partitions, answer

    async def run(self) -> None:
        settings = self._settings
        consumer = AIOKafkaConsumer(
            settings.topic(topics.QUESTIONS),
            **settings.connection(),
            client_id=f"{socket.gethostname()}-{os.getpid()}",
            group_id=settings.judge_group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            max_poll_interval_ms=30 * 60_000,  # the first question may have to wait for a download
        )
        async with consumer, AIOKafkaProducer(**settings.connection(), **PRODUCER_OPTIONS) as producer:
            while True:
                fetched = await consumer.getmany(timeout_ms=1000, max_records=64)
                for batch in _batches([record for records in fetched.values() for record in records]):
                    await produce(producer, self._entries(await asyncio.to_thread(self._answer, batch)))
                with suppress(KafkaError):  # asked again, a question changes nothing
                    await consumer.commit() if fetched else None

    def _entries(self, requests: list[Request]) -> dict[Destination, list[Outgoing]]:
        entries: dict[Destination, list[Outgoing]] = {}
        for request in requests:
            where = (self._settings.topic(topics.ATTEMPTS), home_of(request, self._partitions))
            entries.setdefault(where, []).append((None, *public_form.split(request)))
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
        now, still_open = time.monotonic(), open_questions(self._stage)
        self._due = {each.id: self._due.get(each.id, now + each.policy.timeout_seconds) for each in still_open}
        late = [each for each in still_open if self._due[each.id] <= now]
        self._due.update({each.id: float("inf") for each in late})
        return [scores_request(each) for each in late]
