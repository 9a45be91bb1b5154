"""Typed records from JSON values.

Reading is lenient where only one meaning is possible (a number as an id, a null, an enum value in
capitals) and strict where it is not: an unknown field or an ambiguous date is an error that names
it.
"""

import difflib
from collections.abc import Callable, Mapping
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from evidence_ledger.schemas.events import Record
from evidence_ledger.schemas.json_texts import json_text, sorted_json
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.times import parse_time

R = TypeVar("R", bound=Record)
Reader = Callable[[Any], Any]

_INT32 = range(-(2**31), 2**31)


class _Mistake(Exception):
    """Gathers its path on the way up, so that good input pays nothing for it."""

    def __init__(self, code: str, cause: str, path: str = "") -> None:
        self.code = code
        self.cause = cause
        self.path = path


def read_record(kind: type[R], data: object) -> R:
    try:
        record: R = _record_reader(kind)(data)
    except _Mistake as mistake:
        raise InvalidEvent(mistake.code, f"{mistake.path.lstrip('.') or 'event'}: {mistake.cause}") from None
    return record


def shown(value: object) -> str:
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, str):
        value = value[:60]
    return ascii(value)[:70].removeprefix("Decimal")


@cache
def _record_reader(kind: type[Record]) -> Reader:
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    readers = {f.name: _TEXT_OR_JSON.get(f.name) or _field_reader(f) for f in info.fields}
    required = [field.name for field in info.fields if field.required]

    def read(data: Any) -> Record:
        if type(data) is not dict:
            data = _as_mapping(data)
        values = {}
        for name, value in data.items():
            reader = readers.get(name)
            if reader is None:
                raise _unknown_field(str(name), list(readers))
            try:
                if value is not None:
                    values[name] = reader(value)
            except _Mistake as mistake:
                if not (isinstance(value, str) and value == ""):  # an empty cell is as good as null
                    raise _Mistake(mistake.code, mistake.cause, f".{name}{mistake.path}") from None
        for name in required:
            if name not in values:
                raise _Mistake("missing_field", "is required", f".{name}")
        return kind(**values)

    return read


def _as_mapping(data: object) -> Mapping[str, Any]:
    if isinstance(data, Record):
        return msgspec.structs.asdict(data)
    if not isinstance(data, Mapping):
        raise _Mistake("invalid_field", f"must be an object, not {shown(data)}")
    return data


def _unknown_field(name: str, known: list[str]) -> _Mistake:
    close = difflib.get_close_matches(name[:60].lower(), known, n=1)
    if close:
        hint = f"did you mean {close[0]}?"
    else:
        hint = f"the fields are {', '.join(known)}"
    return _Mistake("unknown_field", f"is not a field; {hint}", f".{shown(name)[1:-1]}")


def _field_reader(field: inspect.Field) -> Reader:
    """A null in a list is passed over, unless it stands where something that the gate must check was meant to be."""
    read = _reader(field.type)
    is_id_list = field.name == "claims" and isinstance(getattr(field.type, "item_type", None), inspect.StrType)
    if field.name not in ("depends_on", "inputs_from", "checks") and not is_id_list:
        return read

    def read_without_nulls(data: Any) -> Any:
        if isinstance(data, list | tuple) and None in data:
            raise _Mistake("invalid_field", "must not be null", f"[{data.index(None)}]")
        return read(data)

    return read_without_nulls


def _reader(kind: inspect.Type) -> Reader:
    match kind:
        case inspect.UnionType(types=types):
            return _reader(next(each for each in types if not isinstance(each, inspect.NoneType)))
        case inspect.StructType(cls=cls):
            return _record_reader(cls)
        case inspect.ListType(item_type=item_type):
            return _list_reader(_reader(item_type))
        case inspect.LiteralType(values=values):
            return _choice_reader([str(value) for value in values])
    return _SCALARS[type(kind)]


def _list_reader(read_item: Reader) -> Reader:
    def read(data: Any) -> list[Any]:
        items = []
        for index, item in enumerate(data if isinstance(data, list | tuple) else [data]):
            try:
                if item is not None:
                    items.append(read_item(item))
            except _Mistake as mistake:
                raise _Mistake(mistake.code, mistake.cause, f"[{index}]{mistake.path}") from None
        return items

    return read


def _choice_reader(choices: list[str]) -> Reader:
    def read(value: Any) -> str | None:
        choice = None
        if isinstance(value, str):
            choice = value.strip().lower().replace("-", "_").replace(" ", "_")
        choice = "cancelled" if choice == "canceled" else choice
        if choice not in choices:
            raise _Mistake("invalid_field", f"must be one of {', '.join(choices)}, not {shown(value)}")
        return choice

    return read


def _text(value: Any) -> str:
    if isinstance(value, str):
        if not value.isascii():
            _check_unicode(value)
        return value
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool) and Decimal(value).is_finite():
        return str(value)
    raise _Mistake("invalid_field", f"must be text, not {shown(value)}")


def _check_unicode(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise _Mistake("invalid_field", "holds half of a surrogate pair, which is not Unicode text") from None


def _text_or_json(value: Any) -> str:
    try:
        if isinstance(value, str):
            return _text(value)
        return json_text(value)
    except InvalidEvent as error:
        raise _Mistake(error.code, error.message) from None


def _text_or_sorted_json(value: Any) -> str:
    """So that a resend with its keys in another order is the same content (L2)."""
    text = _text_or_json(value)
    if isinstance(value, str):
        return text
    return sorted_json(text)


def _number(value: Any) -> float:
    try:
        if not isinstance(value, bool):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise _Mistake("invalid_field", f"must be a number, not {shown(value)}")


def _integer(value: Any) -> int:
    number = _number(value)
    if not number.is_integer() or int(number) not in _INT32:
        raise _Mistake("invalid_field", f"must be a whole number below 2^31, not {shown(value)}")
    return int(number)


def _boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _Mistake("invalid_field", f"must be true or false, not {shown(value)}")
    return value


def _time(value: Any) -> datetime:
    try:
        return parse_time(value)
    except ValueError as error:
        raise _Mistake("invalid_field", f"{shown(value)} {error}") from None


_TEXT_OR_JSON: dict[str, Reader] = {
    "content": _text_or_json,
    "value": _text_or_json,
    "error": _text_or_sorted_json,
    "detail": _text_or_sorted_json,
    "metadata": _text_or_sorted_json,
    "arguments": _text_or_sorted_json,
}
_SCALARS: dict[type[inspect.Type], Reader] = {
    inspect.StrType: _text,
    inspect.IntType: _integer,
    inspect.FloatType: _number,
    inspect.BoolType: _boolean,
    inspect.DateTimeType: _time,
}
