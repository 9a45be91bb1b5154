"""A sentence can hold all of a claim's words and still say less: under a condition, of the future, or of only some."""

import re

from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.swaps import has_opposite
from evidence_ledger.checks.text.language.terms import TERMS

_CONDITIONS = frozenset(["if", "unless", "whether"])
_DONE = frozenset(["was", "were", "has", "have", "had"])
_ALL = frozenset(["all", "every", "each"])
_ALL_OR_NO_EXCEPTION = _ALL | {"100", "0", "no", "none", "zero"}
_PART = frozenset(["some", "most", "many", "few", "several", "half"])
_INTENDED = re.compile(
    r"\b(?:(?:plan|hope?|intend|want|aim|seek|tr[yi]|offer)(?:s|e?d|es|ing|ned|ning)? to"
    r"|considering|thinking (?:about|of)) (\w+)"
)
# In a longer claim, a tense seldom belongs to what is asserted.
_FEW_TERMS = 4


def says_less(claim_terms: ClaimTerms, sentence: str, words: list[str], shared: set[str]) -> str | None:
    """The reason, if it does."""
    claimed = claim_terms.tokens
    if not words or not claimed:
        return None
    if words[0] in _CONDITIONS and _CONDITIONS.isdisjoint(claimed):
        condition = split_words(sentence.partition(",")[0])
        if shared <= set(map(TERMS.__getitem__, condition)):
            return "only_supposed"
    is_future = "will" in words and _DONE.isdisjoint(words) and len(claim_terms.terms) <= _FEW_TERMS
    if is_future and "will" not in claimed and not _DONE.isdisjoint(claimed):
        return "not_yet"
    intent = _INTENDED.search(sentence) if len(claim_terms.terms) <= _FEW_TERMS else None
    if intent and TERMS[intent[1].lower()] in shared and not _INTENDED.search(claim_terms.raw):
        return "not_yet"
    is_partial = claimed[0] in _ALL and _ALL_OR_NO_EXCEPTION.isdisjoint(words)
    if is_partial and (not _PART.isdisjoint(words) or has_opposite(claim_terms, claim_terms.terms, words)):
        return "not_all"
    return None
