"""What a claim asserts, in a form that can be compared by meaning (X2)."""

import sys
from collections.abc import Sequence
from operator import attrgetter

import msgspec

from evidence_ledger.checks.identity.lexicon import word_set
from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS, STEMS
from evidence_ledger.checks.identity.quantity import Quantity, as_version
from evidence_ledger.checks.identity.scanner import find_quantities
from evidence_ledger.checks.identity.tokens import SIGNS, tokenize
from evidence_ledger.checks.identity.words import join_key, name_key

_LEGAL_FORMS = word_set("legal_forms")
BOOLEANS = {word: truth for truth in ("true", "false") for word in word_set(truth)}
_KEY = attrgetter("key")
_STEP = attrgetter("step")
_PER_PERIOD = {
    "monthly": "month",
    "mo": "month",
    "yearly": "year",
    "annually": "year",
    "yr": "year",
    "daily": "day",
}


class Value(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    """The value of a claim. Its key is part of the claim's id."""

    key: str  # equal for two ways to write one value
    tolerance: float = 0.0  # how coarsely it was written; only comparable between values of one key
    quantities: tuple[Quantity, ...] = ()
    negated: bool = False
    words: tuple[str, ...] | None = None  # what a given value says besides quantities; None for a sentence


_AFFIRMED = Value("so")
_DENIED = Value("not", negated=True)


def sentence_value(quantities: tuple[Quantity, ...], negated: bool) -> Value:
    polarity = _DENIED if negated else _AFFIRMED
    if not quantities:
        return polarity
    key = " ".join([polarity.key, *map(_KEY, quantities)])
    return Value(key, _tolerance(quantities), quantities, negated)


def _tolerance(quantities: Sequence[Quantity]) -> float:
    return min(sum(map(float, map(_STEP, quantities)), 0.0), sys.float_info.max)


def read_value(written: str, is_version: bool = False) -> Value:
    """Read a claim's `value`. With `is_version`, 1.10 is a version and no decimal."""
    tokens = tokenize(written)
    if len(tokens) == 1 and tokens[0] in BOOLEANS:
        return Value(BOOLEANS[tokens[0]], words=(BOOLEANS[tokens[0]],))
    negated = len(tokens) > 1 and tokens[0] == "not" and tokens[1] not in ("more", "less")
    if negated:
        tokens = tokens[1:]
    quantities, rest = _separate(tokens, is_version)
    words = _qualifiers(rest) if quantities else _name(rest)
    if not quantities and not words:
        words = [name_key(written)]
    if written.rstrip().endswith(("-", "−")):  # a grade such as A-
        words.append("-")
    name = join_key([word for word in words if word not in ("", ",")])
    parts = [*map(_KEY, quantities), name]
    if negated:
        parts.insert(0, "not")
    key = " ".join(filter(None, parts))
    return Value(key, _tolerance(quantities), tuple(quantities), negated, tuple(words))


def _separate(tokens: list[str], is_version: bool) -> tuple[list[Quantity], list[str]]:
    quantities = []
    rest = []
    end = 0
    for quantity, start, stop in find_quantities(tokens):
        rest += tokens[end:start]
        after_name = start > 0 and tokens[start - 1].isalpha() and tokens[start - 1] not in FUNCTION_WORDS
        if quantity.kind == "number" and quantity.parts and (is_version or (after_name and stop == len(tokens))):
            quantity = as_version(quantity.parts[0])
        quantities.append(quantity)
        end = stop
    return quantities, rest + tokens[end:]


def _qualifiers(tokens: list[str]) -> list[str]:
    """The words beside a quantity: "per month", "a month" and "monthly" are the same."""
    kept = [token for token in tokens if token not in SIGNS and token not in FUNCTION_WORDS]
    return [STEMS[_PER_PERIOD.get(token, token)] for token in kept if token not in ("version", "v")]


def _name(tokens: list[str]) -> list[str]:
    """A name without its article, legal form or closing punctuation. A grade keeps its plus."""
    words = [token for token in tokens if token in ",+" or token not in SIGNS]
    while len(words) > 1 and (words[-1] in _LEGAL_FORMS or words[-1] == ","):
        words.pop()
    return words[1:] if len(words) > 1 and words[0] == "the" else words
