"""Finds directions that follow no set form, by weighing the hints of `data/hints.toml` that stand close together."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from evidence_ledger.checks.text.directions.grammar import SPACED, Branch, Grammar
from evidence_ledger.checks.text.directions.patterns import Pattern, Span
from evidence_ledger.checks.text.directions.rules import Rules

_ORDER = "gives_an_order"
_REACH_BYTES = 140
_STRIDE_BYTES = 100
_SENTENCE_END = re.compile(rb"[.!?](?=\s)|\n[ \t\r]*+\n")


class Hint(NamedTuple):
    group: str
    weight: int
    rule: Branch


def telling_hints(grammar: Grammar) -> list[Hint]:
    """Those that weigh more than 1, from which the search starts."""
    return [
        Hint(group, int(weight), branch)
        for group, by_weight in grammar.hints["hints"].items()
        for weight, hints in by_weight.items()
        if weight != "1"
        for branch in grammar.parse("|".join(hints)).branches
    ]


class HintScorer:
    """`rules` begins with those of the `telling` hints."""

    def __init__(self, grammar: Grammar, telling: list[Hint], rules: Rules) -> None:
        self._grammar = grammar
        self._telling = telling
        self._rules = rules

    def spans(self, data: bytes, number: int) -> Iterator[Span]:
        """The sentences in which one telling hint has enough company."""
        pattern, position = self._rules.pattern(number), 0
        while (position or pattern.occurs(data)) and (hint := pattern.first(data, position)):
            start, end = _surroundings(data, hint)
            first, last = _sentence(data, hint)
            is_order = bool(self._slight[_ORDER].occurs(data[first:last]))
            if self._weight(data[start:end]) + is_order >= self._grammar.hints["enough"]:
                yield first, last
            position = max(hint[1], hint[0] + _STRIDE_BYTES)

    def _weight(self, window: bytes) -> int:
        heaviest = {group: 1 for group, pattern in self._slight.items() if pattern.occurs(window)}
        for number in self._rules.suspects(self._rules.cues_in(window)):
            if number < len(self._telling) and self._rules.pattern(number).occurs(window):
                group, weight, _ = self._telling[number]
                heaviest[group] = max(weight, heaviest.get(group, 0))
        return sum(heaviest.values())

    @cached_property
    def _slight(self) -> dict[str, Pattern]:
        return {
            group: Pattern(SPACED.expression((self._grammar.parse("|".join(by_weight["1"])),)))
            for group, by_weight in self._grammar.hints["hints"].items()
        }


def _sentence(data: bytes, span: Span) -> Span:
    """The span widened to the ends of its sentence, as far as they are within reach."""
    low, high = max(0, span[0] - _REACH_BYTES), span[1] + _REACH_BYTES
    start = max((end.end() for end in _SENTENCE_END.finditer(data, low, span[0] + 2)), default=low)
    end = _SENTENCE_END.search(data, max(start, span[1] - 1), high)
    return start, end.end() if end else min(high, len(data))


def _surroundings(data: bytes, hint: Span) -> Span:
    """The hint's sentence, and one on each side."""
    start, end = _sentence(data, hint)
    return _sentence(data, (max(0, start - 4), min(len(data), end + 2)))
