"""Whether one passage copies another, judged from sketches that hold no text (C2, C3).

A sketch is one byte of threshold, then four bytes of hash for each pair of neighbouring words, in order. Function
words and the claim's own words are taken out first.
"""

import re
from functools import cache
from itertools import filterfalse
from operator import xor

from xxhash import xxh32_digest

from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.identity.words import non_ascii
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.shipped import shipped

COPY_THRESHOLD = 0.35
"""The share of the shorter passage's word pairs that a copy has in common with its original."""

_FEWEST_SHARED = 4
_ENOUGH_SHARED = 13  # a long sentence or two, however much else the passages say
_FEW_WORDS = 20
_MOST_WORDS = 4096
_ANCHOR_WINDOW = 6
_ALL_ANCHORS_UP_TO = 24
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_SCRAMBLE = bytes((167 * byte + 13) % 256 for byte in range(256))


def _word_code(word: str) -> bytes:
    """Four bytes for a word, whatever its ending; none for a function word."""
    stem = word[:6] if word.isalpha() else word
    return b"" if word in _function_words() else xxh32_digest(stem.encode(errors="replace"))


_code = WordCache(_word_code).__getitem__


def sketch(passage: Text, claim: Text, threshold: float = COPY_THRESHOLD) -> bytes:
    """Empty when the passage says too little of its own to be known for a copy."""
    words = _units(passage)
    codes = b"".join(map(_code, filterfalse(claim.view(_unit_set).__contains__, words)))
    if len(codes) <= 4 * _FEWEST_SHARED:
        if len(words) < _FEW_WORDS:
            return b""
        codes = b"".join(map(_code, words))  # the claim quotes a long passage
        if len(codes) <= 4 * _FEWEST_SHARED:
            return b""
    pairs = int.from_bytes(codes[:-4]) ^ int.from_bytes(codes[4:].translate(_SCRAMBLE))
    return round(threshold * 100).to_bytes() + pairs.to_bytes(len(codes) - 4)


def word_pairs(sketch: bytes) -> memoryview:
    return memoryview(sketch)[1:].cast("I")


def overlap(one: bytes, pairs_of_one: set[int], other: bytes) -> bool:
    """Whether two sketches have enough in common. They are copies if they also share an anchor."""
    theirs = word_pairs(other).tolist()
    shared = len(pairs_of_one.intersection(theirs))
    if shared < _FEWEST_SHARED:
        return one == other
    shorter = min(len(pairs_of_one), len(set(theirs)))
    return shared >= _ENOUGH_SHARED or shared * 100 >= shorter * min(one[0], other[0])


def anchors(sketch: bytes) -> set[int]:
    """Some runs of three words, by which a copy is found among many passages.

    The least hash of every window is taken (winnowing), so any shared run of eight words has an anchor.
    """
    pairs = word_pairs(sketch).tolist()
    runs = list(map(xor, pairs, pairs[1:]))
    if len(runs) <= _ALL_ANCHORS_UP_TO:
        return set(runs)
    return set(map(min, *[runs[start:] for start in range(_ANCHOR_WINDOW)]))


def _unit_set(text: Text) -> set[str]:
    return set(_units(text))


def _units(text: Text) -> list[str]:
    words = text.words[:_MOST_WORDS]
    if text.raw.isascii() or not _UNSPACED.search(non_ascii(text.raw)):
        return words
    # With no spaces to go by, every other pair of characters stands for a word. The pair itself decides whether it
    # is taken, so that an edit does not shift the rest.
    letters = "".join(words)[: 2 * _MOST_WORDS]
    return [pair for pair in map(str.__add__, letters, letters[1:]) if _code(pair) < b"\x80"]


@cache
def _function_words() -> frozenset[str]:
    return frozenset(shipped("copies")["function_words"].split())
