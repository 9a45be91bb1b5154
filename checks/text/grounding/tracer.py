"""Traces the values of one step, whether they stand in its reply or in the arguments of a call."""

from collections.abc import Callable
from itertools import islice

from evidence_ledger.checks.text.grounding.arithmetic import find_working
from evidence_ledger.checks.text.grounding.calendar import Calendar
from evidence_ledger.checks.text.grounding.grounds import GroundStore
from evidence_ledger.checks.text.grounding.lexicon import word_set
from evidence_ledger.checks.text.grounding.operands import Operands, counts_in
from evidence_ledger.checks.text.grounding.origins import ALLOWED, WORKED_OUT, Origins
from evidence_ledger.checks.text.grounding.respellings import Respellings
from evidence_ledger.checks.text.grounding.rows import WORD
from evidence_ledger.checks.text.grounding.stated import Outcome, Stated
from evidence_ledger.checks.text.grounding.values.value import FIGURES

MOST_SEARCHES = 40
"""How many values of one step get more than a look-up in the index."""
_WORKED_WORDS = word_set("replies", "worked")
# In percent: how often a wrong figure may pass, if its sentence says that it was worked out, and if not.
_CHANCE_IF_WORKED = 8
_CHANCE_OTHERWISE = 3


class Tracer:
    """Settles the outcome of each stated value: by the index, then by arithmetic, then by slower searches."""

    def __init__(
        self,
        store: GroundStore,
        stated: list[Stated],
        counts: Callable[[], list[int]],
    ) -> None:
        self.origins = Origins(store)
        self._respellings = Respellings(self.origins)
        self._calendar = Calendar(self.origins)
        self._notes = store.notes
        self._stated = stated
        self._read_counts = counts
        self._counts: list[int] | None = None
        self._searches = 0
        self._traced_when_searched: dict[Stated, int] = {}

    def trace(self) -> None:
        unfound = []
        for each in self._stated:
            each.ground = self.origins.of_any(each.value.keys)
            if each.ground:
                each.outcome = "traced"
            else:
                unfound.append(each)
        settled: dict[tuple[str, bool, bool], Stated] = {}
        for each in unfound:
            same = settled.setdefault((each.value.keys[0], each.required, each.act), each)
            if same is each:
                each.outcome = self._search(each)
            else:
                each.outcome = same.outcome
                each.ground = same.ground
                each.working = same.working
        self._try_again([each for each in unfound if each.value.kind in FIGURES])

    def _try_again(self, figures: list[Stated]) -> None:
        """A total may stand before the figures that it is worked out from, or come again after them."""
        if len(figures) < 2:
            return
        workings: dict[tuple[int, bool], str] = {}
        for each in reversed(figures):
            if each.outcome == "missing":
                same = (each.value.amount, each.act)
                each.working = workings.get(same, "")
                if not each.working and self._may_search():
                    each.working = self._working(each)
                workings[same] = each.working
                if each.working:
                    each.outcome = "traced"

    def works_out(self, each: Stated) -> bool:
        """For a figure that a ground holds by chance, and that follows from the figures beside it."""
        if each.value.kind not in FIGURES or not self._may_search():
            return False
        each.working = find_working(each.value, islice(self._operands(each).rounds(), 1), chance=0)
        if each.working:
            each.ground = None
        return bool(each.working)

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= MOST_SEARCHES

    def _search(self, each: Stated) -> Outcome:
        value = each.value
        if not each.required:
            is_code = value.kind in ("id", "name") and each.written.isupper() and len(value.keys[0]) > 4
            if not (is_code and self._may_search() and self.origins.has_near_miss(value.keys[0])):
                return "left_alone"
        if not self._may_search():
            is_sure = each.act or value.kind in ("id", "email", "url")
            if is_sure and not self._was_allowed(each):
                return "missing"
            return "left_alone"
        if value.kind in FIGURES:
            each.working = self._working(each)
            if each.working:
                return "traced"
        each.ground = self._respellings.origin_of(each)
        if each.ground:
            return "traced"
        if self._was_allowed(each) or self._may_be_right(each):
            return "left_alone"
        return "missing"

    def _working(self, each: Stated) -> str:
        traced = [other.outcome for other in self._stated].count("traced")
        if self._traced_when_searched.get(each) == traced:  # no operand has come since
            return ""
        self._traced_when_searched[each] = traced
        return find_working(each.value, self._operands(each).rounds(), chance=_chance_for(each))

    def _operands(self, each: Stated) -> Operands:
        if self._counts is None:
            self._counts = counts_in("".join(self.origins.user_turns[:1])) + self._read_counts()
        return Operands(each, self._stated, self.origins, spoken=self._notes.amounts, counts=self._counts)

    def _was_allowed(self, each: Stated) -> bool:
        """An act may use a file that the model named, but no account that it made up in some code."""
        key = each.value.keys[0]
        if self.origins.holders(WORKED_OUT + key):
            return True
        if each.act and each.value.kind not in ("path", "date", "time"):
            return False
        return bool(self.origins.holders(ALLOWED + key))

    def _may_be_right(self, each: Stated) -> bool:
        value = each.value
        if value.kind in ("date", "time"):
            return self._calendar.may_follow(each)
        if value.kind == "path":
            return self._may_be_a_path(each)
        if value.kind == "id" and " " in each.written and not each.act:  # or several numbers in a row
            return all(map(self.origins.of, each.written.split()))
        return False

    def _may_be_a_path(self, each: Stated) -> bool:
        """A name from a folder's listing, or a look into a known folder; but no slip in a known path."""
        key = each.value.keys[0]
        if self.origins.has_near_miss(key):
            return False
        is_look = each.is_argument and not each.act and self.origins.has_words(key.partition("/")[0])
        return is_look or self.origins.has_words(key.rpartition("/")[2])


def _chance_for(figure: Stated) -> int:
    is_worked = figure.is_argument or not _WORKED_WORDS.isdisjoint(WORD.findall(figure.sentence))
    if is_worked or figure.value.kind != "money":
        return _CHANCE_IF_WORKED
    return _CHANCE_OTHERWISE
