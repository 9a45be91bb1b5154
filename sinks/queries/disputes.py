"""Contradictions: the claims that are rivals at one time, and claims that a passage refutes (X3)."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from evidence_ledger.schemas.times import to_micros
from evidence_ledger.sinks.queries.claim_status import CLAIM_STATUS, Row, selection
from evidence_ledger.sinks.tenancy import TenantDatabase

_CONTESTED = f"""
SELECT claim_id, slot, status, level, independent_sources, rivals, timeline_rivals, is_refuted, valid_from, valid_to,
    changed_at
FROM {CLAIM_STATUS} WHERE status = 'contested' OR timeline_status = 'contested'
"""


class Period(NamedTuple):
    """In world time, as ISO 8601. None is without limit."""

    valid_from: str | None = None
    valid_to: str | None = None

    @classmethod
    def shared_by(cls, claims: Iterable[Row]) -> "Period":
        starts, ends = zip(*((claim["valid_from"], claim["valid_to"]) for claim in claims), strict=True)
        return cls(max(filter(None, starts), default=None), min(filter(None, ends), default=None))


class Dispute(NamedTuple):
    """One contradiction."""

    key: str
    moment: int
    """Of its latest change, in microseconds."""
    period: Period
    claim_ids: list[str]
    """By level, and then by independent sources."""
    best_level: str


def open_disputes(database: TenantDatabase) -> list[Dispute]:
    """Those that hold now, for which claims are withheld."""
    contested = {claim["claim_id"]: claim for claim in _contested(database) if _is_open(claim)}
    groups: dict[str, list[Row]] = defaultdict(list)
    for claim in contested.values():
        for sides in _oppositions(claim, claim["rivals"], contested):
            groups[_slot_of(sides)] += sides
    return [_dispute(key, sides) for key, sides in groups.items()]


def disputes_of_other_times(database: TenantDatabase) -> list[Dispute]:
    """Those that have ended or not begun: one for each period in which claims overlap."""
    contested = {claim["claim_id"]: claim for claim in _contested(database)}
    groups: dict[str, list[Row]] = defaultdict(list)
    for claim in contested.values():
        for sides in _oppositions(claim, claim["timeline_rivals"], contested):
            if not all(map(_is_open, sides)):
                period = Period.shared_by(sides)
                groups[f"{_slot_of(sides)} {period.valid_from} {period.valid_to}"] += sides
    return [_dispute(key, sides) for key, sides in groups.items()]


def _contested(database: TenantDatabase) -> list[Row]:
    return database.rows(_CONTESTED, selection(disputed=True))


def _is_open(claim: Row) -> bool:
    return bool(claim["status"] == "contested")


def _oppositions(claim: Row, rivals: list[str], contested: dict[str, Row]) -> list[list[Row]]:
    """The claim with each of its rivals, and alone if a passage refutes it."""
    pairs = [[claim, contested[rival]] for rival in rivals if rival in contested]
    if claim["is_refuted"] and not pairs:
        return [[claim]]
    return pairs


def _slot_of(sides: list[Row]) -> str:
    """Claims that the semantic judge found to be opposites lie in two."""
    return str(min(side["slot"] for side in sides))


def _dispute(key: str, sides: list[Row]) -> Dispute:
    ranked = sorted(sides, key=rank)
    return Dispute(
        key=key,
        moment=to_micros(datetime.fromisoformat(max(side["changed_at"] for side in sides))),
        period=Period.shared_by(sides),
        claim_ids=list(dict.fromkeys(side["claim_id"] for side in ranked)),
        best_level=ranked[0]["level"],
    )


def rank(claim: Row) -> tuple[str, int, str]:
    """The best supported side sorts first (X3)."""
    return claim["level"], -claim["independent_sources"], claim["claim_id"]
