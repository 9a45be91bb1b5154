"""JSON texts in and out, with every digit kept and the limit on depth (L6)."""

import re
from decimal import Decimal
from typing import Any

import msgspec

from evidence_ledger.schemas.limits import MAX_JSON_DEPTH, InvalidEvent, too_deep

_NOT_A_NUMBER = re.compile(rb"NaN|-?Infinity")
_CONTAINERS = (dict, list, tuple)
_decode = msgspec.json.Decoder(float_hook=Decimal).decode  # Decimal, so that no digit is lost
_encode = msgspec.json.Encoder(decimal_format="number").encode
_encode_sorted = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


def parse_json(data: bytes | str) -> Any:
    try:
        return _decode(data)
    except RecursionError:
        raise too_deep() from None
    except UnicodeError:
        raise InvalidEvent("invalid_json", "the text is not UTF-8") from None
    except (msgspec.DecodeError, ArithmeticError) as error:
        raise InvalidEvent("invalid_json", _cause(str(error), data)) from None


def _cause(message: str, data: bytes | str) -> str:
    """Python's own `json` writes NaN, so that mistake is common enough to be named."""
    encoded = data.encode(errors="replace") if isinstance(data, str) else data
    place = re.search(r"\(byte (\d+)\)", message)
    found = _NOT_A_NUMBER.match(encoded, int(place[1])) if place else None
    if found:
        return f"not valid JSON: it has no {found[0].decode()} (byte {found.start()}); write null"
    return message


def json_text(value: object, *, sort_keys: bool = False) -> str:
    """Any JSON value as text. Raises InvalidEvent for what JSON cannot hold."""
    _check_depth(value)
    try:
        return (_encode_sorted if sort_keys else _encode)(value).decode()
    except (TypeError, ValueError) as error:
        raise InvalidEvent("invalid_field", f"cannot be written as JSON: {error}") from None


def sorted_json(text: str) -> str:
    """A JSON text written anew, compact and with sorted keys. Raises InvalidEvent."""
    value = parse_json(text)
    if text.count("{") + text.count("[") > MAX_JSON_DEPTH:
        _check_depth(value)
    return _encode_sorted(value).decode()


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        containers = {id(each): each for each in level if isinstance(each, _CONTAINERS)}.values()
        if not containers:
            return
        level = [child for each in containers for child in (each.values() if isinstance(each, dict) else each)]
    raise too_deep()
