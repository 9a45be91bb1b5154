"""Tool calls and their results, as parts of a message or as items of their own."""

from typing import Any

from evidence_ledger.client.messages.entries import Call, Result
from evidence_ledger.client.messages.values import Object, as_object, fields_of, first, first_text, without

_CALL_ID = ("tool_call_id", "call_id", "tool_use_id", "id")
_NAME = ("name", "tool_name", "tool_type")
_ARGUMENTS = ("arguments", "input", "args", "action", "actions", "operation", "queries", "code", "server_tool_call")
_CONTENT = ("content", "output", "response", "result", "results", "outputs", "error", "error_text")
_FAILED_STATES = {
    *("error", "failed", "retried", "denied", "interrupted"),
    *("output-error", "output-denied", "outcome_failed", "outcome_deadline_exceeded"),
}
_FAILED_KINDS = ("tool_error", "retry_prompt")
_TYPED_OUTPUTS = {"text": False, "json": False, "content": False, "error-text": True, "error-json": True}
"""The Vercel AI SDK's kinds of output, and whether each is a failure."""


def read_call(fields: Object, default_name: str | None = None) -> Call:
    function = as_object(fields.get("function")) or as_object(fields.get("custom")) or fields
    return Call(
        id=first_text(fields, *_CALL_ID),
        name=first_text(function, *_NAME) or default_name,
        arguments=first(function, *_ARGUMENTS),
    )


def read_result(fields: Object, kind: str = "") -> Result:
    key = next((name for name in _CONTENT if fields.get(name) is not None), "content")
    content: Any = fields.get(key)
    is_error = kind in _FAILED_KINDS or _is_marked_failed(fields)
    output_type = first_text(as_object(content), "type")
    if output_type in _TYPED_OUTPUTS and "value" in content:
        is_error = is_error or _TYPED_OUTPUTS[output_type]
        content = content["value"]
    return Result(
        call=Call(first_text(fields, *_CALL_ID), first_text(fields, *_NAME)),
        content=_simplified(content),
        is_error=is_error or output_type == "execution-denied",
        details=without(fields, "role", "name", key),
    )


def read_hosted_item(fields: Object, kind: str) -> Result:
    """One of OpenAI's items that hold both a call and what came of it, such as `web_search_call`."""
    result = read_result(fields)
    result.call = read_call(fields, default_name=kind.removesuffix("_call"))
    result.hosted = True
    action = as_object(fields.get("action"))
    if result.content is None:
        result.content = action.get("sources")
    if action:
        result.call.arguments = without(action, "sources")
    return result


def _is_marked_failed(fields: Object) -> bool:
    if fields.get("is_error") or fields.get("error") or fields.get("success") is False:
        return True
    return (first_text(fields, "status", "state", "outcome") or "").lower() in _FAILED_STATES


def _simplified(content: Any) -> Any:
    """Parts that are all text become that text, and Bedrock's one JSON block its value."""
    if not isinstance(content, list) or not content:
        return content
    if len(content) == 1 and list(as_object(content[0])) == ["json"]:
        return content[0]["json"]
    if all(_is_text(part) for part in content):
        return "\n".join(part["text"] for part in content)
    return content


def _is_text(part: Any) -> bool:
    fields = fields_of(part)
    if not isinstance(as_object(part).get("text"), str):
        return False
    return fields.get("type") in ("text", "input_text", "output_text") or len(fields) == 1
