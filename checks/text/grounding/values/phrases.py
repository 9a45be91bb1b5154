"""Values of several tokens: March 4, 3 pm, 4.2 billion, two hundred, +1 (555) 010-4477."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from evidence_ledger.checks.identity.numbers import NUMBER_WORDS, read_number
from evidence_ledger.checks.text.grounding.values.dates import MONTHS, date_value, month_value, time_value
from evidence_ledger.checks.text.grounding.values.figures import SCALE_WORDS, read_figure
from evidence_ledger.checks.text.grounding.values.names import read_name
from evidence_ledger.checks.text.grounding.values.value import UNIT, Mention, Value

PhraseReader = Callable[[str, int, int], Iterator[Mention]]
"""Takes a text, and the start and end of the word in it that marks the phrase."""

_REACH = 32
_DAY_REACH = len("1st. of ")
_DAY = r"(\d\d?)(?:st|nd|rd|th|er)?"
_YEAR = r"(?:,? (?:of |de )?([12]\d{3})\b(?![-:.,]\d))"
_AND = r"(?: ?[-–] ?| (?:to|and|or|through|until) (?:the )?)"
_DAYS_AFTER = re.compile(rf"\.? (?:the )?{_DAY}\b(?![:.,]\d)(?:{_AND}{_DAY}\b(?![:.,]\d| ?[ap]\.?m))?{_YEAR}?", re.I)
_DAYS_BEFORE = re.compile(rf"(?<![\w:.,$/-])(?:{_DAY}{_AND})?{_DAY}\.?[ -](?:of |de )?\Z", re.I)
_DIGIT = re.compile(r"\d")
_MAY_AS_VERB = re.compile(r"\. May [a-z]")
_YEAR_AFTER = re.compile(rf"\.?{_YEAR}")
_CLOCK_BEFORE = re.compile(
    r"(?<![\w:.])(?:(\d\d?)(?::(\d\d))?(?: ?[-–] ?| to | and ))?(\d\d?)(?:[:.](\d\d))?(?::\d\d)?\s\Z"
)
_NUMERAL_BEFORE = re.compile(r"(?<![\w.,])([$€£¥₹])?(\d[\d.,]*)[ -]\Z")
_WORD = re.compile(r"[a-z]+")
_SPELLED_BEFORE = re.compile(rf"\b(?:(?:a|{'|'.join(NUMBER_WORDS)}|hundred)[ -])+\Z", re.I)
_GROUPED = re.compile(
    r"(?<![\w.,:/$-])(?:"
    r"(?P<phone>(?:\+\d{1,3}[ .-]?)?\(\d{1,4}\) ?\d{2,4}(?:[ .-]\d{2,4}){1,3}|\+\d{1,3}(?:[ .-]\d{1,10}){1,5}"
    r"|0\d{1,4}(?:(?: \d{2,4}){2,4}| \d{5,8})|\d{3} \d{3}[ -]\d{4}|\d{4}(?: \d{4}){2,3}"
    r"|[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?)"
    r"|(?P<thousands>[1-9]\d{0,2}(?:[ \u00a0\u202f]\d{3}){1,4}(?:,\d\d)?)"
    r")(?![\w:]|[.,-]\d)"
)
_GAP = re.compile(r"[0-9][ )\u00a0\u202f][ (]?(?:[0-9]|[A-Z]{4} \d)")
# What `_GAP` may match, in bytes where each digit is 0 and each character outside ASCII a question mark.
_GAP_SHAPE = re.compile(rb"0[ )?][ (]?(?:0|[A-Z]{4} )")
_TO_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_EAST_ASIAN_DATE = re.compile(r"(?<!\d)(?:(\d{4})[年년] ?)?(\d\d?)[月월] ?(\d\d?)[日号일]")


def reader_for(word: str) -> PhraseReader | None:
    lowered = word.lower()
    if lowered in MONTHS:
        return _read_date
    if lowered in ("am", "pm", "a.m", "p.m"):
        return _read_time
    if lowered in SCALE_WORDS and len(word) > 1:
        return _read_scaled
    return None


def _before(pattern: re.Pattern[str], text: str, end: int) -> re.Match[str] | None:
    return pattern.search(text, max(end - _REACH, 0), end)


def _read_date(text: str, start: int, end: int) -> Iterator[Mention]:
    if not _DIGIT.search(text, max(start - _DAY_REACH, 0), end + _DAY_REACH):
        return
    month = MONTHS[text[start:end].lower()]
    days = _DAYS_AFTER.match(text, end)
    if days:
        year = days[3]
        end = days.end()
    else:
        if _DIGIT.search(text, max(start - _DAY_REACH, 0), start):
            days = _before(_DAYS_BEFORE, text, start)
        with_year = _YEAR_AFTER.match(text, end)
        year = with_year[1] if with_year else None
        if with_year:
            end = with_year.end()
        elif text[start:end] == "may" or _MAY_AS_VERB.match(text, max(start - 2, 0)):  # "4. May prevent"
            return
    if days is None:
        if year:
            yield Mention(month_value(int(year), month), start, end)
        return
    for day in filter(None, (days[1], days[2])):
        value = date_value(int(year) if year else None, month, int(day))
        if value:
            yield Mention(value, min(start, days.start()), end)


def _read_time(text: str, start: int, end: int) -> Iterator[Mention]:
    clock = _before(_CLOCK_BEFORE, text, start)
    if not clock:
        return
    opening = time_value(clock[1], clock[2], None) if clock[1] else None
    if opening:
        yield Mention(opening, clock.start(), clock.end(2 if clock[2] else 1))
    value = time_value(clock[3], clock[4], text[start])
    if value:
        yield Mention(value, clock.start(3), end)


def _read_scaled(text: str, start: int, end: int) -> Iterator[Mention]:
    numeral = _before(_NUMERAL_BEFORE, text, start)
    if numeral:
        scale = SCALE_WORDS[text[start:end].lower()]
        value = read_figure(numeral[2], "money" if numeral[1] else "figure", scale)
        if value:
            yield Mention(value, numeral.start(), end)
        return
    spelled = _before(_SPELLED_BEFORE, text, start)
    if spelled:
        words = _WORD.findall(text[spelled.start() : end + 2 * _REACH].lower())
        found = read_number(words + [""] * 12, 0)
        if found and found[0].face.is_finite():
            amount = int(found[0].face)
            keys = (str(amount),)
            value = Value("figure", keys, keys, specific=False, amount=amount * UNIT)
            yield Mention(value, spelled.start(), end)


def grouped_digits(text: str) -> Iterator[Mention]:
    """Telephone, card and account numbers, and thousands that are set apart by spaces."""
    for match in _near_gaps(text):
        joined = "".join(match[0].replace("(0)", "").split())
        if match["phone"]:
            key = "".join(filter(str.isalnum, joined))
            name = read_name(key)
            value = name and Value("id", (key.lower(), key[-10:]) if key.isdigit() else name.keys, name.gives)
        else:  # or two numbers side by side
            figure = read_figure(joined)
            value = figure and replace(figure, specific=" " not in match[0])
        if value:
            yield Mention(value, match.start(), match.end())


def _near_gaps(text: str) -> Iterator[re.Match[str]]:
    """The long pattern is tried only where the short one finds digits on both sides of a space."""
    shape = text.encode("ascii", errors="replace").translate(_TO_ZEROS)
    at = 0
    searched = 0
    while likely := _GAP_SHAPE.search(shape, searched):
        searched = likely.start() + 1
        gap = _GAP.match(text, likely.start())
        if not gap:
            continue
        match = _GROUPED.search(text, max(gap.start() - 8, at), gap.end() + 2 * _REACH)
        if match and match.start() <= gap.start():
            yield match
            searched = match.end()
        at = searched


def east_asian_dates(text: str) -> Iterator[Mention]:
    if "月" not in text and "월" not in text:
        return
    for match in _EAST_ASIAN_DATE.finditer(text):
        value = date_value(int(match[1]) if match[1] else None, int(match[2]), int(match[3]))
        if value:
            yield Mention(value, match.start(), match.end())
