"""One specific value, and the keys by which values are compared."""

from typing import Literal

import msgspec

Kind = Literal["id", "name", "email", "url", "path", "date", "time", "money", "percent", "figure"]
FIGURES = frozenset(["money", "percent", "figure"])

UNIT = 10**6
"""Amounts are whole numbers of millionths, so that arithmetic on them is exact."""

# Keys that a ground gives for less than a whole value start with one of these.
PART = "part:"
ENDING = "ending:"
DAY = "day:"


class Value(msgspec.Struct, frozen=True, gc=False):
    """What some characters mean, wherever they stand."""

    kind: Kind
    keys: tuple[str, ...]
    """A ground that gives any of these is its origin. The first is its normal form."""
    gives: tuple[str, ...]
    """The keys that it answers for when it stands in a ground."""
    specific: bool = True
    """False for what may be an ordinary word or term, such as UTF-8: lacking an origin, that is no finding."""
    amount: int = 0
    step: int = 0
    """The worth of the last digit that was written."""


class Mention(msgspec.Struct, gc=False):
    """A value at its place in a text."""

    value: Value
    start: int
    end: int


def amount_key(amount: int) -> str:
    whole, fraction = divmod(amount, UNIT)
    if not fraction:
        return str(whole)
    return f"{whole}.{fraction:06}".rstrip("0")


def is_small_count(value: Value) -> bool:
    return value.kind == "figure" and value.amount <= 12 * UNIT and value.step == UNIT
