"""Dates and times that a step works out from words such as "tomorrow", "next Friday" or "in 14 days"."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date
from functools import cached_property

from evidence_ledger.checks.identity.numbers import NUMBER_WORDS
from evidence_ledger.checks.text.grounding.lexicon import WORDS, name_words
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.values.dates import MONTHS, YEARLESS
from evidence_ledger.checks.text.grounding.values.value import DAY

_WEEKDAYS = WORDS["dates"]["weekdays"].split()
_DATE_KEY = re.compile(rf"\n(?:(\d{{4}})|{YEARLESS}-)-(\d\d)-(\d\d)(?=\n)")
_TIME_KEY = re.compile(r"\n(\d\d):(\d\d)(?=\n)")
_COUNT = rf"\b(\d{{1,3}}|an?|{'|'.join(NUMBER_WORDS)})"
_DAYS = re.compile(rf"{_COUNT}(?:(?:-| to )(\d\d?))?[ -](business |working |calendar )?(day|night|week|month|year)s?\b")
_MINUTES = re.compile(rf"{_COUNT}[ -](min|hour|h\b)|half an hour")
_HOURS_AND_MINUTES = re.compile(
    rf"{_COUNT}(?:[ -]?(?:hours?|hrs?|h),? (?:and )?(\d\d?)[ -]?m(?:in|\b)"
    r"|(?:\.5| and a half)[ -]hour| hours? and a half)"
)
_NEXT_DAY = re.compile(
    r"tomorrow|yesterday|(?:next|following|previous) (?:day|morning)|day (?:after|before|later|earlier)"
)
_TODAY = re.compile(r"\b(?:today|tonight|tomorrow|yesterday|weekend|now)\b")
_PERIOD = re.compile(r"\b(?:(?:last|next|this|past|previous|coming) (?:week|month|quarter|year)|q[1-4]|weekend)\b")
_ZONE = re.compile(r"\b(?:utc|gmt|[ecmp][sd]?t|ces?t|bst|ist|jst|time ?zone|local time|your time)\b")
_BARE_HOUR = re.compile(rf"\b(?:at|by|until|till|around|from|to) {_COUNT}\b(?![:.]\d| ?[ap]\.?m)")
_PART_OF_DAY = re.compile(r"morning|afternoon|evening|tonight|lunch|end of (?:the )?day")
_LENGTHS = {"day": (1,), "night": (1,), "week": (7,), "month": (30, 31), "year": (365, 366)}
_MONTHS_IN = {"month": 1, "year": 12}
_DAY_MINUTES = 24 * 60
_MOST_ANCHORS = 40


class Calendar:
    """Says whether a date or time may follow from the run.

    Such a value is left alone: it is not traced.
    """

    def __init__(self, origins: Origins) -> None:
        self._origins = origins

    def may_follow(self, stated: Stated) -> bool:
        words = f"{stated.sentence} {self._asked}"
        if stated.value.kind == "time":
            return any(self._time_follows(key, stated, words) for key in stated.value.keys)
        return any(self._date_follows(key, words, is_argument=stated.is_argument) for key in stated.value.keys)

    @cached_property
    def _asked(self) -> str:
        return " ".join(self._origins.user_turns)

    def _date_follows(self, key: str, words: str, *, is_argument: bool) -> bool:
        if len(key) == len("2026-03") and key[0] != "-":
            return bool(_PERIOD.search(words)) or _names_month(words, int(key[5:]))
        try:
            day = date.fromisoformat(key if key[0] != "-" else f"{self._year}{key[1:]}")
        except ValueError:
            return False
        anchors = list(self._anchors(day.year))
        weekday = _WEEKDAYS[day.weekday()]
        if not anchors:
            return weekday in words or any(each.search(words) for each in (_TODAY, _PERIOD, _DAYS))
        distances = {abs((day - anchor).days) for anchor in anchors}
        if not distances.isdisjoint(_offsets(words)):
            return True
        if not set(_month_offsets(words)).isdisjoint(_months_apart(day, each) for each in anchors):
            return True
        is_named = weekday in self._asked or (weekday in words and self._origins.mentions(weekday))
        if is_named and min(distances) <= 14:
            return True
        if self._origins.of(f"{DAY}{day.day}") and f"{day.day}" in self._asked and min(distances) <= 31:
            return not re.search(rf"(?:{'|'.join(MONTHS)}) {day.day}\D", self._asked)
        is_edge = day.day == 1 or _ends_its_month(day)
        if _PERIOD.search(self._asked):
            return is_edge or (is_argument and min(distances) <= 14)
        return is_edge and _names_month(self._asked, day.month)

    @cached_property
    def _year(self) -> int:
        dates = (each for ground in self._origins.recent for each in _DATE_KEY.findall(ground.keys))
        years = (int(year) for year, _, _ in dates if year)
        return max(years, default=2000)

    def _anchors(self, year: int) -> Iterator[date]:
        keys = self._recent_keys(_DATE_KEY)
        for own_year, month, day in keys:
            try:
                yield date(int(own_year or year), int(month), int(day))
            except ValueError:
                continue

    def _recent_keys(self, pattern: re.Pattern[str]) -> list[tuple[str, ...]]:
        """The parts of the first few dates or times of each recent ground."""
        by_ground = (pattern.findall(ground.keys) for ground in self._origins.recent)
        return [parts for found in by_ground for parts in found[:_MOST_ANCHORS]]

    def _time_follows(self, key: str, stated: Stated, words: str) -> bool:
        if stated.is_argument and key in ("00:00", "23:59"):  # the ends of a day
            return True
        minutes = int(key[:2]) * 60 + int(key[3:])
        times = self._recent_keys(_TIME_KEY)
        hours = [_count(hour) % 12 + half for hour in _BARE_HOUR.findall(self._asked) for half in (0, 12)]
        distances = {abs(minutes - int(hour) * 60 - int(minute)) for hour, minute in times}
        distances.update(abs(minutes - hour * 60) for hour in hours)
        is_end = stated.is_argument and "end" in name_words(stated.where.rpartition(".")[2])
        if 0 in distances or (is_end and not distances.isdisjoint((15, 30, 45, 60))):
            return True
        if stated.is_argument and minutes % 30 == 0 and _PART_OF_DAY.search(self._asked):
            return True
        for length in _durations(words):
            if length in distances or _DAY_MINUTES - length in distances:  # or across midnight
                return True
        zone = _ZONE.search(stated.sentence)
        is_converted = zone and not self._origins.mentions(zone[0] + " ")
        return bool(is_converted) and any(distance % 30 == 0 for distance in distances)


def _names_month(words: str, month: int) -> bool:
    """Without a day: "in March"."""
    names = "|".join(name for name, number in MONTHS.items() if number == month)
    return bool(re.search(rf"\b(?:in|for|of|since|until|through|from|to) (?:{names})\b(?! \d\d?\D)", words))


def _count(word: str) -> int:
    return int(word) if word.isdecimal() else NUMBER_WORDS.get(word, 1)


def _durations(words: str) -> Iterator[int]:
    """The lengths of time that the words speak of, in minutes."""
    for count, unit in _MINUTES.findall(words):
        if not count:  # "half an hour"
            yield 30
        elif unit == "min":
            yield _count(count)
        else:
            yield 60 * _count(count)
    for hours, minutes in _HOURS_AND_MINUTES.findall(words):
        yield 60 * _count(hours) + int(minutes or 30)


def _month_offsets(words: str) -> Iterator[int]:
    """The distances in whole months that the words speak of.

    Months and years have no one length in days.
    """
    for first, second, _, unit in _DAYS.findall(words):
        if unit in _MONTHS_IN:
            yield from (_count(count) * _MONTHS_IN[unit] for count in (first, second) if count)


def _months_apart(one: date, other: date) -> int | None:
    """None unless they are whole months apart, as January 31 and February 28 are too."""
    lower = min(one, other, key=lambda each: each.day)
    if one.day != other.day and not _ends_its_month(lower):
        return None
    return abs(12 * (one.year - other.year) + one.month - other.month)


def _ends_its_month(day: date) -> bool:
    return day.day == monthrange(day.year, day.month)[1]


def _offsets(words: str) -> Iterator[int]:
    """The distances in days that the words speak of."""
    if _NEXT_DAY.search(words):
        yield 1
    if "after tomorrow" in words:
        yield 2
    for first, second, kind, unit in _DAYS.findall(words):
        for count in map(_count, filter(None, (first, second))):
            if unit == "day" and kind in ("business ", "working "):
                yield from range(count, count + 2 * (count // 5 + 1) + 1)
            else:
                yield from (count * length for length in _LENGTHS[unit])
