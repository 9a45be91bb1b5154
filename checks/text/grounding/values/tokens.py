"""The values within one token, which is a run of characters without spaces, quotes or brackets."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from evidence_ledger.checks.identity.numbers import CURRENCIES, UNITS
from evidence_ledger.checks.text.grounding.lexicon import word_set
from evidence_ledger.checks.text.grounding.values import dates, names
from evidence_ledger.checks.text.grounding.values.figures import MONEY_SCALES, MOST_DIGITS, SCALE_WORDS, read_figure
from evidence_ledger.checks.text.grounding.values.value import DAY, ENDING, PART, UNIT, Kind, Mention, Value

_SET_PHRASES = word_set("values", "set_phrases")
_SIGNS = "$€£¥₹₽₩"
_GRAMMAR = re.compile(
    rf"""
      (?P<url>(?:https?://|www\.)\S*[\w/=])
    | (?P<email>\w[\w.+-]{{0,63}}@\w[\w-]{{0,62}}(?:\.[\w-]{{1,63}}){{0,6}}\.[a-z]{{2,24}}\b)
    | (?P<iso>(?P<year>[12]\d{{3}})(?P<dash>[-/.])(?P<month>\d\d?)(?P=dash)(?P<day>\d\d?)(?=T\d|\b(?!-\d)))
      (?P<clock>T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?P<zone>Z|[+-]\d\d:?\d\d)?)?
    | (?P<local>(?P<first>\d\d?)(?P<slash>[-/.])(?P<second>\d\d?)(?P=slash)(?P<last>[12]\d{{3}}|(?<=/)\d\d)\b(?![-.]\d))
    | (?P<time>(?P<hour>\d\d?)(?::(?P<minute>\d\d|0)(?::\d\d(?:\.\d+)?)?|(?=[ap]m\b))(?:(?P<half>[ap])m|Z)?\b)
    | (?P<path>(?:[a-z]:(?=\\)|[\w.~-]{{0,100}}+)(?:[/\\]{{1,3}}+[\w.@-]{{0,100}}\w){{1,40}}+)
    | (?P<word>[{_SIGNS}]?(?:(?<![\w.])\.(?=\d))?\w++(?:(?:[-.]|(?<=\d),(?=\d))\w++)*+[%{_SIGNS}]?)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"[A-Za-z]\w*+|\$?\d++(?:\.\d++)?")
_NUMBER = re.compile(rf"([{_SIGNS}]|usd|eur|gbp)?(\.?\d(?:[\d.,]*\d)?)(-?[^\W\d_]+(?:-[^\W\d_]+)*|[%{_SIGNS}])?")
_RANGE = re.compile(rf"[{_SIGNS}]?(?:0|[1-9][\d.,]*)-[1-9][\d.,]*(?:%|[a-z]{{1,3}})?")
_SERIAL_PAIR = re.compile(r"(?!\d+00-\d+00\Z)(?:\d{3}-\d{4}|\d{5,}-\d+|\d+-\d{5,})")
_YEAR_MONTH = re.compile(r"((?:19|20)\d\d)-(0[1-9]|1[0-2])")
_DAY_MONTH = re.compile(r"(\d\d?)/(\d\d?)")
_SEGMENT = re.compile(r"[^/\\?&=#:]+")
_ORDINALS = ("st", "nd", "rd", "th")


def read_token(token: str, at: int = 0) -> Iterator[Mention]:
    """Each value in the token. A part of a URL or path follows the whole, and lies within it."""
    if _PLAIN_WORD.fullmatch(token):  # most tokens, without the long pattern
        yield from _read_word(token, at)
        return
    for match in _GRAMMAR.finditer(token):
        written = match[0]
        start = at + match.start()
        if match["word"]:
            yield from _read_word(written, start)
        elif match["iso"]:
            yield from _read_timestamp(match, at)
        elif match["url"] or match["path"]:
            yield from _read_location(written, start, is_url=bool(match["url"]))
        elif value := _read_whole(match):
            yield Mention(value, start, start + len(written))


def _read_whole(match: re.Match[str]) -> Value | None:
    if match["email"]:
        return names.email_value(match[0])
    if match["time"]:
        return dates.time_value(match["hour"], match["minute"], match["half"])
    year = int(match["last"])
    if year < 100:
        year += 2000 if year < 70 else 1900
    return dates.either_order(int(match["first"]), int(match["second"]), year)


def _read_timestamp(match: re.Match[str], at: int) -> Iterator[Mention]:
    day = dates.date_value(int(match["year"]), int(match["month"]), int(match["day"]))
    if day is None:
        day = Value("date", (match["iso"],), (match["iso"],))
    yield Mention(day, at + match.start(), at + match.end("iso"))
    clock = match["clock"]
    if not clock:
        return
    keys = [clock[1:6]]
    gives = keys.copy()
    if match["zone"]:
        with suppress(ValueError):
            gives += dates.moment_keys(datetime.fromisoformat(match[0].upper()).astimezone(UTC))
            keys.append(gives[-1])
    yield Mention(Value("time", tuple(keys), tuple(gives)), at + match.start("clock") + 1, at + match.end())


def _read_location(written: str, start: int, *, is_url: bool) -> Iterator[Mention]:
    end = start + len(written)
    host = names.read_name(written.partition("/")[0])
    if is_url or (host and host.kind == "url"):
        yield Mention(names.url_value(written), start, end)
    elif names.is_path(written):
        yield Mention(names.path_value(written), start, end)
    elif written in _SET_PHRASES:
        return
    elif short := _DAY_MONTH.fullmatch(written):  # a day, a score or a fraction
        day = dates.either_order(int(short[1]), int(short[2]), None)
        if day:
            yield Mention(replace(day, specific=False), start, end)
    for segment in _SEGMENT.finditer(written):
        for word in _GRAMMAR.finditer(segment[0]):
            if not (word["url"] or word["path"]):
                yield from read_token(word[0], start + segment.start() + word.start())


def _read_word(word: str, start: int) -> Iterator[Mention]:
    lowered = word.lower()
    value = _read_number(lowered)
    if value is None:
        separator = "," if "," in word else None
        if _RANGE.fullmatch(lowered) and not (_SERIAL_PAIR.fullmatch(word) or _YEAR_MONTH.fullmatch(word)):
            separator = "-"
        if separator:
            for piece in word.split(separator):
                yield from _read_word(piece, start)
                start += len(piece) + 1
            return
        month = _YEAR_MONTH.fullmatch(word)
        if month:
            value = dates.month_value(int(month[1]), int(month[2]))
        else:
            value = names.read_name(word)
    if value is None:
        return
    if lowered in _SET_PHRASES:
        value = replace(value, specific=False)
    yield Mention(value, start, start + len(word))


def _read_number(word: str) -> Value | None:
    match = _NUMBER.fullmatch(word)
    if not match:
        return None
    currency = match[1]
    numeral = match[2]
    suffix = match[3] or ""
    hour = None
    if suffix == "h" and numeral.isdecimal():
        hour = dates.time_value(numeral[:3], None, None)
    if hour:
        return Value("figure", (numeral,), (numeral, *hour.keys), amount=int(numeral[:3]) * UNIT, step=UNIT)
    if suffix in _ORDINALS:
        return Value("name", (DAY + numeral,), (DAY + numeral, numeral), specific=False)
    if numeral.isdigit() and (len(numeral) > MOST_DIGITS or (numeral[0] == "0" and len(numeral) > 2)):
        return Value("id", (numeral, PART + numeral), (numeral, ENDING + numeral[-4:], numeral.lstrip("0")))
    kind: Kind = "money" if currency or suffix in CURRENCIES else "figure"
    if suffix == "%":
        return read_figure(numeral, "percent")
    scales = MONEY_SCALES if currency else SCALE_WORDS
    if suffix in scales or suffix == "m":  # 4m is a length, a time or four million
        scaled = read_figure(numeral, kind, MONEY_SCALES[suffix])
        if scaled is None or currency:
            return scaled
        keys = (*scaled.keys, word, *([numeral] if suffix == "m" else []))
        is_specific = "." in numeral or suffix != "b"
        return replace(scaled, keys=keys, gives=keys, specific=is_specific)
    is_measure = suffix in UNITS.by_first or suffix in ("x", "px") or (suffix[:1] == "-" and len(suffix) > 3)
    if suffix and not is_measure:
        return None
    return read_figure(numeral, kind)
