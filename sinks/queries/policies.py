"""The policies that have been put in force."""

from evidence_ledger.schemas.commands import MESSAGE_SIZE
from evidence_ledger.schemas.requests import ALL_TENANTS
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.tenancy import TenantDatabase

IS_POLICY = f"kind = 'policy' AND ifNull(target, '') != '{MESSAGE_SIZE}'"
_LATEST = f"""
SELECT tenant, argMax(ifNull(text, ''), recorded_at) AS policy FROM request_log
WHERE {IS_POLICY} GROUP BY tenant
"""


def latest_policies(database: Database) -> dict[str, str]:
    """Each tenant's own policy text, and under `ALL_TENANTS` the deployment's."""
    return {row["tenant"]: row["policy"] for row in database.rows(_LATEST)}


def every_policy(database: Database) -> list[str]:
    """The text of each policy that was ever in force."""
    rows = database.rows(f"SELECT DISTINCT text FROM request_log WHERE {IS_POLICY}")
    return [row["text"] or "" for row in rows]


def policy_in_force(database: TenantDatabase) -> str:
    """The tenant's own, else the deployment's, else the empty text of the defaults."""
    rows = database.including(ALL_TENANTS).rows(_LATEST)
    texts: dict[str, str] = {row["tenant"]: row["policy"] for row in rows}
    return texts.get(database.tenant, texts.get(ALL_TENANTS, ""))
