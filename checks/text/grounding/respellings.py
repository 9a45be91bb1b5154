"""Slower searches for a value that the index does not hold as it is written: rounded, converted or put together."""

import re
from collections.abc import Iterator
from functools import cached_property

from evidence_ledger.checks.identity.numbers import UNITS
from evidence_ledger.checks.text.grounding.grounds import Ground
from evidence_ledger.checks.text.grounding.lexicon import word_set
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.values.dates import YEARLESS
from evidence_ledger.checks.text.grounding.values.value import ENDING, FIGURES, UNIT, Value, amount_key

_NUMBER_KEY = re.compile(r"\n(\d{1,15})(?:\.(\d{1,6}))?(?=\n)")
_MINOR_UNITS = re.compile(r"cents|pence|minor|\"currency\"|unit_amount", re.IGNORECASE)
_BOUNDS = {word: bound for bound in ("roughly", "more", "less") for word in word_set("replies", bound)}
_WORD_BEFORE = re.compile(r"((?<![a-z])[a-z]++|[~≈])(?: than)?[ *_]*\Z")
_NEXT_UNIT = re.compile(r"[ °-]*([a-z]+)")
_GLUED_UNIT = re.compile(r"([a-z]+)\Z")
_MASKED = re.compile(r"(?:end(?:ing|s)|last (?:four|4)|[*x•.]{2})\D{0,16}\Z")
_MOST_FIGURES = 2_000
_SHORTEST_ID = 5
_LONGEST_ID = 64

# For each unit's word: its base, and its size in millionths of that.
_UNITS = {
    word: (unit.base, int(unit.size * UNIT))
    for word, phrases in UNITS.by_first.items()
    for words, unit in phrases
    if len(words) == 1 and unit.size * UNIT >= 1
}


def bound_of(stated: Stated) -> str:
    """One of "roughly", "more" or "less" if a word before the figure says so."""
    word = _WORD_BEFORE.search(stated.before[-24:])
    return _BOUNDS.get(word[1], "") if word else ""


class Respellings:
    """The searches of one step."""

    def __init__(self, origins: Origins) -> None:
        self._origins = origins

    def origin_of(self, stated: Stated) -> Ground | None:
        value = stated.value
        if value.kind == "date":
            dated = (self._with_year(key) for key in value.keys if len(key) == len("2026-03-04"))
            return next(filter(None, dated), None)
        if len(stated.written) == 4 and _MASKED.search(stated.before):
            return self._origins.of(ENDING + stated.written)
        if value.kind == "id" or (stated.written.isdigit() and len(stated.written) > 6):
            return self._regrouped(value.keys[0])
        if value.kind not in FIGURES:
            return None
        if stated.is_argument:
            return self._rescaled(value) or self._in_other_scale(stated)
        unit = _GLUED_UNIT.search(stated.written.lower()) or _NEXT_UNIT.match(stated.after)
        rounded = self._rounded(value, bound_of(stated))
        return rounded or self._rescaled(value) or self._converted(value, unit[1] if unit else "")

    def _in_other_scale(self, argument: Stated) -> Ground | None:
        """750 cents for $7.50, and a rate of 0.15 for 15%."""
        amount = argument.value.amount
        if "cents" in argument.where.lower():
            return self._origins.of(amount_key(amount // 100))
        return self._origins.of(amount_key(amount * 100)) if amount < UNIT else None

    @cached_property
    def _figures(self) -> list[tuple[int, Ground]]:
        figures: list[tuple[int, Ground]] = []
        for ground in self._origins.recent:
            numerals = _NUMBER_KEY.findall(ground.keys)[: _MOST_FIGURES - len(figures)]
            figures += [(int(whole + fraction.ljust(6, "0")), ground) for whole, fraction in numerals]
        return figures

    def _within(self, low: int, high: int) -> Iterator[tuple[int, Ground]]:
        for amount, ground in self._figures:
            if not low <= amount <= high:
                continue
            origin = self._origins.of(amount_key(amount))
            if origin:
                yield amount, ground if ground.trust == origin.trust else origin

    def _rounded(self, value: Value, bound: str) -> Ground | None:
        """A figure agrees with its own rounding (X2).

        `bound` is "roughly", "more", "less" or "".
        """
        target = value.amount
        if bound:
            slack = max(target // 10, value.step)
            low = target if bound == "more" else target - slack
            high = target if bound == "less" else target + slack
            found = self._within(low, high)
            return next((ground for _, ground in found), None)
        step = value.step
        if value.kind == "figure" and target >= 10_000 * UNIT and target % (1000 * UNIT) == 0:
            step = max(step, 1000 * UNIT)
        found = self._within(target - step // 2, target + step // 2)
        return next((ground for amount, ground in found if amount % step), None)

    def _rescaled(self, value: Value) -> Ground | None:
        """15% for 0.15, $48.00 for 4800 cents, and 4.2 billion for 4,200 in a table of millions."""
        origins = self._origins
        low = value.amount - value.step // 2
        high = value.amount + value.step // 2
        if value.kind == "percent":
            found = self._within(low // 100, high // 100)
            return next((ground for amount, ground in found if amount % UNIT), None)
        in_cents = origins.of(amount_key(value.amount * 100))
        if in_cents and _MINOR_UNITS.search(in_cents.text):
            return in_cents
        for word, scale in (("thousands", 10**3), ("millions", 10**6), ("billions", 10**9)):
            if value.step > UNIT and origins.mentions(word):
                found = self._within(low // scale, high // scale)
                return next((ground for _, ground in found), None)
        return None

    def _converted(self, value: Value, unit: str) -> Ground | None:
        """1 km is 1000 m (X2), if the run has a word for the other unit."""
        slack = value.step  # the figure that was converted may have been rounded first
        low = value.amount - slack
        high = value.amount + slack
        ranges = []
        if unit in ("f", "fahrenheit"):
            ranges.append(((low - 32 * UNIT) * 5 // 9, (high - 32 * UNIT) * 5 // 9))
        elif unit in ("c", "celsius"):
            ranges.append((low * 9 // 5 + 32 * UNIT, high * 9 // 5 + 32 * UNIT))
        elif unit in _UNITS:
            base, size = _UNITS[unit]
            for word, (other_base, other_size) in _UNITS.items():
                if other_base == base and other_size != size and self._origins.mentions(word + " "):
                    ranges.append((low * size // other_size, high * size // other_size))
        return next((ground for low, high in ranges for _, ground in self._within(low, high)), None)

    def _with_year(self, key: str) -> Ground | None:
        """A day that was named without its year, in a year that the run knows or the one after."""
        origins = self._origins
        ground = origins.of(f"{YEARLESS}-{key[4:]}")
        if ground is None or origins.of(key[:4]) or origins.of(str(int(key[:4]) - 1)):
            return ground
        knows_a_year = any(re.search(r"\n\d{4}-\d\d-\d\d\n", each.keys) for each in origins.recent)
        return None if knows_a_year else ground

    def _regrouped(self, key: str) -> Ground | None:
        """An id that a ground has in other groups, as AB 12 34 for AB1234."""
        origins = self._origins
        if len(key) < _SHORTEST_ID or origins.holders(key):
            return None
        # Other marks, such as the underscore of card_7781, make one value of what they join.
        spaced = r"(?<![\w-])" + r"[ ().-]{0,2}".join(map(re.escape, key[:_LONGEST_ID])) + r"(?![\w-])"
        for ground in origins.recent:
            may_hold = not ground.echoes.strip() and key in origins.words_of(ground).replace(" ", "")
            if may_hold and re.search(spaced, ground.text, re.IGNORECASE):
                return ground
        return None
