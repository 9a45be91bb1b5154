"""Judges that run in this process: the built-in one, or code of the operator's own."""

import pkgutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

import msgspec

from evidence_ledger.checks.judging import Judge, Pair, Score
from evidence_ledger.schemas.answers import Stance
from evidence_ledger.schemas.errors import LedgerError

T = TypeVar("T")


class LocalJudge:
    """Gives a `Judge` in this process a deadline, and checks what it returns."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._last_call: Future[list[Score]] | None = None

    @property
    def identity(self) -> str:
        return str(self._judge.identity).strip() or type(self._judge).__name__

    def score(self, asked: Sequence[tuple[str, Pair]], seconds: float) -> Sequence[Score | None]:
        pairs = [pair for _, pair in asked]
        if self._last_call and wait([self._last_call], seconds).not_done:
            raise TimeoutError("it is still busy with an earlier batch")
        self._last_call = _in_thread(lambda: list(self._judge.judge(pairs)))
        if wait([self._last_call], seconds).not_done:
            raise TimeoutError(f"no answer within {seconds:g} seconds")
        finished = self._last_call
        self._last_call = None  # its sentences must not outlast an erasure
        scores = finished.result()
        stances = msgspec.convert([score.stance for score in scores], list[Stance])
        if len(stances) != len(pairs):
            raise ValueError(f"{len(scores)} scores for {len(pairs)} pairs")
        return scores


def find_factory(name: str) -> Callable[[], Judge]:
    try:
        factory: Callable[[], Judge] = pkgutil.resolve_name(name)
    except Exception as error:  # importing runs anybody's code
        cause = f"{type(error).__name__}: {error}"
        raise LedgerError(f"EVIDENCE_JUDGE must be module:callable, which returns a judge ({cause})") from None
    return factory


def load_own(name: str) -> Judge:
    factory = find_factory(name)
    try:
        judge = factory()
        if not (callable(judge.judge) and judge.identity is not None):
            raise TypeError("a judge has an `identity` and a method `judge`")
    except Exception as error:
        raise LedgerError(f"EVIDENCE_JUDGE={name} gave no judge: {type(error).__name__}: {error}") from None
    return judge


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
