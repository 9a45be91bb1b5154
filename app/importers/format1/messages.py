"""What one message of a chat log says: in OpenAI's chat and Responses forms, Anthropic's or LangChain's."""

import re
from typing import Any, NamedTuple

from evidence_ledger.app.importers.format1.replies import text_of
from evidence_ledger.client.messages.values import Object, as_object, first, first_text, objects_in, structured

_ROLES = {"function": "tool", "ipython": "tool", "model": "assistant"}
_ROLE_OF_ITEM = {"function_call": "assistant", "reasoning": "assistant", "function_call_output": "tool"}
_ROLE_OF_ITEM |= {"system": "system", "human": "user", "ai": "assistant", "tool": "tool"}  # LangChain
_ERROR_FLAGS = ("is_error", "isError", "error")
_DOING = "executing|calling|running|invoking|fetching|reading|parsing|processing|connecting"
_ERROR_TEXT = re.compile(
    rf"""\s*(?: \[error\] | traceback\ \(most\ recent | an\ error\ occurred
      | (?:(?:tool\ )?(?:error|exception)|[\w.]{{1,80}}(?-i:Error|Exception))\s*(?:[:!(\n]|-\ |$)
      | error\ (?:\d{{3}}|code|in|while|during|when|from|occurred|{_DOING})\b )""",
    re.IGNORECASE | re.VERBOSE,
)


class Call(NamedTuple):
    id: str | None
    name: str | None
    arguments: Any


class Result(NamedTuple):
    call_id: str | None
    name: str | None
    content: Any
    failed: bool
    rest: Object


def role_of(message: object) -> str | None:
    fields = as_object(message)
    role = (first_text(fields, "role") or "").strip().lower()
    return _ROLES.get(role, role) or _ROLE_OF_ITEM.get(first_text(fields, "type") or "")


def is_reply(message: object) -> bool:
    """Whoever calls a tool is the model, even under an agent's name."""
    return role_of(message) == "assistant" or bool(calls_in(as_object(message)))


def calls_in(message: Object) -> list[Call]:
    listed = objects_in(structured(message.get("tool_calls"))) + objects_in([message.get("function_call")])
    listed += _blocks(message, "tool_use") + ([message] if message.get("type") == "function_call" else [])
    return [_call(each) for each in listed]


def _call(fields: Object) -> Call:
    function = as_object(fields.get("function")) or as_object(fields.get("custom")) or fields
    arguments = first(function, "arguments", "input", "args")
    return Call(first_text(fields, "call_id", "id"), first_text(function, "name"), arguments)


def results_in(message: Object) -> tuple[list[Result], Object | None]:
    """The tool results in a message, and the message without them, if anything is left."""
    if role_of(message) == "tool" or message.get("tool_call_id"):
        return [_result(message)], None
    if not (blocks := _blocks(message, "tool_result")):
        return [], message
    others = [part for part in message["content"] if as_object(part).get("type") != "tool_result"]
    return [_result(block) for block in blocks], {**message, "content": others} if others else None


def _blocks(message: Object, kind: str) -> list[Object]:
    return [block for block in objects_in(message.get("content")) if block.get("type") == kind]


def _result(fields: Object) -> Result:
    content = fields.get("content", fields.get("output"))
    if isinstance(content, list) and all(as_object(part).get("type") == "text" for part in content):
        content = text_of(content) or content
    rest = {key: value for key, value in fields.items() if key not in ("role", "name", "content", "output")}
    call_id = first_text(fields, "tool_call_id", "call_id", "tool_use_id", "id")
    return Result(call_id, first_text(fields, "name", "tool_name"), content, _failed(fields, content), rest)


def _failed(fields: Object, content: Any) -> bool:
    """A chat log has no status, so a tool's failure shows only in a flag or in how its result begins."""
    for each in (fields, as_object(structured(content))):
        if any(each.get(flag) for flag in _ERROR_FLAGS) or each.get("status") == "error":
            return True
    return isinstance(content, str) and _ERROR_TEXT.match(content) is not None
