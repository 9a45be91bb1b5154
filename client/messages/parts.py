"""The parts of one message, sorted into text, calls, results and the rest."""

from base64 import b64decode
from contextlib import suppress
from typing import Any

from evidence_ledger.client.messages.citations import CitedText
from evidence_ledger.client.messages.entries import Call, Result
from evidence_ledger.client.messages.tools import read_call, read_result
from evidence_ledger.client.messages.values import (
    Object,
    as_object,
    fields_of,
    first,
    first_text,
    objects_in,
    snake_case,
    without,
)

_TEXTS = (
    "text",
    "input_text",
    "output_text",
    "refusal",
    "system_prompt",
    "user_prompt",
    "instruction",
    "retry_feedback",
    "text_plain",
)
_DOCUMENTS = ("document", "search_result", "guard_content")
_CALLS = ("tool_use", "tool_call", "function_call")
_HOSTED_CALLS = ("server_tool_use", "mcp_tool_use", "server_tool_call", "builtin_tool_call", "executable_code")
_RESULTS = ("tool_result", "function_response", "tool_call_response", "tool_return", "tool_response", "tool_error")
_OTHER_RESULTS = ("code_execution_result", "retry_prompt")
_KEYED = {*_DOCUMENTS, *_CALLS, *_HOSTED_CALLS, *_RESULTS, *_OTHER_RESULTS, "citations_content"}
"""Gemini and Bedrock name a part's kind by its key, where the others have a `type`."""
_DEEPEST_DOCUMENT = 4


class Parts:
    """Gathers the parts of a message in their order."""

    def __init__(self, *, by_model: bool) -> None:
        self.text = CitedText()
        self.calls: list[Call] = []
        self.results: list[Result] = []
        self.others: list[Any] = []
        self._by_model = by_model
        self._hosted: dict[str | None, Call] = {}

    def add(self, part: Any) -> None:
        kind, fields = kind_of(part)
        if kind in _TEXTS or kind == "citations_content":
            self._add_text(part, fields)
            return
        self.text.end_paragraph()
        if kind in _HOSTED_CALLS or (kind in _CALLS and _is_hosted(fields)):
            call = read_call(fields, default_name="code_execution")
            self._hosted[call.id] = call
        elif kind in _CALLS:
            self.calls.append(read_call(fields))
        elif kind == "retry_prompt" and not fields.get("tool_name"):
            self._add_text(part, fields)
        elif kind.endswith(_RESULTS) or kind in _OTHER_RESULTS:
            self._add_result(read_result(fields, kind))
        elif is_tool_state(kind, fields):
            self._add_tool_state(fields)
        elif kind in ("source", "source_url") and self._by_model:
            self.text.add_page(first_text(fields, "url"))
        elif kind in _DOCUMENTS and not self._by_model:
            self._add_document(part, fields)
        elif kind != "cache_point" and "cache_point" not in fields:
            self.others.append(part)

    def _add_text(self, part: Any, fields: Object) -> None:
        text = first(fields, "text", "content", "refusal")
        if isinstance(text, list):
            text = "\n".join(_texts_in(text, _DEEPEST_DOCUMENT))
        if isinstance(text, str) and not fields.get("thought"):
            self.text.add(text, objects_in(fields.get("citations")), objects_in(fields.get("annotations")))
        elif text is not None:
            self.others.append(part)

    def _add_document(self, part: Any, fields: Object) -> None:
        """One that is not text, such as a PDF, stays an attachment."""
        if _texts_in(without(fields, "title", "context"), _DEEPEST_DOCUMENT):
            self.text.add("\n".join(_texts_in(fields, _DEEPEST_DOCUMENT)), [], [])
            return
        text = _text_file(fields)
        if text:
            self.text.add(text, [], [])
        else:
            self.others.append(part)

    def _add_result(self, result: Result) -> None:
        if self._by_model:
            result.hosted = True
            result.call = self._hosted.get(result.call.id) or self._take_call(result.call)
        self.results.append(result)

    def _take_call(self, told: Call) -> Call:
        """A call that the same message answers has run already, so it is no proposal."""
        if self.calls and self.calls[-1].id == told.id:
            return self.calls.pop()
        return told

    def _add_tool_state(self, fields: Object) -> None:
        call = read_call(fields, default_name=str(fields["type"]).removeprefix("tool-"))
        hosted = _is_hosted(fields)
        if not hosted:
            self.calls.append(call)
        if str(fields.get("state")).startswith("output"):
            result = read_result(fields)
            result.call = call
            result.hosted = hosted
            self.results.append(result)


def kind_of(part: Any) -> tuple[str, Object]:
    if isinstance(part, str):
        return "text", {"text": part}
    fields = fields_of(as_object(part).get("message_content", part))
    kind = first_text(fields, "type", "part_kind")
    if kind:
        return snake_case(kind), fields
    for key, value in fields.items():
        if key in _KEYED and isinstance(value, dict):
            return key, fields_of(value)
    return ("text" if isinstance(fields.get("text"), str) else ""), fields


def is_bare_part(value: Any) -> bool:
    """Gemini takes a user's parts in the place of a message."""
    return "type" not in as_object(value) and kind_of(value)[0] in ("text", "function_response")


def is_tool_state(kind: str, fields: Object) -> bool:
    """A part of the Vercel AI SDK's `UIMessage`, which holds a call and, later, its result too."""
    return kind.startswith(("tool_", "dynamic_tool")) and "state" in fields and "type" in fields


def _is_hosted(fields: Object) -> bool:
    if fields.get("type") == "server_tool_use":
        return True
    return bool(fields.get("provider_executed") or fields.get("tool_type"))


def _text_file(document: Object) -> str | None:
    """Bedrock takes even a text file as bytes."""
    encoded = first_text(as_object(document.get("source")), "bytes")
    if encoded and document.get("format") in ("txt", "md", "csv", "html"):
        with suppress(ValueError):
            return b64decode(encoded).decode()
    return None


def _texts_in(value: Any, depth: int) -> list[str]:
    """The words of a document that the host supplies, in any of its wrappings."""
    if isinstance(value, str):
        return [value]
    if not depth:
        return []
    if isinstance(value, dict):
        names = ["title", "source", "context", "text", "content"]
        if value.get("type") == "text":
            names.append("data")
        value = [value.get(name) for name in names]
    elif not isinstance(value, list):
        return []
    return [text for each in value for text in _texts_in(each, depth - isinstance(each, dict | list))]
