"""One attempt of one step. It goes to the ledger however it ends, and what failed the gate does not go on (G4)."""

from collections.abc import Hashable, Mapping, Sequence
from datetime import UTC, datetime
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from evidence_ledger.client.errors import NoAnswer, StepFailed, described
from evidence_ledger.client.notes import Notes, snapshot
from evidence_ledger.client.options import check_options
from evidence_ledger.client.rollout import LET_THROUGH
from evidence_ledger.client.scopes import Frontier, Scope, current_scope
from evidence_ledger.client.verifiers import Verifiers, named, verify, verify_async
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt, Producer, Status, StepRef

if TYPE_CHECKING:
    from evidence_ledger.client.runs import Run


class StepOptions(TypedDict, total=False):
    """An earlier step is given as its `Step`, as a `StepRef`, or by name, which means its latest attempt."""

    tool: str
    model: str
    checks: Verifiers
    inputs_from: Sequence["Step | StepRef | str"]
    compensates: "Step | StepRef | str"
    metadata: Mapping[str, Any]


class Step(Notes):
    """Made by `Run.step`. Use it in `with` or `async with` and set `output`; leaving the block waits for the gate."""

    def __init__(
        self, run: "Run", name: str, input: object = None, attempt: int | None = None, **options: Unpack[StepOptions]
    ) -> None:
        check_options("a step", options, StepOptions.__optional_keys__)
        super().__init__()
        self.run = run
        self.step_id = name
        self.attempt = attempt or 1
        self.output: Any = None
        self.inputs_from: list[StepRef] = []
        self.producer = _producer(options)
        self.verdict: Verdict | None = None
        self.last_error: BaseException | None = None
        """In a retry, what ended the attempt before: its exception, or `StepFailed` with the gate's advice."""
        self._input = snapshot(input)
        self._options = options
        self._given_attempt = attempt
        self._verifiers = named(options.get("checks", ()))
        self._name = name
        self._task: Hashable = name
        self._sent: Event | None = None
        self._scope: Scope | None = None

    @property
    def ref(self) -> StepRef:
        return StepRef(step_id=self.step_id, attempt=self.attempt)

    @property
    def claim_ids(self) -> list[str]:
        """In the order in which the claims were made."""
        if self.verdict is None:
            raise LedgerError(f"step {self.step_id} has no verdict; its claims have ids once it has ended")
        connection = self.run._connection
        verdict = self.verdict
        if connection.rollout.observe and isinstance(self._sent, Attempt):
            verdict = connection.real_verdict(self._sent)
        elif LET_THROUGH in verdict.reasons:
            raise NoAnswer(f"step {self.step_id} was let through, so its claims have no ids yet")
        return [claim.claim_id for claim in verdict.claims]

    def __enter__(self) -> Self:
        return self.begin()

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        self.end(error)

    async def __aenter__(self) -> Self:
        return self.begin()

    async def __aexit__(
        self,
        _: object,
        error: BaseException | None,
        __: TracebackType | None,
    ) -> None:
        connection = self.run._connection
        if error is None:
            try:
                self._notes["checks"] += [await verify_async(*each, self.output) for each in self._verifiers]
                for place, raised in self._raised_inputs():
                    self._link(place, await connection.gate_async([raised]))
            except BaseException as interruption:
                await connection.hand_over(connection.report, self._close(interruption))
                raise
            self._take_verdict(await connection.gate_async([self._close(None)]))
        else:
            await connection.hand_over(connection.report, self._close(error))

    def begin(self) -> Self:
        """With `end`, in place of `with` for a framework that offers only callbacks."""
        if self._scope:
            raise LedgerError(f"step {self.step_id} has begun before; ask the run for a new one")
        parent, self._follows = self.run._position()
        self.inputs_from = [*map(self._ref_of, self._options.get("inputs_from", self._follows.attempts))]
        undone = self._options.get("compensates")
        self._fields = {
            "parent_step_id": parent.step_id if parent else None,
            "compensates": self._ref_of(undone) if undone else None,
            "started_at": datetime.now(UTC),
        }
        identity, self.last_error = self.run._numbering.begin(self.step_id, self._task, self._given_attempt)
        self.step_id = identity.step_id
        self.attempt = identity.attempt
        self._scope = Scope(self.run, self, Frontier(self.inputs_from))
        return self

    def end(self, error: BaseException | None = None) -> None:
        """Without an error, run the checks and wait for the gate.

        Raises StepFailed, NoAnswer or Rejected.
        """
        connection = self.run._connection
        if error is None:
            try:
                self._notes["checks"] += [verify(*each, self.output) for each in self._verifiers]
                for place, raised in self._raised_inputs():
                    self._link(place, connection.gate([raised]))
            except BaseException as interruption:
                connection.report(self._close(interruption))
                raise
            self._take_verdict(connection.gate([self._close(None)]))
        else:
            connection.report(self._close(error))

    def _raised_inputs(self) -> list[tuple[int, Attempt]]:
        """Their verdicts tell their ids.

        Under the id that it began with, one could pass for an earlier step (G2).
        """
        if self.run._connection.rollout.skips_gate:
            return []
        found = map(self.run._numbering.raised_as, self.inputs_from)
        return [(place, attempt) for place, attempt in enumerate(found) if attempt]

    def _link(self, place: int, verdict: Verdict) -> None:
        self.inputs_from[place] = StepRef(step_id=verdict.step_id, attempt=verdict.attempt)

    def _ref_of(self, step: "Step | StepRef | str") -> StepRef:
        if isinstance(step, str):
            return self.run._numbering.latest(step)
        return step.ref if isinstance(step, Step) else step

    def _note(self, field: str, note: object) -> None:
        if self._scope and self._scope.closed:
            raise LedgerError(f"step {self.step_id} has ended, so nothing can be added to its {field}")
        super()._note(field, note)

    def _recorded_output(self) -> object:
        return snapshot(self.output)

    def _close(self, error: BaseException | None) -> Event:
        if self._scope is None or self._scope.closed:
            raise LedgerError(f"step {self.step_id} is not under way")
        self._scope.closed = True
        self.inputs_from += [inner for inner in self._scope.frontier.attempts if inner not in self.inputs_from]
        identity = {
            "run_id": self.run.id,
            "step_id": self.step_id,
            "attempt": self.attempt,
            "agent": self.run.agent,
        }
        work = {"producer": self.producer, "input": self._input, "output": self._recorded_output()}
        ending: dict[str, object] = {"finished_at": datetime.now(UTC), "inputs_from": self.inputs_from}
        if error is not None:
            ending |= {"status": self._status(error), "error": described(error, limit=None)}
            self.run._numbering.failed(self._task, self.ref, error)
        self._sent = self.run._connection.read(
            {**identity, **work, **ending, **self._labels(), **self._fields, **self._notes}
        )
        if error is not None and isinstance(self._sent, Attempt) and self._sent.renumber:
            self.run._numbering.raised(self._sent)
        return self._sent

    def _labels(self) -> dict[str, object]:
        metadata = self.run._metadata | dict(self._options.get("metadata", {}))
        return {
            "agent_version": self.run._agent_version,
            "metadata": snapshot(metadata) if metadata else None,
            "renumber": self.run._may_exist and self._given_attempt is None,
        }

    def _status(self, error: BaseException) -> Status:
        if not isinstance(error, Exception):
            return "cancelled"
        return "timed_out" if isinstance(error, TimeoutError) else "failed"

    def _take_verdict(self, verdict: Verdict) -> None:
        self.verdict = verdict
        if verdict.step_id and verdict.step_id != self.step_id:
            self.step_id = verdict.step_id
            self.run._numbering.renumbered(self._name, self.ref)
        if not self.verdict.may_proceed:
            failed_checks = [check for check in self._notes["checks"] if check.result != "pass"]
            failure = StepFailed(verdict, failed_checks)
            self.run._numbering.failed(self._task, self.ref, failure)
            raise failure
        self._follows.advance(self.inputs_from, self.ref)


def _producer(options: StepOptions) -> Producer | None:
    if "tool" in options and "model" in options:
        raise TypeError("a step's output comes from a tool or from a model, not from both")
    if "tool" in options:
        return Producer(kind="tool", name=options["tool"])
    if "model" in options:
        return Producer(kind="model", name=options["model"])
    return None


def current_step() -> Step:
    """The step that the calling code runs in: a `with` block, a `recorded` function, a graph's node or its tool."""
    scope = current_scope()
    if scope is None or scope.step is None:
        raise LedgerError("this code runs in no step; open one with `run.step(...)` or `@recorded`")
    return scope.step
