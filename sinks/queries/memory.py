"""What is held about a subject, on either clock (X5)."""

from datetime import datetime
from typing import Any

from evidence_ledger.sinks.tenancy import TenantDatabase

Row = dict[str, Any]

_ATTEMPTS_PER_CLAIM = 20
_PASSAGES_PER_CLAIM = 5

_CLAIMS = """
SELECT * EXCEPT (tenant)
FROM claim_status_at(subject = {subject:String}, at = {at:String}, known_at = {known_at:String})
ORDER BY slot, level, independent_sources DESC, claim_id
"""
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
ORDER BY stance = 'unconfirmed', level, stance, retrieved_at
LIMIT {_PASSAGES_PER_CLAIM} BY claim_id
"""


def claims_about(database: TenantDatabase, subject_key: str, at: datetime, known_at: datetime) -> list[Row]:
    """Rivals next to each other, best first, each with a few of its passages."""
    parameters = {"subject": subject_key, "at": _sql_time(at), "known_at": _sql_time(known_at)}
    claims: dict[str, Row] = {row["claim_id"]: row | {"evidence": []} for row in database.rows(_CLAIMS, parameters)}
    for row in database.rows(_PASSAGES, parameters | {"ids": list(claims)}) if claims else ():
        claims[row.pop("claim_id")]["evidence"].append(row)
    return list(claims.values())


def _sql_time(time: datetime) -> str:
    return time.replace(tzinfo=None).isoformat(sep=" ")
