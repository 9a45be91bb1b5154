"""Where instrumentations put what a step was given and what it made, and the fields that those become."""

import re
from collections.abc import Iterator
from typing import Any

from evidence_ledger.app.importers.attributes import find, prompt_in_events, reply_in_events
from evidence_ledger.app.importers.spans import Span
from evidence_ledger.client.messages.attempts import has_failed, prompt_of, reply_fields, sources_of
from evidence_ledger.client.messages.decoding import decoded
from evidence_ledger.client.messages.entries import Entry, PendingCalls, Reply, Result, Said
from evidence_ledger.client.messages.exchanges import as_one_reply, read_preamble, read_request, read_response
from evidence_ledger.client.messages.values import Object, as_list, as_object, as_text, payload, structured, without

_ANY_INPUT = (
    "input.value",
    "traceloop.entity.input",
    "langfuse.observation.input",
    "mlflow.spanInputs",
    "lmnr.span.input",
    "gen_ai.retrieval.query.text",
    "reranker.query",
)
_ANY_OUTPUT = (
    "output.value",
    "traceloop.entity.output",
    "langfuse.observation.output",
    "mlflow.spanOutputs",
    "lmnr.span.output",
)
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gcp.vertex.agent.tool_call_args",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "tool_arguments",
    "gen_ai.tool.input",
)
_RESULT = (
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "tool_response",
    "gen_ai.tool.output",
)
_PROMPT = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "llm.prompts")
_REPLY = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
_ALL_PROMPTS = (*_PROMPT, *_ANY_INPUT, "gcp.vertex.agent.llm_request", "ai.prompt.messages", "ai.prompt")
_ALL_REPLIES = (*_REPLY, *_ANY_OUTPUT, "gcp.vertex.agent.llm_response")
_REPLY_TEXT = ("ai.response.text", "ai.response.object", "final_result")
_TOOLS = ("gen_ai.tool.definitions", "llm.tools", "llm.request.functions", "ai.prompt.tools", "mlflow.chat.tools")
_HISTORY = ("messages", "contents", "input", "prompt", "prompts")
_CUT_OFF_OR_HIDDEN = re.compile(r'\[\s*\{\s*"|\{\s*"|__REDACTED__\Z')
_NUMBER_MARK = re.compile(r"[\[【]\^?\d")


def has_messages(attributes: Object) -> bool:
    return find(attributes, _PROMPT + _REPLY)[0] is not None


def of_other(attributes: Object) -> tuple[Any, Any, Object]:
    """What the step was given, what it made, and the remaining attributes."""
    given, rest = find(attributes, (*_ARGUMENTS, *_ANY_INPUT, *_PROMPT, "embedding.embeddings"))
    made, rest = find(rest, _RESULT + _ANY_OUTPUT + _REPLY)
    return _unquoted(given), _unquoted(made), rest


def of_model(attributes: Object, span: Span) -> tuple[Object, Object]:
    """The fields of a model's attempt, and the attributes that they do not hold in full."""
    given, rest = find(attributes, _ALL_PROMPTS)
    history = _history(prompt_in_events(span) if given is None else given)
    hosted, reply = _reply(attributes, span)
    if not history:
        return reply_fields(reply, None) | {"sources": reply.sources + _pages(hosted)}, attributes
    request = as_object(structured(given))
    settings = without(request, *_HISTORY)
    if settings:
        rest = rest | {"request": settings}
    system = structured(attributes.get("gen_ai.system_instructions"))
    preamble = read_preamble({"system": system, "tools": find(attributes, _TOOLS)[0]})
    cited = list(_cited_pages(history, reply))
    fields = reply_fields(reply, prompt_of([*preamble, *history, *hosted]))
    return fields | {"sources": [*reply.sources, *_pages(hosted), *cited]}, rest


def of_agent(attributes: Object, span: Span) -> tuple[Object, Object]:
    """An agent's span encloses the model's own. Its input is no prompt, and the calls in it have run."""
    given, rest = find(attributes, _ALL_PROMPTS)
    _, reply = _reply(attributes, span, last_only=True)
    given = prompt_in_events(span) if given is None else given
    return {**payload("input", given), **payload("output", reply.text), "sources": reply.sources}, rest


def _unquoted(value: Any) -> Any:
    """Some instrumentations write every value as JSON, even a text."""
    is_quoted = isinstance(value, str) and value.startswith('"')
    return decoded(value) if is_quoted else value


def _history(given: Any) -> list[Entry]:
    """Against a prompt that was not recorded in full, honest words would seem invented, so it is given as no text."""
    if given is None:
        return []
    unreadable: list[Entry] = [Said(role="user", attachments=[given])]
    request = structured(_unquoted(given))
    if isinstance(request, str) and _CUT_OFF_OR_HIDDEN.match(request):
        return unreadable
    fields = as_object(request)
    is_free_form = fields and "role" not in fields and not any(isinstance(fields.get(key), list) for key in _HISTORY)
    if is_free_form:
        return [Said(role="user", text=as_text(given))]
    history = read_request(request)
    has_words = any(isinstance(each, Said) and each.text and each.text != "__REDACTED__" for each in history)
    has_results = any(isinstance(each, Result) and each.content for each in history)
    return history if has_words or has_results else unreadable


def _reply(attributes: Object, span: Span, *, last_only: bool = False) -> tuple[list[Result], Reply]:
    made, _ = find(attributes, _ALL_REPLIES)
    if made is None:
        made = reply_in_events(span)
    if made is None:
        text, _ = find(attributes, _REPLY_TEXT)
        made = {"role": "assistant", "content": text, "tool_calls": attributes.get("ai.response.toolCalls")}
    made = _unquoted(made)
    entries = read_response(structured(made))
    if last_only:
        entries = [entry for entry in entries[-1:] if isinstance(entry, Reply)]
    hosted, reply = as_one_reply(entries)
    if reply and (reply.text or reply.calls or any(map(_has_role, as_list(structured(made))))):
        return hosted, reply
    return hosted, Reply(text=None if hosted else as_text(made))


def _has_role(message: Any) -> bool:
    fields = as_object(message)
    return "role" in as_object(fields.get("message", fields)) or "choices" in fields


def _pages(results: list[Result]) -> list[Object]:
    return [page for result in results if not has_failed(result) for page in sources_of(result)]


def _cited_pages(history: list[Entry], reply: Reply) -> Iterator[Object]:
    """Those in the prompt's tool results that the reply may cite. The tool's own span may come late, or never."""
    text = reply.text or ""
    cites_numbers = not reply.sources and _NUMBER_MARK.search(text) is not None
    if not cites_numbers and "://" not in text:
        return
    pending = PendingCalls()
    for entry in history:
        if isinstance(entry, Reply):
            pending.add(entry.calls, 0)
        elif isinstance(entry, Result):
            pending.complete(entry)
            for page in _pages([entry]):
                address = (page["url"] or "").partition("://")[2].partition("?")[0].rstrip("/")
                if (cites_numbers and page.get("label")) or (address and address in text):
                    yield page
