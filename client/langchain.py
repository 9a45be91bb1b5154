"""Gate an agent made by LangChain's `create_agent`. Needs the extra `langchain`."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, NotRequired, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, ToolCallRequest
from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables.config import ensure_config, merge_configs, var_child_runnable_config
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.constants import TAG_NOSTREAM
from langgraph.types import Command

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.langgraph.replies import CHECKED_BY_MIDDLEWARE, as_answer, as_messages
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.client.runs import Run
from evidence_ledger.client.turn_gate import Correction, Exchange, GateOptions, TurnGate, inside

__all__ = ["Gate"]

_Response = ModelResponse[Any]
_ToolResult = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    """Without a thread, only the state lasts from one turn of an invocation to the next."""

    evidence_run_id: NotRequired[Annotated[str, PrivateStateAttr]]


class Gate(AgentMiddleware[_State, Any, Any]):
    """Middleware that checks each response of the model before the agent sees it.

    List it last, so that it reads the prompt as other middleware has left it.
    """

    state_schema = _State

    def __init__(self, ledger: Ledger | AsyncLedger, **options: Unpack[GateOptions]) -> None:
        self._gate = TurnGate(ledger, **options)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], _Response]
    ) -> _Response | ExtendedModelResponse[Any]:
        def ask(corrections: list[Correction]) -> tuple[_Response, Exchange]:
            corrected = request.override(messages=[*request.messages, *as_messages(corrections)])
            with _tokens_held_back():
                response = handler(corrected)
            return response, _exchange(corrected, response)

        run = self._run(request.state)
        return _in_run(self._gate.passing(run, ask), run, request.state)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[_Response]]
    ) -> _Response | ExtendedModelResponse[Any]:
        async def ask(corrections: list[Correction]) -> tuple[_Response, Exchange]:
            corrected = request.override(messages=[*request.messages, *as_messages(corrections)])
            with _tokens_held_back():
                response = await handler(corrected)
            return response, _exchange(corrected, response)

        run = self._run(request.state)
        return _in_run(await self._gate.passing_async(run, ask), run, request.state)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        with inside(self._run(request.state)):
            return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        with inside(self._run(request.state)):
            return await handler(request)

    def _run(self, state: Mapping[str, Any]) -> Run:
        thread_id = ensure_config().get("configurable", {}).get("thread_id")
        return self._gate.run_for(thread_id or state.get("evidence_run_id"))


@contextmanager
def _tokens_held_back() -> Iterator[None]:
    """LangGraph then streams the message whole, when its node has ended."""
    config = merge_configs(ensure_config(), {"tags": [TAG_NOSTREAM, CHECKED_BY_MIDDLEWARE]})
    token = var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


def _exchange(request: ModelRequest[Any], response: _Response) -> Exchange:
    replies = [message for message in response.result if isinstance(message, AIMessage)]
    messages: list[object] = [*request.messages]
    if request.system_message:
        messages.insert(0, request.system_message)
    return Exchange(
        messages=messages,
        response=[as_answer(reply, response.result) for reply in replies],
        said="\n".join(reply.text for reply in replies),
        tools=[tool if isinstance(tool, dict) else convert_to_openai_tool(tool) for tool in request.tools],
        agent=replies[0].name if replies else None,
    )


def _in_run(
    response: _Response,
    run: Run,
    state: Mapping[str, Any],
) -> _Response | ExtendedModelResponse[Any]:
    if state.get("evidence_run_id") == run.id:
        return response
    return ExtendedModelResponse(response, Command(update={"evidence_run_id": run.id}))
