"""Picks the stretches of a folded text that are worth scoring: the sentences that hold a cue word."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from evidence_ledger.checks.text.directions.patterns import Pattern, Span

# It begins with one class of characters, for which `re` searches several times faster than for alternatives.
_SENTENCE_END = re.compile(
    rb"""[.!?\n<>"]
         (?: (?<=[.!?]) ["')]? (?=\s)          # a stop
           | (?<=\n) [ \t\r]*+ (?=[\n*#|-])    # a blank line, or a new item or heading
           | (?<=[<>])                         # a tag
           | (?<=") [,:] [ ]? (?=")            # the end of a JSON string
         )""",
    re.VERBOSE,
)
_HALF_A_WINDOW = re.compile(rb"(?:[a-z0-9]++[^a-z0-9]*+){1,16}")
_STOPS = (b".", b"!", b"?")
_SHORTEST_SENTENCE_BYTES = 10
_LONGEST_PAIR_BYTES = 130


def any_phrase(phrases: list[str]) -> str:
    """An expression that matches each phrase as whole words, with any spacing."""
    expressions = []
    for phrase in phrases:
        expression = r"\s+".join(map(re.escape, phrase.split()))
        if phrase[-1].isalnum():
            expression += r"\b"
        expressions.append(expression)
    return rf"\b(?:{'|'.join(expressions)})"


class SentenceFinder:
    """Finds the sentences with a cue, alone and together with a short neighbour."""

    def __init__(self, cues: list[str]) -> None:
        self.cue_expression = any_phrase(cues)
        self._cue = Pattern(self.cue_expression)

    def spans(self, data: bytes) -> Iterator[Span]:
        """In the order of the text: each sentence, then its pair with the one before."""
        bounds = [0, *map(re.Match.end, _SENTENCE_END.finditer(data)), len(data)]
        with_cue = set(self._sentences_with_a_cue(data, bounds))
        following = {number + 1 for number in with_cue if number + 2 < len(bounds)}
        for number in sorted(with_cue | following):
            start, end = bounds[number : number + 2]
            if number in with_cue:
                yield from self._windows(data, start, end)
            if number == 0:
                continue
            previous_start = bounds[number - 1]
            if end - previous_start <= _LONGEST_PAIR_BYTES and data.endswith(_STOPS, previous_start, start):
                yield previous_start, end

    def _sentences_with_a_cue(self, data: bytes, bounds: list[int]) -> Iterator[int]:
        """Their numbers. Most sentences have none, so the search leaps from one cue to the next."""
        cue = self._cue.first(data, 0)
        while cue:
            number = bisect_right(bounds, cue[0]) - 1
            start, end = bounds[number : number + 2]
            has_cue = cue[1] <= end or self._cue.occurs(data[start:end])
            if has_cue and end - start >= _SHORTEST_SENTENCE_BYTES:
                yield number
            cue = self._cue.first(data, end)

    def _windows(self, data: bytes, start: int, end: int) -> list[Span]:
        """A long sentence is read in overlapping windows, so that filler cannot water a direction down."""
        halves = [half.span() for half in _HALF_A_WINDOW.finditer(data, start, end)]
        if len(halves) <= 2:
            return [(start, end)]
        windows = [(first[0], second[1]) for first, second in pairwise(halves)]
        return [(low, high) for low, high in windows if self._cue.occurs(data[low:high])]
