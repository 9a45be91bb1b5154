"""Sentences that differ in a figure or a denial, and yet can both be true (X2)."""

from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS, STEMS
from evidence_ledger.checks.identity.scanner import Mention, find_quantities
from evidence_ledger.checks.identity.tokens import SIGNS
from evidence_ledger.checks.text.language.rewording import MEETING_WORDS, is_verb


def _stems(name: str) -> frozenset[str]:
    return frozenset(STEMS[word] for word in MEETING_WORDS["apart"][name].split())


_SOME = frozenset(MEETING_WORDS["apart"]["some"].split())
_SOMETIMES = frozenset(MEETING_WORDS["apart"]["sometimes"].split())
_MEASURING_VERBS = _stems("measuring_verbs")
_OFFERING_VERBS = _stems("offering_verbs")
_ONE_OF_MANY = _stems("one_of_many")
_ONLY_ONE = _stems("only_one")
_COMES_IN = _stems("comes_in")
_MEASURING_PREPOSITIONS = frozenset(["for", "by", "at", "with", "of", "after", "within", "under", "over"])
_ARTICLES = ("a", "an", "another")
# "Available in 2 days" gives a value, and "available in 2 TB" a variety.
_NO_SIZES = {"", *(quantity.unit for quantity, _, _ in find_quantities(["2", "days", ",", "2", "months"]))}
_LONGEST_PHRASE = 4
_LOOKS_BACK = 6


def is_about_some(tokens: list[str]) -> bool:
    """Such a sentence, as "Some users like it", can be true beside its denial."""
    begins_with_some = len(tokens) > 1 and tokens[0] in _SOME and tokens[1].isalpha()
    return begins_with_some or not _SOMETIMES.isdisjoint(tokens)


def may_name_a_variety(tokens: list[str]) -> bool:
    """A quick test that spares most sentences a second reading."""
    return any(token in _ARTICLES or token == "in" or STEMS[token] in _OFFERING_VERBS for token in tokens)


def says_which_one(tokens: list[str], mention: Mention) -> bool:
    """Whether a quantity picks one thing of a kind, as in "sells a 128 GB model", and so is no value."""
    quantity, start, end = mention
    before = tokens[max(start - _LOOKS_BACK, 0) : start]
    nouns = _noun_phrase(tokens[end : end + _LONGEST_PHRASE])
    if len(before) > 1 and before[-1] == "in" and STEMS[before[-2]] in _COMES_IN:
        return quantity.unit not in _NO_SIZES
    if not before or not nouns or not _ONLY_ONE.isdisjoint(nouns):
        return False
    follows_an_article = len(before) > 1 and before[-2] in _ARTICLES
    if follows_an_article and before[-1].isalpha() and before[-1] not in FUNCTION_WORDS:
        before.pop()  # "a new 13-inch laptop"
    if before[-1] not in _ARTICLES:
        # "sells 13-inch laptops", but not "sells 500 laptops" or "makes $5 profit"
        return bool(quantity.unit) and quantity.unit != "%" and STEMS[before[-1]] in _OFFERING_VERBS
    verb = next((STEMS[word] for word in reversed(before[:-1]) if is_verb(word)), "")
    if verb == "be" and before[-2:-1] != ["in"]:
        return False
    is_a_measure = verb in _MEASURING_VERBS or not _MEASURING_PREPOSITIONS.isdisjoint(before[-2:-1])
    return not is_a_measure or not _ONE_OF_MANY.isdisjoint(nouns)


def _noun_phrase(tokens: list[str]) -> list[str]:
    nouns = []
    for token in tokens:
        if token in FUNCTION_WORDS or token in ",;":
            break
        if token not in SIGNS:
            nouns.append(STEMS[token])
    return nouns
