"""Scores a batch of pairs at an endpoint, one request for each pair, within a deadline."""

import asyncio
import json
import logging
import time
from collections import Counter
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import aiohttp

from evidence_ledger.app.semantic import excerpts
from evidence_ledger.app.semantic.endpoint import prompt
from evidence_ledger.app.semantic.endpoint.cache import JudgmentCache
from evidence_ledger.app.semantic.endpoint.chat import Busy, ChatClient, ChatError
from evidence_ledger.app.semantic.endpoint.prompt import Judgment
from evidence_ledger.app.semantic.settings import JudgeSettings
from evidence_ledger.checks.judging import Pair, Score
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.errors import LedgerError

log = logging.getLogger(__name__)
T = TypeVar("T")
TenantPair = tuple[str, Pair]

_PROBE = Pair(claim="The bridge is closed.", passage="The bridge is closed until May.")
_PROBE_SECONDS = 30
_LONGEST_PASSAGE = 8_000
_NOT_AS_ASKED = "the model's answer is not the JSON that was asked for"


class EndpointJudge:
    """A pair that fails or comes too late has no score, and costs the others nothing. For one caller at a time."""

    def __init__(self, settings: JudgeSettings) -> None:
        self._client = ChatClient(settings)
        self._concurrency = settings.judge_concurrency
        self.cache = JudgmentCache()
        fields = {"model": settings.judge_model, "temperature": 0, "response_format": prompt.RESPONSE_FORMAT}
        fields.update(settings.request_options())
        self._fields = {name: value for name, value in fields.items() if value is not None}
        request = digest(json.dumps([prompt.INSTRUCTIONS, self._fields]).encode())[:8]
        self.identity = f"{settings.judge_model} endpoint:{self._client.host} prompt:{request}"

    def check(self) -> None:
        """Ask one question of our own. Raises LedgerError if the settings cannot be right; a busy server passes."""
        try:
            content = _run(asyncio.wait_for(self._probe(), _PROBE_SECONDS))
            if prompt.read_reply(content, _PROBE.passage) is None:
                raise ChatError(_NOT_AS_ASKED)
        except (Busy, TimeoutError) as error:
            log.warning("the judge at %s could not be checked: %s", self._client.host, str(error) or "it is slow")
        except ChatError as error:
            explanation = f": {error.explanation!r}" if error.explanation else ""
            raise LedgerError(f"cannot use the judge at {self._client.host}: {error}{explanation}") from None

    async def _probe(self) -> str:
        async with self._client.session() as session:
            return await self._client.complete_once(session, self._body(_PROBE))

    def score(self, asked: Sequence[TenantPair], seconds: float) -> list[Score | None]:
        asked = [(tenant, excerpts.shortened(pair, _LONGEST_PASSAGE)) for tenant, pair in asked]
        judgments = {each: self.cache.get(*each) for each in asked}
        missing = [each for each, judgment in judgments.items() if judgment is None]
        if missing:
            for each, judgment in _run(self._ask_all(missing, seconds)).items():
                judgments[each] = judgment
                self.cache.put(*each, judgment)
        return [_as_score(judgments[tenant, pair], pair) for tenant, pair in asked]

    async def _ask_all(self, asked: list[TenantPair], seconds: float) -> dict[TenantPair, Judgment]:
        deadline = time.monotonic() + seconds
        waiting = iter(asked)
        judgments: dict[TenantPair, Judgment] = {}
        failures: Counter[str] = Counter()

        async def ask_in_turn(session: aiohttp.ClientSession) -> None:
            for tenant, pair in waiting:
                try:
                    judgments[tenant, pair] = await self._ask(session, pair, deadline)
                except ChatError as error:
                    failures[str(error)] += 1

        async with self._client.session() as session:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
                    for _ in range(self._concurrency):
                        group.create_task(ask_in_turn(session))
        late = len(asked) - len(judgments) - failures.total()
        if late:
            failures[f"no answer within {seconds:g} seconds"] = late
        for cause, count in failures.items():
            log.warning("the judge at %s left %d of %d pairs unscored: %s", self._client.host, count, len(asked), cause)
        return judgments

    async def _ask(self, session: aiohttp.ClientSession, pair: Pair, deadline: float) -> Judgment:
        content = await self._client.complete(session, self._body(pair), deadline)
        judgment = prompt.read_reply(content, pair.passage)
        if judgment is None:
            raise ChatError(_NOT_AS_ASKED)
        return judgment

    def _body(self, pair: Pair) -> dict[str, Any]:
        return {**self._fields, "messages": prompt.messages(pair)}


def _as_score(judgment: Judgment | None, pair: Pair) -> Score | None:
    """A chat model gives no probabilities, so its stance is recorded as certain."""
    if judgment is None:
        return None
    return Score(
        stance=judgment.stance,
        supports=float(judgment.stance == "supports"),
        refutes=float(judgment.stance == "refutes"),
        sentences=[pair.passage[start:end] for start, end in judgment.spans],
    )


def _run(work: Coroutine[Any, Any, T]) -> T:
    """In a thread of its own, since the caller's may already run an event loop."""
    with ThreadPoolExecutor(1, "judge") as thread:
        return thread.submit(asyncio.run, work).result()
