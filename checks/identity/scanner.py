"""Finds the quantities among the tokens of a sentence or value."""

import re
from itertools import compress, count

from evidence_ledger.checks.identity.dates import DATE_FOLLOWERS, MONTHS, NAMED_TIMES, read_date
from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.identity.numbers import (
    BOUNDS,
    CURRENCIES,
    MINUS,
    NUMBER_WORDS,
    NUMERALS,
    SCALES,
    UNITS,
    read_number,
)
from evidence_ledger.checks.identity.quantity import Quantity, as_version
from evidence_ledger.checks.identity.tokens import HYPHEN

# A quantity, its first token and the token after its last.
Mention = tuple[Quantity, int, int]

_VERSION = re.compile(r"v\d++(?:\.\d++)*+(?:-[a-z][a-z\d.]*+)?|\d++(?:\.\d++){2,3}+(?:-[a-z][a-z\d.]*+)?")
_RANGE = re.compile(r"([\d.,]++)-([\d.,]++[a-z]*+)")
_WORD_CORES = frozenset([*NUMBER_WORDS, *MONTHS, *NAMED_TIMES, "dozen", "hundred", "thousand", "million", "billion"])
_PREFIXES = frozenset([*CURRENCIES, *MINUS])
_LEAD_INS = _PREFIXES | {words[-1] for words in BOUNDS.phrases} | {"between"}
_MEASURES = frozenset(SCALES).union(*UNITS.phrases)
# With one of these after it, a number's meaning depends on more than its own phrase.
_OPEN_ENDS = frozenset(["to", "and", "or", "+", HYPHEN])
_LOOKAHEAD = [""] * 12
_IS_CORE = WordCache(lambda token: token in _WORD_CORES or token.lstrip("v.")[:1].isdigit())
_PHRASES = WordCache(lambda phrase: read_number(phrase.split() + _LOOKAHEAD, 0))


def find_quantities(tokens: list[str]) -> list[Mention]:
    """Every number, date, time and version, in order."""
    mentions: list[Mention] = []
    padded = tokens + _LOOKAHEAD
    end = 0
    for core in compress(count(), map(_IS_CORE.__getitem__, tokens)):
        found = _read(padded, core, end) if core >= end else None
        if found:
            mentions.append(found)
            end = found[2]
    return mentions


def _read(tokens: list[str], core: int, floor: int) -> Mention | None:
    token = tokens[core]
    is_numeral = NUMERALS[token] is not None
    if is_numeral and tokens[core - 1] == HYPHEN:
        return None
    if not is_numeral or tokens[core + 1] in DATE_FOLLOWERS:
        date = read_date(tokens, core)
        if date:
            return date[0], core, date[1]
    if not is_numeral and _VERSION.fullmatch(token):
        return as_version(token), core, core + 1
    if token in SCALES and core > floor and tokens[core - 1] == "a":
        core -= 2 if tokens[core - 2] == "half" else 1
    start = _start_of(tokens, core, floor) if tokens[core - 1] in _LEAD_INS else core
    found = _read_phrase(tokens, start, core) if is_numeral else _read_range(tokens, start, core)
    if not found and start < core:
        start = core
        found = read_number(tokens, core)
    return (found[0], start, found[1]) if found else None


def _start_of(tokens: list[str], core: int, floor: int) -> int:
    """Steps back over a sign, a currency and a bound, but not into the quantity before."""
    start = core
    while start > max(floor, core - 2) and tokens[start - 1] in _PREFIXES:
        start -= 1
    if start > floor and tokens[start - 1] in _LEAD_INS:
        for at in range(max(floor, start - 3), start):
            if BOUNDS.read(tokens, at)[1] == start or (at == start - 1 and tokens[at] == "between"):
                return at
    return start


def _read_phrase(tokens: list[str], start: int, core: int) -> tuple[Quantity, int] | None:
    """Most numbers are short phrases such as "14 days", which are read once and remembered."""
    end = core + 1
    while end < core + 6 and tokens[end] in _MEASURES:
        end += 1
    if tokens[end] in _OPEN_ENDS or tokens[core][-1] == "m":
        return read_number(tokens, start)
    found = _PHRASES[" ".join(tokens[start:end])]
    return found and (found[0], start + found[1])


def _read_range(tokens: list[str], start: int, core: int) -> tuple[Quantity, int] | None:
    """A range such as 10-20 is one token, as dates and serial numbers look the same."""
    match = _RANGE.fullmatch(tokens[core])
    if not match:
        return read_number(tokens, start)
    spread = [*tokens[start:core], match[1], "to", match[2], *tokens[core + 1 : core + 6]]
    found = read_number(spread + _LOOKAHEAD, 0)
    return (found[0], start + found[1] - 2) if found and found[1] >= core - start + 3 else None
