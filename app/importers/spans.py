"""A span, whichever format it came in."""

import re
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from evidence_ledger.client.messages.values import Object
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.times import from_micros

TRACE_ID_DIGITS = 32
SPAN_ID_DIGITS = 16
_IS_ERROR = {"0": False, "UNSET": False, "1": False, "OK": False, "2": True, "ERROR": True}
_HEX = re.compile(r"(?:0x)?([0-9a-f]+)")


@dataclass(frozen=True, kw_only=True)
class Span:
    """The fields that OTLP, Jaeger and the console exporter have in common."""

    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    started_at: datetime | None
    finished_at: datetime | None
    is_error: bool
    message: str | None
    attributes: Object
    events: list[tuple[str, Object]] = field(default_factory=list)
    resource: Object = field(default_factory=dict)


class Found(NamedTuple):
    """A span that has not been read yet, so that a bad one costs its neighbours nothing."""

    original: Any
    read: Callable[[], Span]


def optional_id(value: object, digits: int, where: str) -> str | None:
    """In lower-case hex. OTLP asks for hex, but protobuf's own JSON has base64, and Jaeger drops leading zeros."""
    if value is None or value == "":
        return None
    text = str(value)
    found = _HEX.fullmatch(text.lower().replace("-", ""))
    if found and len(found[1]) <= digits:
        return found[1].zfill(digits) if found[1].strip("0") else None
    with suppress(ValueError):
        decoded = b64decode(text, altchars=b"-_", validate=True).hex()
        if len(decoded) == digits:
            return decoded if decoded.strip("0") else None
    raise InvalidEvent("invalid_field", f"{where}: {text[:60]!a} is not {digits} hex digits")


def required_id(value: object, digits: int, where: str) -> str:
    found = optional_id(value, digits, where)
    if found:
        return found
    raise InvalidEvent("missing_field", f"{where}: is required, and must not be all zeros")


def is_error(code: object, where: str) -> bool:
    """A status that cannot be read must not pass for a success."""
    word = str(code or 0).strip().upper().removeprefix("STATUS_CODE_").removesuffix(".0")
    if word not in _IS_ERROR:
        raise InvalidEvent("invalid_field", f"{where}: must be 0 (unset), 1 (ok) or 2 (error), not {word[:60]!a}")
    return _IS_ERROR[word]


def required_objects(value: object, where: str) -> list[Object]:
    """For a list in which anything else would be data lost in silence. Null is an empty list."""
    if value is None or (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        return value or []
    raise InvalidEvent("invalid_field", f"{where}: must be a list of objects")


def whole_number(value: Any, where: str) -> int:
    """A 64-bit count, which JSON holds as a number or as text. A missing one is 0."""
    with suppress(ArithmeticError, TypeError, ValueError):
        number = Decimal(value or 0)
        if abs(number) < 2**64:
            return int(number)
    raise InvalidEvent("invalid_field", f"{where}: must be a number of at most 64 bits, not {str(value)[:60]!a}")


def time_at(micros: int, where: str) -> datetime | None:
    try:
        return from_micros(micros) if micros else None
    except OverflowError:
        raise InvalidEvent("invalid_field", f"{where}: is no time between the years 1 and 9999") from None
