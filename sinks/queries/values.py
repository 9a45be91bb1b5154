"""Where a value came from, and which steps used it."""

from collections.abc import Iterator
from typing import Any

from evidence_ledger.checks.text import value_key
from evidence_ledger.sinks.tenancy import TenantDatabase

_COLUMNS = """
    run_id, step_id, attempt, verdict, text, location,
    origin_step_id, origin_attempt, origin_role, origin_document, origin_trust, recorded_at
"""
_USES = f"""
SELECT * FROM (
    SELECT {_COLUMNS}, 'traced' AS how, working FROM traced_values WHERE value = {{value:String}}
    UNION ALL
    SELECT {_COLUMNS}, reason AS how, '' AS working FROM findings WHERE value = {{value:String}}
)
ORDER BY recorded_at, location
"""


def uses_of(database: TenantDatabase, written: str) -> Iterator[dict[str, Any]]:
    """In every run of the tenant, however the value was spelt there."""
    key = value_key(written)
    if key:  # an erased value is empty too
        for row in database.rows(_USES, {"value": key}):
            yield {"type": "value", **row}
