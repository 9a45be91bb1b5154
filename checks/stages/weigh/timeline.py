"""The values of one subject and predicate over world time (X3, X4).

Everything here is a function of the set of spans, so the order of their arrival leaves no trace. The SQL view
`claim_status_at` asks the same of any past day, and a test holds the two together.
"""

from evidence_ledger.checks.stages.items import NEVER, Position, Span
from evidence_ledger.checks.text import conflict

SPANS_PER_LEVEL = 16
"""A claim is compared with this many of the latest values at each level, which bounds the work (invariant 6)."""


def recency(span: Span) -> tuple[int, str]:
    return span.start, span.claim_id


def differs(span: Span, other: Span) -> bool:
    return other.claim_id != span.claim_id and other.claim_id not in span.agrees_with


def succeeds(later: Span, earlier: Span) -> bool:
    """A value without a start is earlier only if no source vouches for it from the new `valid_from` on."""
    if later.level > earlier.level or later.start >= earlier.end:
        return False
    if earlier.start == NEVER:
        return later.declared and later.start > earlier.attested
    return later.start > earlier.start


def rivals_of(span: Span, spans: list[Span]) -> list[str]:
    return [other.claim_id for other in spans if _overlap(span, other) and differs(span, other)]


def holding_at(time: int, spans: list[Span]) -> list[Span]:
    """A reading has begun whatever its date, as the clock of its producer may be ahead."""
    return [span for span in spans if time < span.until and (span.start <= time or not span.declared)]


def has_strong_rival(span: Span, spans: list[Span]) -> bool:
    """One at level A or B."""
    return bool(rivals_of(span, [other for other in spans if other.level != "C"]))


def supersedes(span: Span, spans: list[Span]) -> bool:
    return any(other.until == span.start and succeeds(span, other) and differs(span, other) for other in spans)


def _overlap(span: Span, other: Span) -> bool:
    return span.start < other.until and other.start < span.until


def compare(span: Span, spans: list[Span]) -> None:
    """Work out where a span would stand among others, without changing them."""
    span.agrees_with = sorted(
        other.claim_id for other in spans if other.claim_id != span.claim_id and not conflict(span.value, other.value)
    )
    _end(span, spans)
    span.position = _position(span, spans)


def insert(span: Span, spans: list[Span]) -> Span | None:
    """Add a span, in place of its claim's former one. Returns the span that had to make room."""
    remove(span.claim_id, spans)
    compare(span, spans)
    for other in spans:
        if other.claim_id in span.agrees_with:
            other.agrees_with = sorted([*other.agrees_with, span.claim_id])
    spans.append(span)
    spans.sort(key=recency)
    peers = [other for other in spans if other.level == span.level]
    return remove(peers[0].claim_id, spans) if len(peers) > SPANS_PER_LEVEL else None


def remove(claim_id: str, spans: list[Span]) -> Span | None:
    gone = next((span for span in spans if span.claim_id == claim_id), None)
    if gone:
        spans.remove(gone)
        for other in spans:
            if claim_id in other.agrees_with:
                other.agrees_with.remove(claim_id)
    return gone


def settle(spans: list[Span]) -> list[Span]:
    """Bring every end and position up to date. Returns the spans whose position changed."""
    dated = [span for span in spans if span.start != NEVER]
    for span in spans:
        _end(span, dated)
    moved = []
    for span in spans:
        position = _position(span, spans)
        if position != span.position:
            span.position = position
            moved.append(span)
    return moved


def _end(span: Span, in_order: list[Span]) -> None:
    span.until = span.end
    for other in in_order:
        if other.start > span.start and succeeds(other, span) and differs(span, other):
            span.until = other.start
            return


def _position(span: Span, spans: list[Span]) -> Position:
    if span.until < span.end:
        return "superseded"
    return "contested" if any(_overlap(span, other) and differs(span, other) for other in spans) else "current"
