"""Traces the values of one step, whether they stand in its reply or in the arguments of a call."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Literal

import msgspec

from evidence_ledger.checks.text.grounding.arithmetic import Operands, Readings, find_working
from evidence_ledger.checks.text.grounding.calendar import Calendar
from evidence_ledger.checks.text.grounding.grounds import Ground, GroundStore
from evidence_ledger.checks.text.grounding.lexicon import word_set
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.readings import SMALL_COUNT, read_operands
from evidence_ledger.checks.text.grounding.respellings import Respellings
from evidence_ledger.checks.text.grounding.values.scan import find_values
from evidence_ledger.checks.text.grounding.values.value import FIGURES, UNIT, Value

MOST_SEARCHES = 40
"""How many values of one step get more than a look-up in the index."""
_BOUNDS = {word: bound for bound in ("roughly", "more", "less") for word in word_set("replies", bound)}
_WORD_BEFORE = re.compile(r"([a-z]+|[~≈])(?: than)?[ *_]*\Z")
_WORD_AFTER = re.compile(r"[ °-]*([a-z]+)")
_UNIT_GLUED = re.compile(r"[a-z]+\Z")
_MASKED = re.compile(r"(?:end(?:ing|s)|last (?:four|4)|[*x•.]{2})[^\d]{0,16}\Z")
_PERCENT_KEY = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{1,3})? ?(?:%|percent)")
_SENTENCE_REACH = 160
_MOST_COUNTS = 4

Outcome = Literal["open", "traced", "left_alone", "missing", "misplaced"]


class Stated(msgspec.Struct, gc=False):
    """A value that the step states, and what became of it."""

    value: Value
    text: str
    """The whole string in which it stands."""
    start: int
    end: int
    where: str
    required: bool
    """Whether the lack of an origin would be a finding."""
    act: bool = False
    is_argument: bool = False
    outcome: Outcome = "open"
    ground: Ground | None = None
    working: str = ""

    @property
    def written(self) -> str:
        return self.text[self.start : self.end]

    @property
    def before(self) -> str:
        return self.text[max(self.start - 32, 0) : self.start].lower()

    @property
    def sentence(self) -> str:
        """Near enough: the line, as far as it is within reach."""
        before = self.text[max(self.start - _SENTENCE_REACH, 0) : self.start].rpartition("\n")[2].rpartition(". ")[2]
        after = self.text[self.start : self.end + _SENTENCE_REACH].partition("\n")[0].partition(". ")[0]
        return (before + after).lower()


class Tracer:
    """Settles the outcome of each stated value: by the index, then by slower searches, then by arithmetic."""

    def __init__(self, store: GroundStore, counts: Callable[[], list[int]]) -> None:
        self.origins = Origins(store)
        self.respellings = Respellings(self.origins)
        self._calendar = Calendar(self.origins)
        self._notes = store.notes
        self._read_counts = counts
        self._searches = 0

    def trace(self, stated: list[Stated]) -> None:
        unfound = []
        for each in stated:
            if each.outcome == "open":
                each.ground = self.origins.of_any(each.value.keys)
                if each.ground:
                    each.outcome = "traced"
                else:
                    unfound.append(each)
        settled: dict[tuple[str, bool, bool], Stated] = {}
        for each in unfound:
            same = settled.setdefault((each.value.keys[0], each.required, each.act), each)
            if same is each:
                each.outcome = self._search(each, stated)
            else:
                each.outcome = same.outcome
                each.ground = same.ground
                each.working = same.working
        self._try_again(unfound, stated)

    def _try_again(self, unfound: list[Stated], stated: list[Stated]) -> None:
        """A total may stand before the figures that it is worked out from, and again after them."""
        workings = {each.value.amount: each.working for each in unfound if each.working}
        for each in unfound:
            if workings and each.outcome == "missing" and each.value.kind in FIGURES:
                each.working = workings.get(each.value.amount, "")
                if each.working or (self._may_search() and self._work_out(each, stated)):
                    each.outcome = "traced"

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= MOST_SEARCHES

    def _search(self, each: Stated, stated: list[Stated]) -> Outcome:
        value = each.value
        if not each.required:
            is_code = value.kind in ("id", "name") and each.written.isupper()
            if not (is_code and self._may_search() and self.respellings.has_near_miss(value.keys[0])):
                return "left_alone"
        if not self._may_search():
            is_plain = value.kind in ("id", "email", "url")
            return "missing" if each.act or is_plain else "left_alone"
        if value.kind in FIGURES and self._work_out(each, stated):
            return "traced"
        each.ground = self._respelled(each)
        if each.ground:
            return "traced"
        return "left_alone" if self._may_be_right(each) else "missing"

    def _respelled(self, each: Stated) -> Ground | None:
        value = each.value
        key = value.keys[0]
        if value.kind == "date":
            dated = (self.respellings.with_year(key) for key in value.keys if len(key) == len("2026-03-04"))
            return next(filter(None, dated), None)
        if len(each.written) == 4 and _MASKED.search(each.before):
            return self.respellings.ending(each.written)
        if value.kind == "id" or (value.kind == "figure" and value.amount >= 10**6 * UNIT and each.written.isdigit()):
            return self.respellings.regrouped(key)
        if value.kind not in FIGURES:
            return None
        if each.is_argument:
            return self.respellings.rescaled(value) or self._in_major_units(each)
        before = _WORD_BEFORE.search(each.before)
        unit = _UNIT_GLUED.search(each.written.lower()) or _WORD_AFTER.match(
            each.text[each.end : each.end + 20].lower()
        )
        return (
            self.respellings.rounded(value, _BOUNDS.get(before[1], "") if before else "")
            or self.respellings.rescaled(value)
            or self.respellings.converted(value, unit[0].strip(" °-") if unit else "")
        )

    def _in_major_units(self, each: Stated) -> Ground | None:
        if "cents" not in each.where.lower():
            return None
        return self.origins.of(
            f"{each.value.amount // UNIT // 100}.{each.value.amount // UNIT % 100:02}".rstrip("0").rstrip(".")
        )

    def _may_be_right(self, each: Stated) -> bool:
        value = each.value
        if self.origins.is_allowed(value.keys[0]):
            return True
        if value.kind in ("date", "time"):
            return self._calendar.may_follow(value, each.sentence)
        if value.kind == "path":  # a folder and a name from its listing
            return all(self.origins.has_words(segment) for segment in value.keys[0].split("/")[:20])
        if value.kind == "id" and " " in each.written:  # or several numbers in a row
            return all(self.origins.of(group) for group in each.written.split())
        return False

    def works_out(self, each: Stated, stated: list[Stated]) -> bool:
        """For a figure that a ground holds by chance: the price of two of these may be that of one of those."""
        if each.value.kind not in FIGURES:
            return False
        others = [other for other in stated if other is each or other.value.amount != each.value.amount]
        if self._may_search() and not self._work_out(each, others):
            return False
        each.ground = None if each.working else each.ground
        return True

    def _work_out(self, each: Stated, stated: list[Stated]) -> bool:
        place = next(index for index, other in enumerate(stated) if other is each)
        usable = [
            (index, other.value)
            for index, other in enumerate(stated[max(place - 60, 0) : place + 30], max(place - 60, 0))
            if other.outcome == "traced" and other.value.kind in FIGURES and _is_trusted(other, each)
        ]
        is_money = each.value.kind == "money"
        terms = [
            (index, value)
            for index, value in usable
            if value.kind == "money" or (value.kind == "figure" and not is_money)
        ]
        later = [value.amount for index, value in terms if index > place]
        operands = Operands(
            shown=later[:6][::-1] + [value.amount for index, value in terms if index < place],
            counts=self._counts
            + [
                value.amount
                for _, value in usable
                if value.kind == "figure" and is_money and value.amount < 1000 * UNIT
            ][-2:],
            percents=list(
                dict.fromkeys([value.amount for _, value in usable if value.kind == "percent"][-3:] + self._percents)
            ),
            spoken=self._notes.amounts,
        )
        each.working = find_working(each.value, operands, lambda: self._trusted if each.act else self._readings) or ""
        return bool(each.working)

    @cached_property
    def _counts(self) -> list[int]:
        return [count for count in dict.fromkeys(self._read_counts()) if count > UNIT][:_MOST_COUNTS]

    @cached_property
    def _percents(self) -> list[int]:
        texts = (ground.text for ground in self.origins.recent if ground.trust == "own" and "%" in ground.text)
        written = [each for text in texts for each in _PERCENT_KEY.findall(text)[:3]]
        return [mention.value.amount for mention in find_values(" ; ".join(written[:3]))]

    @cached_property
    def _readings(self) -> Readings:
        return read_operands(ground for ground in self.origins.recent if ground.role != "system")

    @cached_property
    def _trusted(self) -> Readings:
        return read_operands(each for each in self.origins.recent if each.role != "system" and each.trust == "own")


def _is_trusted(operand: Stated, result: Stated) -> bool:
    return not result.act or operand.ground is None or operand.ground.trust == "own"


def is_small_count(value: Value) -> bool:
    return value.kind == "figure" and value.amount <= SMALL_COUNT and value.step == UNIT
