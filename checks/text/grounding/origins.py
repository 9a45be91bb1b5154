"""Finds the ground that a value comes from.

Text keeps its origin in whatever role it is repeated.
"""

import re
from functools import cached_property

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.text.grounding.grounds import RECENT_GROUNDS, Ground, GroundStore, unescaped
from evidence_ledger.checks.text.grounding.values.scan import find_values
from evidence_ledger.checks.text.grounding.values.spacing import spaced_words
from evidence_ledger.checks.text.grounding.values.value import Mention

RECENT_CHARS = 40_000
ALLOWED = "allowed:"
"""Starts the key of a value that the model was free to make up."""
WORKED_OUT = "worked out:"
"""And of one that it worked out from trusted figures."""

_WORD = re.compile(r"[^\W_]+")
_COPIED_WORDS = 5
_USER_TURNS = 8
_TURN_CHARS = 2_000
_MOST_PLACES = 4
_CHECK_CHARS = 1_000
_MOST_COPY_WORK = 200_000
_RANKS = {"own": 0, "outside": 1, "directions": 2}


class Origins:
    """The look-ups of one step."""

    def __init__(self, store: GroundStore) -> None:
        self._store = store
        self._found: dict[str, Ground | None] = {}
        self._words: dict[int, str] = {}
        self._mentions: dict[int, list[Mention]] = {}
        self._copy_work = 0

    @cached_property
    def recent(self) -> list[Ground]:
        """What the slower searches look through: the last grounds, newest first, and the system's instructions."""
        grounds = self._store.recent(RECENT_CHARS)
        numbers = {ground.number for ground in grounds}
        standing = (self._store.get(number) for number in self._store.notes.standing if number not in numbers)
        grounds += filter(None, standing)
        for ground in grounds:
            charge_text(prices.RECENT_GROUND, ground.text)
        return grounds

    def last_results(self, most: int) -> list[Ground]:
        """Newest first. Most steps need no more of the recent grounds than these."""
        for among in (2 * most + 2, RECENT_GROUNDS):
            grounds = self._store.recent(RECENT_CHARS, among=among)
            results = [each for each in grounds if each.role in ("tool", "source")]
            if len(results) >= most:
                break
        for ground in results[:most]:
            charge_text(prices.RECENT_GROUND, ground.text)
        return results[:most]

    @cached_property
    def user_turns(self) -> list[str]:
        """The last few, newest first and in lower case."""
        turns = [ground.text[-_TURN_CHARS:].lower() for ground in self.recent if ground.role == "user"]
        return turns[:_USER_TURNS]

    def holders(self, key: str) -> list[Ground]:
        """Oldest first, echoes and the model's own words among them."""
        grounds = map(self._store.get, self._store.numbers(key))
        return [ground for ground in grounds if ground and ground.holds(key)]

    def of_any(self, keys: tuple[str, ...]) -> Ground | None:
        best = None
        for key in keys:
            ground = self.of(key)
            if ground and ground.trust == "own":
                return ground
            best = best or ground
        return best

    def of(self, key: str) -> Ground | None:
        """The most trusted origin, and the first of those."""
        if key not in self._found:
            self._found[key] = self._search(key)
        return self._found[key]

    def _search(self, key: str) -> Ground | None:
        weak: list[Ground] = []
        for number in self._store.numbers(key):
            ground = self._store.get(number)
            if ground:
                charge(prices.SEARCHED_CHAR, len(ground.keys))
            if ground is None or not ground.gives(key):
                continue
            if ground.role == "model":
                weak.append(ground)
            elif not any(self._repeats(ground, earlier, key) for earlier in weak):
                if ground.trust == "own":
                    return ground
                weak.append(ground)
        given = [ground for ground in weak if ground.role != "model"]
        return min(given, key=lambda ground: _RANKS[ground.trust], default=None)

    def _repeats(self, later: Ground, earlier: Ground, key: str) -> bool:
        """Whether the later text has the value only as part of a copy of the earlier one."""
        is_same_attempt = (later.step_id, later.attempt) == (earlier.step_id, earlier.attempt)
        # The source was taken from that result.
        if is_same_attempt and earlier.role == "source" and later.role == "tool":
            return True
        unread = [each for each in (later, earlier) if each.number not in self._words]
        self._copy_work += _CHECK_CHARS + sum(len(each.text) for each in unread)
        if self._copy_work > _MOST_COPY_WORK:  # too much to compare, so outside text does not get the doubt
            return earlier.role != "model"
        original = self.words_of(earlier)
        is_whole_copy = original.count(" ") > 2 and original in self.words_of(later)
        places = self._places_of(later, key)
        if is_whole_copy and len(places) < 2:
            return True
        text = unescaped(later.text)
        copied = (_is_copied(text, start, end, original) for start, end in places[:_MOST_PLACES])
        return bool(places) and all(copied)

    def words_of(self, ground: Ground) -> str:
        if ground.number not in self._words:
            self._words[ground.number] = spaced_words(unescaped(ground.text))
        return self._words[ground.number]

    def _places_of(self, ground: Ground, key: str) -> list[tuple[int, int]]:
        if ground.number not in self._mentions:
            self._mentions[ground.number] = find_values(unescaped(ground.text))
        return [(each.start, each.end) for each in self._mentions[ground.number] if key in each.value.gives]

    def of_words(self, text: str) -> Ground | None:
        """The origin of a name, which is not indexed, among the recent grounds."""
        phrase = spaced_words(text)
        holding = [ground for ground in reversed(self.recent) if phrase in self.words_of(ground)]
        weak = [ground for ground in holding if ground.trust != "own"]
        for ground in holding:
            is_echo = ground.role == "tool" and weak and weak[0].number < ground.number
            if ground.trust == "own" and not is_echo and not any(self._includes(ground, each) for each in weak):
                return ground
        return min(weak, key=lambda ground: _RANKS[ground.trust], default=None)

    def _includes(self, later: Ground, earlier: Ground) -> bool:
        return later.number > earlier.number and self.words_of(earlier) in self.words_of(later)

    def has_near_miss(self, key: str) -> bool:
        """Whether a recent result or the user gave a value that differs from this one in one character."""
        half = len(key) // 2
        for ground in self.recent:
            if ground.role == "system":
                continue
            if f"\n{key[:half]}" in ground.keys or f"{key[half:]}\n" in ground.keys:
                others = (other for other in ground.keys.split("\n") if len(other) == len(key))
                if any(sum(map(str.__ne__, key, other)) == 1 for other in others):
                    return True
        return False

    def has_words(self, text: str) -> bool:
        phrase = spaced_words(text)
        return any(phrase in self.words_of(ground) for ground in self.recent)

    def mentions(self, word: str) -> bool:
        """Whether a recent result or source has a word that starts so."""
        return f" {word}" in self._read_words

    @cached_property
    def _read_words(self) -> str:
        return "".join(self.words_of(ground) for ground in self.recent if ground.role in ("tool", "source"))


def _joined(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _is_copied(text: str, start: int, end: int, original: str) -> bool:
    """Whether the original has the value with as many of the same words around it."""
    before = _WORD.findall(text[max(start - 120, 0) : start].lower())
    value = _WORD.findall(text[start:end].lower())
    after = _WORD.findall(text[end : end + 120].lower())
    for left in range(min(_COPIED_WORDS, len(before)) + 1):
        right = _COPIED_WORDS - left
        if right <= len(after) and _joined(before[len(before) - left :] + value + after[:right]) in original:
            return True
    return False
