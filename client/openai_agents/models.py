"""A model that stands in for that of whichever agent is speaking, and returns only responses that may go on."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace
from inspect import isawaitable
from typing import Any

from agents import Agent, Model, ModelBehaviorError, ModelResponse, RunConfig
from agents.items import ItemHelpers, TResponseStreamEvent
from agents.retry import ModelRetryAdvice, ModelRetryAdviceRequest
from agents.run import CallModelData, ModelInputData
from agents.run_internal.turn_preparation import get_model, get_model_settings
from agents.usage import Usage
from openai.types.responses import ResponseCompletedEvent, ResponseOutputItemDoneEvent

from evidence_ledger.client.runs import Run
from evidence_ledger.client.turn_gate import Correction, Exchange, TurnGate

log = logging.getLogger(__name__)

Request = dict[str, Any]
"""The arguments of `Model.get_response`, all of which the SDK's runner passes by name or in this order."""
_ORDER = ("system_instructions", "input", "model_settings", "tools", "output_schema", "handoffs", "tracing")

_speaker: ContextVar[tuple[Agent[Any], Model]] = ContextVar("evidence_speaker")


class GatedModel(Model):
    """Made for one invocation. `config` is the caller's own, by which each agent's real model is chosen."""

    def __init__(self, gate: TurnGate, run: Run, config: RunConfig) -> None:
        self.config = config
        self._gate = gate
        self._run = run
        self._calls: dict[str, object] = {}
        self._used: dict[int, Model] = {}

    async def note_agent(self, data: CallModelData[Any]) -> ModelInputData:
        """As the config's input filter, it is the one place where the SDK tells a sub-agent's turn too."""
        model = get_model(data.agent, self.config)
        self._used[id(model)] = model
        _speaker.set((data.agent, model))
        if self.config.call_model_input_filter is None:
            return data.model_data
        filtered = self.config.call_model_input_filter(data)
        return await filtered if isawaitable(filtered) else filtered

    def get_retry_advice(self, request: ModelRetryAdviceRequest) -> ModelRetryAdvice | None:
        return _speaker.get()[1].get_retry_advice(request)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        for model in list(self._used.values()):
            await model._cleanup_on_run_end(owner)

    async def get_response(self, *args: Any, **named: Any) -> ModelResponse:
        spent = Usage()

        async def send(model: Model, request: Request) -> ModelResponse:
            response = await model.get_response(**request)
            spent.add(response.usage)
            return response

        response = await self._passing(send, dict(zip(_ORDER, args, strict=False)) | named)
        return replace(response, usage=spent)

    async def stream_response(self, *args: Any, **named: Any) -> AsyncIterator[TResponseStreamEvent]:
        events: list[TResponseStreamEvent] = []

        async def send(model: Model, request: Request) -> ModelResponse:
            events[:] = [event async for event in model.stream_response(**request)]
            return _streamed(events)

        await self._passing(send, dict(zip(_ORDER, args, strict=False)) | named)
        for event in events:
            yield event

    async def _passing(
        self, send: Callable[[Model, Request], Awaitable[ModelResponse]], request: Request
    ) -> ModelResponse:
        agent, model = _speaker.get()
        request["model_settings"] = self._settings(agent, model, request)
        given = ItemHelpers.input_to_new_input_list(request["input"])
        _warn_of_ungated_agents(request["tools"])

        async def ask(corrections: list[Correction]) -> tuple[ModelResponse, Exchange]:
            prompt = [*given, *(item for each in corrections for item in _items(each))]
            response = await send(model, request | {"input": prompt} if corrections else request)
            return response, Exchange(
                messages=[*self._calls_kept_by_the_provider(given), *prompt],
                response={"model": _name_of(model), "output": response.output},
                said="".join(ItemHelpers.extract_text(item) or "" for item in response.output),
                system=request["system_instructions"],
                tools=_definitions(request),
                agent=agent.name,
            )

        # A stored conversation has the stopped response by now, and would want results for its calls.
        response = await self._gate.passing_async(self._run, ask, may_retry=not request.get("conversation_id"))
        self._calls |= {item.call_id: item for item in response.output if item.type == "function_call"}
        return response

    def _settings(self, agent: Agent[Any], model: Model, request: Request) -> Any:
        """The SDK chooses these two defaults by the model, and took this stand-in for one that it does not know."""
        has_tools = bool(request["tools"] or request["handoffs"])
        chosen = get_model_settings(
            agent,
            self.config,
            model,
            prompt=request.get("prompt"),
            has_tools=has_tools,
        )
        return replace(request["model_settings"], reasoning=chosen.reasoning, verbosity=chosen.verbosity)

    def _calls_kept_by_the_provider(self, items: list[Any]) -> list[object]:
        """With `previous_response_id` a result comes without its call, which alone tells the tool and its page."""
        given = {item.get("call_id") for item in items if item.get("type") == "function_call"}
        answered = [item.get("call_id") for item in items if item.get("type") == "function_call_output"]
        return [self._calls[each] for each in answered if each not in given and each in self._calls]


def _streamed(events: list[TResponseStreamEvent]) -> ModelResponse:
    """A stream that broke off cannot be checked, so none of it is handed on."""
    completed = [event.response for event in events if isinstance(event, ResponseCompletedEvent)]
    if not completed:
        ending = events[-1].type if events else "no event"
        raise ModelBehaviorError(f"the model's stream ended with {ending}, and not with a complete response")
    items = [event.item for event in events if isinstance(event, ResponseOutputItemDoneEvent)]
    return ModelResponse(output=completed[-1].output or items, usage=Usage(), response_id=completed[-1].id)


def _items(correction: Correction) -> list[dict[str, str]]:
    said = [{"role": "assistant", "content": correction.said}] if correction.said else []
    return [*said, {"role": "user", "content": correction.feedback}]


def _name_of(model: Model) -> str | None:
    name = getattr(model, "model", None)
    return name if isinstance(name, str) else None


def _definitions(request: Request) -> list[dict[str, object]]:
    tools = [
        {
            "name": tool.name,
            "description": getattr(tool, "description", None),
            "parameters": getattr(tool, "params_json_schema", None),
        }
        for tool in request["tools"]
    ]
    for handoff in request["handoffs"]:
        tools.append({"name": handoff.tool_name, "description": handoff.tool_description})
    return tools


def _warn_of_ungated_agents(tools: list[Any]) -> None:
    for tool in tools:
        own_config = getattr(tool, "_resolve_agent_tool_run_config", None)
        if own_config and own_config(None):
            log.warning("the agent behind the tool %r has a run_config of its own, so it is not gated", tool.name)
