"""A span's attributes and events, whichever convention named them."""

from collections.abc import Mapping
from typing import Any

from evidence_ledger.app.importers.spans import Span
from evidence_ledger.client.messages.values import Object, as_object, first, first_text, structured
from evidence_ledger.schemas.json_form import parse_json
from evidence_ledger.schemas.limits import InvalidEvent

OURS = "evidence_ledger."
_OUR_FIELDS = ("claims", "sources", "checks", "policy_decisions")
_CONTENT_EVENTS = ("gen_ai.content.prompt", "gen_ai.content.completion", "gen_ai.client.inference.operation.details")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE_EVENTS = {"gen_ai.choice": "assistant"}
_DEEPEST_KEY = 16
_LONGEST_INDEX = 9


def attributes_of(span: Span) -> Object:
    """With those that some conventions set on an event instead."""
    moved = {key: value for name, fields in span.events if name in _CONTENT_EVENTS for key, value in fields.items()}
    return moved | span.attributes


def metadata_of(span: Span, attributes: Object) -> Object:
    """All of the span that no other field of its attempt holds, given those of its attributes."""
    events = [{"name": name, "attributes": fields} for name, fields in span.events if name not in _CONTENT_EVENTS]
    metadata = {"name": span.name, "attributes": attributes, "events": events, "resource": span.resource}
    return {key: value for key, value in metadata.items() if value}


def find(attributes: Object, names: tuple[str, ...]) -> tuple[Any, Object]:
    """The first of these attributes that is set, and all the others."""
    for name in names:
        found = nested(attributes, name)
        if found is not None:
            below = () if attributes.get(name) is found else (f"{name}.",)
            return found, {key: value for key, value in attributes.items() if key != name and not key.startswith(below)}
    return None, attributes


def nested(attributes: Mapping[str, Any], name: str) -> Any:
    """The attribute of that name, or what was flattened below it: `a.0.b = 1` makes `a` into `[{"b": 1}]`."""
    below = {key[len(name) + 1 :]: value for key, value in attributes.items() if key.startswith(f"{name}.")}
    whole = first(attributes, name)
    return _unflattened(below, _DEEPEST_KEY) if below and whole is None else whole


def _unflattened(flat: Object, depth: int) -> Any:
    if not depth:
        return flat
    groups: dict[str, Object] = {}
    for key, value in flat.items():
        head, _, rest = key.partition(".")
        groups.setdefault(head, {})[rest] = value
    tree = {head: rest[""] if set(rest) == {""} else _unflattened(rest, depth - 1) for head, rest in groups.items()}
    if all(head.isdecimal() and len(head) <= _LONGEST_INDEX for head in tree):
        return [tree[head] for head in sorted(tree, key=int)]
    return tree


def prompt_in_events(span: Span) -> list[Object] | None:
    return _messages(span, _MESSAGE_EVENTS)


def reply_in_events(span: Span) -> list[Object] | None:
    return _messages(span, _CHOICE_EVENTS)


def _messages(span: Span, roles: dict[str, str]) -> list[Object] | None:
    """Earlier conventions give each message an event, whose body some libraries pack into one attribute."""
    return [
        {"role": roles[name], **(as_object(structured(fields.get("gen_ai.event.content"))) or fields)}
        for name, fields in span.events
        if name in roles
    ] or None


def error_of(span: Span) -> str | None:
    """An exception alone is no failure: it may have been handled."""
    if not span.is_error:
        return None
    raised = next((fields for name, fields in reversed(span.events) if name == "exception"), {})
    told = ": ".join(filter(None, (first_text(raised, "exception.type"), first_text(raised, "exception.message"))))
    return span.message or told or first_text(span.attributes, "error.type") or "the span has an error status"


def our_fields(attributes: Object) -> Object:
    """The fields of an event that the span gives under `evidence_ledger.`."""
    fields = {}
    for name in sorted({key.split(".")[1] for key in attributes if key.startswith(OURS)}):
        if name not in _OUR_FIELDS:
            raise InvalidEvent("unknown_field", f"{OURS}{name[:60]}: is not one of {', '.join(_OUR_FIELDS)}")
        value = nested(attributes, OURS + name)
        try:
            fields[name] = [*map(_parsed, value)] if isinstance(value, list) else _parsed(value)
        except InvalidEvent as error:
            raise InvalidEvent(error.code, f"{OURS}{name}: {error.message}") from None
    return fields


def _parsed(value: Any) -> Any:
    return parse_json(value) if isinstance(value, str) else value
