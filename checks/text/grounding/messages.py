"""Who said what, in the messages of any provider.

Providers differ in their keys and hardly in their structure.
"""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from evidence_ledger.schemas.limits import MAX_JSON_DEPTH

PartKind = Literal["system", "user", "assistant", "call", "tool", "media"]

_ROLES: dict[str, PartKind] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "agent": "assistant",
    "chatbot": "assistant",
    "tool": "tool",
    "function": "tool",
    "ipython": "tool",
}
_PLAIN_KEYS = frozenset(["role", "content", "name", "id", "tool_call_id"])
_PLAIN_ROLES = ("system", "user", "assistant", "tool")
_CALL_TYPES = ("tool_use", "_call")
_RESULT_TYPES = ("_result", "_call_output", "_call_response", "tool_return")
_MEDIA_TYPES = ("image", "audio", "video", "file", "blob", "uri")
_MEDIA_KEYS = ("inlineData", "inline_data", "fileData", "file_data", "image_url")
_UNSEEN_TYPES = ("reasoning", "thinking", "redacted_thinking")
_CONTENTS = ("content", "parts", "text", "contents", "message", "messages", "data", "kwargs", "choices", "candidates")
_CALL_LISTS = ("calls", "tool_calls", "toolCalls", "function_call", "functionCall")
_RESULT_KEYS = ("functionResponse", "function_response", "toolResult")
_encode = msgspec.json.Encoder(decimal_format="number").encode


class Part(msgspec.Struct, gc=False):
    """One text of a message. That of a call is its arguments."""

    kind: PartKind
    text: str = ""
    tool: str = ""
    call_id: str = ""


def read_parts(node: Any, role: PartKind, depth: int = 0) -> Iterator[Part]:
    """The parts of a message, or of a list of them. What names no role has the one given."""
    if node is None or depth > MAX_JSON_DEPTH:
        return
    if isinstance(node, dict):
        yield from _read_object(node, role, depth + 1)
    elif not isinstance(node, list):
        yield Part(role, as_text(node))
    elif len(node) == 2 and isinstance(node[0], str) and node[0] in _ROLES:
        yield from read_parts(node[1], _ROLES[node[0]], depth + 1)
    else:
        for each in node:
            yield from read_parts(each, role, depth + 1)


def _read_object(node: dict[str, Any], role: PartKind, depth: int) -> Iterator[Part]:
    if node.keys() <= _PLAIN_KEYS and node.get("role") in _PLAIN_ROLES and isinstance(node.get("content"), str):
        # The usual message, without the questions that follow.
        yield Part(node["role"], node["content"], _tool_name(node), _call_id(node))
        return
    block = _first_text(node, "type", "part_kind").replace("-", "_")
    named = role_of(node)
    if named == "assistant":
        yield from _read_message(node, named, depth, is_known=True)
        return
    result = next((node[key] for key in _RESULT_KEYS if isinstance(node.get(key), dict)), None)
    if result or named == "tool" or block.endswith(_RESULT_TYPES):
        yield from _read_result(result or node, depth)
    elif block.endswith(_CALL_TYPES):
        yield _read_call(node)
    elif _is_media(node, block):
        yield Part("media")
    elif block not in _UNSEEN_TYPES and node.get("role") != "other":
        yield from _read_message(node, named or role, depth, is_known=bool(named or "text" in block))


def _read_message(
    node: dict[str, Any],
    role: PartKind,
    depth: int,
    *,
    is_known: bool,
) -> Iterator[Part]:
    contents = [node[key] for key in _CONTENTS if key in node]
    calls = [node[key] for key in _CALL_LISTS if node.get(key)]
    is_wrapper = bool(contents) and (len(node) == 1 or role == "assistant")
    if not (is_known or calls or is_wrapper):
        yield Part(role, as_text(node))
        return
    for content in contents:
        yield from read_parts(content, role, depth)
    for listed in calls:
        for call in listed if isinstance(listed, list) else [listed]:
            if isinstance(call, dict):
                yield _read_call(call)
    if node.get("attachments"):
        yield Part("media")
    if node.get("tools"):
        yield Part("system", as_text(node["tools"]))


def role_of(node: dict[str, Any]) -> PartKind | None:
    name = _first_text(node, "role", "type", "from", "author")
    if name == "constructor" and isinstance(node.get("id"), list) and node["id"]:  # as LangChain dumps a class
        name = str(node["id"][-1])
    return _ROLES.get(name.lower().removesuffix("chunk").removesuffix("message"))


def _is_media(node: dict[str, Any], block: str) -> bool:
    if block == "document":
        return isinstance(node.get("source"), dict) and node["source"].get("type") not in ("text", "content")
    return block.removeprefix("input_").startswith(_MEDIA_TYPES) or any(key in node for key in _MEDIA_KEYS)


def _read_call(node: dict[str, Any]) -> Part:
    call = node["function"] if isinstance(node.get("function"), dict) else node
    arguments = next((call[key] for key in ("arguments", "input", "args") if key in call), None)
    return Part("call", as_text(arguments), _tool_name(call), _call_id(node))


def _read_result(node: dict[str, Any], depth: int) -> Iterator[Part]:
    for wrapper in ("data", "kwargs"):
        if isinstance(node.get(wrapper), dict) and "content" in node[wrapper]:
            node = node[wrapper]
    names = ("content", "output", "result", "response", "parts")
    content = next((node[name] for name in names if name in node), None)
    blocks = content if isinstance(content, list) else []
    if not blocks or not all(isinstance(each, dict) and _is_block(each) for each in blocks):
        yield Part("tool", as_text(content), _tool_name(node), _call_id(node))
        return
    for part in read_parts(blocks, "tool", depth):
        yield Part(part.kind, part.text, part.tool or _tool_name(node), part.call_id or _call_id(node))


def _is_block(node: dict[str, Any]) -> bool:
    """As against a row of the tool's own data, which may have a type too."""
    block = _first_text(node, "type").replace("-", "_")
    is_text = "text" in block and len(node) <= 3
    is_result = block.endswith(_RESULT_TYPES) or any(key in node for key in _RESULT_KEYS)
    return is_text or is_result or "image" in block


def _tool_name(node: dict[str, Any]) -> str:
    return _first_text(node, "name", "toolName", "tool_name")


def _call_id(node: dict[str, Any]) -> str:
    return _first_text(node, "tool_call_id", "call_id", "tool_use_id", "toolCallId", "id")


def _first_text(node: dict[str, Any], *keys: str) -> str:
    for key in keys:
        value = node.get(key)
        if isinstance(value, str):
            return value
    return ""


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return _encode(value).decode()
