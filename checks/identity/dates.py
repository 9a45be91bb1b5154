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
    token = tokens[at]
    if token in MONTHS:
        return _month_first(tokens, at)
    if found := _numeric_date(token):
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
    found, end = _with_year(tokens, at + 1 + bool(day), MONTHS[tokens[at]], int(day[1]) if day else 0)
    return (found, end) if end > at + 1 else None


def _day_first(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    after = at + 1 + (tokens[at + 1] == "of")
    if tokens[after] in MONTHS and (day := _DAY.fullmatch(tokens[at])):
        return _with_year(tokens, after + 1, MONTHS[tokens[after]], int(day[1]))
    return None


def _east_asian(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    if tokens[at + 1] != "年" or not _YEAR.fullmatch(year := tokens[at]):
        return None
    if tokens[at + 3] != "月" or not (month := _DAY.fullmatch(tokens[at + 2])):
        return Quantity("date", year, (year,), step=_STEPS_IN_DAYS[1]), at + 2
    if tokens[at + 5] == "日" and (day := _DAY.fullmatch(tokens[at + 4])):
        return _date(year, int(month[1]), int(day[1])), at + 6
    return _date(year, int(month[1])), at + 4


def _numeric_date(token: str) -> Quantity | None:
    if match := _YEAR_FIRST.fullmatch(token):
        return _date(match[1], int(match[2]), int(match[3] or 0))
    if match := _YEAR_LAST.fullmatch(token):
        first, second, year = int(match[1]), int(match[3]), match[4]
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
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    parts = tuple(re.split("[-T:+]", moment.isoformat())[:6])
    return Quantity("date", "-".join(parts), parts)


def _time(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    match = _CLOCK.fullmatch(NAMED_TIMES.get(tokens[at], tokens[at]))
    if not match:
        return None
    half, end = (tokens[at + 1], at + 2) if tokens[at + 1] in ("am", "pm") else (match[4], at + 1)
    if not half and not match[2]:
        return None
    hour = int(match[1]) % 12 + 12 * (half == "pm") if half else int(match[1])
    minutes = (hour * 60 + int(match[2] or 0) - _ZONES.get(tokens[end], 0)) % 1440
    parts = (f"{minutes // 60:02}", f"{minutes % 60:02}", *([match[3]] if match[3] else []))
    key = ":".join(parts[:2] if match[3] == "00" else parts)
    return Quantity("time", key, parts, step=Decimal(1 if match[3] else 60)), end + (tokens[end] in _ZONES)
