"""A passage or page as sentences of terms, and the search for those that bear on a claim."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from heapq import nlargest
from itertools import chain, pairwise

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.text.language.clutter import without_notes, without_numbering
from evidence_ledger.checks.text.language.figures import Figures
from evidence_ledger.checks.text.language.markup import strip_markup
from evidence_ledger.checks.text.language.sentences import split_sentences
from evidence_ledger.checks.text.language.terms import TERMS
from evidence_ledger.checks.text.language.text import Text, split_each
from evidence_ledger.checks.text.records.html import without_unseen

# Past this many sentences an index pays for itself, as a page is asked about many claims.
_INDEXED_FROM = 64
_MOST_CANDIDATES = 16
_LONGEST_SENTENCE = 1500
_PIECE = re.compile(r".{1,1500}\Z|.{300,1500}(?:\},|[,;] |,(?=\"))|.{300,1500}\s|.{1,1500}", re.DOTALL)
# A term in more sentences than this helps to choose among them only if the claim has no rarer one.
_MOST_POSTINGS = 2000
_BLOCK_END = re.compile(r"(?:</(?:p|li|h[1-6]|div|tr|dd|title|section)>)(?!\n)", re.IGNORECASE)
_MARKUP_SIGNS = ("<", "&", "\\", "[", '":', "-\n", "-\r", "【", "¹", "²", "³")
_BROKEN_WORD = re.compile(r"(?<=[a-z]) ?-\r?\n ?(?=[a-z])")
_JSON = re.compile(r'[\s\[]{0,40}+\{\s{0,40}+"')
_RECORD_END = re.compile(r"(?<=\},)(?=\s{0,40}+\{)|(?<=\})\n(?=\{)|(?<=[a-z]{4}\.) (?=[A-Z])")
_CAMEL_CASE_KEY = re.compile(r'(?=[A-Z][a-zA-Z]{1,40}+":)(?<=[a-z])')

# A sentence's place, and the terms that it shares with a claim.
Match = tuple[int, set[str]]


def covering(ranked: list[Match]) -> list[int]:
    """The sentences that share most with a claim, and those that add what these lack."""
    places = []
    seen: set[str] = set()
    for place, shared in ranked:
        if len(shared) == len(ranked[0][1]) or not shared <= seen:
            places.append(place)
            seen |= shared
    return places


def _records(raw: str) -> list[str]:
    """In JSON an object stands for a sentence, however it is laid out.

    Prose in its strings is split too.
    """
    return list(filter(None, map(str.strip, _RECORD_END.split(raw))))


def _in_pieces(sentence: str) -> list[str]:
    """Minified JSON has no full stops, and no claim should have to read all of it."""
    if len(sentence) <= _LONGEST_SENTENCE:
        return [sentence]
    return list(filter(None, map(str.strip, _PIECE.findall(sentence))))


def _readable(raw: str) -> str:
    """The text without what a reader does not see or skips over."""
    if "<" in raw:
        raw = without_unseen(raw)
    return without_numbering(raw)


def _split(raw: str) -> list[str]:
    if _JSON.match(raw):
        return _records(raw)
    if "</" in raw:
        raw = _BLOCK_END.sub("\\g<0>\n\n", raw)
    return split_sentences(raw)


def _bare(sentence: str) -> str:
    sentence = strip_markup(without_notes(sentence))
    if "\n" in sentence:
        sentence = _BROKEN_WORD.sub("", sentence)
    if '":' in sentence:
        sentence = _CAMEL_CASE_KEY.sub(" ", sentence)
    return sentence


class Passage:
    """The sentences of a text: as written, `bare` of markup and note marks, and as words."""

    def __init__(self, text: Text) -> None:
        charge_text(prices.SENTENCES, text.raw)
        raw = _readable(text.raw)
        self.sentences = _split(raw)
        if len(raw) > _LONGEST_SENTENCE:
            self.sentences = list(chain.from_iterable(map(_in_pieces, self.sentences)))
        self.bare = self.sentences
        if any(map(raw.__contains__, _MARKUP_SIGNS)):
            self.bare = list(map(_bare, self.sentences))
        self.words = split_each(self.bare)
        is_unchanged = self.bare is self.sentences and raw is text.raw
        if is_unchanged and len(raw) <= _LONGEST_SENTENCE:
            text.words = sum(self.words, [])  # noqa: RUF017
        self._figures: dict[int, Figures] = {}

    def figures(self, place: int) -> Figures:
        if place not in self._figures:
            self._figures[place] = Figures(self.bare[place])
        return self._figures[place]

    def ranked(self, terms: set[str]) -> list[Match]:
        """The sentences that share most with these terms; the earlier wins a tie."""
        found = []
        for place in self._candidates(terms):
            charge(prices.RANKED_WORD, len(self.words[place]) + 1)
            shared = terms.intersection(map(TERMS.__getitem__, self.words[place]))
            if shared:
                found.append((place, shared))
        if len(found) > 1:
            found.sort(key=lambda match: -len(match[1]))
        return found[:_MOST_CANDIDATES]

    def _candidates(self, terms: set[str]) -> Iterable[int]:
        if len(self.words) < _INDEXED_FROM:
            return range(len(self.words))
        postings = [self._index[term] for term in terms if term in self._index]
        rare = [places for places in postings if len(places) <= _MOST_POSTINGS]
        counted = rare or [places[:_MOST_POSTINGS] for places in postings]
        charge(prices.VOTE, len(terms) + sum(map(len, counted)))
        counts = Counter(chain.from_iterable(counted))
        return sorted(nlargest(_MOST_CANDIDATES, counts, key=lambda place: (counts[place], -place)))

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        charge(prices.INDEXED_WORD, sum(map(len, self.words)))
        vocabulary = set(chain.from_iterable(self.words))
        charge(prices.NEW_WORD, len(vocabulary))
        terms = {word: TERMS[word] for word in vocabulary}  # a long page has more words than that cache holds
        index: dict[str, list[int]] = {}
        for place, words in enumerate(self.words):
            for term in set(map(terms.__getitem__, words)):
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
