"""Recorded verdicts against what the stages make of the same events, under the policy of the time or another."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from evidence_ledger.app.audit.differences import Difference, differences
from evidence_ledger.app.audit.gaps import Gap, Gaps
from evidence_ledger.app.audit.proofs import Hashes, lasting_differences
from evidence_ledger.app.audit.rerun import Rerun, rerun
from evidence_ledger.checks.stages.items import Question
from evidence_ledger.checks.stages.policy import InvalidPolicy, Policy, load_policy
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.times import to_micros
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.queries.policies import every_policy
from evidence_ledger.sinks.queries.replay import ReplayLog, Scope
from evidence_ledger.sinks.records import Asked, Step

Identity = tuple[str, str, str, int]


class Comparison(NamedTuple):
    """How one attempt's recorded verdict stands against its recomputed one."""

    identity: Identity
    result: Literal["same", "differs"] | Gap
    recorded: Verdict | None
    recomputed: Verdict | None = None
    differences: tuple[Difference, ...] = ()


class Recomputation:
    """Memory is built up from the first event on, whatever the scope, since every verdict rests on it."""

    def __init__(self, database: Database, scope: Scope, policy: Policy | None = None) -> None:
        self._database = database
        self._scope = scope
        self._policy = policy
        self._log = ReplayLog(database, scope)
        self._gaps = Gaps(database)
        self._policies = _policies(database)
        self._awaited: dict[Identity, tuple[Step, Gap | None]] = {}
        self.events = 0

    @cached_property
    def _hashes(self) -> Hashes:
        return Hashes(self._database, self._log)

    def comparisons(self) -> Iterator[Comparison | None]:
        """None for each event outside the scope, so that the caller can show progress."""
        finds_new_claims = self._policy is not None and self._policy.claims.from_citations
        with rerun(self._was_scored) as stages:
            for event in self._log.events(every_run=finds_new_claims):
                self.events += 1
                if isinstance(event, Asked):
                    stages.request(to_micros(event.time), event.request, event.outcome.places if event.outcome else ())
                else:
                    yield self._admit(stages, event)
                yield from self._concluded(stages)
            stages.finish()
            yield from self._concluded(stages)

    def _admit(self, stages: Rerun, step: Step) -> Comparison | None:
        """The comparison, if the stages will give no verdict to compare."""
        then = self._policies.get(step.admitted.record.policy if step.admitted else "")
        policy = self._policy or then or load_policy("")
        gap = self._gaps.arrive(step, then or policy)
        refusal = []
        if step.attempt:
            self._awaited[step.identity] = step, gap
            try:
                stages.attempt(to_micros(step.time), step.attempt, policy, _places(step.verdict))
                return None
            except InvalidEvent as error:
                del self._awaited[step.identity]
                refusal = [Difference("rejection", None, error.message)]
        result = gap or "differs"
        if not gap and step.verdict and step.verdict.rules != str(RULES_VERSION):
            result = "other_rules"
        if not self._scope.holds(step):
            return None
        return self._proved(Comparison(step.identity, result, step.verdict, None, tuple(refusal)), step, gap)

    def _concluded(self, stages: Rerun) -> Iterator[Comparison]:
        while stages.verdicts:
            verdict = stages.verdicts.popleft()
            step, own_gap = self._awaited.pop((verdict.tenant, verdict.run_id, verdict.step_id, verdict.attempt))
            comparison = self._compare(step, own_gap, verdict)
            self._gaps.spread(verdict)
            if self._scope.holds(step):
                yield self._proved(comparison, step, own_gap)

    def _compare(self, step: Step, own_gap: Gap | None, recomputed: Verdict) -> Comparison:
        if own_gap or not step.verdict:
            return Comparison(step.identity, own_gap or "incomplete", step.verdict)
        found = tuple(differences(step.verdict, recomputed))
        if not found:
            return Comparison(step.identity, "same", step.verdict, recomputed)
        gap = self._gaps.explain(step.verdict, recomputed)
        if gap and gap != "other_rules":
            return Comparison(step.identity, gap, step.verdict)
        return Comparison(step.identity, gap or "differs", step.verdict, recomputed, found)

    def _proved(self, comparison: Comparison, step: Step, own_gap: Gap | None) -> Comparison:
        """Nothing excuses a verdict that was edited, not even its own word that other rules gave it."""
        if self._policy or not step.verdict or comparison.result == "differs":
            return comparison
        faults = self._hashes.faults(step.verdict)
        if not own_gap and comparison.result != "same":
            faults = faults + lasting_differences(step, comparison.recomputed)
        if faults:
            return comparison._replace(result="differs", differences=(*faults, *comparison.differences))
        if comparison.result == "other_rules" and self._hashes.is_unlinked(step.verdict):
            return comparison._replace(result="incomplete")
        return comparison

    def _was_scored(self, question: Question) -> bool:
        # No verdict says whether a statement was judged. Of its ledgered scores, the first stand, as they did then.
        if question.claim_id or any(not about.claim_id for about, _ in question.pairs):
            return (question.tenant, question.id) in self._scored
        # Scores that came too late are ledgered too, so only the verdict says whether they counted.
        step, _ = self._awaited[question.tenant, question.run_id, question.step_id, question.attempt]
        claims = step.verdict.claims if step.verdict else ()
        return any("judged_by_model" in piece.reasons for claim in claims for piece in claim.evidence)

    @cached_property
    def _scored(self) -> set[tuple[str, str]]:
        return self._log.scored_questions()


def _places(verdict: Verdict | None) -> list[int]:
    """When WEIGH read each of an attempt's sub-requests, by their numbers."""
    if verdict is None:
        return []
    return [claim.place for claim in verdict.claims] + verdict.later_places


def _policies(database: Database) -> dict[str, Policy]:
    found = [load_policy("")]
    for text in every_policy(database):
        try:
            found.append(load_policy(text))
        except InvalidPolicy:  # the row was edited; the verdicts under that policy will differ
            continue
    return {policy.id: policy for policy in found}
