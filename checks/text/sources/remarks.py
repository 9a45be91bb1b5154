"""Which words of a passage are a third party's remark, which any report may print without copying another (C3)."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.sentences import sentence_ends
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.shipped import shipped

# Whose words they are: the writer's, a sentence's that reports speech, or those in quotation marks.
OWN = 0
REPORTED = 1
QUOTED = 2

_MOST_CHARACTERS = 40_000
_SHORTEST_QUOTATION_WORDS = 3
_LONGEST_ATTRIBUTION_WORDS = 18
_RESTS_ON_PERCENT = 60
_OPENING_MARKS = ('"', "“", "”", "„", "«", "»", "「", "『", "‘", " '", "\n'", "``")
# Text may be cut inside a quotation, and one that goes on in the next paragraph is not closed.
_QUOTATION = re.compile(
    r"""
      \A[^"“”„«»\n]{1,400}?[,.!?]["”](?=\s|\Z)
    | (?=[“"`„«»「『'‘])(?:  # most places fail here, at a fraction of the cost
      (?:“|(?<![\w.,!?])"(?=\S)|``)(?:[^"“”\n']|'(?!'))*+(?:”|''|"(?!\w))?
    | „[^“”"\n]*+[“”"]? | «[^»\n]*+»? | »[^«\n]*+«? | 「[^」\n]*+」? | 『[^』\n]*+』?
    | (?<![\w.,!?])['‘](?=[^\W\d])(?:[^'‘’\n]|(?<=\w)['’](?=\w)|(?<=s)['’](?=\ [a-z]))*+['’]
    )
    """,
    re.VERBOSE,
)


class Part(NamedTuple):
    """A sentence, or as much of it as lies on one side of a quotation mark."""

    words: list[str]
    voice: int
    sentence: int
    quotation: int | None


def voices(passage: Text, claim_words: set[str]) -> bytes:
    """One of the three voices for each word; empty if all are the writer's own.

    A remark that the claim rests on counts as the writer's own, since whoever prints it has one
    source for the claim.
    """
    if _speech_verbs().isdisjoint(passage.words) and not passage.view(_quotations):
        return b""
    parts = passage.view(_parts)
    resting = _resting_part(parts, claim_words)
    found = bytearray()
    for part in parts:
        is_rested_on = resting is not None and part.quotation == resting.quotation
        found += bytes([OWN if is_rested_on else part.voice]) * len(part.words)
    return bytes(found)


def remark_rested_on(passage: Text, claim_words: set[str]) -> list[str]:
    """The words of the quoted sentence that bears the claim out, if the writer's own do not."""
    if not passage.view(_quotations):
        return []
    resting = _resting_part(passage.view(_parts), claim_words)
    return resting.words if resting else []


def _quotations(passage: Text) -> list[tuple[int, int]]:
    """Where each begins and ends. A name or a term in quotation marks is none."""
    raw = passage.raw[:_MOST_CHARACTERS]
    if not passage.raw.startswith("'") and not any(map(passage.raw.__contains__, _OPENING_MARKS)):
        return []
    matches = _QUOTATION.finditer(raw)
    return [match.span() for match in matches if len(split_words(match[0])) >= _SHORTEST_QUOTATION_WORDS]


def _resting_part(parts: list[Part], claim_words: set[str]) -> Part | None:
    quoted = [part for part in parts if part.quotation is not None]
    if all(claim_words.isdisjoint(part.words) for part in quoted):
        return None
    unquoted: dict[int, set[str]] = {}
    for part in parts:
        if part.quotation is None:
            unquoted.setdefault(part.sentence, set()).update(claim_words.intersection(part.words))

    def held_by(part: Part) -> int:
        inside = claim_words.intersection(part.words)
        # The claim may name the speaker too, who stands outside the quotation marks.
        if len(inside) > 1:
            return len(inside | unquoted.get(part.sentence, set()))
        return len(inside)

    best = max(quoted, key=held_by)
    held_by_writer = max(map(len, unquoted.values()), default=0)
    if held_by(best) > held_by_writer and 100 * held_by(best) >= _RESTS_ON_PERCENT * len(claim_words):
        return best
    return None


def _parts(passage: Text) -> list[Part]:
    parts: list[Part] = []
    for sentence, pieces in enumerate(_sentences(passage)):
        unquoted = [word for words, quotation in pieces if quotation is None for word in words]
        voice = OWN
        if not _speech_verbs().isdisjoint(unquoted):
            has_quotation = any(quotation is not None for _, quotation in pieces)
            only_names_the_speaker = has_quotation and len(unquoted) <= _LONGEST_ATTRIBUTION_WORDS
            voice = QUOTED if only_names_the_speaker else REPORTED
        for words, quotation in pieces:
            parts.append(Part(words, voice if quotation is None else QUOTED, sentence, quotation))
    return parts


def _sentences(passage: Text) -> Iterator[list[tuple[list[str], int | None]]]:
    """The pieces of each sentence: their words, and where the quotation that they lie in begins."""
    quotation_from: dict[int, int | None] = {}
    raw = passage.raw[:_MOST_CHARACTERS]
    for opening, closing in passage.view(_quotations):
        quotation_from[opening] = opening
        quotation_from[closing] = None
    ends = set(sentence_ends(raw))
    pieces: list[tuple[list[str], int | None]] = []
    quotation = None
    start = 0
    for cut in sorted(ends.union(quotation_from)):
        words = split_words(raw[start:cut])
        if words:
            pieces.append((words, quotation))
        if cut in ends:
            yield pieces
            pieces = []
        quotation = quotation_from.get(cut, quotation)
        start = cut


@cache
def _speech_verbs() -> frozenset[str]:
    return frozenset(shipped("copies")["speech_verbs"].split())
