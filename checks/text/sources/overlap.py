"""Whether two sketches have so much in common that one passage copies the other (C2, C3).

The answer is the same whichever of the two comes first, so order of arrival does not change a
count.
"""

from collections.abc import Iterator
from itertools import zip_longest

from evidence_ledger.checks.text.sources.copies import FEWEST_SHARED, word_pairs
from evidence_ledger.checks.text.sources.remarks import OWN, QUOTED, REPORTED

_SHORTEST_STRETCH = 7
_CARRIES_REMARKS = 9  # a remark that comes with this much of the text around it was copied with that text
_WIDEST_GAP = 4  # two edited words
_ENOUGH_IN_STRETCHES = 13  # a long sentence, however much else the passages say
_MORE_FOR_LONG_PASSAGES = 4
_PAIRS_FOR_ONE_MORE = 40


class Sketched:
    """A sketch, unpacked once to be compared with many."""

    def __init__(self, sketch: bytes, voices: bytes | None) -> None:
        self.sketch = sketch
        self.pairs = word_pairs(sketch).tolist()
        self.distinct = set(self.pairs)
        self._voices = voices

    def may_overlap(self, sketch: bytes) -> bool:
        """Most of the sketches that an index offers share only a stock phrase, and need not be unpacked."""
        return len(self.distinct.intersection(word_pairs(sketch))) >= FEWEST_SHARED or sketch == self.sketch

    def voice_of_pairs(self) -> dict[int, int]:
        """A sketch of the first release has no voices: any of its words may be reported speech."""
        if self._voices is None:
            return dict.fromkeys(self.pairs, REPORTED)
        found: dict[int, int] = {}
        for pair, voice in zip_longest(self.pairs, self._voices[: len(self.pairs)], fillvalue=OWN):
            found[pair] = max(voice, found.get(pair, OWN))
        return found


def overlap(one: Sketched, other: Sketched) -> bool:
    """Whether two sketches have enough in common. They are copies if they also share an anchor."""
    shared = one.distinct & other.distinct
    if len(shared) < FEWEST_SHARED:
        return one.sketch == other.sketch
    percent = min(one.sketch[0], other.sketch[0])
    shorter = min(len(one.distinct), len(other.distinct))
    is_much = 100 * len(shared) >= percent * shorter
    if not is_much and len(shared) < _ENOUGH_IN_STRETCHES:
        return False

    ours = one.voice_of_pairs()
    theirs = other.voice_of_pairs()
    # Words that one side quotes and the other gives as its own are no third party's: the first quotes the second.
    remarks = {pair for pair in shared if ours[pair] + theirs[pair] >= QUOTED + REPORTED}
    if is_much and _is_much_of(len(shared) - len(remarks), shorter - len(remarks), percent):
        return True
    enough = _ENOUGH_IN_STRETCHES + min(shorter // _PAIRS_FOR_ONE_MORE, _MORE_FOR_LONG_PASSAGES)
    return all(_in_stretches(each.pairs, shared, remarks) >= enough for each in (one, other))


def _is_much_of(copied: int, unquoted: int, percent: int) -> bool:
    """An excerpt that is nearly all remark is a copy if it adds next to nothing."""
    if copied < FEWEST_SHARED:
        return unquoted - copied <= copied
    return copied >= _SHORTEST_STRETCH or 100 * copied >= percent * unquoted


def _in_stretches(pairs: list[int], shared: set[int], remarks: set[int]) -> int:
    """How many shared pairs lie close together.

    Two reports share names and titles too, but scattered.
    """
    counted: set[int] = set()
    for stretch in _stretches(pairs, shared):
        copied = stretch - remarks
        if len(copied) >= _CARRIES_REMARKS:
            counted |= stretch
        elif len(copied) >= _SHORTEST_STRETCH:
            counted |= copied
    return len(counted)


def _stretches(pairs: list[int], shared: set[int]) -> Iterator[set[int]]:
    stretch: set[int] = set()
    last = 0
    for place, pair in enumerate(pairs):
        if pair not in shared:
            continue
        if place - last > _WIDEST_GAP + 1:
            yield stretch
            stretch = set()
        stretch.add(pair)
        last = place
    yield stretch
