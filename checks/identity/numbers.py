"""Reads a number from tokens, with its bound, sign, scale, range and unit."""

import re
from decimal import Decimal
from typing import Generic, NamedTuple, TypeVar

from evidence_ledger.checks.identity.lexicon import QUANTITIES, WordCache
from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS
from evidence_ledger.checks.identity.quantity import EXACT, INFINITY, ONE, ZERO, Quantity, digits, last_digit
from evidence_ledger.checks.identity.tokens import HYPHEN

T = TypeVar("T")


class Phrases(Generic[T]):
    """Finds the longest of some phrases at a place in a list of tokens."""

    def __init__(self, meanings: dict[str, T]) -> None:
        self.phrases = [phrase.split("_") for phrase in meanings]
        self.by_first: dict[str, list[tuple[list[str], T]]] = {}
        for phrase in sorted(meanings, key=lambda phrase: -phrase.count("_")):
            words = phrase.split("_")
            self.by_first.setdefault(words[0], []).append((words, meanings[phrase]))

    def read(self, tokens: list[str], at: int) -> tuple[T | None, int]:
        for words, meaning in self.by_first.get(tokens[at], ()):
            if tokens[at : at + len(words)] == words:
                return meaning, at + len(words)
        return None, at


def spellings(table: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in table.items() for word in words.split()}


class Unit(NamedTuple):
    base: str
    size: Decimal


class Amount(NamedTuple):
    number: Decimal
    step: Decimal
    scale: Decimal
    unit: Unit | None
    end: int


NUMBER_WORDS = {word: int(number) for word, number in spellings(QUANTITIES["numbers"]).items()}
SCALES = {word: Decimal(size) for word, size in spellings(QUANTITIES["scales"]).items()}
CURRENCIES = {word: Unit(code, ONE) for word, code in spellings(QUANTITIES["currencies"]).items()}
BOUNDS = Phrases(spellings(QUANTITIES["bounds"]))
UNITS = Phrases(
    CURRENCIES
    | {
        word: Unit(base, Decimal(size))
        for base, sizes in QUANTITIES["units"].items()
        for word, size in spellings(sizes).items()
    }
)
MINUS = frozenset(["-", "minus", "negative"])
_MONEY_SCALES = {"m": SCALES["mn"], "mm": SCALES["mn"], "t": SCALES["tn"]}
_EXTENTS = frozenset(["tall", "long", "wide", "high", "deep", "away", "thick", "above", "below"])
_CELSIUS = Unit("fahrenheit", Decimal("1.8"))
_NO_UNIT = Unit("", ONE)
_ROUGHLY = Decimal("0.1")
_NUMERAL = re.compile(r"([\d.,']*+(?:e[-+]?\d{1,3}(?!\d))?)([a-z]*+2?)")
_FORMS: list[tuple[re.Pattern[str], dict[str, str | None]]] = [
    (re.compile(r"(?:0|[1-9]\d*+)?(?:\.\d++)?(?:e[-+]?\d++)?"), {}),
    (re.compile(r"[1-9]\d{0,2}(?:[,']\d\d(?=,)|[,']\d{3})++(?:\.\d++)?"), {",": None, "'": None}),
    (re.compile(r"\d++,\d++|\d{1,3}(?:\.\d{3})++,\d++|\d{1,3}(?:\.\d{3}){2,}+"), {".": None, ",": "."}),
]


def _numeral(token: str) -> tuple[Decimal, Decimal, str] | None:
    """The number in "4.2bn", the worth of its last digit, and its suffix."""
    match = _NUMERAL.fullmatch(token)
    if not match or not match[1][:2].strip(".,'")[:1].isdigit():
        return None
    if match[2] and match[2] not in SCALES and match[2] not in UNITS.by_first:
        return None
    for form, separators in _FORMS:
        if form.fullmatch(match[1]):
            number = Decimal(match[1].translate({ord(old): new for old, new in separators.items()}))
            return number, last_digit(number), match[2]
    return None


NUMERALS = WordCache(_numeral)


def read_number(tokens: list[str], start: int) -> tuple[Quantity, int] | None:
    """The number that starts here and where it ends. `tokens` ends in empty strings, to look ahead into."""
    written = tokens[start]
    if not tokens[start + 1] and written.isdigit() and written[0] != "0":
        whole = Decimal(written)
        return Quantity("number", written, (written,), whole, whole, ONE, "", whole), start + 1
    bound, at = BOUNDS.read(tokens, start)
    between = tokens[at] == "between"
    first = _read_amount(tokens, at + between)
    if first is None:
        return None
    end = first.end
    if tokens[end] in (("and",) if between else ("to", HYPHEN)) and tokens[start - 1] != "from":
        second = _read_amount(tokens, end + 1)
        if second and (found := _range(first, second)):
            return found, second.end
    if between:
        return None
    if tokens[end] == "+" or tokens[end : end + 2] == ["or", "more"]:
        bound, end = ">=", end + (1 if tokens[end] == "+" else 2)
    bare = end == start + 1 and first.unit is None and first.scale is ONE and tokens[start][0].isdigit()
    return _bounded(first, bound, (tokens[start],) if bare and "," not in tokens[start] else ()), end


def _read_amount(tokens: list[str], at: int) -> Amount | None:
    negative = tokens[at] in MINUS
    at += negative
    currency = CURRENCIES.get(tokens[at])
    if currency:
        negative |= tokens[at + 1] == "-"
        at += 1 + (tokens[at + 1] == "-")
    if numeral := NUMERALS[tokens[at]]:
        (number, step, suffix), at = numeral, at + 1
    elif spelled := _read_spelled(tokens, at):
        (number, at), step, suffix = spelled, ONE, ""
    else:
        return None
    scale, unit, end = _read_measure(tokens, at, suffix, currency)
    return Amount(number.copy_negate() if negative else number, step, scale, unit, end)


def _read_measure(tokens: list[str], at: int, suffix: str, currency: Unit | None) -> tuple[Decimal, Unit | None, int]:
    """The scale and unit after a number, whether glued to it or not."""
    rest = [suffix, *tokens[at : at + 6]] if suffix else tokens[at : at + 7]
    used, scale = 0, ONE
    if rest[0] in _MONEY_SCALES and (currency or rest[1] in CURRENCIES or (suffix == "m" and _is_counted(rest[1]))):
        used, scale = 1, _MONEY_SCALES[rest[0]]
    while used < 2 and rest[used] in SCALES:
        used, scale = used + 1, EXACT.multiply(scale, SCALES[rest[used]])
    unit, after = UNITS.read(rest, used)
    if currency and unit and rest[used] not in CURRENCIES:
        unit, after = None, used
    return scale, unit or currency, at + max(after - bool(suffix), 0)


def _is_counted(word: str) -> bool:
    """Whether "4m" before this word is millions and not metres."""
    return word.isalpha() and word not in FUNCTION_WORDS and word not in _EXTENTS


def _read_spelled(tokens: list[str], at: int) -> tuple[Decimal, int] | None:
    """A number in words. A scale word at its end is left, since it tells the precision."""
    if tokens[at] in ("a", "half") and tokens[at + 1 + (tokens[at + 1] == "a")] in SCALES:
        return (ONE if tokens[at] == "a" else Decimal("0.5")), at + 1 + (tokens[at + 1] == "a")
    if tokens[at] not in NUMBER_WORDS or (tokens[at] == "one" and _is_pronoun(tokens, at)):
        return None
    total, (group, at) = 0, _read_hundreds(tokens, at)
    ceiling = INFINITY
    while 1000 <= SCALES.get(tokens[at], ZERO) < ceiling:
        after = at + 1 + (tokens[at + 1] == "and")
        if tokens[after] not in NUMBER_WORDS:
            break
        ceiling = SCALES[tokens[at]]
        total += group * int(ceiling)
        group, at = _read_hundreds(tokens, after)
    if total and tokens[at] in SCALES:
        group, at = group * int(SCALES[tokens[at]]), at + 1
    return Decimal(total + group), at


def _is_pronoun(tokens: list[str], at: int) -> bool:
    return tokens[at + 1] in ("of", "another", "can", "who", "that") or tokens[at - 1] in (
        "no",
        "the",
        "this",
    )


def _read_hundreds(tokens: list[str], at: int) -> tuple[int, int]:
    number, at = _read_tens(tokens, at)
    if tokens[at] != "hundred":
        return number, at
    after = at + 1 + (tokens[at + 1] == "and")
    rest, end = _read_tens(tokens, after) if tokens[after] in NUMBER_WORDS else (0, at + 1)
    return number * 100 + rest, end


def _read_tens(tokens: list[str], at: int) -> tuple[int, int]:
    number, ones = NUMBER_WORDS[tokens[at]], NUMBER_WORDS.get(tokens[at + 1], 0)
    return (number + ones, at + 2) if number >= 20 and 0 < ones < 10 else (number, at + 1)


def _in_base_unit(amount: Amount) -> tuple[Decimal, Decimal, Decimal]:
    """The amount in its base unit, its step there, and its face value."""
    unit = amount.unit or _NO_UNIT
    face = EXACT.multiply(amount.number, amount.scale)
    value = EXACT.multiply(face, unit.size)
    step = EXACT.multiply(EXACT.multiply(amount.step, amount.scale), unit.size)
    return (EXACT.add(value, 32) if unit == _CELSIUS else value), step, face


def _bounded(amount: Amount, bound: str | None, written: tuple[str, ...]) -> Quantity:
    value, step, face = _in_base_unit(amount)
    low = high = value
    if bound == "~":
        bound, step = None, max(step, EXACT.multiply(value.copy_abs(), _ROUGHLY))
    elif bound:
        low, high = (value, INFINITY) if bound[0] == ">" else (INFINITY.copy_negate(), value)
    unit = (amount.unit or _NO_UNIT).base
    return Quantity("number", f"{bound or ''}{digits(value)}{unit}", written, low, high, step, unit, face)


def _range(first: Amount, second: Amount) -> Quantity | None:
    """In "4 to 5 million USD" the first number borrows the scale and unit of the second."""
    if first.scale is ONE and first.number < second.number:
        first = first._replace(scale=second.scale)
    first, second = (
        first._replace(unit=first.unit or second.unit),
        second._replace(unit=second.unit or first.unit),
    )
    (low, step, face), (high, _, _) = _in_base_unit(first), _in_base_unit(second)
    unit = (first.unit or _NO_UNIT).base
    if low >= high or unit != (second.unit or _NO_UNIT).base:
        return None
    return Quantity("number", f"{digits(low)}..{digits(high)}{unit}", (), low, high, step, unit, face)
