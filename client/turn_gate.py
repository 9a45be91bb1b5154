"""What every framework's adapter does with a model's response: check it, and ask again or stop."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar, Unpack

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.errors import StepFailed
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.client.options import check_options, check_retries
from evidence_ledger.client.runs import Run
from evidence_ledger.client.scopes import current_scope
from evidence_ledger.client.turns import TurnOptions
from evidence_ledger.schemas.feedback import feedback_for

T = TypeVar("T")


class GateOptions(TypedDict, total=False):
    """`retries` is how often a model whose response was stopped gets the advice and is asked again."""

    retries: int
    run_id: str
    agent_version: str
    metadata: Mapping[str, Any]


@dataclass(frozen=True)
class Correction:
    """What a retry adds to the prompt.

    The stopped calls are left out, as providers want a result for each.
    """

    said: str
    feedback: str


@dataclass(frozen=True)
class Exchange:
    """One request to a model and its response, as `check_turn` takes them."""

    messages: object
    response: object
    said: str
    """The response's text."""
    system: object = None
    tools: object = None
    agent: str | None = None


class TurnGate:
    """Holds no state of a conversation, so one serves any number of them at once."""

    def __init__(self, ledger: Ledger | AsyncLedger, **options: Unpack[GateOptions]) -> None:
        if not isinstance(ledger, Ledger | AsyncLedger):
            raise TypeError(f"a gate takes a Ledger or an AsyncLedger, not a {type(ledger).__name__}")
        check_options("a gate", options, GateOptions.__optional_keys__)
        self.retries = options.get("retries", 0)
        check_retries(self.retries)
        self._ledger = Ledger(ledger._connection)
        self._async_ledger = AsyncLedger(ledger._connection)
        self._options = options

    def run_for(self, conversation_id: str | None, agent: str | None = None) -> Run:
        """The run that the gate names, else the one that the caller is in, else the conversation's, else a new one."""
        run_id = self._options.get("run_id")
        scope = current_scope()
        if scope and scope.run.tenant == self._ledger.tenant and run_id in (None, scope.run.id):
            return scope.run
        return self._ledger.run(
            run_id or conversation_id,
            agent=agent,
            agent_version=self._options.get("agent_version"),
            metadata=self._options.get("metadata"),
        )

    def passing(self, run: Run, ask: Callable[[list[Correction]], tuple[T, Exchange]]) -> T:
        """The first response that may go on. Raises StepFailed once the retries are spent."""
        corrections: list[Correction] = []
        while True:
            response, turn = ask(corrections)
            verdict = self._ledger.check_turn(run.id, turn.messages, turn.response, **self._about(run, turn))
            if verdict.may_proceed:
                return response
            if len(corrections) == self.retries:
                raise StepFailed(verdict, [])
            corrections.append(Correction(turn.said, feedback_for(verdict)))

    async def passing_async(
        self, run: Run, ask: Callable[[list[Correction]], Awaitable[tuple[T, Exchange]]], *, may_retry: bool = True
    ) -> T:
        corrections: list[Correction] = []
        while True:
            response, turn = await ask(corrections)
            about = self._about(run, turn)
            verdict = await self._async_ledger.check_turn(run.id, turn.messages, turn.response, **about)
            if verdict.may_proceed:
                return response
            if len(corrections) == self.retries or not may_retry:
                raise StepFailed(verdict, [])
            corrections.append(Correction(turn.said, feedback_for(verdict)))

    def _about(self, run: Run, turn: Exchange) -> TurnOptions:
        metadata = run._metadata | dict(self._options.get("metadata", {}))
        return TurnOptions(
            system=turn.system,
            tools=turn.tools,
            agent=turn.agent or run.agent,
            agent_version=self._options.get("agent_version", run._agent_version),
            metadata=metadata or None,
        )


@contextmanager
def inside(run: Run) -> Iterator[None]:
    """So that a sub-agent or a recorded function joins the run.

    A step of it that is open stays the current one.
    """
    scope = current_scope()
    if scope and scope.run is run:
        yield
        return
    with run:
        yield
