"""Support outside English, where the rules cannot tell a harmless difference from one that matters."""

import re

from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.lexicon import entries, word_set
from evidence_ledger.checks.text.language.terms import NEGATION_CUES, TERMS

_CLAUSE_BREAK = re.compile(r"[;，；、。،()（）]|,(?!\d)|(?<!\d),")
_HARMLESS = word_set("foreign", "harmless") | {"thousand", "million", "billion"}
_QUALIFIERS = word_set("foreign", "qualifiers") | NEGATION_CUES
_CONDITIONS = word_set("foreign", "conditions")
_UNSPACED_CONDITIONS = tuple(entries("foreign", "unspaced_conditions"))
_CONJUNCTIONS = word_set("foreign", "conjunctions")
_READ_WORD_BY_WORD = word_set("foreign", "word_by_word")
_UNSPACED = ("zh", "ja")


def has_unreadable_difference(claim: str, sentence: str, language: str) -> bool:
    """Whether the sentence lacks a word of the claim, or adds one that may change what it says."""
    claim_words = split_words(claim)
    sentence_words = split_words(sentence)
    if not _CONDITIONS.isdisjoint(set(sentence_words).difference(claim_words)):
        return True
    if any(condition in sentence and condition not in claim for condition in _UNSPACED_CONDITIONS):
        return True
    wanted = _keys(claim_words)
    words = _bearing_words(sentence, set(wanted), figures=set(filter(str.isdigit, claim_words)))
    found = _keys(words)
    if not set(wanted) <= set(found):
        return True
    added = set(words).difference(claim_words)
    if not _QUALIFIERS.isdisjoint(added):
        return True
    if language in _READ_WORD_BY_WORD:
        return not _is_in_order_but_for_one_move(wanted, found)
    if language not in _UNSPACED:
        return wanted != found
    # A character that is added inside or after may be part of another word, or a negating ending.
    return not f" {' '.join(found)}".endswith(f" {' '.join(wanted)}")


def _keys(words: list[str]) -> list[str]:
    """Endings do not count, and nor do articles and figures, which are compared by value."""
    return [TERMS[word] or word for word in words if word not in _HARMLESS and not word[0].isdigit()]


def _bearing_words(sentence: str, wanted: set[str], *, figures: set[str]) -> list[str]:
    """The words of the clause that holds all of the claim, or else of each clause that holds some of it."""
    words: list[str] = []
    for clause in map(split_words, _CLAUSE_BREAK.split(sentence)):
        keys = set(_keys(clause))
        if wanted <= keys:
            return _up_to_a_conjunction(clause, wanted | figures.intersection(clause))
        if not wanted.isdisjoint(keys):
            words += clause
    return words


def _up_to_a_conjunction(clause: list[str], wanted: set[str]) -> list[str]:
    """What follows an "and" or an "instead of" after the whole claim is another statement."""
    lacking = set(wanted)
    for place, word in enumerate(clause):
        if not lacking and word in _CONJUNCTIONS:
            return clause[:place]
        lacking.discard(TERMS[word] or word)
    return clause


def _is_in_order_but_for_one_move(wanted: list[str], found: list[str]) -> bool:
    """A phrase may go to the front or the back, but two words may not trade places."""
    ours = list(dict.fromkeys(wanted))
    known = set(ours)
    theirs = [key for key in dict.fromkeys(found) if key in known]
    places = {key: place for place, key in enumerate(theirs)}
    moved = [places[key] for place, key in enumerate(ours) if places[key] != place]
    return len(moved) != 2 or abs(moved[0] - moved[1]) == 1
