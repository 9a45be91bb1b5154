"""What a node calls: each tool is a step inside it, each retriever gives it sources, and a model is its producer."""

from asyncio import CancelledError
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ToolException

from evidence_ledger.client.langgraph.model_calls import ModelCall, ModelCalls, recorded_calls
from evidence_ledger.client.langgraph.replies import CHECKED_BY_MIDDLEWARE
from evidence_ledger.client.langgraph.steps import GraphStep
from evidence_ledger.client.scopes import open_scopes
from evidence_ledger.client.verifiers import Verifiers
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Producer


class Calls(BaseCallbackHandler):
    """Runs in the caller's own context, so that `current_step()` inside a tool is the tool's step.

    Both handlers are blocking ones: LangChain swallows what an async handler raises under a
    blocking tool.
    """

    raise_error = run_inline = True

    def __init__(self, node: GraphStep, checks: Mapping[str, Verifiers]) -> None:
        self._node = node
        self._checks = checks
        self._tools: dict[UUID, GraphStep] = {}
        self.models = ModelCalls(node)

    def watching(self, config: RunnableConfig) -> RunnableConfig:
        """In place of an outer node's handlers, so that each call is recorded once."""
        inherited = config["callbacks"]
        assert isinstance(inherited, BaseCallbackManager)
        callbacks = inherited.copy()
        for outer in [each for each in callbacks.handlers if isinstance(each, Calls | _ToolGates)]:
            callbacks.remove_handler(outer)
        callbacks.add_handler(self)
        callbacks.add_handler(_ToolGates(self._tools, self.models))
        return {**config, "callbacks": callbacks}

    def abandon(self) -> None:
        while self._tools:
            self._tools.popitem()[1].end(CancelledError("its node ended first"))

    def on_tool_start(
        self,
        serialized: dict[str, Any],
        input_str: str,
        *,
        run_id: UUID,
        **about: Any,
    ) -> None:
        name = serialized["name"]
        arguments = about.get("inputs")
        node = self._node
        given = input_str if arguments is None else arguments
        checks = self._checks.get(name, ())
        task = (name, repr(given))  # a model's retry has a new call id
        tool = GraphStep(node.run, name, given, task, tool=name, checks=checks, inputs_from=node.inputs_from)
        self._tools[run_id] = tool.begin()
        if about.get("tool_call_id"):
            recorded_calls(node.run).add(about["tool_call_id"])

    def on_retriever_end(self, documents: Sequence[Document], **_: Any) -> None:
        readers = (scope.step for scope in open_scopes() if isinstance(scope.step, GraphStep))
        next(readers, self._node).read_documents(documents)

    def on_chat_model_start(
        self,
        serialized: dict[str, Any],
        messages: Any,
        *,
        run_id: UUID,
        **about: Any,
    ) -> None:
        name = (about.get("metadata") or {}).get("ls_model_name") or (serialized or {}).get("name")
        self._node.producer = Producer(kind="model", name=name)
        if CHECKED_BY_MIDDLEWARE in (about.get("tags") or ()):
            self._node.encloses = True
            return
        running = list(self._tools.values())
        is_in_tool = any(scope.step in running for scope in open_scopes())
        tools = (about.get("invocation_params") or {}).get("tools")
        self.models.started(run_id, ModelCall(messages[0], tools, is_in_tool))

    def on_llm_start(self, serialized: dict[str, Any], prompts: Any, **about: Any) -> None:
        self.on_chat_model_start(serialized, [[HumanMessage(prompts[0])]], **about)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        if response.generations and response.generations[0]:
            generation = response.generations[0][0]
            self.models.ended(run_id, getattr(generation, "message", None) or AIMessage(generation.text))


class _ToolGates(BaseCallbackHandler):
    """Not inline: it waits for the gate, which LangChain then does off the event loop."""

    raise_error = True

    def __init__(self, tools: dict[UUID, GraphStep], models: ModelCalls) -> None:
        self._tools = tools
        self._models = models

    def on_tool_start(
        self,
        serialized: dict[str, Any],
        input_str: str,
        *,
        run_id: UUID,
        **_: Any,
    ) -> None:
        try:
            self._models.before_tool(serialized["name"])
        except LedgerError as error:
            self._tools.pop(run_id).end(error)
            raise

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        tool = self._tools.pop(run_id)
        tool.output = output
        documents = output
        error = None
        if isinstance(output, ToolMessage):
            tool.output = output.content
            documents = output.artifact
            if output.status == "error":
                error = ToolException(output.text)
        tool.read_documents(documents)
        if error is None:
            tool.read_pages()
        tool.end(error)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        tool = self._tools.pop(run_id, None)
        if tool:
            tool.end(error)
