"""From a span to the attempt that format 1 made of it."""

from typing import Any, Literal

from evidence_ledger.app.importers.attributes import (
    OURS,
    attributes_of,
    error_of,
    find,
    metadata_of,
    our_fields,
    prompt_in_events,
    reply_in_events,
)
from evidence_ledger.app.importers.format1 import documents
from evidence_ledger.app.importers.format1.replies import prose_of
from evidence_ledger.app.importers.spans import Span
from evidence_ledger.client.messages.values import Object, first, first_text, payload

Kind = Literal["model", "tool", "retrieval", "agent", "other"]

_ANY_INPUT = ("input.value", "traceloop.entity.input", "gen_ai.retrieval.query.text", "reranker.query")
_ANY_OUTPUT = ("output.value", "traceloop.entity.output")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "tool_arguments")
_RESULT = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result", "tool_response")
_PROMPT = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "llm.prompts", "embedding.embeddings")
_REPLY = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
_VENDOR_PROMPT = ("gcp.vertex.agent.llm_request", "ai.prompt.messages", "ai.prompt")
_VENDOR_REPLY = ("gcp.vertex.agent.llm_response", "ai.response.text", "ai.response.toolCalls")
_DECLARES_KIND = ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type")
_KINDS: dict[Kind, tuple[str, ...]] = {
    "model": ("llm", "chat", "text_completion", "completion", "generate_content", "embedding", "embeddings"),
    "tool": ("tool", "execute_tool"),
    "retrieval": ("retriever", "retrieval", "reranker", "rerank"),
    "agent": ("agent", "invoke_agent", "create_agent", "invoke_workflow", "workflow"),
}
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_MODEL_NAME = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "embedding.model_name", "ai.model.id")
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
    if (kind := _kind(attributes)) is None:
        return None
    given, made, rest = _of_model(attributes, span) if kind in ("model", "agent") else _of_other(attributes)
    error = error_of(span)
    return {
        "run_id": span.trace_id,
        "step_id": span.span_id,
        "parent_step_id": span.parent_id,
        "status": "failed" if error else "succeeded",
        "error": error,
        "agent": first_text(attributes, *_AGENT_NAME) or first_text(span.resource, "service.name"),
        "producer": _producer(kind, attributes, span.name),
        "started_at": span.started_at,
        "finished_at": span.finished_at,
        **payload("input", given),
        **payload("output", made),
        "sources": _sources(kind, attributes, given, None if error else made),
        "metadata": metadata_of(span, rest),
        **our_fields(attributes),
    }


def _kind(attributes: Object) -> Kind | None:
    declared = [str(attributes[name]).strip().lower() for name in _DECLARES_KIND if attributes.get(name)]
    for word in declared:
        for kind, words in _KINDS.items():
            if word in words:
                return kind
    if first(attributes, *_TOOL_NAME):
        return "tool"
    if find(attributes, _DOCUMENTS)[0]:
        return "retrieval"
    if (
        first(attributes, *_MODEL_NAME, "gen_ai.system", "gen_ai.provider.name")
        or find(attributes, _PROMPT + _REPLY)[0] is not None
    ):
        return "model"
    return "other" if declared or any(key.startswith(OURS) for key in attributes) else None


def _producer(kind: Kind, attributes: Object, span_name: str) -> Object | None:
    if kind == "other":
        return None
    if kind in ("tool", "retrieval"):
        return {"kind": "tool", "name": first_text(attributes, *_TOOL_NAME, "traceloop.entity.name") or span_name}
    return {"kind": "model", "name": first_text(attributes, *_MODEL_NAME) or span_name}


def _sources(kind: Kind, attributes: Object, given: Any, made: Any) -> list[Object]:
    listed, _ = find(attributes, _DOCUMENTS)
    if listed is not None or kind == "retrieval":
        return documents.retrieved(made if listed is None else listed)
    return documents.read_by_tool(given, made) if kind == "tool" else []


def _of_other(attributes: Object) -> tuple[Any, Any, Object]:
    arguments, rest = find(attributes, _ARGUMENTS + _ANY_INPUT + _PROMPT)
    return (arguments, *find(rest, _RESULT + _ANY_OUTPUT + _REPLY))


def _of_model(attributes: Object, span: Span) -> tuple[Any, Any, Object]:
    prompt, with_reply = find(attributes, _PROMPT + _ANY_INPUT + _VENDOR_PROMPT)
    reply, rest = find(with_reply, _REPLY + _ANY_OUTPUT + _VENDOR_REPLY)
    prompt = prompt_in_events(span) if prompt is None else prompt
    reply = reply_in_events(span) if reply is None else reply
    prose = prose_of(reply)
    return (prompt, prose, with_reply) if prose else (prompt, reply, rest)
