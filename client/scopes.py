"""Where the running code stands: in which run, in which step, and after which attempts."""

import threading
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING

from evidence_ledger.schemas.events import StepRef

if TYPE_CHECKING:
    from evidence_ledger.client.runs import Run
    from evidence_ledger.client.steps import Step

_innermost: ContextVar["Scope | None"] = ContextVar("evidence_scope", default=None)


class Frontier:
    """The attempts that passed and have fed no other yet.

    A chain leaves its last link, a fan-out all its branches.
    """

    def __init__(self, start: Iterable[StepRef] = ()) -> None:
        self.attempts = list(start)
        self._lock = threading.Lock()

    def advance(self, consumed: list[StepRef], produced: StepRef) -> None:
        with self._lock:
            self.attempts = [*(each for each in self.attempts if each not in consumed), produced]


class Scope:
    """It is closed by a mark and not by a reset, because frameworks end a step in another context than it began in."""

    def __init__(self, run: "Run", step: "Step | None", frontier: Frontier) -> None:
        self.run = run
        self.step = step
        self.frontier = frontier
        self.outer = current_scope()
        self.closed = False
        _innermost.set(self)


def open_scopes() -> Iterator[Scope]:
    """From the innermost outwards."""
    scope = _innermost.get()
    while scope:
        if not scope.closed:
            yield scope
        scope = scope.outer


def current_scope() -> Scope | None:
    return next(open_scopes(), None)


def whereabouts(tenant: str, run_id: str | None, step_id: str | None) -> dict[str, str | None]:
    """The run and step that a request names (F7): those given, else those that the caller is in."""
    scope = current_scope()
    if run_id is None and scope and scope.run.tenant == tenant:
        run_id = scope.run.id
        step_id = step_id or (scope.step.step_id if scope.step else None)
    return {"run_id": run_id, "step_id": step_id}
