"""The grounds as short excerpts, a sentence or a record each, indexed by their terms."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from textwrap import wrap

import msgspec

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.grounding.grounds import Ground, unescaped
from evidence_ledger.checks.text.grounding.lexicon import name_words
from evidence_ledger.checks.text.grounding.sentences.fields import Fields
from evidence_ledger.checks.text.language.sentences import split_sentences
from evidence_ledger.checks.text.language.terms import terms_of
from evidence_ledger.checks.text.records import Record, read_document

ROOT_LETTERS = 5
_LONGEST_EXCERPT = 600
_LONGEST_VALUE = 120
_MOST_PLACES = 50


class Excerpt(msgspec.Struct, eq=False, gc=False):
    """A sentence of a ground, or the fields of one of its records written out."""

    text: str
    ground: Ground
    words: list[str]
    terms: set[str]
    is_record: bool


class Excerpts:
    """All that a step's statements are compared with."""

    def __init__(self, grounds: Iterable[Ground]) -> None:
        self.all: list[Excerpt] = []
        self.places: dict[str, list[int]] = {}
        """The first few excerpts that have a term."""
        self.term_pairs: set[tuple[str, str]] = set()
        self.word_triples: set[tuple[str, str, str]] = set()
        self.fields = Fields()
        for ground in grounds:
            charge_text(prices.EXCERPTS, ground.text)
            document = read_document(ground.text)
            self._add_prose(unescaped(document.prose), ground)
            for record in document.records:
                self._add_record(record, ground)
            self.fields.add(document.records, ground)
        self.records = sum(excerpt.is_record for excerpt in self.all)
        self.roots = {term[:ROOT_LETTERS] for term in self.places}
        self.compounds = {one + other for one, other in self.term_pairs}

    def _add_record(self, record: Record, ground: Ground) -> None:
        short = [field for field in record.fields if len(field.value) <= _LONGEST_VALUE]
        written = "; ".join(f"{' '.join(name_words(field.name))}: {field.value}" for field in short)
        title = " ".join(name_words(record.name))
        if title:
            written = f"{title} - {written}"
        self._add(f"{written}.", ground, is_record=True)
        for field in record.fields:
            if len(field.value) > _LONGEST_VALUE:
                self._add_prose(field.value, ground)

    def _add_prose(self, prose: str, ground: Ground) -> None:
        for sentence in split_sentences(prose):
            self._add(sentence, ground, is_record=False)

    def _add(self, text: str, ground: Ground, *, is_record: bool) -> None:
        for piece in wrap(text, _LONGEST_EXCERPT) if len(text) > _LONGEST_EXCERPT else [text]:
            words = split_words(piece)
            terms = terms_of(words)
            if not terms:
                continue
            for term in dict.fromkeys(terms):
                places = self.places.setdefault(term, [])
                if len(places) < _MOST_PLACES:
                    places.append(len(self.all))
            self.all.append(Excerpt(piece, ground, words, set(terms), is_record))
            self.term_pairs.update(pairwise(terms))
            self.word_triples.update(zip(words, words[1:], words[2:], strict=False))

    def covering(self, terms: list[str], most: int) -> list[tuple[int, int]]:
        """The excerpt with most of the terms, then that with most of the rest, and so on; with how many each adds."""
        found: list[tuple[int, int]] = []
        left = list(dict.fromkeys(terms))
        shared = self._count(left)
        while len(found) < most:
            counts = self._count(left)
            if not counts:
                break
            place = max(counts, key=lambda each: (counts[each], shared[each], -each))
            found.append((place, counts[place]))
            left = [term for term in left if term not in self.all[place].terms]
        return found

    def _count(self, terms: list[str]) -> Counter[int]:
        return Counter(chain.from_iterable(self.places.get(term, ()) for term in terms))

    def with_all(self, terms: Sequence[str]) -> list[Excerpt]:
        """Each of the terms must be in some excerpt."""
        places = min((self.places[term] for term in terms), key=len)
        return [self.all[place] for place in places if self.all[place].terms.issuperset(terms)]

    def in_prose(self, term: str) -> bool:
        return any(not self.all[place].is_record for place in self.places.get(term, ()))
