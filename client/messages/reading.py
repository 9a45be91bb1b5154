"""From one message, in any provider's form, to entries."""

from collections.abc import Iterator
from typing import Any

from evidence_ledger.client.messages.entries import Call, Entry, Reply, Said
from evidence_ledger.client.messages.parts import Parts, is_bare_part, is_tool_state, kind_of
from evidence_ledger.client.messages.tools import read_call, read_hosted_item, read_result
from evidence_ledger.client.messages.values import (
    Object,
    as_list,
    as_object,
    fields_of,
    first,
    first_text,
    objects_in,
    snake_case,
    structured,
    without,
)

_NAMES_OF_ROLES = {
    "system": ("system", "developer"),
    "user": ("user", "human"),
    "assistant": ("assistant", "model", "ai"),
    "tool": ("tool", "function", "ipython"),
}
_ROLES = {name: role for role, names in _NAMES_OF_ROLES.items() for name in names}
_ROLE_OF_KIND = {"request": "user", "response": "assistant"}  # PydanticAI
_HOSTED_ITEMS = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call")
_OTHER_ITEMS = ("reasoning", "mcp_approval_request", "mcp_list_tools")
_CONTENT = ("content", "parts", "contents")
_PLAIN_REPLY = {"role", "content", "tool_calls"}
"""Most of a long history is like this, and needs no search for parts or citations."""
_HOLDS = (*_CONTENT, "tool_calls", "function_call")


def is_message(value: object) -> bool:
    """A list of people has roles too, but they say nothing."""
    fields = opened(value)
    if _item_kind(fields):
        return True
    return role_of(fields) is not None and any(name in fields for name in _HOLDS)


def opened(message: object) -> Object:
    """A message's fields, out of the wrapping that LangChain or OpenInference puts around them."""
    fields = fields_of(message)
    if "role" in fields:
        return fields
    if isinstance(fields.get("kwargs"), dict) and "lc" in fields:
        class_name = str(as_list(fields.get("id"))[-1:]).strip("[']")
        return {"type": class_name, **fields_of(fields["kwargs"])}
    if isinstance(fields.get("data"), dict) and "type" in fields:
        return {"type": fields["type"], **fields_of(fields["data"])}
    if len(fields) == 1 and isinstance(fields.get("message"), dict):
        return fields_of(fields["message"])
    return fields


def role_of(fields: Object) -> str | None:
    """A role that is not known, such as an agent's name, counts as a user's."""
    named = first_text(fields, "role")
    if named:
        return _ROLES.get(named.strip().lower(), "user")
    if "parts" in fields and "kind" in fields:
        return _ROLE_OF_KIND.get(str(fields["kind"]))
    class_name = snake_case((first_text(fields, "type") or "").replace("AI", "Ai"))
    return _ROLES.get(class_name.removesuffix("_chunk").removesuffix("_message"))


def read_message(message: Any, default_role: str = "user") -> list[Entry]:
    """Usually one entry, but a message may hold results or several steps.

    `default_role` is for one with none.
    """
    if isinstance(message, str):
        message = {"content": message}
    elif isinstance(message, list) and len(message) == 2 and str(message[0]) in _ROLES:
        message = {"role": message[0], "content": message[1]}
    fields = opened(message)
    kind = _item_kind(fields)
    if kind:
        return [_read_item(fields, kind)]
    role = role_of(fields)
    if role is None and not any(name in fields for name in _HOLDS):
        if not is_bare_part(message):
            return [Said(role="other", attachments=[message])]
        fields = {"content": [message]}
    role = role or default_role
    content = first(fields, *_CONTENT)
    calls = _calls_beside_content(fields)
    if calls or role == "assistant":
        return _read_reply(fields, as_list(content), calls)
    if role == "tool" or fields.get("tool_call_id"):
        return _read_tool_message(fields, content)
    instructions = first_text(fields, "instructions")
    if instructions:  # PydanticAI
        said = _read_said(without(fields, "instructions"), role, content)
        return [Said(role="system", text=instructions), *said]
    return _read_said(fields, role, content)


def _item_kind(fields: Object) -> str | None:
    """The Responses API has items without a role, for calls, their outputs and reasoning."""
    kind = fields.get("type")
    if "role" in fields or not isinstance(kind, str):
        return None
    is_item = kind.endswith(("_call", "_call_output")) or kind in _OTHER_ITEMS
    return kind if is_item else None


def _read_item(fields: Object, kind: str) -> Entry:
    if kind == "reasoning":
        return Reply(details=fields)
    if kind == "mcp_list_tools":
        return Said(role="system", details=fields)
    if kind in _HOSTED_ITEMS:
        return read_hosted_item(fields, kind)
    if kind.endswith("_output"):
        return read_result(fields)
    return Reply(calls=[read_call(fields, default_name=kind.removesuffix("_call"))], details=fields)


def _calls_beside_content(fields: Object) -> list[Call]:
    listed = objects_in(structured(fields.get("tool_calls")))
    listed = listed or objects_in(as_object(fields.get("additional_kwargs")).get("tool_calls"))
    if isinstance(fields.get("function_call"), dict):
        listed.append(fields["function_call"])
    if "function_call_name" in fields:
        arguments = fields.get("function_call_arguments_json")
        listed.append({"name": fields["function_call_name"], "args": arguments})
    return [read_call(fields_of(each.get("tool_call", each))) for each in listed]


def _gathered(content: list[Any], *, by_model: bool) -> Parts:
    parts = Parts(by_model=by_model)
    for part in content:
        parts.add(part)
    return parts


def _read_said(fields: Object, role: str, content: Any) -> list[Entry]:
    details = without(fields, "role", *_CONTENT)
    if isinstance(content, str):
        return [Said(role=role, text=content, details=details)]
    parts = _gathered(as_list(content), by_model=False)
    said = Said(role=role, text=parts.text.marked(), attachments=parts.others, details=details)
    if parts.results and not (said.text or said.attachments):
        parts.results[0].details |= details
        return [*parts.results]
    return [*parts.results, said]


def _read_tool_message(fields: Object, content: Any) -> list[Entry]:
    if isinstance(content, list):
        parts = _gathered(content, by_model=False)
        if parts.results:
            return [*parts.results]
        fields = {"content": content, **without(fields, *_CONTENT)}
    return [read_result(fields)]


def _read_reply(fields: Object, content: list[Any], calls: list[Call]) -> list[Entry]:
    model = first_text(fields, "model", "model_name", "model_version")
    if fields.keys() <= _PLAIN_REPLY and all(isinstance(part, str) for part in content) and len(content) <= 1:
        return [Reply(text="".join(content) or None, calls=calls, details=without(fields, "role", "content"))]
    reported = fields_of(fields.get("additional_kwargs")) | fields_of(fields.get("response_metadata")) | fields
    steps = _steps(content or as_list(fields.get("refusal")))
    *earlier, last = [_gathered(step, by_model=True) for step in steps]
    last.text.add_reported(reported)
    last.calls = calls or last.calls  # LangChain lists its calls beside the provider's own parts for them
    entries: list[Entry] = []
    for parts in [*earlier, last]:
        text = parts.text.marked()
        reply = Reply(text=text, calls=parts.calls, sources=parts.text.sources())
        reply.model = model or first_text(reported, "model_name", "model")
        if parts is last:
            given = without(fields, "role").items()
            reply.details = {key: value for key, value in given if value and value != text}
        entries += [result for result in parts.results if result.hosted]
        entries.append(reply)
        entries += [result for result in parts.results if not result.hosted]
    return entries


def _steps(content: list[Any]) -> Iterator[list[Any]]:
    """A `UIMessage` of the Vercel AI SDK holds a whole exchange: the model speaks anew after its tools have run."""
    step: list[Any] = []
    has_run_tool = False
    for part in content:
        is_tool = is_tool_state(*kind_of(part))
        if has_run_tool and not is_tool:
            yield step
            step = []
        step.append(part)
        has_run_tool = is_tool
    yield step
