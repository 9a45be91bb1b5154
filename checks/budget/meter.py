"""The budget of one event (invariant 8).

Work is counted and never timed, so every machine stops at the same place.

A rule charges for a piece of work before it does it, at a price from `prices.py`. Nothing may be
charged only when a cache that outlives the event misses: `text/caches.py` sees to that, but the
objects that it keeps must not charge.
"""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from evidence_ledger.schemas.limits import InvalidEvent

T = TypeVar("T")

BUDGET = 4_600_000_000
"""In the units of the prices, of which the dearest takes a little under a nanosecond."""

_SIGNS = bytes(code for code in range(128) if not chr(code).isalpha() and chr(code) != " ")


class Price(NamedTuple):
    """What a pass over a text costs. Most of it is for words and numbers, not for their length."""

    call: int
    char: int
    space: int
    sign: int
    """A digit, a mark or a line's end."""
    wide: int
    """A byte of UTF-8 past a character's first."""


class _Exhausted(Exception):
    """No InvalidEvent, which a rule may catch and take for an answer."""


class Meter:
    """Counts what is charged inside its `with`, which raises InvalidEvent as soon as that is too much."""

    def __init__(self, budget: int = BUDGET) -> None:
        self._budget = budget
        self.left = budget
        self.where = "the event"

    @property
    def spent(self) -> int:
        return self._budget - self.left

    def __enter__(self) -> "Meter":
        self._outer = _meter.set(self)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        _meter.reset(self._outer)
        if isinstance(error, _Exhausted):
            cause = "checking the event takes more work than one event may have, and the limit was reached here"
            mend = "Split the step, or send less text, or fewer claims and quotes"
            raise InvalidEvent("limit_exceeded", f"{self.where}: {cause}. {mend}") from None


_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


def working_on(where: str) -> None:
    """Name the part of the event that a rejection would blame."""
    meter = _meter.get()
    if meter:
        meter.where = where


def charge(price: int, count: int = 1) -> None:
    meter = _meter.get()
    if meter:
        meter.left -= price * count
        if meter.left < 0:
            raise _Exhausted


def charge_text(price: Price, text: str) -> None:
    encoded = text.encode(errors="surrogatepass")
    signs = len(encoded) - len(encoded.translate(None, _SIGNS))
    call, char, space, sign, wide = price
    wide_bytes = len(encoded) - len(text)
    charge(call + char * len(text) + space * encoded.count(32) + sign * signs + wide * wide_bytes)


def uncharged(work: Callable[[], T]) -> tuple[T, int]:
    """The result, and what it cost, for the caller to charge.

    It stops early where that would be too much.
    """
    outer = _meter.get()
    inner = Meter(outer.left if outer else sys.maxsize)
    token = _meter.set(inner)
    try:
        return work(), inner.spent
    finally:
        _meter.reset(token)
