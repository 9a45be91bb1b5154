"""The SDK's runner, with a gated model in each invocation's config, which handoffs and sub-agents inherit."""

from contextvars import copy_context
from dataclasses import replace
from typing import Any, Unpack

from agents import Agent, RunConfig, Runner, RunResult, RunResultStreaming

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.client.openai_agents.models import GatedModel
from evidence_ledger.client.runs import Run
from evidence_ledger.client.scopes import current_scope
from evidence_ledger.client.turn_gate import GateOptions, TurnGate, inside


class GatedRunner:
    """Use it in place of `Runner`, with the same arguments.

    Each response is checked before the SDK sees it.
    """

    def __init__(self, ledger: Ledger | AsyncLedger, **options: Unpack[GateOptions]) -> None:
        self._gate = TurnGate(ledger, **options)

    async def run(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        run, gated = self._gated(options)
        with inside(run):
            return await Runner.run(starting_agent, input, **gated)

    def run_sync(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        run, gated = self._gated(options)
        with inside(run):
            return Runner.run_sync(starting_agent, input, **gated)

    def run_streamed(
        self,
        starting_agent: Agent[Any],
        input: Any,
        **options: Any,
    ) -> RunResultStreaming:
        """The events of a response are held back until it has passed."""
        run, gated = self._gated(options)
        context = copy_context()  # the SDK's task outlives this call, so the run is left open, and only for it
        scope = current_scope()
        if scope is None or scope.step is None or scope.run is not run:
            context.run(run.__enter__)
        return context.run(lambda: Runner.run_streamed(starting_agent, input, **gated))

    def _gated(self, options: dict[str, Any]) -> tuple[Run, dict[str, Any]]:
        config = options.get("run_config") or RunConfig()
        if isinstance(config, dict):
            config = RunConfig(**config)
        if isinstance(config.model, GatedModel):  # a tool has passed on the config of the run that it is in
            config = config.model.config
        session_id = getattr(options.get("session"), "session_id", None)
        run = self._gate.run_for(session_id or options.get("conversation_id") or config.group_id)
        model = GatedModel(self._gate, run, config)
        gated = replace(config, model=model, call_model_input_filter=model.note_agent)
        return run, options | {"run_config": gated}
