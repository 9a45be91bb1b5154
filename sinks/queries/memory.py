"""What is held about a subject, on either clock (X5)."""

from datetime import datetime
from typing import Any

from evidence_ledger.sinks.queries.claim_status import CLAIM_STATUS, add_gate_answers, selection
from evidence_ledger.sinks.tenancy import TenantDatabase

Row = dict[str, Any]

_ATTEMPTS_PER_CLAIM = 20
_PASSAGES_PER_CLAIM = 5

_CLAIMS = f"""
SELECT * EXCEPT (tenant) FROM {CLAIM_STATUS} WHERE has_begun
ORDER BY slot, level, independent_sources DESC, claim_id
"""
_PRIVATE_COLUMNS = ("has_begun", "changed_at", "is_refuted", "timeline_status", "timeline_rivals")
# For and against take turns, so that many passages of one kind never hide the other.
_PASSAGES = f"""
SELECT claim_id, level, stance, ifNull(url, locator) AS source, passage, published_at, retrieved_at
FROM (
    SELECT * FROM evidence
    WHERE has({{ids:Array(String)}}, claim_id) AND level != 'D' AND run_id IN (
        SELECT run_id FROM change_log WHERE claim_id IN {{ids:Array(String)}}
        ORDER BY sequence LIMIT {_ATTEMPTS_PER_CLAIM} BY claim_id
    ) AND recorded_at <= toDateTime64({{known_at:String}}, 6, 'UTC')
    ORDER BY recorded_at LIMIT 1 BY claim_id, document, stance
)
ORDER BY stance = 'unconfirmed', row_number() OVER (PARTITION BY claim_id, stance ORDER BY level, retrieved_at), stance
LIMIT {_PASSAGES_PER_CLAIM} BY claim_id
"""


def claims_about(
    database: TenantDatabase, subject_key: str, at: datetime | None, known_at: datetime | None
) -> list[Row]:
    """Rivals next to each other, best first, each with a few of its passages. For now, with the gate's answer."""
    parameters = selection(subject=subject_key, at=at, known_at=known_at)
    claims: dict[str, Row] = {row["claim_id"]: row | {"evidence": []} for row in database.rows(_CLAIMS, parameters)}
    if not claims:
        return []
    if at is None and known_at is None:
        add_gate_answers(database, claims.values())
    for row in database.rows(_PASSAGES, parameters | {"ids": list(claims)}):
        claims[row.pop("claim_id")]["evidence"].append(row)
    return [{name: claim[name] for name in claim if name not in _PRIVATE_COLUMNS} for claim in claims.values()]
