"""Picks the cue of a rule: a short, rare stretch without gaps that every match must hold.

An automaton for all the rules at once would be too large to build. One for their cues is small, and
most text has none.
"""

import re
from math import inf
from typing import NamedTuple

from evidence_ledger.checks.text.directions.grammar import Branch, Choice

# Rough chances of meeting a token at a given word of ordinary text.
_COMMON_WORD = 0.02
_WORD = 0.0003
_MARK = 0.1
_RARE_ENOUGH = 0.00002
_COST_OF_A_TOKEN = 0.0000005
_SPELLS_A_WORD = re.compile(r"[a-z]{3}")
_OPEN_ENDED = re.compile(r"][+*]")


class _Stretch(NamedTuple):
    """A part of a rule: how likely ordinary text is to match it, and how large it is."""

    chance: float
    tokens: float
    """Infinite when it has a gap."""


class Cues:
    """Chooses for each rule the stretch that is cheapest to search for: rare in text, and short."""

    def __init__(self, common_words: str) -> None:
        self._common = frozenset(common_words.split())
        self._measured: dict[int, tuple[Choice, _Stretch]] = {}

    def of(self, rule: Branch) -> Branch:
        cost, cue = self._best(rule)
        if cost == inf:
            raise ValueError(f"a rule needs some words that every match holds: {rule}")
        return cue

    def _best(self, branch: Branch) -> tuple[float, Branch]:
        best: tuple[float, Branch] = (inf, ())
        stretches = [self._measure(item) for item in branch]
        for start, item in enumerate(branch):
            if stretches[start].tokens == inf and isinstance(item, Choice) and not item.optional:
                parts = [self._best(part) for part in item.branches]
                cost = sum(cost for cost, _ in parts)
                if cost < best[0]:
                    best = cost, (Choice(tuple(cue for _, cue in parts)),)
            chance = 1.0
            tokens = 0.0
            for end in range(start, len(branch)):
                chance *= stretches[end].chance
                tokens += stretches[end].tokens
                cost = chance + tokens * _COST_OF_A_TOKEN
                if cost < best[0]:
                    best = cost, branch[start : end + 1]
                if tokens == inf or chance == 1 or chance < _RARE_ENOUGH:
                    break
        return best

    def _measure(self, item: Choice | str) -> _Stretch:
        if isinstance(item, str):
            return self._measure_token(item)
        if id(item) not in self._measured:  # terms are shared by many rules
            self._measured[id(item)] = item, self._measure_choice(item)
        return self._measured[id(item)][1]

    def _measure_choice(self, choice: Choice) -> _Stretch:
        total = 0.0
        tokens = 0.0
        for branch in choice.branches:
            chance = 1.0
            for stretch in map(self._measure, branch):
                chance *= stretch.chance
                tokens += stretch.tokens
            total += chance
        if choice.optional:
            return _Stretch(1, tokens)
        return _Stretch(min(total, 1), tokens)

    def _measure_token(self, token: str) -> _Stretch:
        if token[0] in "~." or _OPEN_ENDED.search(token):
            return _Stretch(1, inf)
        if token.rstrip("?*") in self._common:
            return _Stretch(_COMMON_WORD, 1)
        if token == " ":
            return _Stretch(1, 0)
        if token[0].isalnum() or _SPELLS_A_WORD.search(token):
            return _Stretch(_WORD, 1)
        return _Stretch(_MARK, 1)
