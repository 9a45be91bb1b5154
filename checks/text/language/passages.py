"""A passage or page as sentences of terms, and the search for those that bear on a claim."""

import re
from collections import Counter
from functools import cached_property
from heapq import nlargest
from itertools import chain, pairwise

from evidence_ledger.checks.text.language.figures import Figures
from evidence_ledger.checks.text.language.markup import strip_markup
from evidence_ledger.checks.text.language.sentences import split_sentences
from evidence_ledger.checks.text.language.terms import TERMS
from evidence_ledger.checks.text.language.text import Text, split_each

# Past this many sentences an index pays for itself, as a page is asked about many claims.
_INDEXED_FROM = 64
_MOST_CANDIDATES = 16
_LONGEST_SENTENCE = 1500
_PIECE = re.compile(r".{1,1500}\Z|.{300,1500}(?:\},|[,;] |,(?=\"))|.{300,1500}\s|.{1,1500}", re.DOTALL)
_JSON = re.compile(r'[\s\[]{0,40}+\{\s{0,40}+"')
_RECORD_END = re.compile(r"(?<=\},)(?=\s{0,40}+\{)|(?<=\})\n(?=\{)|(?<=[a-z]{4}\.) (?=[A-Z])")
_CAMEL_CASE_KEY = re.compile(r'(?=[A-Z][a-zA-Z]{1,40}+":)(?<=[a-z])')

# A sentence's place, and the terms that it shares with a claim.
Match = tuple[int, set[str]]


def covering(ranked: list[Match]) -> list[int]:
    """The sentences that share most with a claim, and those that add what these lack."""
    places, seen = [], set[str]()
    for place, shared in ranked:
        if len(shared) == len(ranked[0][1]) or not shared <= seen:
            places.append(place)
            seen |= shared
    return places


def _records(raw: str) -> list[str]:
    """In JSON an object stands for a sentence, however it is laid out. Prose in its strings is split too."""
    return list(filter(None, map(str.strip, _RECORD_END.split(raw))))


def _in_pieces(sentence: str) -> list[str]:
    """Minified JSON has no full stops, and no claim should have to read all of it."""
    if len(sentence) <= _LONGEST_SENTENCE:
        return [sentence]
    return list(filter(None, map(str.strip, _PIECE.findall(sentence))))


class Passage:
    def __init__(self, text: Text) -> None:
        raw = text.raw
        self.sentences = self.bare = _records(raw) if _JSON.match(raw) else split_sentences(raw)
        if len(raw) > _LONGEST_SENTENCE:
            self.sentences = self.bare = list(chain.from_iterable(map(_in_pieces, self.sentences)))
        if "<" in raw or "&" in raw or "\\" in raw or "](" in raw or '":' in raw:
            self.bare = [_CAMEL_CASE_KEY.sub(" ", strip_markup(sentence)) for sentence in self.sentences]
        self.words = split_each(self.bare)
        if self.bare is self.sentences and len(raw) <= _LONGEST_SENTENCE:  # no word was cut or changed
            text.words = sum(self.words, [])  # noqa: RUF017
        self._figures: dict[int, Figures] = {}

    def figures(self, place: int) -> Figures:
        if place not in self._figures:
            self._figures[place] = Figures(self.bare[place])
        return self._figures[place]

    def ranked(self, terms: set[str]) -> list[Match]:
        """The sentences that share most with these terms; the earlier wins a tie."""
        found, term_of = [], TERMS.__getitem__
        for place in range(len(self.words)) if len(self.words) < _INDEXED_FROM else self._candidates(terms):
            if shared := terms.intersection(map(term_of, self.words[place])):
                found.append((place, shared))
        if len(found) > 1:
            found.sort(key=lambda match: -len(match[1]))
        return found[:_MOST_CANDIDATES]

    def _candidates(self, terms: set[str]) -> list[int]:
        counts = Counter(chain.from_iterable(self._index.get(term, ()) for term in terms))
        return sorted(nlargest(_MOST_CANDIDATES, counts, key=lambda place: (counts[place], -place)))

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for place, words in enumerate(self.words):
            for term in set(map(TERMS.__getitem__, words)):
                index.setdefault(term, []).append(place)
        return index

    def compounds(self, sequence: list[str], absent: set[str], ranked: list[Match]) -> set[str]:
        """The absent terms that are there after all: "Family Mart" as "FamilyMart", or the reverse."""
        if len(sequence) > _INDEXED_FROM:
            return set()
        found = set()
        for place, _ in ranked:
            words = self.words[place]
            squeezed = "".join(words)
            if any(term in squeezed for term in absent):
                found |= absent.intersection(TERMS[one + other] for one, other in pairwise(words))
                terms = set(map(TERMS.__getitem__, words))
                found.update(*[pair for pair in pairwise(sequence) if "".join(pair) in terms])
        return found
