"""Picks the sentences of a passage that the model reads, and writes them as it expects them."""

import re

from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS
from evidence_ledger.checks.identity.quantity import Quantity
from evidence_ledger.checks.identity.scanner import Mention, find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.judging import Pair
from evidence_ledger.checks.text.language.agreement import establishes
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.languages import ENGLISH, in_english_style, language_of
from evidence_ledger.checks.text.language.passages import Match, Passage, covering
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.terms import TERMS
from evidence_ledger.checks.text.language.text import Text

_MOST_WORDS = 160
_MOST_CLOSEST = 3
_MOST_FIGURES = 8
_CLIPPED_CHARACTERS = 400
_FEWEST_ENGLISH_WORDS = 2
_GAP = "\n[…]\n"
_LOOSE_PUNCTUATION = re.compile(r" (?=[.,;:!?)\]](?: |$)|'s\b|n't\b)")


def closest(page: Passage, ranked: list[Match]) -> list[int]:
    return _fitting(page, covering(ranked)[:_MOST_CLOSEST] or [0])


def in_context(page: Passage, ranked: list[Match]) -> list[int]:
    """All of a short passage. Of a long one: the closest sentences, their neighbours, then others that share a word.

    The neighbours say who "she" is.
    """
    if sum(map(len, page.words)) <= _MOST_WORDS:
        return list(range(len(page.words)))
    core = closest(page, ranked)
    near = [place + step for step in (-1, 1) for place in core]
    further = [place + step for step in (-2, 2, -3, 3, -4, 4) for place in core]
    return _fitting(page, [*core, *near, *(place for place, _ in ranked), *further])


def _fitting(page: Passage, wanted: list[int]) -> list[int]:
    """The first of these and as many of the others as there is room for, in the order of the page."""
    places: list[int] = []
    room = _MOST_WORDS
    for place in dict.fromkeys(wanted):
        if 0 <= place < len(page.words) and (not places or len(page.words[place]) <= room):
            places.append(place)
            room -= len(page.words[place])
    return sorted(places)


def shortened(pair: Pair, most_characters: int) -> Pair:
    """For a model that takes whole passages: one that is too long is cut to the sentences that bear on the claim."""
    if len(pair.passage) <= most_characters:
        return pair
    claim_terms = read_statement(pair.claim, None, None, None).claim_terms
    page = Text(pair.passage).view(Passage)
    ranked = page.ranked(claim_terms.terms | claim_terms.numerals)
    passage = _GAP.join(page.sentences[place] for place in in_context(page, ranked))
    if len(passage) > most_characters:
        passage = clipped(passage, claim_terms, most_characters)
    return Pair(pair.claim, passage)


def with_english_numbers(pair: Pair) -> Pair:
    """The German 1.400 is 1400. Neither the model nor the comparison of figures would know that."""
    claim_words = split_words(pair.claim)
    passage_words = split_words(pair.passage)
    return Pair(
        claim=_restyled(pair.claim, claim_words, passage_words),
        passage=_restyled(pair.passage, passage_words, claim_words),
    )


def _restyled(text: str, words: list[str], other_words: list[str]) -> str:
    """A text that is too short to show its language is taken to share that of the other."""
    language = language_of(words)
    if language == ENGLISH and len(FUNCTION_WORDS.intersection(words)) < _FEWEST_ENGLISH_WORDS:
        language = language_of(words + other_words)
    if language == ENGLISH:
        return text
    return in_english_style(text, language)


def tidy(text: str) -> str:
    """Scraped text has spaces before its punctuation, and the model is far less sure of such text."""
    return _LOOSE_PUNCTUATION.sub("", " ".join(text.split()))


def premise(page: Passage, places: list[int], claim_terms: ClaimTerms) -> str:
    return tidy(" ".join(_with_claimed_figures(page.bare[place], claim_terms) for place in places))


def clipped(text: str, claim_terms: ClaimTerms, length: int = _CLIPPED_CHARACTERS) -> str:
    """The stretch that shares most with the claim, for when one sentence is too much, as a wide JSON record is."""
    terms = claim_terms.terms | claim_terms.numerals
    starts = range(0, len(text), length // 2)
    stretches = (text[start : start + length] for start in starts)
    return max(stretches, key=lambda part: len(terms & _terms_of(part)), default=text)


def _terms_of(text: str) -> set[str]:
    return {TERMS[word] for word in split_words(text)}


def _with_claimed_figures(sentence: str, claim_terms: ClaimTerms) -> str:
    """The model takes 2,000 m to contradict 2 km, so a figure that the rules find equal is written as in the claim."""
    if not 0 < len(claim_terms.mentions) <= _MOST_FIGURES:
        return sentence
    tokens = tokenize(sentence)
    for found in find_quantities(tokens):
        claimed = _as_claimed(found[0], claim_terms)
        if claimed is None:
            continue
        written = _written(sentence, tokens, found)
        if written:
            sentence = sentence[: written.start()] + claimed + sentence[written.end() :]
    return sentence


def _as_claimed(found: Quantity, claim_terms: ClaimTerms) -> str | None:
    """How the claim writes this figure, if it has it."""
    for mention in claim_terms.mentions:
        if _is_same(found, mention[0]):
            written = _written(claim_terms.raw, claim_terms.tokens, mention)
            if written:
                return written[0]
    return None


def _is_same(found: Quantity, claimed: Quantity) -> bool:
    if found.kind != claimed.kind or found.unit != claimed.unit or claimed.key == "1":
        return False
    is_exact = found.kind == "number" and found.low == found.high and claimed.low == claimed.high
    return establishes(found, claimed) if is_exact else found.key == claimed.key


def _written(text: str, tokens: list[str], mention: Mention) -> re.Match[str] | None:
    _, start, end = mention
    spelling = r"\s*".join(map(re.escape, tokens[start:end]))
    return re.search(rf"(?<![\w.,]){spelling}(?![.,]?\w)", text, re.IGNORECASE)
