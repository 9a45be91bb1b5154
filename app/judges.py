"""Puts the stages' questions to a judge: the one that the operator names, else the built-in one."""

import logging
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import msgspec

from evidence_ledger.app import semantic
from evidence_ledger.app.semantic.local import LocalJudge, find_factory, load_own
from evidence_ledger.app.semantic.settings import JudgeSettings
from evidence_ledger.checks.judging import Judge, Score
from evidence_ledger.checks.stages.items import Question
from evidence_ledger.checks.stages.questions import scores_request
from evidence_ledger.connections.settings import from_environment
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.limits import MAX_ID_LENGTH
from evidence_ledger.schemas.requests import Request

if TYPE_CHECKING:  # its HTTP client is slow to import
    from evidence_ledger.app.semantic.endpoint.judge import EndpointJudge

log = logging.getLogger(__name__)
Scorer: TypeAlias = "EndpointJudge | LocalJudge"

_RETRY_SECONDS = 30
_MOST_MODELS = 4
# What an endpoint has answered by its deadline must still reach the stage before the stage gives up.
_SHARE_OF_TIMEOUT = 0.9


def require_judge() -> None:
    """Raises LedgerError unless the settings are valid and their code is installed. Loads no model, calls no host."""
    settings = from_environment(JudgeSettings)
    if settings.judge:
        find_factory(settings.judge)
    elif not settings.judge_url:
        semantic.require_extra()


class Judges:
    """Loads judges as they are needed, and turns questions into `scores` requests. For one caller at a time."""

    def __init__(self, own: Judge | None = None) -> None:
        self._operators: Scorer | None = None if own is None else LocalJudge(own)
        self._endpoint: EndpointJudge | None = None
        self._models: dict[str | None, LocalJudge] = {}
        self._failures: dict[str | None, tuple[float, str]] = {}

    def load_configured(self) -> None:
        """Load the judge that the operator's settings name, if they name one. Raises LedgerError with the cause."""
        if self._operators is not None:
            return
        settings = from_environment(JudgeSettings)
        if settings.judge:
            self._operators = LocalJudge(load_own(settings.judge))
        elif settings.judge_url:
            self._endpoint = _connect(settings)
            self._operators = self._endpoint
        elif settings.judge_model:
            self._operators = LocalJudge(semantic.load_model(settings.judge_model))

    def load(self, model: str | None) -> Scorer:
        """The judge for a policy that names this model. Raises LedgerError, and for a while does not try again."""
        now = time.monotonic()
        self._failures = {name: failure for name, failure in self._failures.items() if failure[0] > now}
        if model in self._failures:
            raise LedgerError(self._failures[model][1])
        try:
            self.load_configured()
            return self._operators or self._built_in(model)
        except LedgerError as error:
            self._failures[model] = (time.monotonic() + _RETRY_SECONDS, str(error))
            raise

    def _built_in(self, model: str | None) -> LocalJudge:
        if model not in self._models:
            self._models[model] = LocalJudge(semantic.load_model(model))
            if len(self._models) > _MOST_MODELS:
                del self._models[next(iter(self._models))]
        return self._models[model]

    def answer(self, questions: Sequence[Question]) -> list[Request]:
        """In one batch, for questions of one policy. A judge that fails or takes too long gives no scores."""
        policy = questions[0].policy
        asked = [(question.tenant, pair) for question in questions for _, pair in question.pairs]
        try:
            judge = self.load(policy.model)
            seconds = policy.timeout_seconds
            if judge is self._endpoint:
                seconds *= _SHARE_OF_TIMEOUT
            scores = iter(judge.score(asked, seconds))
            name = judge.identity[:MAX_ID_LENGTH].strip()
            return [_request(each, name, [next(scores) for _ in each.pairs]) for each in questions]
        except Exception as error:  # anybody's code may be in there
            log.error("the semantic judge gave no scores: %s: %r", type(error).__name__, str(error)[:500])
        return [scores_request(question) for question in questions]

    def forget(self, tenant: str | None) -> None:
        """Drop what is cached for a tenant that has erased something, or with None for all tenants."""
        if self._endpoint:
            self._endpoint.cache.forget(tenant)


def _request(question: Question, name: str, scores: list[Score | None]) -> Request:
    """Passages stand each for itself. Claims are compared all or none, as WEIGH asks again only after none."""
    pairs = [pair for pair, score in zip(question.pairs, scores, strict=True) if score is not None]
    if len(pairs) < len(scores) and (question.claim_id or not pairs):
        return scores_request(question)
    scored = msgspec.structs.replace(question, pairs=pairs)
    return scores_request(scored, name, [score for score in scores if score is not None])


def _connect(settings: JudgeSettings) -> "EndpointJudge":
    from evidence_ledger.app.semantic.endpoint.judge import EndpointJudge

    judge = EndpointJudge(settings)
    judge.check()
    return judge
