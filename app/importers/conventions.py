"""From a span to an attempt, by the GenAI conventions, those of several vendors, and attributes of our own.

The attempt depends on nothing but its span, so it is the same however spans are batched or resent.
"""

from typing import Literal

from evidence_ledger.app.importers import content
from evidence_ledger.app.importers.attributes import OURS, attributes_of, error_of, find, metadata_of, our_fields
from evidence_ledger.app.importers.spans import Span
from evidence_ledger.client.messages.attempts import fingerprint_of
from evidence_ledger.client.messages.failures import says_it_failed
from evidence_ledger.client.messages.pages import documents_retrieved, pages_read
from evidence_ledger.client.messages.values import Object, first, first_text, payload

Kind = Literal["model", "embedding", "tool", "retrieval", "agent", "other"]

_DECLARES_KIND = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "traceloop.span.kind",
    "llm.request.type",
    "langfuse.observation.type",
    "mlflow.spanType",
    "langsmith.span.kind",
    "lmnr.span.type",
)
_KINDS: dict[Kind, tuple[str, ...]] = {
    "model": ("llm", "chat", "chat_model", "text_completion", "completion", "generate_content", "generation"),
    "embedding": ("embedding", "embeddings"),
    "tool": ("tool", "execute_tool"),
    "retrieval": ("retriever", "retrieval", "reranker", "rerank"),
    "agent": ("agent", "invoke_agent", "create_agent", "invoke_workflow", "workflow"),
}
_KIND_OF_WORD = {word: kind for kind, words in _KINDS.items() for word in words}
_ENCLOSING_OPERATIONS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_MODEL_NAME = (
    "gen_ai.response.model",
    "gen_ai.request.model",
    "llm.model_name",
    "embedding.model_name",
    "ai.model.id",
    "langfuse.observation.model.name",
)
_AGENT_NAME = ("gen_ai.agent.name", "agent.name", "gen_ai.agent.id")
_DOCUMENTS = (
    "gen_ai.retrieval.documents",
    "retrieval.documents",
    "reranker.output_documents",
    "db.query.retrieved_documents",
)


def attempt_of(span: Span) -> Object | None:
    """The attempt in its JSON form. None for a span that is no step of an agent, such as an HTTP call."""
    attributes = attributes_of(span)
    kind = _kind(attributes, span.name)
    if kind is None:
        return None
    if kind == "model":
        fields, rest = content.of_model(attributes, span)
    elif kind == "agent":
        fields, rest = content.of_agent(attributes, span)
    else:
        fields, rest = _of_other(kind, attributes)
    listed = find(attributes, _DOCUMENTS)[0]
    if listed:
        fields["sources"] = documents_retrieved(listed)
    error = _error(kind, span, fields)
    if error:
        fields |= {"status": "failed", "error": error, "sources": []}
    fields |= {
        "run_id": span.trace_id,
        "step_id": span.span_id,
        "parent_step_id": span.parent_id,
        "agent": first_text(attributes, *_AGENT_NAME) or first_text(span.resource, "service.name"),
        "agent_version": first_text(attributes, "gen_ai.agent.version") or first_text(span.resource, "service.version"),
        "producer": _producer(kind, attributes, span.name),
        "encloses": kind == "agent",
        "started_at": span.started_at,
        "finished_at": span.finished_at,
        "metadata": metadata_of(span, rest),
        "fingerprint": fingerprint_of(span),
    }
    return fields | our_fields(attributes)


def _kind(attributes: Object, span_name: str) -> Kind | None:
    declared = [str(attributes[name]).strip('" ').lower() for name in _DECLARES_KIND if attributes.get(name)]
    for word in declared:
        if word in _KIND_OF_WORD:
            return _KIND_OF_WORD[word]
    if first(attributes, *_TOOL_NAME):
        return "tool"
    if find(attributes, _DOCUMENTS)[0]:
        return "retrieval"
    if attributes.get("ai.operationId", span_name) in _ENCLOSING_OPERATIONS or "final_result" in attributes:
        return "agent"
    if first(attributes, *_MODEL_NAME, "gen_ai.system", "gen_ai.provider.name") or content.has_messages(attributes):
        return "agent" if "chain" in declared else "model"
    return "other" if declared or any(key.startswith(OURS) for key in attributes) else None


def _of_other(kind: Kind, attributes: Object) -> tuple[Object, Object]:
    given, made, rest = content.of_other(attributes)
    fields = payload("input", given) | payload("output", made)
    if kind == "tool":
        fields["sources"] = pages_read(given, made)
    elif kind == "retrieval":
        fields["sources"] = documents_retrieved(made)
    return fields, rest


def _error(kind: Kind, span: Span, fields: Object) -> object:
    """Many instrumentations leave the status unset, or see no failure in a tool that returns its error."""
    told = error_of(span) or first_text(span.attributes, "error.type")
    if told:
        return told
    if span.attributes.get("langfuse.observation.level") == "ERROR":
        return first_text(span.attributes, "langfuse.observation.status_message") or "the span has the level ERROR"
    if kind == "tool" and says_it_failed(fields["output"]):
        return fields["output"]
    return None


def _producer(kind: Kind, attributes: Object, span_name: str) -> Object | None:
    if kind == "other":
        return None
    if kind in ("tool", "retrieval"):
        return {"kind": "tool", "name": first_text(attributes, *_TOOL_NAME, "traceloop.entity.name") or span_name}
    return {"kind": "model", "name": first_text(attributes, *_MODEL_NAME) or span_name}
