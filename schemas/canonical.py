"""The canonical form of a record: the bytes that are hashed.

`docs/reference/compatibility.md` specifies it.

It is JSON with the fields in their schema's order. A field that equals its default is left out, so
that one added later changes no stored hash. Like `compiled`, this makes straight Python from our
own types, for speed.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect

from evidence_ledger.schemas.events import Record

_ALWAYS_WRITTEN = ("tenant",)  # as the first release did
_json = msgspec.json.Encoder().encode


def canonical(record: Record) -> bytes:
    return _json(_fields_reader(type(record))(record))


@cache
def _fields_reader(kind: type[Record]) -> Callable[[Record], dict[str, Any]]:
    """A function that gives the fields to write, with nested records as dictionaries."""
    names: dict[str, Any] = {}
    lines = ["def read(record):", "    fields = {}"]
    for field in _fields_of(kind):
        value = f"record.{field.name}"
        condition = _is_written(field, value, names)
        lines.append(f"    if {condition}: fields['{field.name}'] = {_as_plain(field.type, value, names)}")
    lines.append("    return fields")
    exec(compile("\n".join(lines), f"<canonical {kind.__name__}>", "exec"), names)
    reader: Callable[[Record], dict[str, Any]] = names["read"]
    return reader


def _fields_of(kind: type[Record]) -> tuple[inspect.Field, ...]:
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    return info.fields


def _is_written(field: inspect.Field, value: str, names: dict[str, Any]) -> str:
    if field.required or field.name in _ALWAYS_WRITTEN:
        return "True"
    default = field.default
    if field.default_factory is not msgspec.NODEFAULT:
        default = field.default_factory()
    if default is None:
        return f"{value} is not None"
    if default in ([], "", 0):
        return value
    names[f"default_{field.name}"] = default
    return f"{value} != default_{field.name}"


def _as_plain(kind: inspect.Type, value: str, names: dict[str, Any]) -> str:
    """An expression for `value` without records in it."""
    match kind:
        case inspect.StructType(cls=cls):
            names[cls.__name__] = _fields_reader(cls)
            return f"{cls.__name__}({value})"
        case inspect.ListType(item_type=item_type):
            item = _as_plain(item_type, "item", names)
            return value if item == "item" else f"[{item} for item in {value}]"
        case inspect.UnionType(types=(present, inspect.NoneType())):
            plain = _as_plain(present, value, names)
            return value if plain == value else f"(None if {value} is None else {plain})"
        case inspect.DictType() | inspect.UnionType() | inspect.AnyType():
            raise TypeError(f"{value} has no canonical form")
    return value
