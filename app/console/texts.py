"""An attempt's texts, laid out for reading."""

from typing import NamedTuple

import msgspec

from evidence_ledger.schemas.json_texts import json_text, parse_json
from evidence_ledger.schemas.limits import InvalidEvent

_LONGEST_FORMATTED = 500_000  # indentation can make deep JSON a hundred times as long


class Message(NamedTuple):
    """One message of a prompt."""

    role: str
    content: str
    rest: str
    """Its other fields, such as calls and tool definitions, as JSON."""


def formatted(text: str) -> str:
    """A JSON object or array with its structure laid out, and every value as it was written. Other text as it is."""
    if len(text) > _LONGEST_FORMATTED or not isinstance(_parsed(text), dict | list):
        return text
    try:
        return msgspec.json.format(text)
    except msgspec.DecodeError:  # the ledger reads some texts that strict JSON forbids
        return text


def messages_in(text: str) -> list[Message]:
    """Empty unless the text is a list of messages that each have a role."""
    value = _parsed(text)
    if not isinstance(value, list):
        return []
    if not all(isinstance(each, dict) and isinstance(each.get("role"), str) for each in value):
        return []
    return [_message(each) for each in value]


def _message(fields: dict[str, object]) -> Message:
    role = str(fields.pop("role"))
    content = str(fields.pop("content")) if isinstance(fields.get("content"), str) else ""
    return Message(role, formatted(content), formatted(json_text(fields)) if fields else "")


def _parsed(text: str) -> object:
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return parse_json(text)
    except InvalidEvent:
        return None
