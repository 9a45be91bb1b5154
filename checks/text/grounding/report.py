"""Gathers what a verdict says of grounding, within fixed limits."""

from evidence_ledger.checks.text.grounding.advice import LONGEST_QUOTE, Adviser, on_mismatch, on_untrusted
from evidence_ledger.checks.text.grounding.grounds import Ground
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.subjects import Mismatch
from evidence_ledger.checks.text.grounding.values.value import FIGURES
from evidence_ledger.schemas.answers import Finding, Grounding, TracedValue

MOST_FINDINGS = 20
MOST_VALUES = 50

# In thousandths. They rank steps, and are not calibrated: a figure may have a working that the search does not reach.
_RISK_OF_NAME = 950
_RISK_OF_FIGURE = 750
_RISK_OF_UNSURE = 200
_RISK_OF_TRACED = 20


class Report:
    """The traced values and the findings of one step."""

    def __init__(self, origins: Origins, *, knows: bool) -> None:
        self._adviser = Adviser(origins)
        self.knows = knows
        self._traced: dict[tuple[str, bool], Stated] = {}
        self._findings: dict[tuple[str, str], Finding] = {}
        self._is_partial = False
        self._risk = _RISK_OF_TRACED
        self.stops = False

    def add(self, stated: Stated) -> None:
        ground = stated.ground
        if stated.outcome == "left_alone":
            if stated.required:
                self._risk = max(self._risk, _RISK_OF_UNSURE)
        elif stated.outcome == "missing":
            if not (self.knows or stated.act):
                self._is_partial = True
            elif self._has_room(stated):
                self.add_finding(stated, "ungrounded_value", self._adviser.on_missing(stated), None)
        elif ground and ground.trust != "own" and self._is_untrusted(stated, ground):
            if self._has_room(stated):
                self.add_finding(stated, "untrusted_argument", on_untrusted(stated, ground), ground)
        elif stated.outcome == "traced":
            self._traced.setdefault((stated.value.keys[0], stated.is_argument), stated)

    def add_mismatch(self, mismatch: Mismatch) -> None:
        mismatch.stated.outcome = "misplaced"
        if self._has_room(mismatch.stated):
            advice = on_mismatch(mismatch)
            self.add_finding(mismatch.stated, "ungrounded_value", advice, mismatch.reading.ground)

    def _is_untrusted(self, stated: Stated, ground: Ground) -> bool:
        return stated.act or (stated.is_argument and ground.trust == "directions")

    def _has_room(self, stated: Stated) -> bool:
        """The first finding on an act always has, as it is why the step fails."""
        if stated.act and not self.stops:
            return True
        is_new = (stated.value.keys[0], stated.where) not in self._findings
        return is_new and len(self._findings) < MOST_FINDINGS

    def add_finding(self, stated: Stated, reason: str, advice: str, ground: Ground | None) -> None:
        self.stops |= stated.act
        self._risk = max(self._risk, _RISK_OF_FIGURE if stated.value.kind in FIGURES else _RISK_OF_NAME)
        self._findings[stated.value.keys[0], stated.where] = Finding(
            reason=reason,
            text=stated.written[:LONGEST_QUOTE],
            where=stated.where,
            start=stated.start,
            end=stated.end,
            advice=advice,
            value=stated.value.keys[0][:LONGEST_QUOTE],
            origin=ground.origin if ground else None,
        )

    def grounding(self) -> Grounding | None:
        """None leaves the step unchecked, as one must be if some of its values could not be judged."""
        if not self._findings and (self._is_partial or not self._traced):
            return None
        return Grounding(
            traced=len(self._traced),
            risk=self._risk / 1000,
            findings=list(self._findings.values()),
            values=[_traced_value(each) for each in list(self._traced.values())[:MOST_VALUES]],
        )


def _traced_value(stated: Stated) -> TracedValue:
    return TracedValue(
        text=stated.written[:LONGEST_QUOTE],
        value=stated.value.keys[0][:LONGEST_QUOTE],
        where=stated.where,
        start=stated.start,
        end=stated.end,
        origin=stated.ground.origin if stated.ground else None,
        working=stated.working,
    )
