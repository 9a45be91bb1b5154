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
    """A unit, as so many of its base unit."""

    base: str
    size: Decimal


class Amount(NamedTuple):
    """A number as it was written, before its scale and unit are applied."""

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
_SHARES = {"a": ONE, "half": Decimal("0.5")}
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
    if between:
        at += 1
    first = _read_amount(tokens, at)
    if first is None:
        return None
    end = first.end
    if tokens[end] in (("and",) if between else ("to", HYPHEN)) and tokens[start - 1] != "from":
        second = _read_amount(tokens, end + 1)
        found = _range(first, second) if second else None
        if second and found:
            return found, second.end
    if between:
        return None
    if tokens[end] == "+" or tokens[end : end + 2] == ["or", "more"]:
        bound = ">="
        end += 1 if tokens[end] == "+" else 2
    bare = end == start + 1 and first.unit is None and first.scale is ONE and tokens[start][0].isdigit()
    parts = (written,) if bare and "," not in written else ()
    return _bounded(first, bound, parts), end


def _read_amount(tokens: list[str], at: int) -> Amount | None:
    negative = tokens[at] in MINUS
    if negative:
        at += 1
    currency = CURRENCIES.get(tokens[at])
    if currency:
        at += 1
        if tokens[at] == "-":
            negative = True
            at += 1
    numeral = NUMERALS[tokens[at]]
    if numeral:
        number, step, suffix = numeral
        at += 1
    else:
        spelled = _read_spelled(tokens, at)
        if spelled is None:
            return None
        number, at = spelled
        step = ONE
        suffix = ""
    scale, unit, end = _read_measure(tokens, at, suffix, currency)
    return Amount(number.copy_negate() if negative else number, step, scale, unit, end)


def _read_measure(tokens: list[str], at: int, suffix: str, currency: Unit | None) -> tuple[Decimal, Unit | None, int]:
    """The scale and unit after a number, whether glued to it or not."""
    rest = [suffix, *tokens[at : at + 6]] if suffix else tokens[at : at + 7]
    used = 0
    scale = ONE
    if rest[0] in _MONEY_SCALES and (currency or rest[1] in CURRENCIES or (suffix == "m" and _is_counted(rest[1]))):
        used = 1
        scale = _MONEY_SCALES[rest[0]]
    while used < 2 and rest[used] in SCALES:
        scale = EXACT.multiply(scale, SCALES[rest[used]])
        used += 1
    unit, after = UNITS.read(rest, used)
    if currency and unit and rest[used] not in CURRENCIES:
        unit = None
        after = used
    return scale, unit or currency, at + max(after - bool(suffix), 0)


def _is_counted(word: str) -> bool:
    """Whether "4m" before this word is millions and not metres."""
    return word.isalpha() and word not in FUNCTION_WORDS and word not in _EXTENTS


def _read_spelled(tokens: list[str], at: int) -> tuple[Decimal, int] | None:
    """A number in words. A scale word at its end is left, since it tells the precision."""
    if tokens[at] in _SHARES and tokens[_skip(tokens, at + 1, "a")] in SCALES:
        return _SHARES[tokens[at]], _skip(tokens, at + 1, "a")
    if tokens[at] not in NUMBER_WORDS or (tokens[at] == "one" and _is_pronoun(tokens, at)):
        return None
    total = 0
    group, at = _read_hundreds(tokens, at)
    ceiling = INFINITY
    while 1000 <= SCALES.get(tokens[at], ZERO) < ceiling:
        after = _skip(tokens, at + 1, "and")
        if tokens[after] not in NUMBER_WORDS:
            break
        ceiling = SCALES[tokens[at]]
        total += group * int(ceiling)
        group, at = _read_hundreds(tokens, after)
    if total and tokens[at] in SCALES:
        group *= int(SCALES[tokens[at]])
        at += 1
    return Decimal(total + group), at


def _skip(tokens: list[str], at: int, optional: str) -> int:
    return at + 1 if tokens[at] == optional else at


def _is_pronoun(tokens: list[str], at: int) -> bool:
    if tokens[at - 1] in ("no", "the", "this"):
        return True
    return tokens[at + 1] in ("of", "another", "can", "who", "that")


def _read_hundreds(tokens: list[str], at: int) -> tuple[int, int]:
    number, at = _read_tens(tokens, at)
    if tokens[at] != "hundred":
        return number, at
    after = _skip(tokens, at + 1, "and")
    if tokens[after] not in NUMBER_WORDS:
        return number * 100, at + 1
    rest, end = _read_tens(tokens, after)
    return number * 100 + rest, end


def _read_tens(tokens: list[str], at: int) -> tuple[int, int]:
    number = NUMBER_WORDS[tokens[at]]
    ones = NUMBER_WORDS.get(tokens[at + 1], 0)
    if number >= 20 and 0 < ones < 10:
        return number + ones, at + 2
    return number, at + 1


def _in_base_unit(amount: Amount) -> tuple[Decimal, Decimal, Decimal]:
    """The amount in its base unit, its step there, and its face value."""
    unit = amount.unit or _NO_UNIT
    face = EXACT.multiply(amount.number, amount.scale)
    value = EXACT.multiply(face, unit.size)
    step = EXACT.multiply(EXACT.multiply(amount.step, amount.scale), unit.size)
    if unit == _CELSIUS:
        value = EXACT.add(value, 32)
    return value, step, face


def _bounded(amount: Amount, bound: str | None, written: tuple[str, ...]) -> Quantity:
    value, step, face = _in_base_unit(amount)
    low = high = value
    if bound == "~":
        bound = None
        step = max(step, EXACT.multiply(value.copy_abs(), _ROUGHLY))
    elif bound in (">", ">="):
        high = INFINITY
    elif bound:
        low = INFINITY.copy_negate()
    unit = (amount.unit or _NO_UNIT).base
    return Quantity("number", f"{bound or ''}{digits(value)}{unit}", written, low, high, step, unit, face)


def _range(first: Amount, second: Amount) -> Quantity | None:
    """In "4 to 5 million USD" the first number borrows the scale and unit of the second."""
    if first.scale is ONE and first.number < second.number:
        first = first._replace(scale=second.scale)
    first = first._replace(unit=first.unit or second.unit)
    second = second._replace(unit=second.unit or first.unit)
    low, step, face = _in_base_unit(first)
    high, _, _ = _in_base_unit(second)
    unit = (first.unit or _NO_UNIT).base
    if low >= high or unit != (second.unit or _NO_UNIT).base:
        return None
    return Quantity("number", f"{digits(low)}..{digits(high)}{unit}", (), low, high, step, unit, face)
