"""The messages in a provider's request and in its response."""

from typing import Any

from evidence_ledger.client.messages.entries import Entry, Reply, Result, Said
from evidence_ledger.client.messages.reading import is_message, opened, read_message
from evidence_ledger.client.messages.values import (
    Object,
    as_list,
    as_object,
    fields_of,
    first,
    objects_in,
    structured,
)

_HISTORY = ("messages", "contents", "input", "prompt", "prompts")
_SYSTEM = ("system", "system_instruction", "instructions", "system_prompt")
_BESIDE_THE_MESSAGE = (
    "model",
    "model_version",
    "citations",
    "search_results",
    "grounding_metadata",
    "url_context_metadata",
)
_DEEPEST_RESPONSE = 6


def read_request(request: Any) -> list[Entry]:
    """A list of messages, one message, a user's text, or a whole request that holds any of these."""
    fields = {} if is_message(request) else fields_of(request)
    history = first(fields, *_HISTORY)
    messages = as_list(request if history is None else history)
    if len(messages) == 1 and isinstance(messages[0], list) and all(map(is_message, messages[0])):
        messages = messages[0]  # LangChain's batch of one
    preamble = [] if history is None else read_preamble(fields)
    return [*preamble, *(entry for message in messages for entry in read_message(message))]


def read_preamble(request: Object) -> list[Entry]:
    """The system text and the tool definitions that a request holds beside its messages."""
    fields = fields_of(request)
    fields = fields_of(fields.get("config")) | fields_of(fields.get("tool_config")) | fields
    entries: list[Entry] = []
    system = first(fields, *_SYSTEM)
    if system:
        content = first(as_object(system), "parts", "content") or system
        entries += read_message({"role": "system", "content": content})
    tools = first(fields, "tools", "functions")
    if tools:
        definitions = [structured(each) for each in as_list(structured(tools))]
        entries.append(Said(role="system", details={"tools": definitions}))
    return entries


def messages_in_response(response: Any, depth: int = _DEEPEST_RESPONSE) -> list[Any]:
    """The messages or items of its first choice, each with what the response reports beside it."""
    if isinstance(response, list):
        if not depth or not any(map(_holds_message, response)):
            return [{"content": response}] if response else []
        return [message for each in response for message in messages_in_response(each, depth - 1)]
    if isinstance(response, str):
        return [{"content": response}]
    fields = fields_of(response)
    inner = None if is_message(response) or not depth else _inner(fields)
    if inner is None:
        return [response] if _holds_message(response) else []
    beside = {name: fields[name] for name in _BESIDE_THE_MESSAGE if fields.get(name)}
    return [beside | opened(each) for each in objects_in(messages_in_response(inner, depth - 1))]


def read_response(response: Any) -> list[Entry]:
    return [entry for message in messages_in_response(response) for entry in read_message(message, "assistant")]


def as_one_reply(entries: list[Entry]) -> tuple[list[Result], Reply | None]:
    """The results within a model's response, and all that it said and proposed there."""
    results = [entry for entry in entries if isinstance(entry, Result)]
    replies = [entry for entry in entries if isinstance(entry, Reply)]
    if len(replies) <= 1:
        return results, next(iter(replies), None)
    return results, Reply(
        text="\n".join(reply.text for reply in replies if reply.text) or None,
        calls=[call for reply in replies for call in reply.calls],
        sources=[source for reply in replies for source in reply.sources],
        model=replies[-1].model,
        details={"items": [reply.details for reply in replies]},
    )


def _inner(fields: Object) -> Any:
    for name in ("choices", "candidates", "generations"):
        if isinstance(fields.get(name), list) and fields[name]:
            return fields[name][0]
    if isinstance(fields.get("content"), dict):
        return fields["content"]
    if "message" in fields:
        return structured(fields["message"])
    for name in ("output", "body", "response", "messages", "result"):
        if isinstance(fields.get(name), dict | list) and "content" not in fields:
            return fields[name]
    if "finish_reason" in fields or "generation_info" in fields:
        return fields.get("text")
    return None


def _holds_message(value: Any) -> bool:
    """As opposed to a part of one."""
    if isinstance(value, list) or is_message(value):
        return True
    fields = fields_of(value)
    if "type" in fields and "message" not in fields:
        return False
    if _inner(fields) is not None:
        return True
    return any(name in fields for name in ("content", "contents", "parts", "tool_calls"))
