"""Gate a PydanticAI agent. Needs the extra `pydantic-ai`."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace
from typing import Any, Self, Unpack

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    ModelResponseStreamEvent,
    TextPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models import CompletedStreamedResponse, Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.client.runs import Run
from evidence_ledger.client.turn_gate import Correction, Exchange, GateOptions, TurnGate, inside

__all__ = ["Gate"]


class Gate(AbstractCapability[Any]):
    """A capability that checks each response of the model before the agent sees it: `capabilities=[Gate(ledger)]`."""

    def __init__(self, ledger: Ledger | AsyncLedger, **options: Unpack[GateOptions]) -> None:
        self._gate = TurnGate(ledger, **options)
        self._run: Run | None = None
        self._agent: str | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        """A connection cannot be written into an agent's spec."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        bound = copy(self)
        bound._agent = ctx.agent.name if ctx.agent else None
        bound._run = self._gate.run_for(ctx.conversation_id, bound._agent)
        return bound

    async def wrap_run(
        self,
        ctx: RunContext[Any],
        *,
        handler: WrapRunHandler,
    ) -> AgentRunResult[Any]:
        with inside(self._current_run()):
            return await handler()

    def get_wrapper_model(self, model: Model) -> Model:
        return _GatedModel(model, self._gate, self._current_run(), self._agent)

    def _current_run(self) -> Run:
        """A durable engine may send a request without `for_run`.

        Its prompt still holds all the grounds.
        """
        return self._run or self._gate.run_for(None)


class _GatedModel(WrapperModel):
    """Returns only responses that may go on.

    A stream is held back until then, and is then replayed.
    """

    def __init__(self, wrapped: Model, gate: TurnGate, run: Run, agent: str | None) -> None:
        super().__init__(wrapped)
        self._gate = gate
        self._run = run
        self._agent = agent

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        async def send(prompt: list[ModelMessage]) -> ModelResponse:
            return await self.wrapped.request(prompt, model_settings, model_request_parameters)

        return await self._passing(send, messages, model_request_parameters)

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncIterator[StreamedResponse]:
        parameters = model_request_parameters
        events: list[ModelResponseStreamEvent] = []

        async def send(prompt: list[ModelMessage]) -> ModelResponse:
            async with self.wrapped.request_stream(prompt, model_settings, parameters, run_context) as stream:
                events[:] = [event async for event in stream]
            return stream.get()

        response = await self._passing(send, messages, parameters)
        yield CompletedStreamedResponse(response, model_request_parameters=parameters, replay_events=events)

    async def _passing(
        self,
        send: Callable[[list[ModelMessage]], Awaitable[ModelResponse]],
        messages: list[ModelMessage],
        parameters: ModelRequestParameters,
    ) -> ModelResponse:
        spent = RequestUsage()

        async def ask(corrections: list[Correction]) -> tuple[ModelResponse, Exchange]:
            prompt = _corrected(messages, corrections)
            response = await send(prompt)
            spent.incr(response.usage)
            parts = [_as_checked(part, parameters) for part in response.parts]
            tools = [*parameters.function_tools, *parameters.output_tools]
            exchange = Exchange(
                messages=prompt,
                response=replace(response, parts=parts),
                said=response.text or "",
                system="\n\n".join(part.content for part in parameters.instruction_parts or ()),
                tools=[
                    {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": tool.parameters_json_schema,
                    }
                    for tool in tools
                ],
                agent=self._agent,
            )
            if corrections:
                response = replace(response, usage=spent)
            return response, exchange

        return await self._gate.passing_async(self._run, ask)


def _corrected(messages: list[ModelMessage], corrections: list[Correction]) -> list[ModelMessage]:
    prompt = list(messages)
    instructions = getattr(messages[-1], "instructions", None)
    for correction in corrections:
        if correction.said:
            prompt.append(ModelResponse([TextPart(correction.said)]))
        prompt.append(ModelRequest([UserPromptPart(correction.feedback)], instructions=instructions))
    return prompt


def _as_checked(part: ModelResponsePart, parameters: ModelRequestParameters) -> ModelResponsePart:
    """Structured output comes as a call, but it is the answer, and may not hold new figures as a query may."""
    if isinstance(part, ToolCallPart) and any(tool.name == part.tool_name for tool in parameters.output_tools):
        return TextPart(part.args_as_json_str())
    return part
