"""A claim, as it is held against the rows of a record: in parts, and by the labels that it names."""

import re

from evidence_ledger.checks.identity.morphology import NEGATIONS
from evidence_ledger.checks.identity.scanner import find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.identity.words import plain, split_words
from evidence_ledger.checks.text.language.cells import keys_of
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.lexicon import entries, word_set
from evidence_ledger.checks.text.language.terms import TERMS

_JOINT = re.compile(r";|,? (?:and|but|while|whereas) |, (?!\d{4}\b)")
SWITCHED_OFF = word_set("records", "switched_off")
NEGATING = NEGATIONS | word_set("support", "implied_negations")
_SHORTEST_STEM = 5
_MOST_PARTS = 12


def _kindred() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for entry in entries("records", "kindred"):
        label, words = entry.split(":")
        for key in keys_of(label.split(",")):
            found.setdefault(key, set()).update(keys_of(words.split(",")))
    return found


_KINDRED = _kindred()


class ClaimPart:
    """A stretch of a claim between commas and "and", which speaks of one field or a few."""

    def __init__(self, text: str) -> None:
        self.words = split_words(text)
        self.keys = keys_of(self.words)
        self.spaced = f" {' '.join(self.keys)} "
        self.quantities = [mention[0] for mention in find_quantities(tokenize(text))]
        self.is_negated = not NEGATING.isdisjoint(self.words) or "n't" in plain(text)
        self.is_switched_off = not SWITCHED_OFF.isdisjoint(self.words) or " out of " in self.spaced


class RowClaim:
    """A claim, as it is held against rows."""

    def __init__(self, claim_terms: ClaimTerms) -> None:
        self.claim_terms = claim_terms
        self.whole = ClaimPart(claim_terms.raw)
        self.keys = claim_terms.terms | set(filter(None, map(TERMS.__getitem__, claim_terms.words)))
        self.parts = [ClaimPart(text) for text in _JOINT.split(claim_terms.raw, maxsplit=_MOST_PARTS)]

    def naming(self, labels: set[str]) -> set[str]:
        """The claim's terms that name any of these labels: as they are, with another ending, or by a kindred word."""
        named = labels & self.keys
        for label in labels - named:
            named |= self.keys & _KINDRED.get(label, set())
            named.update(term for term in self.claim_terms.terms if _is_variant(label, term))
        return named


def _is_variant(label: str, term: str) -> bool:
    """Whether one is the other with an ending, as "departure" and "departs" are."""
    short, long = sorted((label, term), key=len)
    is_stem = len(short) >= _SHORTEST_STEM and short.isalpha()
    return is_stem and long.startswith(short) and not long.endswith("les")
