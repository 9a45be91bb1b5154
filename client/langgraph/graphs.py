"""A copy of a compiled graph in which every node is wrapped, and every invocation belongs to a run."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from langchain_core.runnables import RunnableConfig
from langgraph.constants import START
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.langgraph.nodes import INVOCATION, GatedNode, Invocation
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.client.options import check_retries
from evidence_ledger.client.scopes import current_scope
from evidence_ledger.client.verifiers import Verifiers

Graph = CompiledStateGraph[Any, Any, Any, Any]
G = TypeVar("G", bound=Graph)
_LEDGER = "__evidence_ledger"


def gated(
    graph: G, ledger: Ledger | AsyncLedger, *, checks: Mapping[str, Verifiers] | None = None, retries: int = 0
) -> G:
    """The same graph, with each node and each tool call a gated attempt.

    The original is left as it is.

    `checks` holds host verifiers by the name of a node or tool. An invocation joins the run that it
    is made in; outside any, it is a run of its own, named by the config's `run_id` if that has one.
    A node whose model is stopped runs again up to `retries` times, with the advice added to its
    `messages`.
    """
    if isinstance(graph, _GatedGraph):
        raise TypeError("the graph is gated already")
    check_retries(retries)
    if not isinstance(graph, CompiledStateGraph):
        raise TypeError(f"gated takes what StateGraph.compile() returns, not a {type(graph).__name__}")
    unknown = (checks or {}).keys() - _names_in(graph)
    if unknown:  # a misspelt name would quietly check nothing
        raise ValueError(f"checks names {min(unknown)!r}, which is neither a node nor a tool of a ToolNode")
    fields = {
        name: value
        for name, value in vars(_with_gates(graph, checks or {}, retries)).items()
        if name != "__orig_class__"
    }
    return cast("G", _GatedGraph(**fields).with_config(configurable={_LEDGER: ledger}))


def _with_gates(graph: Graph, checks: Mapping[str, Verifiers], retries: int) -> Graph:
    nodes = dict(graph.nodes)
    for name, node in graph.nodes.items():
        if name != START:
            work: Any = node.bound
            if isinstance(work, CompiledStateGraph) and not isinstance(work, _GatedGraph):
                work = _with_gates(work, checks, retries)
            nodes[name] = node.copy({"bound": GatedNode(name, work, checks, retries)})
    return graph.copy({"nodes": nodes})


def _names_in(work: object) -> set[str]:
    if isinstance(work, CompiledStateGraph) and not isinstance(work, _GatedGraph):
        return set(work.nodes).union(*(_names_in(node.bound) for node in work.nodes.values()))
    if isinstance(work, ToolNode):
        return set(work.tools_by_name)
    return set()


class _GatedGraph(CompiledStateGraph[Any, Any, Any, Any]):
    """`invoke`, `batch` and the event streams all come through these two methods."""

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().stream(input, self._in_a_run(config or {}), **options)

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().astream(input, self._in_a_run(config or {}), **options)

    def _in_a_run(self, config: RunnableConfig) -> RunnableConfig:
        ledger = (self.config or {})["configurable"][_LEDGER]
        scope = current_scope()
        if scope and scope.run.tenant == ledger.tenant:
            run = scope.run
        else:
            run = ledger.run(config.get("run_id"), agent=self.name)
        return {**config, "configurable": {**config.get("configurable", {}), INVOCATION: Invocation(run)}}
