"""From a draft and its results to the verdict (G1 to G3)."""

from evidence_ledger.checks.stages.items import INTERNAL_ERROR, LIMIT_EXCEEDED, UNDONE, AttemptStart, SubResult, Weight
from evidence_ledger.schemas.answers import ClaimVerdict, Level, Verdict
from evidence_ledger.schemas.events import StepRef
from evidence_ledger.schemas.times import from_micros


def decide(start: AttemptStart, results: list[SubResult], failed_inputs: list[StepRef]) -> Verdict:
    verdict = start.draft
    reasons = verdict.reasons
    note_places(verdict, results)
    for result in results[len(verdict.claims) :]:
        verdict.later_places.append(result.at)
        amended = None if result.amends is None else results[result.amends].weight
        if result.refused:
            fail_internally(verdict, result.refused)
        elif amended and result.weight:
            amended.add(rivals=result.weight.rivals, flags=result.weight.flags)
            amended.is_strongly_opposed |= result.weight.is_strongly_opposed
    for claim, result in zip(verdict.claims, results, strict=False):
        if result.weight and not result.refused:
            _add_weight(claim, result.weight)
        else:
            fail_internally(verdict, result.refused)
    if len(verdict.claims) > 1:
        _share_within_attempt(verdict.claims)
    if start.policy.facts_outrank_level_c:
        _free_outranking_facts(verdict.claims, results)
    for claim in verdict.claims:
        if claim.level == "A" and "single_source" in claim.flags:
            claim.flags.remove("single_source")  # our own observation needs no second source (C4)
    if start.critical and not all(_is_verified(verdict.claims[index]) for index in start.critical):
        reasons.append("high_consequence_unverified")
    if failed_inputs:
        reasons.append("input_failed")
        verdict.blocking_inputs += failed_inputs
    found = _found_in(verdict)
    if not reasons and not start.stops:
        _grade(verdict, start, found)
    reasons += found
    return verdict


def _found_in(verdict: Verdict) -> list[str]:
    """The reasons that flag an attempt, and do not by themselves fail it."""
    found = ["instructions_found"] if verdict.instructions else []
    if verdict.grounding:
        found += dict.fromkeys(finding.reason for finding in verdict.grounding.findings)
    return found


def note_places(verdict: Verdict, results: list[SubResult]) -> None:
    """Record when WEIGH took each claim, for replay. A claim that it did not take keeps the place 0."""
    for claim, result in zip(verdict.claims, results, strict=False):
        if result.refused not in UNDONE:
            claim.place = result.at


def bare_failure(tenant: str, run_id: str, step_id: str, attempt: int, *, reason: str, now: int) -> Verdict:
    return Verdict(
        tenant=tenant,
        run_id=run_id,
        step_id=step_id,
        attempt=attempt,
        verdict="failed",
        reasons=[reason],
        received_at=from_micros(now),
    )


def fail_internally(verdict: Verdict, cause: str | None) -> None:
    verdict.verdict = "failed"
    reason = LIMIT_EXCEEDED if cause == LIMIT_EXCEEDED else INTERNAL_ERROR
    if reason not in verdict.reasons:
        verdict.reasons.append(reason)


def _add_weight(claim: ClaimVerdict, weight: Weight) -> None:
    claim.independent_sources = weight.independent_sources
    claim.rivals = weight.rivals
    claim.flags += [flag for flag in weight.flags if flag not in claim.flags]
    if "retracted" in weight.flags:
        claim.decision = "do_not_store"
    joins = iter(weight.joined)
    numbers: dict[int, int] = {}
    for evidence in claim.evidence:
        if evidence.stance == "refutes":
            if evidence.level != "D" and "contested" not in claim.flags:
                claim.flags.append("contested")
        elif evidence.stance == "supports" and (joined := next(joins, None)):
            evidence.group = numbers.setdefault(joined.group, len(numbers) + 1)
            evidence.joined_by = joined.reasons


def _share_within_attempt(claims: list[ClaimVerdict]) -> None:
    """Memory met the claims one by one, but the verdict speaks of the attempt as a whole."""
    by_id: dict[str, list[ClaimVerdict]] = {}
    for claim in claims:
        by_id.setdefault(claim.claim_id, []).append(claim)
    for *earlier, last in by_id.values():
        for claim in earlier:
            claim.independent_sources = last.independent_sources
            claim.rivals = list(last.rivals)
            shared = ("single_source", "contested")
            claim.flags = [f for f in claim.flags if f not in shared] + [f for f in last.flags if f in shared]
    for claim in claims:
        if "contested" in claim.flags and claim.independent_sources:
            for rival in (each for rival_id in claim.rivals for each in by_id.get(rival_id, ())):
                if claim.claim_id not in rival.rivals:
                    rival.rivals.append(claim.claim_id)
                if "contested" not in rival.flags:
                    rival.flags.append("contested")


def _free_outranking_facts(claims: list[ClaimVerdict], results: list[SubResult]) -> None:
    """X3: a fact against which only level C speaks keeps its list of rivals, and loses the flag."""
    facts = {claim.claim_id for claim in claims if claim.decision == "store_fact"}
    strongly_opposed = set()
    for claim, result in zip(claims, results, strict=False):
        in_memory = result.weight is None or result.weight.is_strongly_opposed
        refuted_here = any(each.stance == "refutes" and each.level in ("A", "B") for each in claim.evidence)
        if in_memory or refuted_here or not facts.isdisjoint(claim.rivals):
            strongly_opposed.add(claim.claim_id)
    for claim in claims:
        if claim.decision == "store_fact" and claim.claim_id not in strongly_opposed and "contested" in claim.flags:
            claim.flags.remove("contested")


def _is_verified(claim: ClaimVerdict) -> bool:
    """The checked quote must be one that makes the claim a fact, not a blog's beside it."""
    checked = any(e.quote_checked and e.stance == "supports" and e.level in ("A", "B") for e in claim.evidence)
    return claim.decision == "store_fact" and checked and "contested" not in claim.flags


def _grade(verdict: Verdict, start: AttemptStart, found: list[str]) -> None:
    if start.policy.fail_on and (named := _named_by_policy(verdict, start, found)):
        verdict.reasons += ["flagged_not_allowed", *(name for name in named if name not in found)]
    elif found or any(claim.flags for claim in verdict.claims):
        if start.policy.fail_flagged:
            verdict.reasons.append("flagged_not_allowed")
        else:
            verdict.verdict = "flagged"
    elif start.checked:
        verdict.verdict = "passed"
    elif start.policy.fail_unchecked:
        verdict.reasons.append("unchecked_not_allowed")
    else:
        verdict.verdict = "unchecked"


def _named_by_policy(verdict: Verdict, start: AttemptStart, found: list[str]) -> list[str]:
    present = set(found)
    for claim in verdict.claims:
        present.update(claim.flags, *(evidence.reasons for evidence in claim.evidence))
    return [name for name in dict.fromkeys(start.policy.fail_on) if name in present]


def what_it_gave(verdict: Verdict, claim: ClaimVerdict) -> tuple[Level | None, list[str]]:
    """What memory took from an attempt for one of its claims: the level of its support, and the documents."""
    if not {"attempt_failed", "check_failed", "check_error"}.isdisjoint(verdict.reasons):
        return None, []
    admissible = [evidence for evidence in claim.evidence if evidence.level != "D"]
    documents = [evidence.document for evidence in admissible]
    if not any(evidence.stance == "supports" for evidence in admissible):
        return None, documents
    if "overstated" in claim.flags:
        return "C", documents
    return claim.level, documents
