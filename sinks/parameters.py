"""Query parameters of any length. A server refuses a field over 128 KiB, so a longer one goes in pieces."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from clickhouse_connect.driver.binding import format_bind_value

MAX_FIELD_BYTES = 128 * 1024
"""The default of the server's `http_max_field_value_size`."""
_PIECE_CHARACTERS = MAX_FIELD_BYTES // 4  # the most bytes of one character, also when it is escaped
_PLACEHOLDER = re.compile(r"(\bIN )?\{(\w+):([^{}]+)\}")


def within_field_limit(sql: str, parameters: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The same query, with each long text or list bound as several parameters that the server joins again.

    A parameter that the query does not name is left out.
    """
    fitted: dict[str, Any] = {}

    def fit(placeholder: re.Match[str]) -> str:
        is_after_in, name, sql_type = placeholder.groups()
        if name not in parameters:
            return placeholder[0]
        value = parameters[name]
        if _size(value) <= MAX_FIELD_BYTES:
            fitted[name] = value
            return placeholder[0]
        pieces = {f"{name}_piece{number}": piece for number, piece in enumerate(_pieces(value))}
        fitted.update(pieces)
        join = "concat" if isinstance(value, str) else "arrayConcat"
        arguments = ", ".join(f"{{{piece}:{sql_type}}}" for piece in pieces)
        if is_after_in:  # a result of over 1 MB is no constant, which IN needs
            return f"IN (SELECT arrayJoin({join}({arguments})))"
        return f"{join}({arguments})"

    return _PLACEHOLDER.sub(fit, sql), fitted


def _size(value: object) -> int:
    return len(format_bind_value(value).encode(errors="surrogatepass"))


def _pieces(value: Sequence[Any]) -> Iterator[Sequence[Any]]:
    if isinstance(value, str):
        for start in range(0, len(value), _PIECE_CHARACTERS):
            yield value[start : start + _PIECE_CHARACTERS]
    elif len(value) == 1 or _size(value) <= MAX_FIELD_BYTES:
        yield value
    else:
        middle = len(value) // 2
        yield from _pieces(value[:middle])
        yield from _pieces(value[middle:])
