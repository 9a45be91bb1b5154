"""Sketches of passages: what is stored, in place of the text, to find copies by (C2, C3).

A sketch is one byte of threshold, then four bytes of hash for each pair of neighbouring words, in
order. Function words and the claim's own words are taken out first. Sketches are stored, so how
they are made must not change.
"""

import re
from functools import cache
from itertools import compress, filterfalse
from operator import xor

from xxhash import xxh32_digest

from evidence_ledger.checks.identity.lexicon import VOCABULARY, WordCache
from evidence_ledger.checks.identity.words import non_ascii
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.remarks import voices
from evidence_ledger.checks.text.sources.shipped import shipped

COPY_THRESHOLD = 0.35
"""The share of the shorter passage's word pairs that a copy has in common with its original."""

FEWEST_SHARED = 4
_FEW_WORDS = 20
_MOST_WORDS = 4096
_ANCHOR_WINDOW = 6
_ALL_ANCHORS_UP_TO = 24
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_SCRAMBLE = bytes((167 * byte + 13) % 256 for byte in range(256))


def _word_code(word: str) -> bytes:
    """Four bytes for a word, whatever its ending; none for a function word."""
    if word in _function_words():
        return b""
    stem = word[:6] if word.isalpha() else word
    return xxh32_digest(stem.encode(errors="replace"))


_code = WordCache(_word_code, VOCABULARY).__getitem__


def sketch(passage: Text, claim: Text, threshold: float = COPY_THRESHOLD) -> bytes:
    """Empty when the passage says too little of its own to be known for a copy."""
    words = _units(passage)
    codes = b"".join(map(_code, filterfalse(claim.view(_unit_set).__contains__, words)))
    if len(codes) <= 4 * FEWEST_SHARED:
        if len(words) < _FEW_WORDS:
            return b""
        codes = b"".join(map(_code, words))  # the claim quotes a long passage
        if len(codes) <= 4 * FEWEST_SHARED:
            return b""
    pairs = int.from_bytes(codes[:-4]) ^ int.from_bytes(codes[4:].translate(_SCRAMBLE))
    return round(threshold * 100).to_bytes() + pairs.to_bytes(len(codes) - 4)


def pair_voices(passage: Text, claim: Text) -> bytes:
    """Whose words each pair of the sketch is, in the terms of `remarks`.

    Pairs past the end are the writer's own.
    """
    of_words = voices(passage, claim.view(content_words))
    if not any(of_words):
        return b""
    units = _units(passage)
    of_units = of_words
    if _is_unspaced(passage):
        voiced = zip(passage.words, of_words, strict=False)
        of_letters = b"".join(bytes([voice]) * len(word) for word, voice in voiced)
        of_units = bytes(compress(of_letters, map(_stands_for_a_word, _letter_pairs(passage))))
    in_claim = claim.view(_unit_set)
    kept = bytes(compress(of_units, [unit not in in_claim and _code(unit) for unit in units]))
    if len(kept) <= FEWEST_SHARED:
        return b""
    return bytes(map(max, kept, kept[1:])).rstrip(b"\0")


def content_words(text: Text) -> set[str]:
    return set(text.words[:_MOST_WORDS]) - _function_words()


def word_pairs(sketch: bytes) -> memoryview:
    return memoryview(sketch)[1:].cast("I")


def anchors(sketch: bytes) -> set[int]:
    """Some runs of three words, by which a copy is found among many passages.

    The least hash of every window is taken (winnowing), so any shared run of eight words has an
    anchor.
    """
    pairs = word_pairs(sketch).tolist()
    runs = list(map(xor, pairs, pairs[1:]))
    if len(runs) <= _ALL_ANCHORS_UP_TO:
        return set(runs)
    return set(map(min, *[runs[start:] for start in range(_ANCHOR_WINDOW)]))


def _unit_set(text: Text) -> set[str]:
    return set(_units(text))


def _units(text: Text) -> list[str]:
    if _is_unspaced(text):
        return list(filter(_stands_for_a_word, _letter_pairs(text)))
    return text.words[:_MOST_WORDS]


def _is_unspaced(text: Text) -> bool:
    return not text.raw.isascii() and _UNSPACED.search(non_ascii(text.raw)) is not None


def _letter_pairs(text: Text) -> list[str]:
    letters = "".join(text.words[:_MOST_WORDS])[: 2 * _MOST_WORDS]
    return list(map(str.__add__, letters, letters[1:]))


def _stands_for_a_word(letter_pair: str) -> bool:
    """With no spaces to go by, every other pair does.

    The pair itself decides, so that an edit shifts nothing.
    """
    return _code(letter_pair) < b"\x80"


@cache
def _function_words() -> frozenset[str]:
    return frozenset(shipped("copies")["function_words"].split())
