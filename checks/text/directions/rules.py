"""Many rules behind one pass for their cues.

A rule is compiled and run only once its cue is seen.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge
from evidence_ledger.checks.text.directions.cues import Cues
from evidence_ledger.checks.text.directions.grammar import Branch, Style
from evidence_ledger.checks.text.directions.patterns import Pattern, Span, matcher

_NON_ASCII = re.compile(r"[^\x00-\x7f]+|\[\\x[89a-f][^\]]*\]")


class Rules:
    """Tells in one pass which rules may match a text, and which `signs` it shows.

    Signs are expressions without a rule. They are numbered from 0, and the cues after them.
    """

    def __init__(
        self,
        rules: Sequence[Branch],
        cues: Cues,
        style: Style,
        signs: Sequence[str] = (),
    ) -> None:
        self._rules = rules
        self._style = style
        self._patterns: dict[int, Pattern] = {}
        by_cue: dict[str, list[int]] = {sign: [] for sign in signs}
        for number, rule in enumerate(rules):
            by_cue.setdefault(style.expression(cues.of(rule)), []).append(number)
        self._cues = list(by_cue)
        self._rules_of_cue = list(by_cue.values())

    def cues_in(self, data: bytes) -> list[int]:
        if data.isascii():
            return self._ascii_matcher(data) or []
        return self._matcher(data) or []

    def spans(self, data: bytes, cues: list[int], limit: int) -> list[Span]:
        """Up to `limit` matches of each rule whose cue was seen."""
        numbers = sorted(number for cue in cues for number in self._rules_of_cue[cue])
        charge(prices.RULE_BYTE, len(numbers) * len(data))
        return [span for number in numbers for span in self._pattern(number).spans(data, limit)]

    def _pattern(self, number: int) -> Pattern:
        if number not in self._patterns:
            self._patterns[number] = Pattern(self._style.expression(self._rules[number]))
        return self._patterns[number]

    @cached_property
    def _matcher(self) -> Callable[[bytes], list[int] | None]:
        return matcher(self._cues)

    @cached_property
    def _ascii_matcher(self) -> Callable[[bytes], list[int] | None]:
        """Without the other scripts, the automaton's states are a third of the size."""
        return matcher(_NON_ASCII.sub(r"\\x80", cue) for cue in self._cues)
