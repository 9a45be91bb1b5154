"""One tenant's stored claims, for the time of one item. Each change is announced on `changes` (X7)."""

from datetime import datetime

import msgspec

from evidence_ledger.checks.stages.items import FOREVER, NEVER, Citation, SubRequest
from evidence_ledger.checks.stages.keys import WeighKeys, attempt_of, request_id_of
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.weigh import timeline
from evidence_ledger.checks.stages.weigh.claims import StoredClaim
from evidence_ledger.checks.stages.weigh.groups import INLINE_PIECES
from evidence_ledger.checks.stages.weigh.spill import Spill
from evidence_ledger.checks.stages.weigh.timeline import Span
from evidence_ledger.checks.text import Piece
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import ClaimChange, Level
from evidence_ledger.schemas.times import from_micros

_claim = msgspec.msgpack.Decoder(StoredClaim)
_spans = msgspec.msgpack.Decoder(list[Span])
_citation = msgspec.msgpack.Decoder(tuple[int, Level | None, bool, int])
_text = msgspec.msgpack.Decoder(str)


class Memory:
    def __init__(self, stage: Stage, cause: SubRequest) -> None:
        self.stage, self.state, self._cause = stage, stage.state, cause
        self.tenant = cause.tenant

    def key(self, kind: bytes, name: str) -> bytes:
        return kind + f"{self.tenant}\0{name}".encode()

    def claim(self, claim_id: str) -> StoredClaim | None:
        return self.state.get(self.key(WeighKeys.CLAIM, claim_id), _claim)

    def save(self, claim: StoredClaim) -> None:
        self.state.put(self.key(WeighKeys.CLAIM, claim.claim_id), claim)

    def claims_beginning(self, prefix: str, limit: int) -> list[str]:
        return self._names(WeighKeys.CLAIM, prefix, limit)

    def claims_citing(self, document: str) -> list[str]:
        return [name.removeprefix(document) for name in self._names(WeighKeys.CITATION, document, None)]

    def _names(self, kind: bytes, prefix: str, limit: int | None) -> list[str]:
        start = len(self.key(kind, ""))
        return [key[start:].decode() for key in self.state.keys(self.key(kind, prefix), limit)]

    def groups_prefix(self, claim: StoredClaim) -> bytes:
        return self.key(WeighKeys.GROUPS, claim.claim_id)

    def some_pieces(self, claim: StoredClaim) -> list[Piece]:
        """Its first few, which bounds the work."""
        groups = claim.groups
        spill = Spill(self.state, self.groups_prefix(claim), groups.spilled, groups.index_entries)
        return groups.inline + [spill.piece(number) for number in range(min(groups.spilled, INLINE_PIECES))]

    def cite(self, claim: StoredClaim, citation: Citation) -> None:
        """Count a document once for a claim, at the best that it has ever done for it (C5)."""
        key = self.key(WeighKeys.CITATION, citation.document + claim.claim_id)
        known, times = self._cited(claim, key) if claim.documents.total else (None, 0)
        if known:
            level = min(filter(None, (known.level, citation.level)), default=None)
            citation = Citation("", level, known.refutes or citation.refutes)
            claim.documents.add(known, -1)
        claim.documents.add(citation, 1)
        self.state.put(key, (claim.generation, citation.level, citation.refutes, times + 1))

    def _cited(self, claim: StoredClaim, key: bytes) -> tuple[Citation | None, int]:
        """What a document does for the claim, and how often it was cited."""
        generation, level, refutes, times = self.state.get(key, _citation) or (None, None, False, 0)
        return (Citation("", level, refutes), times) if generation == claim.generation else (None, 0)

    def uncite(self, claim: StoredClaim, document: str, *, once: bool = False) -> bool:
        """Take back every citation of a document, or one. Returns whether the claim has lost it."""
        key = self.key(WeighKeys.CITATION, document + claim.claim_id)
        known, times = self._cited(claim, key)
        if known and once and times > 1:
            self.state.put(key, (claim.generation, known.level, known.refutes, times - 1))
            return False
        if known:
            claim.documents.add(known, -1)
            claim.dismissed = min(claim.dismissed, claim.documents.refuting)
            claim.groups.remove(self.state, self.groups_prefix(claim), document)
        self.state.delete(key)
        return known is not None

    def spans(self, slot: str) -> list[Span]:
        return self.state.get(self.key(WeighKeys.SLOT, slot), _spans) or []

    def locate(self, claim: StoredClaim) -> Span | None:
        """Where the claim stands now."""
        spans = self.spans(claim.slot)
        for span in spans:
            if span.claim_id == claim.claim_id:
                return span
        if outside := claim.span():
            timeline.compare(outside, spans)
        return outside

    def rivals(self, claim: StoredClaim, span: Span) -> list[str]:
        in_slot = [] if span.position == "current" else timeline.rivals_of(span, self.spans(claim.slot))
        return in_slot + claim.opposed

    def place(self, claim: StoredClaim) -> Span | None:
        """Bring the timeline up to date with the claim, and announce what that does to other claims."""
        spans, span = self.spans(claim.slot), claim.span()
        former = next((each for each in spans if each.claim_id == claim.claim_id), None) if spans else None
        if span is former or (span and former and span.says_the_same(former)):
            return former
        if span is None:
            timeline.remove(claim.claim_id, spans)
        elif not spans:
            span.until, spans = span.end, [span]
        else:
            self._insert(claim.slot, span, spans)
        if former and (span is None or span.level != former.level):
            self._refill(claim, former, spans)
        self.state.put(self.key(WeighKeys.SLOT, claim.slot), spans)
        if former or len(spans) > 1:
            self._announce_moves(timeline.settle(spans), claim)
        return span and self.locate(claim)

    def _insert(self, slot: str, span: Span, spans: list[Span]) -> None:
        if evicted := timeline.insert(span, spans):
            latest_first = (FOREVER - evicted.start).to_bytes(8) + bytes(255 - b for b in evicted.claim_id.encode())
            self.state.put(self.key(WeighKeys.OVERFLOW, slot + evicted.level) + latest_first, evicted.claim_id)

    def _refill(self, leaving: StoredClaim, former: Span, spans: list[Span]) -> None:
        """Give a freed place to the latest value that had to make room, which may still be a rival."""
        prefix = self.key(WeighKeys.OVERFLOW, leaving.slot + former.level)
        while sum(span.level == former.level for span in spans) == timeline.SPANS_PER_LEVEL - 1:
            keys = self.state.keys(prefix, 1)
            if not keys:
                return
            claim_id = self.state.get(keys[0], _text) or ""
            self.state.delete(keys[0])
            claim = self.claim(claim_id) if claim_id != leaving.claim_id else None
            if claim and (span := claim.span()) and span.level == former.level:
                self._insert(leaving.slot, span, spans)

    def _announce_moves(self, moved: list[Span], cause: StoredClaim) -> None:
        for span in moved:
            other = self.claim(span.claim_id) if span.claim_id != cause.claim_id else None
            if other and other.status(span) != other.announced:
                self.announce(other, span)
                self.save(other)

    def revise(self, claim: StoredClaim) -> None:
        """Save and announce a claim that a correction has changed."""
        self.announce(claim, self.place(claim))
        self.save(claim)

    def _free_opponents(self, claim: StoredClaim) -> None:
        opponents, claim.opposed = claim.opposed, []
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
        if worded and (wording := claim.wording):
            change.subject_key, change.text, change.subject = wording.subject_key, wording.text, wording.subject
            change.predicate, change.value = wording.predicate, wording.value
        attempt = attempt_of(self._cause.event_key)
        if attempt:
            _, change.run_id, change.step_id, change.attempt = attempt
        else:
            change.request_id = request_id_of(self._cause.event_key)
        claim.announced = status
        self.stage.publish(topics.CHANGES, claim.claim_id, change)


def _time(micros: int | None) -> datetime | None:
    return None if micros is None or micros == NEVER else from_micros(micros)
