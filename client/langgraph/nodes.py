"""A node's work inside a step.

The gate stands before LangGraph's writers, so a failed update reaches no state.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.errors import ParentCommand

from evidence_ledger.client.errors import StepFailed
from evidence_ledger.client.langgraph.calls import Calls
from evidence_ledger.client.langgraph.model_calls import ModelCalls
from evidence_ledger.client.langgraph.replies import as_messages
from evidence_ledger.client.langgraph.steps import GraphStep
from evidence_ledger.client.runs import Run
from evidence_ledger.client.turn_gate import Correction
from evidence_ledger.client.verifiers import Verifiers
from evidence_ledger.schemas.events import StepRef
from evidence_ledger.schemas.feedback import feedback_for

INVOCATION = "__evidence_invocation"
"""A key of `configurable`. Its underscores keep it out of checkpoints and traces."""


class Invocation:
    """One call of a graph, recorded as one run."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._inputs: dict[tuple[str, int], list[StepRef]] = {}

    def step(
        self,
        name: str,
        state: object,
        config: RunnableConfig,
        checks: Verifiers,
    ) -> GraphStep:
        """The nodes of one superstep read the same state, whichever of them happens to end first."""
        task = config["metadata"]["langgraph_checkpoint_ns"]
        superstep = task.rpartition("|")[0], config["metadata"]["langgraph_step"]
        inputs = self._inputs.setdefault(superstep, self.run._position()[1].attempts)
        return GraphStep(self.run, name, state, task, checks=checks, inputs_from=inputs)


class GatedNode(Runnable[Any, Any]):
    """Each attempt of a node is a step.

    One whose model was stopped may run again, with the advice in its messages.
    """

    def __init__(
        self,
        name: str,
        work: Runnable[Any, Any],
        checks: Mapping[str, Verifiers],
        retries: int,
    ) -> None:
        self.name = name
        self._work = work
        self._checks = checks
        self._retries = retries

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        retried = 0
        while True:
            step = self._step(input, config or {})
            calls = Calls(step, self._checks)
            try:
                with step:
                    with _working(step, calls, config or {}) as watched:
                        step.output = self._work.invoke(input, watched, **options)
                    calls.models.check()
                return _handed_on(step.output)
            except StepFailed as failure:
                input = self._corrected(input, failure, calls.models, retried)
                retried += 1

    async def ainvoke(
        self,
        input: Any,
        config: RunnableConfig | None = None,
        **options: Any,
    ) -> Any:
        retried = 0
        while True:
            step = self._step(input, config or {})
            calls = Calls(step, self._checks)
            try:
                async with step:
                    with _working(step, calls, config or {}) as watched:
                        step.output = await self._work.ainvoke(input, watched, **options)
                    await calls.models.check_async()
                return _handed_on(step.output)
            except StepFailed as failure:
                input = self._corrected(input, failure, calls.models, retried)
                retried += 1

    def _corrected(
        self,
        state: object,
        failure: StepFailed,
        models: ModelCalls,
        retried: int,
    ) -> dict[str, Any]:
        """Only where advice can reach a model, and no tool would run a second time."""
        if retried == self._retries or models.last_said is None or models.has_run_tool:
            raise failure
        if not isinstance(state, Mapping) or not isinstance(state.get("messages"), list):
            raise failure
        correction = Correction(models.last_said, feedback_for(failure.verdict))
        return {**state, "messages": [*state["messages"], *as_messages([correction])]}

    def _step(self, state: object, config: RunnableConfig) -> GraphStep:
        invocation: Invocation = config["configurable"][INVOCATION]
        return invocation.step(self.get_name(), state, config, self._checks.get(self.get_name(), ()))


@contextmanager
def _working(step: GraphStep, calls: Calls, config: RunnableConfig) -> Iterator[RunnableConfig]:
    """The config that reports the node's calls.

    Code that passes no config on gets it from the context.
    """
    watched = calls.watching(config)
    token = var_child_runnable_config.set(watched)
    try:
        yield watched
    except ParentCommand as handover:  # a subgraph's result, which travels as an exception
        step.output = handover
    finally:
        var_child_runnable_config.reset(token)
        calls.abandon()
    step.read_documents(step.output)


def _handed_on(output: object) -> object:
    if isinstance(output, ParentCommand):
        raise output
    return output
