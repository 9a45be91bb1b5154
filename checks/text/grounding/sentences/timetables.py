"""Records with a field for each day of the week, and what a statement says of those days."""

import re
from collections.abc import Iterator

from evidence_ledger.checks.text.grounding.grounds import Ground
from evidence_ledger.checks.text.records import Record

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAYS = {name: number for number, day in enumerate(_DAYS) for name in (day, day[:3])}
_DAY = "|".join(_DAYS)
_PART = re.compile(
    rf"\b(?:(?P<first>{_DAY})s?(?: ?(?:-|–|to|through|thru|until) ?(?P<last>{_DAY}))?"
    r"|(?P<week>daily|every ?day|(?:seven|7) days|all week)|(?P<weekdays>weekdays?)|(?P<weekend>weekends?)"
    r"|(?P<hour>\d\d?)(?::(?P<minute>\d\d?)|(?= ?[ap]\.?m\b))|(?P<twelve>noon|midnight)|(?P<closed>closed|except))"
)
_CLOCK = re.compile(r"\b(\d\d?)(?::(\d\d?)|(?= ?[ap]\.?m\b))", re.IGNORECASE)

Time = tuple[int, int]
"""On a clock of twelve hours, as a sentence often leaves out which half of the day it means."""


def _time(hour: str, minute: str | None) -> Time:
    return int(hour) % 12, int(minute or 0)


class Timetable:
    """The times that a record gives for each day.

    A day that it leaves out, or gives no span for, has none.
    """

    def __init__(self, record: Record, ground: Ground) -> None:
        self.ground = ground
        fields = {WEEKDAYS[each.name.lower()]: each for each in record.fields if each.name.lower() in WEEKDAYS}
        self.written = "; ".join(f"{each.name} {each.value[:20]}" for each in fields.values())
        self._times: dict[int, set[Time]] = {}
        for day, field in fields.items():
            clocks = _CLOCK.findall(field.value[:100])
            if clocks and not (len(clocks) == 2 and clocks[0] == clocks[1]):
                self._times[day] = {_time(*clock) for clock in clocks}

    def agrees(self, said: dict[int, set[Time]]) -> bool:
        return not self._times or all(self._agrees(day, times) for day, times in said.items())

    def _agrees(self, day: int, times: set[Time]) -> bool:
        if day not in self._times:
            return False
        return times <= self._times[day] or self._times[day] <= times


def days_and_times(statement: str) -> dict[int, set[Time]]:
    """The days for which a statement gives times, or which it says have some.

    A later mention of a day stands.
    """
    said: dict[int, set[Time]] = {}
    for days, times, is_closed in _groups(statement.lower()):
        for day in days:
            if is_closed and not times:
                said.pop(day, None)
            elif times or (len(days) == len(_DAYS) and day not in said):
                said[day] = times
    return said


def _groups(text: str) -> Iterator[tuple[list[int], set[Time], bool]]:
    """Days and their times, whichever of the two the statement puts first."""
    days: list[int] = []
    times: set[Time] = set()
    is_closed = False
    last_was_time = False
    for part in _PART.finditer(text):
        is_time = bool(part["hour"] or part["twelve"])
        if part["closed"] or (days and times and is_time != last_was_time):
            yield days, times, is_closed
            days = []
            times = set()
            is_closed = bool(part["closed"])
        if is_time:
            times.add(_time(part["hour"] or "12", part["minute"]))
        elif not part["closed"]:
            if len(days) == len(_DAYS):  # "every day, from 9 to 5 on weekdays"
                yield days, set(), is_closed
                days = []
            days += _days_of(part)
        last_was_time = is_time
    yield days, times, is_closed


def _days_of(part: re.Match[str]) -> list[int]:
    if part["first"]:
        first = WEEKDAYS[part["first"]]
        length = (WEEKDAYS[part["last"] or part["first"]] - first) % 7 + 1
        return [(first + step) % 7 for step in range(length)]
    if part["weekend"]:
        return [5, 6]
    return list(range(7 if part["week"] else 5))
