"""Attempts as they go onto the entry topic, and the rows that they must become."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from aiokafka import AIOKafkaProducer
from msgspec.structs import replace

from evidence_ledger.app.engine import Engine
from evidence_ledger.connections.batches import PRODUCER_OPTIONS, produce
from evidence_ledger.schemas import Attempt, codec, topics
from evidence_ledger.schemas.digests import content_hash

_ALL = """
SELECT count() AS attempts, toString(sum(toUInt128(reinterpretAsUInt64(unhex(left(content_hash, 16)))))) AS hashes
FROM verdicts WHERE (tenant, run_id, step_id, attempt, content_hash) IN
    (SELECT tenant, run_id, step_id, attempt, content_hash FROM attempts)
"""
_GRADES = """
SELECT content_hash, toBool(verdict = 'failed') AS failed, arrayMap(c -> [c.claim_id, toString(c.level),
    toString(c.decision), arrayStringConcat(arrayMap(e -> toString(e.stance), c.evidence), ' ')], claims) AS claims
FROM verdict_log FINAL WHERE startsWith(content_hash, {sample:String})
"""


class WrongRows(Exception):
    """The run does not count."""


class Prepared(NamedTuple):
    attempt: Attempt
    value: bytes
    content_hash: str


def prepare(attempts: Iterable[Attempt]) -> list[Prepared]:
    return [Prepared(attempt, codec.encode(attempt), content_hash(attempt)) for attempt in attempts]


class Feed:
    """A workload in a tenant of its own, made once, so that every contender gets the same attempts."""

    def __init__(self, name: str, attempts: Iterable[Attempt]) -> None:
        self.name = name
        self._attempts = (replace(attempt, tenant=f"{name} {attempt.tenant}") for attempt in attempts)
        self._made: list[Prepared] = []

    def part(self, start: int, count: int) -> list[Prepared]:
        self._made += prepare(islice(self._attempts, max(0, start + count - len(self._made))))
        return self._made[start : start + count]


def send(streams, part: Sequence[Prepared]) -> None:
    topic, records = streams.topic(topics.ATTEMPTS), {}
    for attempt, value, _ in part:
        where = topic, topics.partition_of(attempt.run_id, streams.partitions)
        records.setdefault(where, []).append((attempt.run_id.encode(), value, ()))

    async def deliver():
        async with AIOKafkaProducer(**streams.connection(), **PRODUCER_OPTIONS) as producer:
            await produce(producer, records)

    asyncio.run(deliver())


class Receipt:
    """What was sent to one deployment. Only attempts whose hash begins with `sample` have their grades checked."""

    _grades: dict[str, dict] = {}

    def __init__(self, sample: str = "") -> None:
        self.count, self._hashes, self._sample = 0, 0, sample
        self._sampled: list[Prepared] = []

    def add(self, part: Sequence[Prepared]) -> None:
        self.count += len(part)
        self._hashes += sum(int.from_bytes(bytes.fromhex(each.content_hash[:16]), "little") for each in part)
        self._sampled += [each for each in part if each.content_hash.startswith(self._sample)]

    def check(self, database) -> None:
        """Every attempt is there once with its verdict, and is graded as the in-process engine grades it."""
        found = database.rows(_ALL)[0]
        if found != {"attempts": self.count, "hashes": str(self._hashes)}:
            raise WrongRows(f"{self.count:,} attempts were sent; ClickHouse has {found['attempts']:,}, or other ones")
        self._grade_new_runs()
        for row in database.rows(_GRADES, {"sample": self._sample}):
            if row != self._grades[row["content_hash"]]:
                raise WrongRows(f"ClickHouse has {row}, not {self._grades[row['content_hash']]}")

    def _grade_new_runs(self) -> None:
        """A run at a time, since a step may quote what an earlier one read."""
        runs: dict[tuple[str, str], list[Prepared]] = {}
        for each in self._sampled:
            runs.setdefault((each.attempt.tenant, each.attempt.run_id), []).append(each)
        for run in runs.values():
            if any(each.content_hash not in self._grades for each in run):
                self._grade(run)

    def _grade(self, run: Sequence[Prepared]) -> None:
        """Leaves out what depends on which of two runs reached a claim first."""
        sampled = {each.attempt.step_id for each in run}
        events = []
        for attempt, _, _ in run:
            inputs = [step for step in attempt.inputs_from if step.step_id in sampled]
            events.append(("", replace(attempt, inputs_from=inputs)))
        verdicts = Engine(None).answer(events)
        for each, verdict in zip(run, verdicts, strict=True):
            self._grades[each.content_hash] = {
                "content_hash": each.content_hash,
                "failed": verdict.verdict == "failed",
                "claims": [
                    [claim.claim_id, claim.level, claim.decision, " ".join(e.stance for e in claim.evidence)]
                    for claim in verdict.claims
                ],
            }
