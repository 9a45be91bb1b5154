"""The terms by which a claim and a passage are compared, and the words that hedge them."""

import unicodedata
from itertools import compress, count

from evidence_ledger.checks.identity.lexicon import VOCABULARY, WordCache
from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS, NEGATIONS, STEMS, VERBS, trim_ending
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.lexicon import entries, word_set

_HEDGES = word_set("support", "hedges")
_HEDGING_PHRASES = frozenset(tuple(phrase.split("_")) for phrase in entries("support", "hedging_phrases"))
HEDGE_CUES = _HEDGES | {max(phrase, key=len) for phrase in _HEDGING_PHRASES}
# The halves of "doesn't" and its kin, as `Text.words` splits them.
_CONTRACTED = frozenset(["t", "don", "doesn", "didn", "isn", "aren", "wasn", "weren", "hasn", "haven", "hadn"])
_NO_TERMS = FUNCTION_WORDS | NEGATIONS | _HEDGES | _CONTRACTED | word_set("support", "asides")
_SUFFIXES = tuple(entries("support", "suffixes"))
_BEFORE_THE_MONTH = frozenset(["in", "of", "on", "since", "until", "by", "last", "next", "from", "early", "late"])


def _root(word: str) -> str:
    if not word.isascii():
        return _foreign_root(word)
    root = STEMS[word]
    for suffix in _SUFFIXES if root.endswith(_SUFFIXES) else ():
        if root.endswith(suffix) and len(root) - len(suffix) >= (3 if suffix == "ing" else 5):
            return trim_ending(root[: -len(suffix)])
    return root


def _foreign_root(word: str) -> str:
    """Latin letters lose their accents; a long Cyrillic word loses its ending."""
    bare = "".join(c for c in unicodedata.normalize("NFD", word[:64]) if not "\u0300" <= c <= "\u036f")
    if bare.isascii():
        return _root(bare)
    return word[:6] if "а" <= word[0] <= "я" else word


def _groups(name: str) -> list[list[str]]:
    return [[_root(word) for word in group.split(",")] for group in entries("support", name)]


_SYNONYMS = {root: group[0] for group in _groups("synonyms") for root in group}


def _term(word: str) -> str:
    if word in _NO_TERMS:
        return ""
    root = _root(word)
    return _SYNONYMS.get(root, root)


def _opposites() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for pair in entries("support", "opposites"):
        one, other = map(_term, pair.split(","))
        found.setdefault(one, set()).add(other)
        found.setdefault(other, set()).add(one)
    return found


# A word that carries no content has the empty term.
TERMS = WordCache(_term, VOCABULARY)
TOKEN_TERMS = WordCache(lambda token: tuple(filter(None, map(TERMS.__getitem__, split_words(token)))))
OPPOSITES = _opposites()
VAGUE = frozenset(map(_term, entries("support", "vague")))
STAND_INS = frozenset(map(_term, entries("support", "stand_ins")))
_VERBS = VERBS + entries("frame", "verbs")
MUTUAL = frozenset(map(_term, entries("support", "mutual")))
ACTIONS = frozenset(map(_term, _VERBS)) - MUTUAL
NEGATION_CUES = NEGATIONS.union(
    ["t"], *[entries("support", name) for name in ("denials", "implied_negations", "negations_before_to")]
)


def terms_of(words: list[str]) -> list[str]:
    """In order, without the words that carry no content."""
    return list(filter(None, map(TERMS.__getitem__, words)))


def hedge_places(words: list[str]) -> list[int]:
    """Where the words hedge. The month of May does not."""
    if HEDGE_CUES.isdisjoint(words):
        return []
    padded = [*words, ""]
    cues = compress(count(), map(HEDGE_CUES.__contains__, words))
    return [at for at in cues if _hedges(padded[at - 1], words[at], padded[at + 1])]


def _hedges(before: str, word: str, after: str) -> bool:
    if word == "may":
        return bool(after) and not (before in _BEFORE_THE_MONTH or after[0].isdigit() or _is_day(before))
    phrases = [(word, after), (before, word), (before, word, after)]
    return word in _HEDGES or not _HEDGING_PHRASES.isdisjoint(phrases)


def _is_day(word: str) -> bool:
    return word[:1].isdigit() and word.endswith(("st", "nd", "rd", "th"))
