"""Points in time: as people write them, and as microseconds of log time."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from dateutil import parser

from evidence_ledger.schemas.answers import EPOCH

SECOND = 1_000_000
DAY = 86_400 * SECOND

_MICROSECOND = timedelta(microseconds=1)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_SERIAL = re.compile(r"\d{5,6}(\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d{1,2})(?:[/.-] ?| )(\d{1,2})(?:[/.-] ?| )(?:\d{4}|\d{2})\b(?!:)")
_YEAR_AND_MONTH = re.compile(r"\d{4}[/.-](\d{1,2})\b")
_ADORNED_OFFSET = re.compile(r"(:[\d.]+) ?(?:GMT|UTC)? ?(Z|[+-][\d:]+)(?: [A-Z]{2,5}| \([\w ]+\)|\[[\w/+-]+\])?$")
"""As JavaScript, Go and Java print one. dateutil would take GMT+1 to be an hour behind."""
_YEAR = re.compile(r"(?<![\d+])(?<!:\d\d[.-])\d{4}")
_LONGEST = 80


def to_micros(time: datetime) -> int:
    return (time - EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + timedelta(0, 0, micros)


def parse_time(value: object) -> datetime:
    """Read a date, a time or an epoch number.

    A time without a zone is UTC. Raises ValueError, never guesses.
    """
    try:
        time = _read(value)
        if time.tzinfo is None:
            return time.replace(tzinfo=UTC)
        return time.astimezone(UTC)
    except (ArithmeticError, parser.ParserError):
        raise ValueError("is not a date that can be read; write it as 2026-03-01T09:00:00Z") from None


def _read(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        raise ValueError("must be a date, such as 2026-03-01T09:00:00Z")
    text = str(value).strip()
    if len(text) > _LONGEST:
        raise ValueError("is too long to be a date")
    if _YEAR.fullmatch(text):
        return datetime(int(text), 1, 1)
    if _SERIAL.fullmatch(text):
        raise ValueError("is ambiguous, as it may be a spreadsheet's day number; write it as YYYY-MM-DD")
    compact = _COMPACT.fullmatch(text)
    if compact:
        text = "T".join(filter(None, compact.groups()))
    elif _NUMBER.fullmatch(text) or not isinstance(value, str):
        return _from_epoch(Decimal(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_words(text)


def _from_epoch(number: Decimal) -> datetime:
    """The unit follows from the size: 10^11 seconds is the year 5138, and as many milliseconds 1973."""
    micros = number * SECOND
    for _finer_unit in ("milliseconds", "microseconds", "nanoseconds"):
        if abs(micros) >= 10**11 * SECOND:
            micros /= 1000
    if abs(micros) >= 10**11 * SECOND:
        raise OverflowError
    return from_micros(int(micros))


def _from_words(text: str) -> datetime:
    numeric = _DAY_AND_MONTH.search(text)
    if numeric and int(numeric[1]) != int(numeric[2]) and max(int(numeric[1]), int(numeric[2])) <= 12:
        raise ValueError("is ambiguous, as day and month could be either way round; write it as YYYY-MM-DD")
    if not _YEAR.search(text):
        raise ValueError("is not a date with a four-digit year; write it as 2026-03-01T09:00:00Z")
    month = _YEAR_AND_MONTH.match(text)
    if month and int(month[1]) > 12:
        raise ValueError("has no such month; write it as YYYY-MM-DD")
    return parser.parse(_ADORNED_OFFSET.sub(r"\1\2", text), default=datetime(1970, 1, 1), tzinfos=_zone)


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(f"names the zone {name}, which is ambiguous; write an offset such as -05:00")
    return offset
