"""Whether one claim or skill may be used now (F5). The gate follows the dependencies."""

from msgspec.structs import replace

from evidence_ledger.checks.identity.ids import SKILL_PREFIX
from evidence_ledger.checks.stages.items import FOREVER, GuestStanding, LookupGuest, Span, Usability
from evidence_ledger.checks.stages.keys import run_name
from evidence_ledger.checks.stages.weigh.claims import StoredClaim
from evidence_ledger.checks.stages.weigh.freshness import add_guard
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.stages.weigh.skills import load_skill

_LONGEST_TEXT = 4_000


def look_up(memory: Memory, target: str, standing: GuestStanding | None = None) -> Usability:
    """For a guest, its slot is asked too, and has the last word."""
    claim = memory.claim(target)
    if standing is None and claim and claim.is_guest and claim.span():
        memory.follow_up(claim.meets_at, LookupGuest, target, claim.slot)
    return usability(memory, target, standing)


def usability(memory: Memory, target: str, standing: GuestStanding | None = None) -> Usability:
    if target.startswith(SKILL_PREFIX) and (skill := load_skill(memory, target)):
        found = Usability(target, skill.withheld, depends_on=skill.depends_on)
    elif claim := memory.claim(target):
        found = _of_claim(memory, replace(claim, standing=standing or claim.standing))
    else:
        return Usability(target, "missing")
    add_guard(memory, found)
    return found


def _of_claim(memory: Memory, claim: StoredClaim) -> Usability:
    if not claim.documents.total:
        if claim.generation > 0:  # it was erased
            return Usability(claim.claim_id, "missing")
        return Usability(claim.claim_id, "failed" if claim.admissible else "untrusted")
    span = memory.locate(claim)
    until = FOREVER if claim.valid_to is None else claim.valid_to
    if span:
        until = span.until
    reasons = {
        "retracted": claim.retracted,
        "failed": claim.failed >= claim.made or (claim.level is not None and claim.usable_level is None),
        "not_yet_valid": claim.valid_from is not None and claim.valid_from > memory.stage.now,
        "superseded": until <= memory.stage.now,
        "contested": bool(span and memory.has_rival_now(claim, span)) or claim.refuted,
        "untrusted": claim.level is None,
    }
    withheld = next((reason for reason, applies in reasons.items() if applies), None)
    return Usability(
        id=claim.claim_id,
        withheld=withheld,
        outranks_rivals=withheld == "contested" and _outranks_rivals(memory, claim, span),
        level=claim.usable_level or claim.level or "C",
        independent_sources=claim.groups.count,
        depends_on=claim.depends_on,
        good_until=None if until == FOREVER else until,
        text=claim.wording.text[:_LONGEST_TEXT] if claim.wording else None,
        text_origins=[*claim.wording.documents[:1], run_name(claim.wording.run_id)] if claim.wording else [],
    )


def _outranks_rivals(memory: Memory, claim: StoredClaim, span: Span | None) -> bool:
    if claim.usable_level not in ("A", "B") or memory.is_strongly_refuted(claim):
        return False
    return span is None or not memory.has_strong_rival_now(claim, span)
