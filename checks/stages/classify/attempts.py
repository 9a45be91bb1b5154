"""An attempt, from its fields to a draft of its verdict and the assertions that go to memory."""

from datetime import datetime

from evidence_ledger.checks.identity.ids import owner_of
from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.checks.stages.classify.claims import Conclusion
from evidence_ledger.checks.stages.classify.grounds import RunGrounds
from evidence_ledger.checks.stages.classify.repeats import continues_former_import
from evidence_ledger.checks.stages.items import Assertion, AttemptStart, Compact, Wording
from evidence_ledger.checks.stages.keys import run_key
from evidence_ledger.checks.stages.policy import Policy
from evidence_ledger.checks.stages.stage import RULES_VERSION, Stage
from evidence_ledger.checks.text import Analysis, GradedClaim, Review, ground_attempt
from evidence_ledger.schemas.answers import Instructions, SourceRead, Verdict
from evidence_ledger.schemas.events import Attempt, StepRef
from evidence_ledger.schemas.times import to_micros

MOST_REPORTED_FINDS = 100


class GradedAttempt(Compact):
    """An attempt between the analysis of its text and its fan-out. It is stored while the judge is asked."""

    draft: Verdict
    claims: list[GradedClaim]
    time: datetime
    stores: bool
    has_checks: bool
    documents: list[str]
    """Every name of everything that it read or cites."""
    inputs: list[StepRef] = []
    stops: bool = False
    """Grounding found something in the arguments of an act (N5)."""
    has_grounds: bool = False
    review: Review | None = None
    """Of the statements in its reply (N6)."""


def grade_attempt(attempt: Attempt, analysis: Analysis, policy: Policy, received: datetime) -> GradedAttempt:
    reasons = _own_failures(attempt)
    draft = Verdict(
        tenant=attempt.tenant,
        run_id=attempt.run_id,
        step_id=attempt.step_id,
        attempt=attempt.attempt,
        verdict="failed",
        reasons=reasons,
        uncited_sentences=analysis.uncited_sentences,
        received_at=received,
        policy=policy.id,
        rules=str(RULES_VERSION),
    )
    graded = GradedAttempt(
        draft=draft,
        claims=analysis.claims,
        time=attempt.finished_at or attempt.started_at or received,
        stores=not reasons,
        has_checks=bool(attempt.checks),
        documents=[],
    )
    _gather_from_sources(graded, analysis)
    if analysis.output_instructions:
        _report(draft, "output", "", analysis.output_instructions)
    _gather_from_evidence(graded)
    return graded


def _own_failures(attempt: Attempt) -> list[str]:
    reasons = []
    if attempt.status != "succeeded":
        reasons.append("attempt_failed")
    results = {check.result for check in attempt.checks}
    if "fail" in results:
        reasons.append("check_failed")
    if "error" in results:
        reasons.append("check_error")
    return reasons


def _gather_from_sources(graded: GradedAttempt, analysis: Analysis) -> None:
    for index, recorded in enumerate(analysis.sources):
        document = recorded.documents[0] if recorded.documents else ""
        graded.documents += recorded.documents
        graded.draft.sources.append(SourceRead(document=document, domain=analysis.domains[index]))
        if recorded.instructions:
            _report(graded.draft, f"sources[{index}]", document, recorded.instructions)


def _gather_from_evidence(graded: GradedAttempt) -> None:
    for position, claim in enumerate(graded.claims):
        for index, grade in enumerate(claim.grades):
            graded.documents += grade.documents
            if grade.instructions:
                where = f"claims[{position}].evidence[{index}]"
                _report(graded.draft, where, grade.verdict.document, grade.instructions)


def _report(draft: Verdict, where: str, document: str, words: list[str]) -> None:
    if len(draft.instructions) < MOST_REPORTED_FINDS:
        draft.instructions.append(Instructions(where=where, document=document, words=words))


def ground(stage: Stage, attempt: Attempt, analysis: Analysis, graded: GradedAttempt, policy: Policy) -> None:
    """Add the attempt's grounds to its run's, and check it against them if it is a model's step."""
    grounds = RunGrounds(stage, run_key(attempt.tenant, attempt.run_id))
    if continues_former_import(stage.state, attempt):
        grounds.notes.has_gap = True
    step = ground_attempt(attempt, analysis, grounds, policy.for_text)
    names: dict[str, list[str]] = {document: [] for document in graded.documents}
    for claim in graded.claims:
        names[claim.claim_id] = [document for grade in claim.grades for document in grade.documents]
    grounds.keep(names, policy.runs.idle)
    graded.draft.grounding = step.grounding
    graded.stops = step.stops
    graded.review = step.review
    graded.has_grounds = grounds.has_grounds


def emit_graded(stage: Stage, graded: GradedAttempt, policy: Policy, event_key: bytes, reply_to: str | None) -> None:
    """Send the draft to the gate, and each claim to the partition that owns it."""
    draft = graded.draft
    conclusions = [Conclusion(claim, graded.time) for claim in graded.claims]
    for claim, conclusion in zip(graded.claims, conclusions, strict=True):
        verdict = conclusion.verdict(policy.claims.shelf_life_days, stores=graded.stores)
        if claim.grades and claim.grades[0].verdict.url is not None:
            verdict.derived = True
            verdict.text = claim.claim.text
        draft.claims.append(verdict)
        if conclusion.level == "D" and "no_evidence" not in draft.reasons:
            draft.reasons.append("no_evidence")
    critical = [index for index, claim in enumerate(graded.claims) if claim.claim.consequence == "high"]
    checked = graded.has_checks or bool(graded.claims) or draft.grounding is not None
    start = AttemptStart(
        at=stage.now,
        event_key=event_key,
        results=len(conclusions),
        reply_to=reply_to,
        draft=draft,
        inputs=graded.inputs,
        critical=critical,
        checked=checked,
        policy=policy.gate,
        stops=graded.stops,
        has_grounds=graded.has_grounds,
    )
    for index, conclusion in enumerate(conclusions):
        assertion = _assertion(stage, graded, index, conclusion, policy, event_key)
        stage.send("weigh", owner_of(assertion.claim_id, stage.partitions), assertion)
    stage.send("gate", stage.partition, start)


def _assertion(
    stage: Stage, graded: GradedAttempt, index: int, conclusion: Conclusion, policy: Policy, event_key: bytes
) -> Assertion:
    made = graded.claims[index]
    draft = graded.draft
    claim = made.claim
    taken_from = [grade.verdict.document for grade in conclusion.supporting or conclusion.admissible]
    return Assertion(
        at=stage.now,
        tenant=draft.tenant,
        event_key=event_key,
        gate=stage.partition,
        index=index,
        claim_id=made.claim_id,
        slot=made.slot,
        value=made.value,
        multi_valued=bool(policy.multi_valued and claim.predicate and name_key(claim.predicate) in policy.multi_valued),
        valid_from=to_micros(claim.valid_from) if claim.valid_from else None,
        valid_to=to_micros(claim.valid_to) if claim.valid_to else None,
        read_at=conclusion.read_at(),
        attested=conclusion.attested(),
        admissible=bool(conclusion.admissible),
        failed=bool(draft.reasons),
        wording=Wording(
            text=claim.text,
            subject=claim.subject,
            predicate=claim.predicate,
            value=claim.value,
            subject_key=made.subject_key,
            run_id=draft.run_id,
            documents=taken_from,
        ),
        citations=conclusion.citations() if graded.stores else [],
        pieces=[grade.piece for grade in conclusion.supporting if grade.piece] if graded.stores else [],
        depends_on=claim.depends_on,
        meets_at=made.meets_at,
        meeting_version=made.meeting_version,
        semantic=policy.semantic if policy.semantic.enabled else None,
    )
