"""Each reply of a model within a node is checked once, before its tools run and before the node's update is kept.

A node whose update is nothing but its model's reply is that model's step. Any other reply is a step
inside the node.
"""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID
from weakref import WeakKeyDictionary

from langchain_core.messages import AIMessage, BaseMessage
from msgspec.structs import replace

from evidence_ledger.client.errors import StepFailed
from evidence_ledger.client.langgraph.replies import as_answer
from evidence_ledger.client.langgraph.steps import GraphStep, found_in, only_value
from evidence_ledger.client.notes import snapshot
from evidence_ledger.client.numbering import Numbering
from evidence_ledger.client.runs import Run
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.json_form import json_text, parse_json, read_attempt
from evidence_ledger.schemas.limits import InvalidEvent

log = logging.getLogger(__name__)

_recorded_calls: WeakKeyDictionary[Numbering, set[str]] = WeakKeyDictionary()


@dataclass
class ModelCall:
    """A prompt and, once the model has answered, its reply."""

    prompt: Sequence[BaseMessage]
    tools: object
    is_in_tool: bool
    reply: AIMessage | None = None


class ModelCalls:
    """Those of one attempt of one node."""

    def __init__(self, node: GraphStep) -> None:
        self.last_said: str | None = None
        self.has_run_tool = False
        self._node = node
        self._connection = node.run._connection
        self._unchecked: dict[UUID, ModelCall] = {}
        self._stopped_tools: dict[str, StepFailed] = {}
        self._lock = threading.Lock()

    def started(self, call_id: UUID, call: ModelCall) -> None:
        self._unchecked[call_id] = call

    def ended(self, call_id: UUID, reply: AIMessage) -> None:
        call = self._unchecked.get(call_id)
        if call:
            call.reply = reply
            self.last_said = reply.text

    def before_tool(self, name: str) -> None:
        """For a node that runs the calls of its own model. Parallel tools wait for one verdict."""
        with self._lock:
            for call_id, call in list(self._unchecked.items()):
                if call.reply is None or not call.reply.tool_calls:
                    continue
                del self._unchecked[call_id]
                failure = _failure(self._connection.gate(self._events(call, call.reply)))
                for proposed in call.reply.tool_calls:
                    self._stopped_tools.pop(proposed["name"], None)
                    if failure:
                        self._stopped_tools[proposed["name"]] = failure
            if name in self._stopped_tools:
                raise self._stopped_tools[name]
            self.has_run_tool = True

    def check(self) -> None:
        """Once the node has its update."""
        for events, decides in self._at_the_end():
            failure = _failure(self._connection.gate(events))
            if failure and decides:
                raise failure

    async def check_async(self) -> None:
        for events, decides in self._at_the_end():
            failure = _failure(await self._connection.gate_async(events))
            if failure and decides:
                raise failure

    def _at_the_end(self) -> list[tuple[list[Event], bool]]:
        """What to ledger before the node, each with whether its verdict may stop the node."""
        node = self._node
        own = [call for call in self._unchecked.values() if not call.is_in_tool]
        answered = [(call, call.reply) for call in own if call.reply]
        value = only_value(node.output)
        if node.producer is None and isinstance(value, AIMessage) and value.tool_calls:
            log.warning("node %r proposes tool calls of no LangChain model, so they are not checked", node.step_id)
        if not answered:
            node.encloses |= node.producer is not None and not isinstance(value, AIMessage | str)
            return []
        *earlier, (last, reply) = answered
        kept = json_text(snapshot(node.output)) if earlier else ""
        batches = [(self._events(call, said), True) for call, said in earlier if _is_kept(said, kept)]
        if node.encloses or not isinstance(value, AIMessage | str):
            node.encloses = True
            beside = list(found_in(node.output, BaseMessage))
            return [*batches, (self._events(last, as_answer(reply, beside)), True)]
        *results, step = self._events(last, value if isinstance(value, AIMessage) else reply)
        if not isinstance(step, Attempt):
            return [*batches, ([step], True)]
        node.stand_for(step, prompt=last.prompt, tools=last.tools, drafts=[said.text for _, said in earlier])
        return [*batches, (results, False)] if results else batches

    def _events(self, call: ModelCall, reply: AIMessage) -> list[Event]:
        """The tool results in the prompt that the graph did not record itself, and then the reply."""
        node = self._node
        run = node.run
        try:
            *results, step = self._connection.turns.attempts(
                run.tenant,
                run.id,
                call.prompt,
                reply,
                tools=call.tools,
                agent=run.agent,
                agent_version=run._agent_version,
                metadata=run._metadata or None,
            )
            fields = {"run_id": run.id, "step_id": node.step_id, "sources": node.sources}
            read = read_attempt(fields, run.tenant)
        except InvalidEvent as error:
            return [self._connection.unreadable(error, reply)]
        step = replace(step, parent_step_id=node.step_id, sources=[*read.sources, *step.sources])
        recorded = recorded_calls(run)
        return [*(result for result in results if _call_id(result) not in recorded), step]


def recorded_calls(run: Run) -> set[str]:
    """The ids of the tool calls that are steps of the run already, for as long as the connection knows the run."""
    return _recorded_calls.setdefault(run._numbering, set())


def _call_id(result: Attempt) -> object:
    return parse_json(result.metadata or "{}").get("tool_call_id")


def _is_kept(reply: AIMessage, update: str) -> bool:
    """A draft that the node throws away is shown to nobody."""
    return bool(reply.tool_calls) or json_text(str(reply.text))[1:-1] in update


def _failure(verdict: Verdict) -> StepFailed | None:
    """Host checks are the node's, so whether anything was checked is for the node's own verdict to say."""
    if verdict.may_proceed or verdict.reasons == ["unchecked_not_allowed"]:
        return None
    return StepFailed(verdict, [])
