"""The async twin of `Ledger`, whose methods are documented there."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Mapping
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
AsyncAdapter = Callable[[Due], Awaitable[CheckResult] | CheckResult]


def _awaitable(
    build: Callable[Concatenate[str, P], calls.Call[T]],
) -> Callable[Concatenate["AsyncLedger", P], Coroutine[Any, Any, T]]:
    @functools.wraps(build)
    async def method(self: "AsyncLedger", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._call(build(self.tenant, *args, **kwargs))

    return method


async def _settled(value: Awaitable[T] | T) -> T:
    return await value if inspect.isawaitable(value) else value


class AsyncLedger:
    """Made by `connect_async` or `embedded_async`. Handlers and adapters may be async or not."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.tenant = connection.tenant

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def emit(self, attempt: AttemptLike) -> None:
        await self._connection.hand_over(self._connection.emit, self._connection.read(attempt))

    async def submit(self, attempt: AttemptLike, *, timeout: float | None = None) -> Verdict:
        return await self._connection.gate_async([self._connection.read(attempt)], timeout)

    async def check_turn(
        self, run_id: str, messages: object, response: object, **options: Unpack[TurnOptions]
    ) -> Verdict:
        connection = self._connection
        try:
            attempts = connection.turns.attempts(self.tenant, run_id, messages, response, **options)
        except InvalidEvent as error:
            return await connection.gate_async([connection.unreadable(error, response)])
        verdict = await connection.gate_async(attempts)
        connection.remember_turn(attempts)
        return verdict

    def let_through(self) -> LetThrough:
        return self._connection.rollout.counts()

    def run(
        self,
        run_id: str | None = None,
        *,
        agent: str | None = None,
        agent_version: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Run:
        return Run(self._connection, run_id, agent=agent, agent_version=agent_version, metadata=metadata)

    async def flush(self) -> None:
        await asyncio.to_thread(self._connection.flush)

    async def close(self) -> None:
        await asyncio.to_thread(self._connection.close)

    watch = _awaitable(calls.watch)
    record_check = _awaitable(calls.record_check)
    due = _awaitable(calls.due)
    record_outcome = _awaitable(calls.record_outcome)
    retract = _awaitable(calls.retract)
    resolve = _awaitable(calls.resolve)
    reinstate = _awaitable(calls.reinstate)
    mark_finding = _awaitable(calls.mark_finding)
    context = _awaitable(calls.context)
    prepare_action = _awaitable(calls.prepare_action)
    propose_skill = _awaitable(calls.propose_skill)
    record_trial = _awaitable(calls.record_trial)
    erase = _awaitable(calls.erase)
    apply_policy = _awaitable(calls.apply_policy)

    async def execute_action(
        self,
        plan: Plan,
        handler: Callable[[str, Any], Awaitable[T] | T],
        *,
        run_id: str | None = None,
        step_id: str | None = None,
    ) -> T:
        dispatch = Dispatch(self.tenant, plan, handler, run_id, step_id)
        report = functools.partial(self._connection.hand_over, self._connection.report)
        try:
            alive = await self._call(dispatch.call, dispatch.wait_seconds)
        except NoAnswer:
            alive = False
        if not alive:
            await report(dispatch.report("expired"))
            raise dispatch.expired()
        try:
            result: T = await _settled(dispatch.run())
        except BaseException as error:
            await report(dispatch.report("failed", error))
            raise
        await report(dispatch.report("succeeded"))
        return result

    async def run_checks(self, adapters: AsyncAdapter | Mapping[str, AsyncAdapter]) -> dict[str, str]:
        results: dict[str, str] = {}
        while unchecked := assign([due for due in await self.due() if due.claim_id not in results], adapters):
            for due, adapter in unchecked:
                checking = Checking(self.tenant, due, adapter)
                try:
                    call = checking.returned(await _settled(adapter(due)))
                except Exception as error:
                    call = checking.raised(error)
                results[due.claim_id] = call.request.result or ""
                with suppress(Refused):
                    await self._call(call)
        return results

    async def _call(self, call: calls.Call[T], timeout: float | None = None) -> T:
        return call.result(await self._connection.answer_async(call.request, timeout))
