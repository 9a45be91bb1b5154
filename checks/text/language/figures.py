"""Whether the sentences that bear on a claim give its quantities, and give them for the same thing."""

import re
from functools import cached_property
from typing import NamedTuple

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.identity.quantity import Quantity, as_year
from evidence_ledger.checks.identity.scanner import find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.text.language.agreement import agree, comparable, establishes
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms, terms_outside

_SEPARATORS = frozenset([",", ";", "and", "but", "while", "whereas", "versus", "vs", "compared"])
# "By 2% to 6%" is no range.
_STEP_AND_RESULT = re.compile(r"(\bby \D?\d[\d.,]*+%?(?: \w++)??) to ")
_CLAUSE_IN_BRACKETS = re.compile(r"\(([a-zA-Z]++ [a-zA-Z][^()]{0,80}+)\)")
_EARLIER = frozenset(["used", "formerly", "previously", "originally"])
_REACH = 12
# Past these, a claim or sentence is a table, and its quantities are only looked up.
_MOST_CLAIMED = 16
_MOST_FOUND = 200


class Figure(NamedTuple):
    """A quantity, with the terms of its clause on either side, the nearest first."""

    quantity: Quantity
    before: list[str]
    after: list[str]
    context: frozenset[str]
    is_current: bool
    """Its clause says "now"."""


class Figures:
    """The quantities of one sentence."""

    def __init__(self, sentence: str) -> None:
        charge_text(prices.FIGURES, sentence)
        if "by " in sentence:
            sentence = _STEP_AND_RESULT.sub(r"\1 into ", sentence)
        if " (" in sentence:
            sentence = _CLAUSE_IN_BRACKETS.sub(r"; \1 ;", sentence)
        self._tokens = tokenize(sentence)
        self.mentions = find_quantities(self._tokens)
        self.keys = {mention[0].key for mention in self.mentions}

    @cached_property
    def all(self) -> list[Figure]:
        outside = list(self._tokens)
        for _, start, end in self.mentions:
            outside[start:end] = [""] * (end - start)
        return [_figure(quantity, outside, start, end) for quantity, start, end in self.mentions]


def _figure(quantity: Quantity, tokens: list[str], start: int, end: int) -> Figure:
    first = start
    last = end
    while first > max(start - _REACH, 0) and tokens[first - 1] not in _SEPARATORS:
        first -= 1
    while last < min(end + _REACH, len(tokens)) and tokens[last] not in _SEPARATORS:
        last += 1
    before = terms_outside(tokens[first:start], [])[::-1]
    after = terms_outside(tokens[end:last], [])
    return Figure(quantity, before, after, frozenset(before + after), "now" in tokens[first:last])


def unmet(
    claim_terms: ClaimTerms,
    own: Figures,
    nearby: list[Figures],
    *,
    is_paired: bool = False,
) -> list[int]:
    """The claim's quantities that a sentence, with the help of those nearby, does not bear out.

    With `is_paired` it is already known which figure belongs to what.
    """
    claimed = claim_terms.quantities
    if len(claimed) == 1 == len(own.mentions) and establishes(own.mentions[0][0], claimed[0]):
        return []
    if is_paired or len(claimed) > _MOST_CLAIMED or len(own.mentions) > _MOST_FOUND:
        spellings = ([quantity.key, *quantity.parts[-1:]] for quantity in claimed)
        return [index for index, keys in enumerate(spellings) if own.keys.isdisjoint(keys)]
    return [index for index in range(len(claimed)) if not _is_met(claim_terms, index, own, nearby)]


def _is_met(claim_terms: ClaimTerms, index: int, own: Figures, nearby: list[Figures]) -> bool:
    claimed = claim_terms.quantities[index]
    others = rivals(claim_terms, claimed, own)
    if not others:
        if claimed.key == "1" and not claimed.parts:  # the word "one" is often just an article
            return True
        return any(establishes(found[0], claimed) for figures in [own, *nearby] for found in figures.mentions)
    matches = (figure for figure in own.all if establishes(figure.quantity, claimed))
    return any(not any(_is_closer(claim_terms, index, other, match) for other in others) for match in matches)


def rivals(claim_terms: ClaimTerms, claimed: Quantity, figures: Figures) -> list[Figure]:
    """The figures of the same sort as the claimed one that agree with nothing in the claim."""
    charge(prices.MATCHED_FIGURE, len(figures.mentions) * len(claim_terms.quantities))
    return [
        figures.all[place]
        for place, (found, _, _) in enumerate(figures.mentions)
        if comparable(found, claimed) and not any(agree(found, quantity) for quantity in claim_terms.quantities)
    ]


def _is_closer(claim_terms: ClaimTerms, index: int, other: Figure, match: Figure) -> bool:
    """In "900 staff and 12 offices", 900 is closer to a claim about staff."""
    charge(prices.MATCHED_FIGURE, 4)
    terms = claim_terms.terms
    counted = claim_terms.counted(index)
    if match.is_current and not _EARLIER.isdisjoint(claim_terms.words):
        return True
    if counted in match.after[:2] and counted not in other.context:
        # Unless the other leaves the word out: "Borealis has 900 staff, and Acme has 400".
        has_same_unit = other.quantity.unit == match.quantity.unit
        is_alike = has_same_unit and not other.after and not as_year(other.quantity)
        return is_alike and other.context <= terms and bool(other.context - match.context)
    if _is_for_the_claimed_case(terms, other, match):
        return True
    if match.context <= terms and (match.is_current or len(match.context - other.context) > 1):
        return False
    anchor = claim_terms.anchor(index)
    if (anchor in other.context) != (anchor in match.context):
        return anchor in other.context and not _is_for_the_claimed_case(terms, match, other)
    if match.context and match.context <= terms and not other.context <= terms:
        return False
    shares_more = (other.context & terms) > (match.context & terms)
    return shares_more and not _is_for_the_claimed_case(terms, match, other)


def _is_for_the_claimed_case(terms: set[str], one: Figure, other: Figure) -> bool:
    """In "22:00 on weekdays and 16:00 on Sundays", one has the claim's word where the other has something else."""
    own = (one.context & terms) - other.context
    if not own.isdisjoint(one.after[:2]) and not terms.issuperset(other.after[:2]):
        return True
    reach = 2 if one.before[:1] == other.before[:1] else 1
    is_claimed = not own.isdisjoint(one.before[:2]) and terms.issuperset(one.before[:reach])
    return is_claimed and not terms.issuperset(other.before[:reach])
