"""The blocking ledger. `AsyncLedger` has the same methods."""

import functools
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from evidence_ledger.client import calls
from evidence_ledger.client.checking import Checking, CheckResult, assign
from evidence_ledger.client.connection import AttemptLike, Connection
from evidence_ledger.client.dispatch import Dispatch
from evidence_ledger.client.errors import NoAnswer, Refused
from evidence_ledger.client.results import Due, Plan
from evidence_ledger.client.rollout import LetThrough
from evidence_ledger.client.runs import Run
from evidence_ledger.client.turns import TurnOptions
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.limits import InvalidEvent

P = ParamSpec("P")
T = TypeVar("T")
Adapter = Callable[[Due], CheckResult]


def _blocking(build: Callable[Concatenate[str, P], calls.Call[T]]) -> Callable[Concatenate["Ledger", P], T]:
    @functools.wraps(build)
    def method(self: "Ledger", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._call(build(self.tenant, *args, **kwargs))

    return method


class Ledger:
    """Made by `connect` or `embedded`.

    Safe to share among threads. Every request returns once it is in force.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.tenant = connection.tenant

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def emit(self, attempt: AttemptLike) -> None:
        """Send an attempt without waiting for its verdict. Blocks only while the buffer is full."""
        self._connection.emit(self._connection.read(attempt))

    def submit(self, attempt: AttemptLike, *, timeout: float | None = None) -> Verdict:
        """Send an attempt and wait for the gate.

        Raises Rejected, or NoAnswer: do not go on then (G4).
        """
        return self._connection.gate([self._connection.read(attempt)], timeout)

    def check_turn(
        self,
        run_id: str,
        messages: object,
        response: object,
        **options: Unpack[TurnOptions],
    ) -> Verdict:
        """Check a model's response to the messages so far, before it is shown or its tool calls run.

        Both are in the provider's own form. What is new is ledgered, and the same turn again gets
        the same verdict. Go on only if `verdict.may_proceed`. Raises as `submit` does.
        """
        connection = self._connection
        try:
            attempts = connection.turns.attempts(self.tenant, run_id, messages, response, **options)
        except InvalidEvent as error:
            return connection.gate([connection.unreadable(error, response)])
        verdict = connection.gate(attempts)
        connection.remember_turn(attempts)
        return verdict

    def let_through(self) -> LetThrough:
        """How much has gone on without a verdict, under `observe` or `fail_open`."""
        return self._connection.rollout.counts()

    def run(
        self,
        run_id: str | None = None,
        *,
        agent: str | None = None,
        agent_version: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Run:
        """A run to record steps in, under a new id unless given one.

        Opening a run again continues it.
        """
        return Run(self._connection, run_id, agent=agent, agent_version=agent_version, metadata=metadata)

    def flush(self) -> None:
        """Wait until the ledger has all that was emitted. Raises DeliveryFailed."""
        self._connection.flush()

    def close(self) -> None:
        """Flush, and let go of the connection."""
        self._connection.close()

    watch = _blocking(calls.watch)
    record_check = _blocking(calls.record_check)
    due = _blocking(calls.due)
    record_outcome = _blocking(calls.record_outcome)
    retract = _blocking(calls.retract)
    resolve = _blocking(calls.resolve)
    reinstate = _blocking(calls.reinstate)
    mark_finding = _blocking(calls.mark_finding)
    context = _blocking(calls.context)
    prepare_action = _blocking(calls.prepare_action)
    propose_skill = _blocking(calls.propose_skill)
    record_trial = _blocking(calls.record_trial)
    erase = _blocking(calls.erase)
    apply_policy = _blocking(calls.apply_policy)

    def execute_action(
        self, plan: Plan, handler: Callable[[str, Any], T], *, run_id: str | None = None, step_id: str | None = None
    ) -> T:
        """Check the plan's evidence again, then call `handler(name, arguments)`, at most once across the fleet."""
        if inspect.iscoroutinefunction(handler):
            raise TypeError("an async handler needs an AsyncLedger")
        dispatch = Dispatch(self.tenant, plan, handler, run_id, step_id)
        try:
            alive = self._call(dispatch.call, dispatch.wait_seconds)
        except NoAnswer:
            alive = False
        if not alive:
            self._connection.report(dispatch.report("expired"))
            raise dispatch.expired()
        try:
            result: T = dispatch.run()
        except BaseException as error:
            self._connection.report(dispatch.report("failed", error))
            raise
        self._connection.report(dispatch.report("succeeded"))
        return result

    def run_checks(self, adapters: Adapter | Mapping[str, Adapter]) -> dict[str, str]:
        """Check all that is due, once, and return each claim's result.

        An adapter that raises means `unavailable`.
        """
        results: dict[str, str] = {}
        while unchecked := assign([due for due in self.due() if due.claim_id not in results], adapters):
            for due, adapter in unchecked:
                checking = Checking(self.tenant, due, adapter)
                try:
                    call = checking.returned(adapter(due))
                except Exception as error:
                    call = checking.raised(error)
                results[due.claim_id] = call.request.result or ""
                with suppress(Refused):  # erased since it was listed, which must not hold up the other checks
                    self._call(call)
        return results

    def _call(self, call: calls.Call[T], timeout: float | None = None) -> T:
        return call.result(self._connection.answer(call.request, timeout))
