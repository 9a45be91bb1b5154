"""Whether a sentence that its sources do not support has miscopied a figure from them, or only puts things its own way.

The page's sentences are ranked by the claim's words alone, so it is no help that a figure stands
elsewhere on it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from evidence_ledger.checks.text.language.agreement import agree
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.figures import Figures, rivals, unmet
from evidence_ledger.checks.text.language.passages import Passage
from evidence_ledger.checks.text.language.text import Text

_MOST_FIGURES = 16
_MOST_PAGES = 16
_REACH = 3
_LEAST_SHARED_PERCENT = 40
_REFERRING = frozenset(["it", "its", "they", "their"])


class _Sentence(NamedTuple):
    """One of a cited page, with the terms that it shares with the claim."""

    shared: set[str]
    figures: Figures
    refers_back: bool
    """It opens with a word such as "its", which stands for the name that the claim has."""


def miscopies_a_figure(
    claim_terms: ClaimTerms,
    pages: Sequence[Text],
    *,
    is_worded_alike: bool,
) -> bool:
    """The sentences that say most nearly the same give another figure of that sort, and none accounts for this one.

    `is_worded_alike` says that the rules found the claim in a sentence but for a figure. No other
    sentence excuses it.
    """
    if not 0 < len(claim_terms.quantities) <= _MOST_FIGURES:
        return False
    sentences = [
        _Sentence(shared, passage.figures(place), not _REFERRING.isdisjoint(passage.words[place][:1]))
        for passage in (page.view(Passage) for page in pages[:_MOST_PAGES])
        for place, shared in passage.ranked(claim_terms.terms)
    ]
    if is_worded_alike:
        most = max((len(each.shared) for each in sentences), default=0)
        sentences = [each for each in sentences if len(each.shared) == most]
    return any(_is_miscopied(claim_terms, index, sentences) for index in range(len(claim_terms.quantities)))


def _is_miscopied(claim_terms: ClaimTerms, index: int, sentences: list[_Sentence]) -> bool:
    claimed = claim_terms.quantities[index]
    if claimed.key == "1":  # the word "one" is often just an article
        return False
    giving = [each for each in sentences if _gives(claim_terms, index, each.figures)]
    others = [each for each in sentences if each not in giving]
    against = [each for each in others if _gives_another(claim_terms, index, each.figures)]
    if not against:
        return False
    nearest = max(against, key=lambda each: len(each.shared))
    if len(nearest.shared) * 100 < _LEAST_SHARED_PERCENT * len(claim_terms.terms):
        return False
    understood = nearest.shared
    if nearest.refers_back:
        understood = understood | claim_terms.name_terms
    return all(each.shared < understood for each in giving)


def _gives_another(claim_terms: ClaimTerms, index: int, figures: Figures) -> bool:
    """For the same thing: a name in common is not enough, as a page has many figures about its subject."""
    things = (claim_terms.terms - claim_terms.name_terms) or claim_terms.terms
    counted = claim_terms.counted(index)
    for other in rivals(claim_terms, claim_terms.quantities[index], figures):
        is_beside = counted in other.after[:1] or not claim_terms.terms.isdisjoint(other.before[:1])
        if is_beside or not things.isdisjoint(other.before[:_REACH]):
            return True
    return False


def _gives(claim_terms: ClaimTerms, index: int, figures: Figures) -> bool:
    """It has the figure, and not for something else."""
    claimed = claim_terms.quantities[index]
    same = [found for found, _, _ in figures.mentions if agree(found, claimed)]
    if not any(found.key == claimed.key for found in same):
        return bool(same)
    return index not in unmet(claim_terms, figures, [])
