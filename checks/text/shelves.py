"""The texts that go by one name.

A page that was read in thousands of chunks is not searched whole for each quote.
"""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from heapq import nsmallest
from itertools import chain
from typing import Generic, TypeVar

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.text.language.text import Text

T = TypeVar("T")

_READ_WHOLE = 64
_SHORTLISTED = 16
_NEWEST = 4
_MOST_VOTES = 1_000


class Shelf(Generic[T]):
    """Its items are newest first."""

    def __init__(self, items: list[T], text_of: Callable[[T], Text]) -> None:
        self.items = items
        self._text_of = text_of

    def shortlist(self, sought: Text) -> list[T]:
        """All of a few. Of many, the newest and those that share the most of the sought text's rarer words."""
        if len(self.items) <= _READ_WHOLE or not sought.raw:
            return self.items[:_READ_WHOLE]
        charge_text(prices.WORDS, sought.raw)
        words = [word for word in dict.fromkeys(sought.words) if word in self._index]
        holders = sorted((self._index[word] for word in words), key=len)
        rare = [places for places in holders if len(places) <= _MOST_VOTES]
        if holders and not rare:
            charge(prices.POSTING, sum(map(len, holders)))
            rare = [sorted(set(holders[0]).intersection(*holders))]
        charge(prices.VOTE, sum(map(len, rare)))
        votes = Counter(chain.from_iterable(rare))
        best = nsmallest(_SHORTLISTED, votes, key=lambda place: (-votes[place], place))
        return [self.items[place] for place in sorted({*best, *range(_NEWEST)})]

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for place, text in enumerate(map(self._text_of, self.items)):
            charge_text(prices.WORDS, text.raw)
            for word in set(text.words):
                index.setdefault(word, []).append(place)
        return index
