"""One tenant's stored claims, for the time of one item. Each change is announced on `changes` (X7)."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.identity.ids import owner_of
from evidence_ledger.checks.stages.items import NEVER, AnySubRequest, Citation, Compact, PlaceGuest, Span
from evidence_ledger.checks.stages.keys import WeighKeys, attempt_of, request_id_of
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.weigh import timeline
from evidence_ledger.checks.stages.weigh.claims import StoredClaim, meets_elsewhere
from evidence_ledger.checks.stages.weigh.groups import INLINE_PIECES
from evidence_ledger.checks.stages.weigh.slots import Slot
from evidence_ledger.checks.stages.weigh.spill import Spill
from evidence_ledger.checks.text import MeetingKey, Piece
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import ClaimChange, Level
from evidence_ledger.schemas.times import from_micros


class _Cited(Compact, omit_defaults=True):
    """What one document does for one claim, and how often it was cited."""

    generation: int
    level: Level | None
    refutes: bool
    times: int
    refutes_at_level_c: bool = False

    def citation(self) -> Citation:
        return Citation("", self.level, self.refutes, self.refutes_at_level_c)


_claim = msgspec.msgpack.Decoder(StoredClaim)
_citation = msgspec.msgpack.Decoder(_Cited)


class Memory:
    """Claims with their citations, and their places in slots."""

    def __init__(self, stage: Stage, cause: AnySubRequest) -> None:
        self.stage = stage
        self.state = stage.state
        self._cause = cause
        self.follow_ups: list[tuple[int, AnySubRequest]] = []
        self.tenant = cause.tenant

    def key(self, kind: bytes, name: str) -> bytes:
        return kind + f"{self.tenant}\0{name}".encode()

    def claim(self, claim_id: str) -> StoredClaim | None:
        return self.state.get(self.key(WeighKeys.CLAIM, claim_id), _claim)

    def save(self, claim: StoredClaim) -> None:
        self.state.put(self.key(WeighKeys.CLAIM, claim.claim_id), claim)

    def claims_beginning(self, prefix: str, limit: int) -> list[str]:
        return self._names(WeighKeys.CLAIM, prefix, limit)

    def claims_citing(self, document: str, limit: int) -> list[str]:
        return [name.removeprefix(document) for name in self._names(WeighKeys.CITATION, document, limit)]

    def _names(self, kind: bytes, prefix: str, limit: int) -> list[str]:
        start = len(self.key(kind, ""))
        return [key[start:].decode() for key in self.state.keys(self.key(kind, prefix), limit)]

    def groups_prefix(self, claim: StoredClaim) -> bytes:
        return self.key(WeighKeys.GROUPS, claim.claim_id)

    def some_pieces(self, claim: StoredClaim) -> list[Piece]:
        """Its first few, which bounds the work."""
        groups = claim.groups
        spill = Spill(self.state, self.groups_prefix(claim), groups.spilled, groups.paged_entries)
        return groups.inline + [spill.piece(number) for number in range(min(groups.spilled, INLINE_PIECES))]

    def cite(self, claim: StoredClaim, citation: Citation) -> None:
        """Count a document once for a claim, at the best that it has ever done for it (C5)."""
        key = self.key(WeighKeys.CITATION, citation.document + claim.claim_id)
        cited = _Cited(claim.generation, citation.level, citation.refutes, 1, citation.refutes_at_level_c)
        known = self._cited(claim, key) if claim.documents.total else None
        if known:
            refuting = [each for each in (known, cited) if each.refutes]
            cited.level = min(filter(None, (known.level, cited.level)), default=None)
            cited.refutes = bool(refuting)
            cited.refutes_at_level_c = bool(refuting) and all(each.refutes_at_level_c for each in refuting)
            cited.times += known.times
            claim.documents.add(known.citation(), -1)
        claim.documents.add(cited.citation(), 1)
        self.state.put(key, cited)

    def _cited(self, claim: StoredClaim, key: bytes) -> _Cited | None:
        cited = self.state.get(key, _citation)
        return cited if cited and cited.generation == claim.generation else None

    def uncite(self, claim: StoredClaim, document: str, *, once: bool = False) -> bool:
        """Take back every citation of a document, or one. Returns whether the claim has lost it."""
        key = self.key(WeighKeys.CITATION, document + claim.claim_id)
        known = self._cited(claim, key)
        if known and once and known.times > 1:
            self.state.put(key, replace(known, times=known.times - 1))
            return False
        if known:
            claim.documents.add(known.citation(), -1)
            claim.limit_dismissals()
            claim.groups.remove(self.state, self.groups_prefix(claim), document)
        self.state.delete(key)
        return known is not None

    def follow_up(self, owner: str, kind: type[AnySubRequest], *fields: Any) -> None:
        """Have the gate send a sub-request to the partition that owns a claim or a subject."""
        cause = self._cause
        sub_request = kind(self.stage.now, self.tenant, cause.event_key, cause.gate, 0, *fields)
        self.follow_ups.append((owner_of(owner, self.stage.partitions), sub_request))

    def ask_again(self) -> None:
        """Have the gate send the item at hand once more, for work that is done in pieces."""
        self.follow_ups.append((self.stage.partition, self._cause))

    def locate(self, claim: StoredClaim) -> Span | None:
        """Where the claim stands now."""
        if not claim.is_guest:
            return self.slot(claim.slot).locate(claim.claim_id, claim.span)
        span = claim.span()
        if span:
            span.until = span.end
        if span and claim.standing:
            span.until = claim.standing.until
            span.position = claim.standing.position
            span.agrees_with = claim.standing.agrees_with
        return span

    def rivals(self, claim: StoredClaim, span: Span) -> list[str]:
        """At any time of its validity."""
        if claim.is_guest and claim.standing:
            return claim.standing.rivals + claim.opposed
        if span.position == "current":
            return list(claim.opposed)
        return timeline.rivals_of(span, self.slot(claim.slot).spans) + claim.opposed

    def has_rival_now(self, claim: StoredClaim, span: Span) -> bool:
        """One that has ended, or has not begun, is no reason to withhold a claim."""
        if claim.is_guest:
            return claim.standing is not None and bool(claim.standing.rivals)
        return span.position != "current" and bool(timeline.rivals_of(span, self._holding_now(claim)))

    def has_strong_rival_now(self, claim: StoredClaim, span: Span) -> bool:
        """One at level A or B."""
        if claim.is_guest:
            return claim.standing is not None and claim.standing.has_strong_rival
        return timeline.has_strong_rival(span, self._holding_now(claim))

    def _holding_now(self, claim: StoredClaim) -> list[Span]:
        return timeline.holding_at(self.stage.now, self.slot(claim.slot).spans)

    def is_strongly_refuted(self, claim: StoredClaim) -> bool:
        """By a document at level A or B, or by such a claim that the judge found to say the opposite."""
        opponents = filter(None, map(self.claim, claim.opposed))
        return claim.is_strongly_refuted or any(other.level in ("A", "B") for other in opponents)

    def slot(self, name: str) -> Slot:
        return Slot(self, name)

    def place(self, claim: StoredClaim) -> Span | None:
        """Bring the timeline up to date with the claim, and announce what that does to other claims."""
        self._set_span(claim, claim.span())
        return self.locate(claim)

    def move(self, claim: StoredClaim, key: MeetingKey) -> None:
        """Give the claim a meeting key, and take it off any other timeline. It must be placed afterwards."""
        if claim.slot != key.slot and claim.documents.total:
            self._set_span(claim, None)
        if claim.slot != key.slot or claim.value is None or claim.value.key != key.value.key:
            claim.value = key.value
        if claim.slot != key.slot:
            claim.standing = None
            claim.standing_version = 0
        claim.slot = key.slot
        claim.meets_at = key.subject_prefix if meets_elsewhere(claim.claim_id, key.subject_prefix) else ""

    def _set_span(self, claim: StoredClaim, span: Span | None) -> None:
        if not claim.is_guest:
            self.slot(claim.slot).update(claim.claim_id, span)
            return
        claim.placements += 1
        is_erased = not claim.documents.total
        self.follow_up(claim.meets_at, PlaceGuest, claim.claim_id, claim.slot, span, claim.placements, is_erased)

    def revise(self, claim: StoredClaim, *, worded: bool = False) -> None:
        """Save and announce a claim that a correction has changed."""
        self.announce(claim, self.place(claim), worded=worded)
        self.save(claim)

    def _free_opponents(self, claim: StoredClaim) -> None:
        opponents = claim.opposed
        claim.opposed = []
        for other in filter(None, map(self.claim, opponents)):
            other.opposed.remove(claim.claim_id)
            self.announce(other, self.locate(other))
            self.save(other)

    def announce(
        self, claim: StoredClaim, span: Span | None, *, read_at: int | None = None, worded: bool = False
    ) -> None:
        if claim.opposed and (span is None or span.position == "superseded"):
            self._free_opponents(claim)
        status = claim.status(span)
        change = ClaimChange(
            tenant=self.tenant,
            claim_id=claim.claim_id,
            status=status,
            previous_status=claim.announced,
            level=claim.level or "C",
            independent_sources=claim.groups.count,
            depends_on=claim.depends_on,
            slot=claim.slot,
            multi_valued=claim.multi_valued,
            refuted=claim.refuted,
            valid_from=_time(claim.valid_from),
            valid_to=_time(claim.valid_to),
            read_at=_time(read_at),
            last_attested=_time(claim.attested),
        )
        if span:
            change.agrees_with = list(span.agrees_with)
            change.rivals = self.rivals(claim, span)
        if worded and claim.wording:
            change.subject_key = claim.wording.subject_key
            change.text = claim.wording.text
            change.subject = claim.wording.subject
            change.predicate = claim.wording.predicate
            change.value = claim.wording.value
        attempt = attempt_of(self._cause.event_key)
        if attempt:
            _, change.run_id, change.step_id, change.attempt = attempt
        else:
            change.request_id = request_id_of(self._cause.event_key)
        claim.announced = status
        self.stage.publish(topics.CHANGES, claim.claim_id, change)


def _time(micros: int | None) -> datetime | None:
    if micros is None or micros == NEVER:
        return None
    return from_micros(micros)
