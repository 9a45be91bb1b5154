"""The wrappings that protocols, frameworks and instrumentations put around what a tool returned."""

from collections.abc import Iterator
from typing import Any

from evidence_ledger.client.messages.decoding import decoded
from evidence_ledger.client.messages.values import Object, as_object, fields_of

_PAYLOADS = ("structured_content", "content", "result", "output", "response", "value", "text", "json")
_BESIDE_A_PAYLOAD = {
    *_PAYLOADS,
    *("type", "is_error", "success", "status", "error", "annotations", "meta", "_meta", "metadata"),
    *("jsonrpc", "id", "name", "kwargs", "artifact", "tool_call_id", "result_type", "mime_type"),
}
_DEEPEST = 8


def layers(value: Any, depth: int = _DEEPEST) -> Iterator[tuple[Any, bool]]:
    """The result and what each envelope in it holds, outermost first, with whether that is the innermost."""
    value = decoded(value)
    inside = []
    if depth:
        inside = [each for each in _inside(value) if each not in (None, "", [], {})]
    yield value, not inside
    for each in inside:
        yield from layers(each, depth - 1)


def innermost(value: Any) -> list[Any]:
    return [layer for layer, is_innermost in layers(value) if is_innermost]


def _inside(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value if all(map(_is_part, value)) else []
    fields = fields_of(value)
    if fields.get("type") in ("tool", "constructor"):
        return _inside_tool_message(fields)
    if fields.keys() <= _BESIDE_A_PAYLOAD:
        return [fields.get(name) for name in _PAYLOADS]
    return []


def _inside_tool_message(fields: Object) -> list[Any]:
    """LangChain's, in each of the three ways that it writes one."""
    wrapped = as_object(fields.get("data")) or as_object(fields.get("kwargs"))
    return [wrapped | {"type": "tool"}] if wrapped else [fields.get("content")]


def _is_part(value: Any) -> bool:
    fields = as_object(value)
    is_typed = fields.get("type") in ("text", "input_text", "image", "input_image", "tool")
    return is_typed or "stdout" in fields or list(fields) in (["text"], ["json"])
