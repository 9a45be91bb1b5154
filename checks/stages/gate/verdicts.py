"""From a draft and its results to the verdict (G1 to G3)."""

from evidence_ledger.checks.stages.items import AttemptStart, SubResult, Weight
from evidence_ledger.schemas.answers import ClaimVerdict, Level, Verdict
from evidence_ledger.schemas.events import StepRef


def decide(start: AttemptStart, results: list[SubResult], failed_inputs: list[StepRef]) -> Verdict:
    verdict = start.draft
    reasons = verdict.reasons
    for result in results:
        verdict.claims[result.index].place = result.at
        if result.weight:
            _add_weight(verdict.claims[result.index], result.weight)
        else:
            fail_internally(verdict)
    if len(results) > 1:
        _share_within_attempt(verdict.claims)
    if start.critical and not all(_is_verified(verdict.claims[index]) for index in start.critical):
        reasons.append("high_consequence_unverified")
    if failed_inputs:
        reasons.append("input_failed")
        verdict.blocking_inputs += failed_inputs
    if not reasons:
        _grade(verdict, start)
    if verdict.instructions:
        reasons.append("instructions_found")
    return verdict


def fail_internally(verdict: Verdict) -> None:
    verdict.verdict = "failed"
    if "internal_error" not in verdict.reasons:
        verdict.reasons.append("internal_error")


def _add_weight(claim: ClaimVerdict, weight: Weight) -> None:
    claim.independent_sources, claim.rivals = weight.independent_sources, weight.rivals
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
            evidence.group, evidence.joined_by = numbers.setdefault(joined.group, len(numbers) + 1), joined.reasons


def _share_within_attempt(claims: list[ClaimVerdict]) -> None:
    """Memory met the claims one by one, but the verdict speaks of the attempt as a whole."""
    by_id: dict[str, list[ClaimVerdict]] = {}
    for claim in claims:
        by_id.setdefault(claim.claim_id, []).append(claim)
    for *earlier, last in by_id.values():
        for claim in earlier:
            claim.independent_sources, claim.rivals = last.independent_sources, list(last.rivals)
            shared = ("single_source", "contested")
            claim.flags = [f for f in claim.flags if f not in shared] + [f for f in last.flags if f in shared]
    for claim in claims:
        if "contested" in claim.flags and claim.independent_sources:
            for rival in (each for rival_id in claim.rivals for each in by_id.get(rival_id, ())):
                rival.rivals += [] if claim.claim_id in rival.rivals else [claim.claim_id]
                rival.flags += [] if "contested" in rival.flags else ["contested"]


def _is_verified(claim: ClaimVerdict) -> bool:
    """The checked quote must be one that makes the claim a fact, not a blog's beside it."""
    checked = any(e.quote_checked and e.stance == "supports" and e.level in ("A", "B") for e in claim.evidence)
    return claim.decision == "store_fact" and checked and "contested" not in claim.flags


def _grade(verdict: Verdict, start: AttemptStart) -> None:
    if verdict.instructions or any(claim.flags for claim in verdict.claims):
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


def what_it_gave(verdict: Verdict, claim: ClaimVerdict) -> tuple[Level | None, list[str]]:
    """What memory took from an attempt for one of its claims: the level of its support, and the documents."""
    if not {"attempt_failed", "check_failed", "check_error"}.isdisjoint(verdict.reasons):
        return None, []
    admissible = [evidence for evidence in claim.evidence if evidence.level != "D"]
    documents = [evidence.document for evidence in admissible]
    if not any(evidence.stance == "supports" for evidence in admissible):
        return None, documents
    return "C" if "overstated" in claim.flags else claim.level, documents
