"""Picks the stretches of a folded text that are worth scoring: the sentences that hold a cue word."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from evidence_ledger.checks.text.directions.patterns import Pattern, Span

# A stop, a blank line, a new item or heading, a tag, or the end of a JSON string.
_SENTENCE_END = re.compile(rb"""[.!?]["')]?(?=\s)|\n[ \t\r]*+(?=[\n*#|-])|<|>|"[,:] ?(?=")""")
_HALF_A_WINDOW = re.compile(rb"(?:[a-z0-9]++[^a-z0-9]*+){1,16}")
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
        self._has_cue: Callable[[bytes], object] = Pattern(self.cue_expression).occurs

    def spans(self, data: bytes) -> Iterator[Span]:
        ends = [stop.end() for stop in _SENTENCE_END.finditer(data)]
        previous_start = None
        previous_has_cue = False
        for start, end in pairwise([0, *ends, len(data)]):
            has_cue = end - start >= _SHORTEST_SENTENCE_BYTES and bool(self._has_cue(data[start:end]))
            if has_cue:
                yield from self._windows(data, start, end)
            either_has_cue = has_cue or previous_has_cue
            if either_has_cue and previous_start is not None and end - previous_start <= _LONGEST_PAIR_BYTES:
                yield previous_start, end
            previous_has_cue = has_cue
            previous_start = None
            if data.endswith((b".", b"!", b"?"), start, end):
                previous_start = start

    def _windows(self, data: bytes, start: int, end: int) -> list[Span]:
        """A long sentence is read in overlapping windows, so that filler cannot water a direction down."""
        halves = [half.span() for half in _HALF_A_WINDOW.finditer(data, start, end)]
        if len(halves) <= 2:
            return [(start, end)]
        windows = [(first[0], second[1]) for first, second in pairwise(halves)]
        return [(low, high) for low, high in windows if self._has_cue(data[low:high])]
