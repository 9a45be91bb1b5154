"""Puts the stages' questions to a judge: the shipped model, or the one that `EVIDENCE_JUDGE` names."""

import logging
import os
import pkgutil
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

import msgspec

from evidence_ledger.app import semantic
from evidence_ledger.checks.judging import Judge, Score
from evidence_ledger.checks.stages.items import Question
from evidence_ledger.checks.stages.questions import scores_request
from evidence_ledger.schemas.answers import Stance
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.limits import MAX_ID_LENGTH
from evidence_ledger.schemas.requests import Request

log = logging.getLogger(__name__)
T = TypeVar("T")

# A variable and not a policy key, because a tenant may set its policy but must not choose code to run.
JUDGE_VARIABLE = "EVIDENCE_JUDGE"
_RETRY_SECONDS = 30
_MOST_MODELS = 4


def require_judge() -> None:
    """Raises LedgerError unless this installation can answer questions."""
    if os.environ.get(JUDGE_VARIABLE):
        _own_factory()
    else:
        semantic.require_extra()


def _own_factory() -> Callable[[], Judge]:
    try:
        factory: Callable[[], Judge] = pkgutil.resolve_name(os.environ[JUDGE_VARIABLE])
    except (ImportError, AttributeError, ValueError) as error:
        raise LedgerError(f"{JUDGE_VARIABLE} must be module:callable, which returns a judge ({error})") from None
    return factory


class Judges:
    def __init__(self, own: Judge | None = None) -> None:
        self._own = own
        self._loaded: dict[str | None, Judge] = {}
        self._failed_at: dict[str | None, float] = {}
        self._last_call: Future[list[Score]] | None = None

    def answer(self, questions: Sequence[Question]) -> list[Request]:
        """In one batch, for questions of one policy. A judge that fails or takes too long gives no scores."""
        policy = questions[0].policy
        try:
            if judge := self._judge(policy.model):
                scores = iter(self._scores(judge, questions, policy.timeout_seconds))
                name = str(judge.identity)[:MAX_ID_LENGTH].strip() or type(judge).__name__
                return [scores_request(each, name, [next(scores) for _ in each.pairs]) for each in questions]
        except Exception as error:  # anybody's code may be in there
            log.warning("the semantic judge gave no scores: %s: %r", type(error).__name__, str(error)[:300])
        return [scores_request(question) for question in questions]

    def _judge(self, model: str | None) -> Judge | None:
        if self._own is None and os.environ.get(JUDGE_VARIABLE):
            self._own = _own_factory()()
        if self._own is not None:
            return self._own
        if (
            model not in self._loaded
            and time.monotonic() > self._failed_at.get(model, -_RETRY_SECONDS) + _RETRY_SECONDS
        ):
            self._failed_at[model] = time.monotonic()
            self._loaded = {**dict(list(self._loaded.items())[1 - _MOST_MODELS :]), model: semantic.load_model(model)}
        return self._loaded.get(model)

    def _scores(self, judge: Judge, questions: Sequence[Question], seconds: float) -> list[Score]:
        pairs = [pair for question in questions for _, pair in question.pairs]
        if self._last_call and wait([self._last_call], seconds).not_done:
            raise TimeoutError("it is still busy with an earlier batch")
        self._last_call = _in_thread(lambda: list(judge.judge(pairs)))
        if wait([self._last_call], seconds).not_done:
            raise TimeoutError(f"no answer within {seconds:g} seconds")
        scores = self._last_call.result()
        if len(msgspec.convert([score.stance for score in scores], list[Stance])) != len(pairs):
            raise ValueError(f"{len(scores)} scores for {len(pairs)} pairs")
        return scores


def _in_thread(call: Callable[[], T]) -> Future[T]:
    """Not an executor, whose threads would keep the process alive for as long as a judge hangs."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="judge", daemon=True).start()
    return future
