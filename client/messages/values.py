"""Reading other programs' JSON, of which nothing can be taken for granted."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from evidence_ledger.schemas.json_form import json_text, parse_json
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.times import parse_time

Object = dict[str, Any]

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|-")


def first(fields: Mapping[str, Any], *names: str) -> Any:
    """The value of the first of the names that has one."""
    for name in names:
        value = fields.get(name)
        if value is not None and value != "":
            return value
    return None


def first_text(fields: Mapping[str, Any], *names: str) -> str | None:
    for name in names:
        value = fields.get(name)
        if type(value) in (str, int) and str(value).strip():
            return str(value)
    return None


def first_time(fields: Mapping[str, Any], *names: str) -> datetime | None:
    """A search engine's "3 days ago" leaves its page undated.

    It is no reason to refuse the step.
    """
    try:
        return parse_time(first(fields, *names))
    except ValueError:
        return None


def as_object(value: object) -> Object:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    """One value stands for a list of one, and null for an empty list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def objects_in(value: object) -> list[Object]:
    if isinstance(value, list):
        return [each for each in value if isinstance(each, dict)]
    return []


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).lower()


def fields_of(value: object) -> Object:
    """An object with its own keys in snake case.

    A maker's REST API and its SDKs spell them differently.
    """
    return {snake_case(key): each for key, each in as_object(value).items()}


def without(fields: Object, *names: str) -> Object:
    return {key: value for key, value in fields.items() if key not in names}


def structured(value: Any) -> Any:
    """The object or list that a text spells out, as attributes and tool results often do.

    Else the value itself.
    """
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        parsed = parse_json(value)
        json_text(parsed)
    except InvalidEvent:
        return value
    return parsed


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value)


def payload(field: str, value: Any) -> Object:
    """An attempt's input or output. JSON that came as text stays as it was written."""
    return {field: value, f"{field}_is_json": structured(value) is not value}
