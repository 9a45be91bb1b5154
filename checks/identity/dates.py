"""Reads a date or a time of day from tokens."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from evidence_ledger.checks.identity.lexicon import QUANTITIES
from evidence_ledger.checks.identity.numbers import spellings
from evidence_ledger.checks.identity.quantity import Quantity

MONTHS = {name: number for number, names in enumerate(QUANTITIES["months"].split(), 1) for name in names.split(",")}
_ZONES = {name: int(minutes) for name, minutes in spellings(QUANTITIES["zones"]).items()}
NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}
_DAY = re.compile(r"(0?[1-9]|[12]\d|3[01])(?:st|nd|rd|th)?")
_YEAR = re.compile(r"[12]\d\d\d")
_YEAR_FIRST = re.compile(r"([12]\d{3})[-/](0?[1-9]|1[0-2])(?:[-/]([0-3]?\d))?")
_YEAR_LAST = re.compile(r"([0-3]?\d)([-/.])([0-3]?\d)\2([12]\d{3})")
_CLOCK = re.compile(r"([01]?\d|2[0-4])(?::([0-5]\d)(?::([0-5]\d))?)?([ap]m)?")
_STEPS_IN_DAYS = {1: Decimal(365), 2: Decimal(30), 3: Decimal(1)}
# After a number, these make it part of a date or time.
DATE_FOLLOWERS = frozenset([*MONTHS, "of", "am", "pm", "年", "‐"])


def read_date(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    """The date or time that starts here, and where it ends."""
    token = tokens[at]
    if token in MONTHS:
        return _month_first(tokens, at)
    found = _numeric_date(token)
    if found:
        return found, at + 1
    return _day_first(tokens, at) or _east_asian(tokens, at) or _time(tokens, at)


def _date(year: str, month: int, day: int = 0) -> Quantity:
    parts = (year, f"{month:02}", f"{day:02}") if day else (year, f"{month:02}")
    return Quantity("date", "-".join(parts), parts, step=_STEPS_IN_DAYS[len(parts)])


def _with_year(tokens: list[str], at: int, month: int, day: int) -> tuple[Quantity, int]:
    after = at + (tokens[at] in (",", "of", "‐"))
    if _YEAR.fullmatch(tokens[after]):
        return _date(tokens[after], month, day), after + 1
    return _date("", month, day), at


def _month_first(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    day = _DAY.fullmatch(tokens[at + 1])
    month = MONTHS[tokens[at]]
    if day:
        return _with_year(tokens, at + 2, month, int(day[1]))
    found, end = _with_year(tokens, at + 1, month, 0)
    return (found, end) if end > at + 1 else None


def _day_first(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    after = at + 1 + (tokens[at + 1] == "of")
    day = _DAY.fullmatch(tokens[at]) if tokens[after] in MONTHS else None
    if day:
        return _with_year(tokens, after + 1, MONTHS[tokens[after]], int(day[1]))
    return None


def _east_asian(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    year = tokens[at]
    if tokens[at + 1] != "年" or not _YEAR.fullmatch(year):
        return None
    month = _DAY.fullmatch(tokens[at + 2])
    if tokens[at + 3] != "月" or not month:
        return Quantity("date", year, (year,), step=_STEPS_IN_DAYS[1]), at + 2
    day = _DAY.fullmatch(tokens[at + 4])
    if tokens[at + 5] == "日" and day:
        return _date(year, int(month[1]), int(day[1])), at + 6
    return _date(year, int(month[1])), at + 4


def _numeric_date(token: str) -> Quantity | None:
    match = _YEAR_FIRST.fullmatch(token)
    if match:
        return _date(match[1], int(match[2]), int(match[3] or 0))
    match = _YEAR_LAST.fullmatch(token)
    if match:
        first = int(match[1])
        second = int(match[3])
        year = match[4]
        if match[2] == "." or first > 12 or first == second:
            return _date(year, second, first)
        found = _date(year, first, second)
        if second > 12 or not second:
            return found
        return Quantity("date", f"{first}/{second}/{year}", found.parts, step=found.step)
    return _timestamp(token) if token[10:11] == "t" else None


def _timestamp(token: str) -> Quantity | None:
    try:
        moment = datetime.fromisoformat(token.upper().rstrip("."))
        if moment.tzinfo:
            moment = moment.astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    parts = tuple(re.split("[-T:+]", moment.isoformat())[:6])
    return Quantity("date", "-".join(parts), parts)


def _time(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    match = _CLOCK.fullmatch(NAMED_TIMES.get(tokens[at], tokens[at]))
    if not match:
        return None
    half = match[4]
    end = at + 1
    if tokens[end] in ("am", "pm"):
        half = tokens[end]
        end += 1
    if not half and not match[2]:
        return None
    hour = int(match[1])
    if half:
        hour %= 12
    if half == "pm":
        hour += 12
    minutes = hour * 60 + int(match[2] or 0)
    if tokens[end] in _ZONES:
        minutes -= _ZONES[tokens[end]]
        end += 1
    minutes %= 24 * 60
    parts = (f"{minutes // 60:02}", f"{minutes % 60:02}")
    seconds = match[3]
    key = ":".join(parts)
    if not seconds:
        return Quantity("time", key, parts, step=Decimal(60)), end
    if seconds != "00":
        key += f":{seconds}"
    return Quantity("time", key, (*parts, seconds), step=Decimal(1)), end
