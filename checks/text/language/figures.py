"""Whether the sentences that bear on a claim give its quantities, and give them for the same thing."""

from functools import cached_property
from typing import NamedTuple

from evidence_ledger.checks.identity.quantity import Quantity
from evidence_ledger.checks.identity.scanner import find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.text.language.agreement import agree, comparable, establishes
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms, terms_outside

_SEPARATORS = frozenset([",", ";", "and", "but", "while", "whereas", "versus", "vs", "compared"])
_REACH = 12
# Past these, a claim or sentence is a table, and its quantities are only looked up.
_MOST_CLAIMED = 16
_MOST_FOUND = 200


class Figure(NamedTuple):
    quantity: Quantity
    context: frozenset[str]  # the terms of its clause


class Figures:
    """The quantities of one sentence."""

    def __init__(self, sentence: str) -> None:
        self._tokens = tokenize(sentence)
        self.mentions = find_quantities(self._tokens)
        self.keys = {mention[0].key for mention in self.mentions}

    @cached_property
    def all(self) -> list[Figure]:
        outside = list(self._tokens)
        for _, start, end in self.mentions:
            outside[start:end] = [""] * (end - start)
        return [Figure(quantity, _context(outside, start, end)) for quantity, start, end in self.mentions]


def _context(tokens: list[str], start: int, end: int) -> frozenset[str]:
    first, last = start, end
    while first > max(start - _REACH, 0) and tokens[first - 1] not in _SEPARATORS:
        first -= 1
    while last < min(end + _REACH, len(tokens)) and tokens[last] not in _SEPARATORS:
        last += 1
    return frozenset(terms_outside(tokens[first:last], []))


def unmet(claim_terms: ClaimTerms, own: Figures, nearby: list[Figures]) -> list[int]:
    """The claim's quantities that a sentence, with the help of those nearby, does not bear out."""
    claimed = claim_terms.quantities
    if len(claimed) == 1 == len(own.mentions) and establishes(own.mentions[0][0], claimed[0]):
        return []
    if len(claimed) > _MOST_CLAIMED or len(own.mentions) > _MOST_FOUND:
        return [
            index for index, quantity in enumerate(claimed) if own.keys.isdisjoint([quantity.key, *quantity.parts[-1:]])
        ]
    return [index for index in range(len(claimed)) if not _is_met(claim_terms, index, own, nearby)]


def _is_met(claim_terms: ClaimTerms, index: int, own: Figures, nearby: list[Figures]) -> bool:
    claimed = claim_terms.quantities[index]
    others = rivals(claim_terms, claimed, own)
    if not others:
        if claimed.key == "1" and not claimed.parts:  # the word "one" is often just an article
            return True
        return any(establishes(found[0], claimed) for figures in [own, *nearby] for found in figures.mentions)
    anchor = claim_terms.anchor(index)
    matches = (figure for figure in own.all if establishes(figure.quantity, claimed))
    return any(not any(_is_closer(claim_terms, anchor, other, match) for other in others) for match in matches)


def rivals(claim_terms: ClaimTerms, claimed: Quantity, figures: Figures) -> list[Figure]:
    """The figures of the same sort as the claimed one that agree with nothing in the claim."""
    return [
        figures.all[place]
        for place, (found, _, _) in enumerate(figures.mentions)
        if comparable(found, claimed) and not any(agree(found, quantity) for quantity in claim_terms.quantities)
    ]


def _is_closer(claim_terms: ClaimTerms, anchor: str, other: Figure, match: Figure) -> bool:
    """In "900 staff and 12 offices", 900 is closer to a claim about staff."""
    if (anchor in other.context) != (anchor in match.context):
        return anchor in other.context
    return (other.context & claim_terms.terms) > (match.context & claim_terms.terms)
