"""A slot's timeline in the state, and who must be told when it changes.

A claim is stored on the partition that its id names, and its slot lies on the one that its meeting key names. For most
claims those are under one subject. The others are guests: the slot keeps their span, and sends back their standing.
"""

from collections.abc import Callable
from typing import Any, Protocol

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.items import FOREVER, AnySubRequest, Compact, GuestStanding, SetStanding, Span
from evidence_ledger.checks.stages.keys import WeighKeys
from evidence_ledger.checks.stages.state import State
from evidence_ledger.checks.stages.weigh import timeline
from evidence_ledger.checks.stages.weigh.claims import StoredClaim


class Claims(Protocol):
    """What a slot needs of `Memory`."""

    state: State

    def key(self, kind: bytes, name: str) -> bytes: ...

    def claim(self, claim_id: str) -> StoredClaim | None: ...

    def save(self, claim: StoredClaim) -> None: ...

    def announce(self, claim: StoredClaim, span: Span | None) -> None: ...

    def follow_up(self, owner: str, kind: type[AnySubRequest], *fields: Any) -> None: ...


class _Guest(Compact):
    """It stays when the guest leaves, so that a placement that was overtaken cannot bring it back."""

    placement: int = 0
    span: Span | None = None
    standing: GuestStanding | None = None
    standing_version: int = 0
    is_overruled: bool = False
    """It has lost a resolution, and its own partition has yet to retract it."""


_spans = msgspec.msgpack.Decoder(list[Span])
_guest = msgspec.msgpack.Decoder(_Guest)
_text = msgspec.msgpack.Decoder(str)


class Slot:
    """The values of one subject and predicate."""

    def __init__(self, claims: Claims, name: str) -> None:
        self._claims = claims
        self._state = claims.state
        self._name = name
        self._key = claims.key(WeighKeys.SLOT, name)
        self.spans = self._state.get(self._key, _spans) or []

    def locate(self, claim_id: str, span_of_claim: Callable[[], Span | None]) -> Span | None:
        """Where a claim stands, also if it had to make room for later values."""
        span = self._find(claim_id)
        if span is None:
            span = span_of_claim()
            if span:
                timeline.compare(span, self.spans)
        return span

    def locate_guest(self, claim_id: str) -> Span | None:
        return self.locate(claim_id, lambda: self._span_of_guest(claim_id))

    def standing_of(self, guest_id: str, at: int | None = None) -> GuestStanding | None:
        """With `at`, only the values that hold at that time count as its rivals."""
        span = self.locate_guest(guest_id)
        if span is None:
            return None
        others = self.spans
        if at is not None:
            others = timeline.holding_at(at, others)
        rivals = [] if span.position == "current" else timeline.rivals_of(span, others)
        has_strong_rival = timeline.has_strong_rival(span, others)
        return GuestStanding(span.until, span.position, list(span.agrees_with), rivals, has_strong_rival)

    def update(self, claim_id: str, span: Span | None) -> None:
        """Put a span in place of its claim's former one, and tell the other claims that this moves."""
        former = self._find(claim_id)
        if span is former or (span and former and span.says_the_same(former)):
            return
        evicted = None
        if span is None:
            timeline.remove(claim_id, self.spans)
        elif self.spans:
            evicted = self._insert(span)
        else:
            span.until = span.end
            self.spans.append(span)
        if former and (span is None or span.level != former.level):
            self._refill(former)
        self._state.put(self._key, self.spans)
        if former or len(self.spans) > 1:
            self._announce_moves(timeline.settle(self.spans), claim_id)
        for each in [*self.spans, evicted]:
            if each and each.is_guest:
                self._send_standing(each.claim_id)

    def place_guest(self, claim_id: str, span: Span | None, placement: int) -> None:
        guest = self._load_guest(claim_id)
        is_latest = placement > guest.placement
        if is_latest:
            guest.placement = placement
            guest.span = span
        if span is None:  # its retraction, even if a reinstatement has overtaken that
            guest.is_overruled = False
        if is_latest or span is None:
            self._store_guest(claim_id, guest)

    def overrule_guest(self, claim_id: str) -> None:
        """Take it off the timeline at once, so that no resolution can be settled for it meanwhile."""
        guest = self._load_guest(claim_id)
        guest.is_overruled = True
        self._store_guest(claim_id, guest)

    def is_guest(self, claim_id: str) -> bool:
        return self._load_guest(claim_id).span is not None

    def is_overruled(self, guest_id: str) -> bool:
        return self._load_guest(guest_id).is_overruled

    def _store_guest(self, claim_id: str, guest: _Guest) -> None:
        if guest.span is None or guest.is_overruled:
            guest.standing = None  # so that it is sent again if the guest comes back
        self._state.put(self._guest_key(claim_id), guest)
        self.update(claim_id, self._span_of_guest(claim_id))

    def _find(self, claim_id: str) -> Span | None:
        for span in self.spans:
            if span.claim_id == claim_id:
                return span
        return None

    def _insert(self, span: Span) -> Span | None:
        evicted = timeline.insert(span, self.spans)
        if evicted:
            latest_first = (FOREVER - evicted.start).to_bytes(8) + bytes(255 - b for b in evicted.claim_id.encode())
            self._state.put(self._overflow_prefix(evicted) + latest_first, evicted.claim_id)
        return evicted

    def _overflow_prefix(self, span: Span) -> bytes:
        return self._claims.key(WeighKeys.OVERFLOW, self._name + span.level)

    def _refill(self, former: Span) -> None:
        """Give a freed place to the latest value that had to make room, which may still be a rival."""
        while sum(span.level == former.level for span in self.spans) == timeline.SPANS_PER_LEVEL - 1:
            keys = self._state.keys(self._overflow_prefix(former), 1)
            if not keys:
                return
            claim_id = self._state.get(keys[0], _text) or ""
            self._state.delete(keys[0])
            if claim_id == former.claim_id:
                continue
            span = self._span_of_guest(claim_id) or self._span_of_resident(claim_id)
            if span and span.level == former.level:
                self._insert(span)

    def _span_of_resident(self, claim_id: str) -> Span | None:
        claim = self._claims.claim(claim_id)
        if claim is None or claim.is_guest or claim.slot != self._name:
            return None
        return claim.span()

    def _announce_moves(self, moved: list[Span], cause: str) -> None:
        for span in moved:
            if span.claim_id == cause or span.is_guest:
                continue
            other = self._claims.claim(span.claim_id)
            if other and other.status(span) != other.announced:
                self._claims.announce(other, span)
                self._claims.save(other)

    def _send_standing(self, claim_id: str) -> None:
        standing = self.standing_of(claim_id)
        assert standing is not None
        guest = self._load_guest(claim_id)
        if standing != guest.standing:
            guest.standing = standing
            guest.standing_version += 1
            self._state.put(self._guest_key(claim_id), guest)
            self._claims.follow_up(claim_id, SetStanding, claim_id, self._name, standing, guest.standing_version)

    def _span_of_guest(self, claim_id: str) -> Span | None:
        """A copy, as the timeline changes its spans in place."""
        guest = self._load_guest(claim_id)
        if guest.span is None or guest.is_overruled:
            return None
        return replace(guest.span, agrees_with=[])

    def _load_guest(self, claim_id: str) -> _Guest:
        return self._state.get(self._guest_key(claim_id), _guest) or _Guest()

    def _guest_key(self, claim_id: str) -> bytes:
        return self._claims.key(WeighKeys.GUEST, self._name + claim_id)
