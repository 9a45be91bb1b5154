"""Dates and times of day. Their keys are 2026-03-04, --03-04 without a year, 2026-03 and 15:30."""

from datetime import datetime

from evidence_ledger.checks.text.grounding.lexicon import WORDS
from evidence_ledger.checks.text.grounding.values.value import Value

_MONTH_NAMES = [names.split(",") for names in WORDS["dates"]["months"].split()]
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names}
YEARLESS = "yearless:"
"""Starts the key of a day that a ground names without its year."""


def date_value(year: int | None, month: int, day: int) -> Value | None:
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    in_year = f"--{month:02}-{day:02}"
    if year is None:
        return Value("date", (in_year,), (in_year, YEARLESS + in_year))
    whole = f"{year:04}{in_year[1:]}"
    return Value("date", (whole,), (whole, in_year, whole[:7], whole[:4]))


def month_value(year: int, month: int) -> Value:
    key = f"{year:04}-{month:02}"
    return Value("date", (key,), (key, key[:4]))


def either_order(first: int, second: int, year: int | None) -> Value | None:
    """03/04/2026 is in March or in April, by who wrote it."""
    readings = [each for each in (date_value(year, first, second), date_value(year, second, first)) if each]
    if len(readings) < 2:
        return readings[0] if readings else None
    return Value("date", readings[0].keys + readings[1].keys, readings[0].gives + readings[1].gives)


def time_value(hour: str, minute: str | None, half: str | None) -> Value | None:
    """`half` is "a" or "p". Without it, 7:30 may be in the evening, and 07:30 may not."""
    hours = [int(hour)]
    minutes = int(minute or 0)
    if hours[0] > 24 or minutes > 59:
        return None
    if half and hours[0] <= 12:
        hours = [hours[0] % 12 + (12 if half.lower() == "p" else 0)]
    elif len(hour) == 1:
        hours.append(hours[0] + 12)
    keys = tuple(f"{each % 24:02}:{minutes:02}" for each in hours)
    if not half and hour in ("10", "11"):
        return Value("time", (*keys, f"{hours[0] + 12}:{minutes:02}"), keys)
    return Value("time", keys, keys)


def moment_keys(moment: datetime) -> list[str]:
    day = moment.date().isoformat()
    return [day, "-" + day[4:], day[:7], day[:4], f"{moment.hour:02}:{moment.minute:02}"]
