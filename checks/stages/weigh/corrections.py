"""Taking things back: retraction and its undoing (X6), failed attempts (F5) and erasure (E1)."""

from msgspec.structs import replace

from evidence_ledger.checks.stages.items import NEVER, WithdrawSupport, Wording
from evidence_ledger.checks.stages.weigh import freshness
from evidence_ledger.checks.stages.weigh.claims import StoredClaim, Tally
from evidence_ledger.checks.stages.weigh.memory import Memory


def retract(memory: Memory, claim: StoredClaim) -> None:
    if not claim.retracted:
        claim.retracted = True
        memory.revise(claim)


def reinstate(memory: Memory, claim: StoredClaim) -> None:
    """The claim takes its place again, so it contests the rivals that still stand."""
    if claim.retracted:
        claim.retracted = False
        claim.compared = False  # it lost the opponents that the judge had found
        memory.revise(claim)
        freshness.resume_guard(memory, claim.claim_id)


def withdraw_support(memory: Memory, withdrawal: WithdrawSupport) -> None:
    claim = memory.claim(withdrawal.claim_id)
    if claim is None:
        return
    if withdrawal.erased_run is None or not withdrawal.had_failed:
        claim.back(withdrawal.level, -1)
    if withdrawal.erased_run is None:
        claim.failed += 1
    else:
        _take_back(memory, claim, withdrawal)
    memory.save(claim)


def _take_back(memory: Memory, claim: StoredClaim, withdrawal: WithdrawSupport) -> None:
    """An erased attempt no longer counts, and nor does what it alone cited."""
    claim.made -= 1
    claim.failed -= withdrawal.had_failed
    claim.keep_wordings([each for each in claim.wordings if each.run_id != withdrawal.erased_run])
    lost = sum(memory.uncite(claim, document, once=True) for document in withdrawal.documents)
    if claim.made <= 0 or (lost and not claim.documents.total):
        _forget(memory, claim)
    elif claim.documents.total:
        memory.revise(claim, worded=True)


def erase_claim(memory: Memory, claim_id: str) -> None:
    claim = memory.claim(claim_id) or StoredClaim(claim_id)
    claim.banned = True
    _forget(memory, claim)
    memory.save(claim)


def erase_source(memory: Memory, document: str) -> bool:
    """From some of the claims that cite it. Returns whether more may be left."""
    citing = memory.claims_citing(document, memory.stage.erased_at_a_time)
    for claim_id in citing:
        claim = memory.claim(claim_id) or StoredClaim(claim_id)
        memory.uncite(claim, document)
        left = [_without(document, wording) for wording in claim.wordings]
        claim.keep_wordings([wording for wording in left if wording.documents])
        if claim.documents.total:
            memory.revise(claim, worded=True)
        else:
            _forget(memory, claim)
            memory.save(claim)
    return len(citing) == memory.stage.erased_at_a_time


def _without(document: str, wording: Wording) -> Wording:
    return replace(wording, documents=[each for each in wording.documents if each != document])


def _forget(memory: Memory, claim: StoredClaim) -> None:
    """Leave the id and nothing that says what was claimed."""
    claim.groups.clear(memory.state, memory.groups_prefix(claim))
    claim.documents = Tally()
    claim.value = None
    claim.keep_wordings([])
    claim.read_at = claim.attested = NEVER
    claim.limit_dismissals()
    claim.backing = [0] * len(claim.backing)
    claim.generation += 1
    if claim.announced not in (None, "erased"):
        memory.revise(claim)
