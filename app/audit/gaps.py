"""Which verdicts may rest on something that the ledger no longer holds, or does not hold yet, or on
what other rules made of an attempt.

An attempt reaches later verdicts through its run (readings and inputs) and through the subjects of its claims.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Literal

from evidence_ledger.checks.identity.ids import SUBJECT_DIGITS
from evidence_ledger.checks.stages.gate.archive import names_in
from evidence_ledger.checks.stages.policy import Policy
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.sinks import retention
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.queries import replay
from evidence_ledger.sinks.records import Step

Gap = Literal["erased", "expired", "incomplete", "other_rules"]


class Gaps:
    """Follows each gap to the runs and subjects that it reaches."""

    def __init__(self, database: Database) -> None:
        erasures = replay.erasures(database)
        self._erased = {(row["tenant"], row["target"]) for row in erasures if row["kind"] != "erase_run"}
        self._runs: dict[tuple[str, str], Gap] = {
            (row["tenant"], row["target"]): "erased" for row in erasures if row["kind"] == "erase_run"
        }
        self._subjects: dict[tuple[str, str], Gap] = {}
        self._meets: dict[tuple[str, str], set[str]] = {}
        for row in replay.shared_slots(database):
            for subject in row["subjects"]:
                self._meets.setdefault((row["tenant"], subject), set()).update(row["subjects"])
        cuts = [cut for (stream, _), cut in retention.cuts(database).items() if stream != topics.REJECTIONS.name]
        self._cut: datetime | None = max((cut.record.recorded_at for cut in cuts), default=None)
        if self._cut:
            rows = replay.subjects_changed_by(database, self._cut)
            self._subjects = {(row["tenant"], row["subject"]): "expired" for row in rows}

    def arrive(self, step: Step, policy: Policy) -> Gap | None:
        """Call it for every step, in order. Returns the gap if the step itself is one."""
        run = step.identity[:2]
        own = self._own_gap(step)
        if own:
            self._runs.setdefault(run, own)
        elif self._cut and step.time < self._cut + timedelta(policy.runs.idle_days):
            self._runs.setdefault(run, "expired")  # it may have quoted what an expired attempt read
        elif step.verdict and step.verdict.rules != str(RULES_VERSION):
            # Even where today's rules give the same verdict, they may have left another memory.
            self._runs.setdefault(run, "other_rules")
        if step.verdict:
            self.spread(step.verdict)
        return own

    def _own_gap(self, step: Step) -> Gap | None:
        if step.erased:
            return "erased"
        if not (step.attempt and step.verdict):
            return "expired" if self._cut and step.time <= self._cut else "incomplete"
        names = names_in(step.verdict) if self._erased else ()
        return "erased" if any((step.verdict.tenant, name) in self._erased for name in names) else None

    def spread(self, verdict: Verdict) -> None:
        gap = self._runs.get((verdict.tenant, verdict.run_id))
        if gap:
            for claim in verdict.claims:
                self._subjects.setdefault((verdict.tenant, claim.claim_id[:SUBJECT_DIGITS]), gap)

    def explain(self, recorded: Verdict, recomputed: Verdict) -> Gap | None:
        """For two verdicts that differ. Later steps of the run may then differ for the same cause."""
        run = (recorded.tenant, recorded.run_id)
        subjects = [*self._subjects_met(recorded), *self._subjects_met(recomputed)]
        gap = self._runs.get(run) or next(filter(None, map(self._subjects.get, subjects)), None)
        if self._cut and "input_unknown" in recomputed.reasons and "input_unknown" not in recorded.reasons:
            gap = gap or "expired"
        if gap:
            self._runs.setdefault(run, gap)
        return gap

    def _subjects_met(self, verdict: Verdict) -> Iterator[tuple[str, str]]:
        for claim in verdict.claims:
            for claim_id in (claim.claim_id, *claim.rivals):
                subject = claim_id[:SUBJECT_DIGITS]
                for met in sorted(self._meets.get((verdict.tenant, subject), [subject])):
                    yield verdict.tenant, met
