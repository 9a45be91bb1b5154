"""Which step, and which attempt of it, a name stands for each time that a run uses it."""

import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Hashable

from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt, StepRef

_MOST_RUNS = 1_000
_MOST_RAISED = 16


class Numbering:
    """After a failure a name means the next attempt of that step.

    Otherwise it means a new one: `search#2`.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._uses: Counter[str] = Counter()
        self._latest: dict[str, StepRef] = {}
        self._failed: dict[Hashable, list[tuple[StepRef, BaseException]]] = {}
        self._raised: deque[Attempt] = deque(maxlen=_MOST_RAISED)

    def begin(
        self,
        name: str,
        task: Hashable,
        attempt: int | None,
    ) -> tuple[StepRef, BaseException | None]:
        """The attempt's identity, and what ended the one before.

        Attempts of one `task` are retries of each other.
        """
        with self._lock:
            error = None
            if attempt is not None:
                self._failed.pop(task, None)
                identity = StepRef(step_id=name, attempt=attempt)
            elif self._failed.get(task):
                last, error = self._failed[task].pop()
                identity = StepRef(step_id=last.step_id, attempt=last.attempt + 1)
            else:
                identity = StepRef(step_id=self._unused(name))
            self._latest[name] = self._latest[identity.step_id] = identity
            return identity, error

    def _unused(self, name: str) -> str:
        step_id = name
        while step_id in self._latest:
            self._uses[name] += 1
            step_id = f"{name}#{self._uses[name] + 1}"
        return step_id

    def renumbered(self, name: str, identity: StepRef) -> None:
        """The ledger gave the attempt another step id, as another process had used the one that it was given here."""
        with self._lock:
            self._latest[name] = self._latest[identity.step_id] = identity

    def failed(self, task: Hashable, identity: StepRef, error: BaseException) -> None:
        with self._lock:
            self._failed.setdefault(task, []).append((identity, error))

    def raised(self, attempt: Attempt) -> None:
        """It waits for no verdict, and so does not learn whether the ledger gave it another step id."""
        with self._lock:
            self._raised.append(attempt)

    def raised_as(self, identity: StepRef) -> Attempt | None:
        with self._lock:
            for attempt in self._raised:
                if (attempt.step_id, attempt.attempt) == (identity.step_id, identity.attempt):
                    return attempt
        return None

    def latest(self, name: str) -> StepRef:
        if name not in self._latest:
            raise LedgerError(f"no step named {name!r} has begun in this run; for another process's, pass a StepRef")
        return self._latest[name]


class Numberings:
    """Those of the runs that a connection opened last, so that opening one again goes on where it was."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_run: OrderedDict[str, Numbering] = OrderedDict()

    def of(self, run_id: str) -> Numbering:
        with self._lock:
            numbering = self._by_run.pop(run_id, None) or Numbering()
            self._by_run[run_id] = numbering
            if len(self._by_run) > _MOST_RUNS:
                self._by_run.popitem(last=False)
            return numbering
