"""An attempt's texts, laid out for reading."""

import re
from typing import NamedTuple

import msgspec

from evidence_ledger.schemas.json_texts import json_text, parse_json
from evidence_ledger.schemas.limits import InvalidEvent

_LONGEST_FORMATTED = 500_000  # indentation can make deep JSON a hundred times as long
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:"]+')


class Message(NamedTuple):
    """One message of a prompt."""

    role: str
    content: str
    rest: str
    """Its other fields, such as calls and tool definitions, as JSON."""


def formatted(text: str) -> str:
    """A JSON object or array with its structure laid out, and its numbers as they were written. Other text as it is."""
    if len(text) > _LONGEST_FORMATTED or _parsed(text) is None:
        return text
    return re.sub(_STRING, _with_letters_for_escapes, msgspec.json.format(text))


def _with_letters_for_escapes(string: re.Match[str]) -> str:
    if "\\u" in string[0]:
        return json_text(parse_json(string[0]))
    return string[0]


def value_spans(text: str, root: str) -> dict[str, tuple[int, int]]:
    """Where each string and number of a JSON text lies, by its path below `root`, such as `root.legs[0].date`."""
    if len(text) > 2 * _LONGEST_FORMATTED or _parsed(text) is None:
        return {}
    spans = {}
    path: list[str | int] = []
    expects_name = False
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token in ("{", "["):
            expects_name = token == "{"
            path.append("" if expects_name else 0)
        elif token in ("}", "]"):
            path.pop()
        elif token == "," and isinstance(path[-1], int):
            path[-1] += 1
            expects_name = False
        elif token in (",", ":"):
            expects_name = token == ","
        elif expects_name:
            path[-1] = parse_json(token)
        else:
            steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
            spans[root + "".join(steps)] = (found.start() + token.startswith('"'), found.end())
    return spans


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
