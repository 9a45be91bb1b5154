"""Text from a PDF, whose spaces are lost or fall inside words, divided again as the claim divides it."""

import re
from bisect import bisect_right
from itertools import accumulate

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge
from evidence_ledger.checks.identity.words import plain
from evidence_ledger.checks.text.language.passages import Passage
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.language.token_search import find

_STOP = re.compile(r"[.!?](?!\d)")
_SHORTEST_CLAIM = 16
_MOST_SEARCHES = 1000
_MOST_SENTENCES = 8
# What may follow a claim in a run of glued words without changing it.
_NEW_PHRASES = ("and", "which", "where", "because", "accordingto")


class SqueezedPage:
    """The letters and digits of a passage, without anything between them."""

    def __init__(self, text: Text) -> None:
        self._page = text.view(Passage)
        sentences = list(map("".join, self._page.words))
        self._letters = "".join(sentences)
        self._ends = list(accumulate(map(len, sentences)))
        self._searches = 0

    def places(self, claim_words: list[str]) -> range:
        """The sentences that spell the claim."""
        letters = "".join(claim_words)
        self._searches += 1
        if len(letters) < _SHORTEST_CLAIM or self._searches > _MOST_SEARCHES:
            return range(0)
        start = find(self._letters, letters)
        if start < 0:
            return range(0)
        found = range(bisect_right(self._ends, start), bisect_right(self._ends, start + len(letters) - 1) + 1)
        return found if len(found) <= _MOST_SENTENCES else range(0)

    def respaced(self, claim: str, claim_words: list[str]) -> str | None:
        """Those sentences with the claim's own spacing, unless other words are glued to it."""
        text = plain(" ".join(self._page.bare[place] for place in self.places(claim_words)))
        if not text:
            return None
        charge(prices.SQUEEZED_TOKEN, len(text) + len(claim))
        claim = plain(claim).rstrip(". ")
        positions = _kept_positions(text)
        wanted = "".join(claim[position].lower()[0] for position in _kept_positions(claim))
        start = "".join(text[position].lower()[0] for position in positions).find(wanted)
        if start < 0 or not wanted or f" {claim}. " in f" {text} ":
            return None
        before = text[: positions[start]]
        after = text[positions[start + len(wanted) - 1] + 1 :]
        if before[-1:].isalnum() or (after[:1].isalnum() and not after.startswith(_NEW_PHRASES)):
            return None
        # Full stops without a space after them would not end the sentences around it.
        return f"{_STOP.split(before)[-1]} {claim} {_STOP.split(after)[0]}{_stop_of(after)}"


def _stop_of(text: str) -> str:
    stop = _STOP.search(text)
    return stop[0] if stop else ""


def _kept_positions(text: str) -> list[int]:
    """Where the characters are that must match: all but spaces, and the hyphens that break a word."""
    kept = []
    for position, character in enumerate(text):
        is_break = character == "-" and not text[position + 1 : position + 2].isdigit()
        if not (character.isspace() or is_break):
            kept.append(position)
    return kept
