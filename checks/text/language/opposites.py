"""Puts a sentence that uses one word of an opposite pair in terms of the other, so that the two meet (X1)."""

import re

from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS, IS_VERB, NEGATIONS, STEMS, TENSED
from evidence_ledger.checks.text.language.rewording import MEETING_WORDS

OPPOSITE = "opposite"
"""The sentence says the opposite of its frame: "is closed" for "is open"."""
DOWN = "down"
"""Likewise, and its figures measure the same change: "fell 3%" for "rose 3%"."""

_LISTS = MEETING_WORDS["opposites"]
_COPULAS = frozenset(["is", "are", "am", "was", "were", "be", "been", "remains", "remain"])
_HELPERS = _COPULAS | NEGATIONS | {"has", "have", "had", "do", "does", "did", "will", "longer"}
_NOT_AFTER = frozenset(_LISTS["not_after"].split())
_UP = frozenset(STEMS[verb] for verb in _LISTS["up"].split())
_DOWN = frozenset(STEMS[verb] for verb in _LISTS["down"].split())
_AFTER_A_CHANGE = frozenset(["", "by", "in", "to", "from", "during", "over", "last", "this", "after", "on", "at"])
_PREPOSITIONS_TOO = frozenset(["off", "down"])
_NEGATIVE_PREFIX = re.compile(r"(?:un(?!der|i[oqtv]|til)|non|dis(?=conn|sat|hon|all|qual|loy))([a-z]{3,})")


def _pairs(name: str) -> dict[str, str]:
    entries = (entry.split(":") for entry in _LISTS[name].split())
    return {opposite: word for word, opposites in entries for opposite in opposites.split(",")}


_ADJECTIVES = _pairs("adjectives")
_SYNONYMS = {STEMS[verb]: forms for verb, forms in _pairs("synonyms").items()}
_VERBS = {STEMS[verb]: forms for verb, forms in _pairs("verbs").items()} | _SYNONYMS


def in_positive_terms(tokens: list[str]) -> tuple[list[str], str]:
    """The tokens, and OPPOSITE or DOWN if the word that the sentence asserts was turned round."""
    has_copula = False
    for at, word in enumerate(tokens[1:], 1):
        if word in _NOT_AFTER:
            break
        if word in _HELPERS:
            has_copula |= word in _COPULAS
            continue
        after = tokens[at + 1] if at + 1 < len(tokens) else ""
        if has_copula and word == "non" and after:
            return tokens[:at] + tokens[at + 1 :], OPPOSITE
        turned = _turned_adjective(word, after) if has_copula else None
        if turned is None and (tokens[at - 1] in _HELPERS or tokens[at - 1] not in FUNCTION_WORDS):
            turned = _turned_verb(word, after)
        if turned:
            return [*tokens[:at], turned[0], *tokens[at + 1 :]], turned[1]
        if has_copula or (IS_VERB[word] and word.endswith("ed")):
            break
    return tokens, ""


def _turned_adjective(word: str, after: str) -> tuple[str, str] | None:
    is_content = after.isalpha() and after not in FUNCTION_WORDS
    is_followed_by_a_noun = is_content and after not in ("anymore", "yet", "today")
    if is_followed_by_a_noun or (word in _PREPOSITIONS_TOO and after not in ("", "by", "for", "in", "anymore")):
        return None
    if word in _ADJECTIVES:
        return _ADJECTIVES[word], OPPOSITE
    prefixed = _NEGATIVE_PREFIX.fullmatch(word)
    return (prefixed[1], OPPOSITE) if prefixed else None


def _turned_verb(word: str, after: str) -> tuple[str, str] | None:
    stem = STEMS[word]
    is_past = TENSED[word] != stem or word == "shrank"
    if (stem in _UP or stem in _DOWN) and (after in _AFTER_A_CHANGE or not after.isalpha()):
        verb = "rose" if is_past else "rise"
        if stem in _DOWN:
            return verb, DOWN
        return verb, ""
    if stem in _VERBS and after not in _COPULAS and after != "of":
        present, _, past = _VERBS[stem].partition("/")
        verb = past if is_past else present
        if stem in _SYNONYMS:
            return verb, ""
        return verb, OPPOSITE
    return None
