"""Claims whose slot lies under another subject (see `slots.py`), and the keying anew of stored claims."""

import msgspec

from evidence_ledger.checks.stages.items import Compact, Lookup, LookupGuest, Rekey, RekeyClaim, SetStanding, SubResult
from evidence_ledger.checks.stages.keys import WeighKeys
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.text import MEETING_VERSION, meeting_key

CLAIMS_A_ROUND = 200


class _Progress(Compact):
    """How far a partition has come through its claims."""

    version: int
    next_key: bytes | None
    """None at the end."""


_progress = msgspec.msgpack.Decoder(_Progress)


def set_standing(memory: Memory, item: SetStanding) -> None:
    claim = memory.claim(item.claim_id)
    if claim is None or claim.slot != item.slot or item.version <= claim.standing_version:
        return
    agreed_with = claim.standing.agrees_with if claim.standing else []
    claim.standing = item.standing
    claim.standing_version = item.version
    span = memory.locate(claim)
    if span and (claim.status(span) != claim.announced or span.agrees_with != agreed_with):
        memory.announce(claim, span)
    memory.save(claim)


def look_up_guest(memory: Memory, item: LookupGuest) -> None:
    standing = memory.slot(item.slot).standing_of(item.claim_id, at=memory.stage.now)
    if standing:
        memory.follow_up(item.claim_id, Lookup, item.claim_id, standing)


def rekey_some(stage: Stage, item: Rekey, result: SubResult) -> None:
    """Each claim gets a sub-request of its own, so that a fault in one costs no other."""
    progress = stage.state.get(WeighKeys.REKEYING, _progress)
    if progress is None or progress.version != MEETING_VERSION:
        progress = _Progress(MEETING_VERSION, b"")
    if progress.next_key is None:
        return
    keys = stage.state.keys(WeighKeys.CLAIM, CLAIMS_A_ROUND + 1, start=progress.next_key)
    progress.next_key = keys.pop() if len(keys) > CLAIMS_A_ROUND else None
    stage.state.put(WeighKeys.REKEYING, progress)
    for key in keys:
        tenant, claim_id = key.removeprefix(WeighKeys.CLAIM).decode().split("\0")
        result.follow_ups.append(
            (stage.partition, RekeyClaim(stage.now, tenant, item.event_key, item.gate, 0, claim_id))
        )
    if progress.next_key is not None:
        result.follow_ups.append((stage.partition, item))


def rekey_claim(memory: Memory, claim_id: str) -> None:
    """A claim whose wording was erased keeps the key that it has."""
    claim = memory.claim(claim_id)
    if claim is None or claim.wording is None or claim.value is None:
        return
    wording = claim.wording
    key = meeting_key(wording.text, wording.subject, wording.predicate, wording.value)
    if (key.slot, key.value.key) != (claim.slot, claim.value.key):
        memory.move(claim, key)
        memory.revise(claim)
