"""Settling a contradiction for one claim (X6).

Rivals may be stored on different partitions, but they have one slot. So the slot decides: of two opposite
resolutions, the first to reach it stands, and the other is refused.
"""

from collections.abc import Callable

from evidence_ledger.checks.stages.items import Overrule, ResolveGuest, Span, SubResult, Uphold, Usability
from evidence_ledger.checks.stages.weigh import timeline
from evidence_ledger.checks.stages.weigh.claims import StoredClaim
from evidence_ledger.checks.stages.weigh.corrections import retract
from evidence_ledger.checks.stages.weigh.memory import Memory

_MOST_NAMED = 1_000
_MOST_FOLLOW_UPS = 1_000


def resolve(memory: Memory, claim: StoredClaim, result: SubResult) -> None:
    """The result names the rivals that were retracted."""
    if claim.is_guest and claim.span():
        memory.follow_up(claim.meets_at, ResolveGuest, claim.claim_id, claim.slot)
        return
    _overrule_rivals(memory, claim.slot, lambda: memory.locate(claim), result)
    uphold(memory, claim.claim_id, result)


def resolve_guest(memory: Memory, item: ResolveGuest, result: SubResult) -> None:
    if memory.slot(item.slot).is_overruled(item.claim_id):
        result.refused = "retracted"
        return
    _overrule_rivals(memory, item.slot, lambda: memory.slot(item.slot).locate_guest(item.claim_id), result)
    memory.follow_up(item.claim_id, Uphold, item.claim_id)


def uphold(memory: Memory, claim_id: str, result: SubResult) -> None:
    """Set aside what speaks against the winner outside its slot: the judge's opposites, and refuting passages."""
    claim = memory.claim(claim_id)
    assert claim is not None
    if claim.retracted:
        result.refused = "retracted"
        return
    for opponent in list(claim.opposed):
        overrule(memory, opponent)
        _name_loser(result, opponent)
    claim = memory.claim(claim_id) or claim  # freed of its opponents
    if claim.refuted:
        claim.dismiss_refutations()
        memory.revise(claim)


def overrule(memory: Memory, claim_id: str) -> None:
    claim = memory.claim(claim_id)
    if claim and claim.documents.total:
        retract(memory, claim)


def _overrule_rivals(memory: Memory, slot_name: str, locate: Callable[[], Span | None], result: SubResult) -> None:
    """One at a time, as each retraction may free a place in the slot for an older rival."""
    losers: set[str] = set()
    while len(memory.follow_ups) < _MOST_FOLLOW_UPS:
        slot = memory.slot(slot_name)
        winner = locate()
        if winner is None:
            return
        rivals = [rival for rival in timeline.rivals_of(winner, slot.spans) if rival not in losers]
        if not rivals:
            return
        loser = rivals[0]
        if slot.is_guest(loser):
            slot.overrule_guest(loser)
            memory.follow_up(loser, Overrule, loser)
        else:
            overrule(memory, loser)
        losers.add(loser)
        _name_loser(result, loser)
    result.truncated = True


def _name_loser(result: SubResult, claim_id: str) -> None:
    if len(result.usable) < _MOST_NAMED:
        result.usable.append(Usability(claim_id, "retracted"))
