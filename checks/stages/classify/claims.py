"""What a claim's graded evidence adds up to (T7 to T9), and what memory is told of it."""

from datetime import datetime

from evidence_ledger.checks.stages.items import NEVER, Citation
from evidence_ledger.checks.stages.questions import UNAVAILABLE
from evidence_ledger.checks.text import GradedClaim, ShelfLife
from evidence_ledger.schemas.answers import ClaimVerdict, Decision, Level
from evidence_ledger.schemas.times import DAY, to_micros


class Conclusion:
    """What all the evidence of one claim comes to, before memory has its say."""

    def __init__(self, graded: GradedClaim, time: datetime) -> None:
        """`time` is the attempt's own, which stands in for a missing date of reading (T8)."""
        self._graded = graded
        self._time = time
        self.admissible = [grade for grade in graded.grades if grade.verdict.level != "D"]
        self.supporting = [grade for grade in self.admissible if grade.verdict.stance == "supports"]
        self.overstated = bool(self.supporting) and not graded.hedged and all(g.hedged for g in self.supporting)
        self.level: Level = "C" if self.admissible else "D"
        for grade in self.supporting:
            if grade.verdict.level < self.level:
                self.level = grade.verdict.level

    def verdict(self, shelf_life: ShelfLife, *, stores: bool) -> ClaimVerdict:
        decision: Decision = "do_not_store"
        if stores and self.admissible:
            decision = "store_fact" if self.level != "C" and not self.overstated else "store_claim"
        flags = self._flags()
        if self._graded.perishable:
            flags += self._age_flags(getattr(shelf_life, self._graded.perishable))
        if self._graded.claim.use == "decision" and decision != "store_fact":
            flags.append("rests_on_unverified")
        evidence = [grade.verdict for grade in self._graded.grades]
        return ClaimVerdict(
            claim_id=self._graded.claim_id, level=self.level, decision=decision, flags=flags, evidence=evidence
        )

    def _flags(self) -> list[str]:
        flags = []
        for grade in self._graded.grades:
            if grade.instructions:
                flags.append("instructions_found")
                break
        if self.admissible and not self.supporting:
            lacks_text = any("quote_unchecked" in grade.verdict.reasons for grade in self.admissible)  # T12
            flags.append("quote_unchecked" if lacks_text else "unsupported")
            if self._graded.has_wrong_figure:
                flags.append("wrong_figure")
        if self.supporting and not any(grade.verdict.quote_checked for grade in self.supporting):
            flags.append("quote_unchecked")
        if self.overstated:
            flags.append("overstated")
        if any(grade.in_doubt and UNAVAILABLE in grade.verdict.reasons for grade in self.admissible):
            flags.append(UNAVAILABLE)
        return flags

    def _age_flags(self, shelf_life_days: float) -> list[str]:
        evidence = self.supporting or self.admissible
        outside = [grade for grade in evidence if grade.verdict.level != "A"]
        published = [grade.published_at for grade in outside if grade.published_at]
        if outside and not published:
            return ["undated"]
        is_old = published and to_micros(self._time) - to_micros(max(published)) > shelf_life_days * DAY
        return ["stale"] if is_old else []

    def citations(self) -> list[Citation]:
        """An overstated claim is remembered as somebody's claim, whatever the level of its sources."""
        citations = []
        for grade in self.admissible:
            evidence = grade.verdict
            level: Level | None = None
            if evidence.stance == "supports":
                level = "C" if self.overstated else evidence.level
            refutes = evidence.stance == "refutes"
            citations.append(Citation(evidence.document, level, refutes, refutes and evidence.level == "C"))
        return citations

    def read_at(self) -> int | None:
        """When we last observed it ourselves, for a claim that names no start (X4)."""
        if self.level != "A" or self.overstated or self._graded.claim.valid_from:
            return None
        return to_micros(max(g.retrieved_at or self._time for g in self.supporting if g.verdict.level == "A"))

    def attested(self) -> int:
        """The start of the latest day for which a source vouches."""
        if not self.supporting:
            return NEVER
        latest = max([grade.published_at or grade.retrieved_at or self._time for grade in self.supporting])
        return to_micros(latest) // DAY * DAY
