"""The actions that relied on a claim or skill, for the webhooks."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from evidence_ledger.schemas.times import to_micros
from evidence_ledger.sinks.records import in_batches
from evidence_ledger.sinks.tenancy import TenantDatabase

_PLANNED_ON = """
SELECT DISTINCT arrayJoin(arrayIntersect(relied_on, {names:Array(String)})) AS name FROM outcome_log
WHERE kind = 'prepare' AND hasAny(relied_on, {names:Array(String)})
"""
_PLANS = "SELECT request_id FROM outcome_log WHERE kind = 'prepare' AND has(relied_on, {name:String})"
_TIME = "fromUnixTimestamp64Micro({micros:Int64}, 'UTC')"
# An `execute` that raced the change may have passed its check, though the gate has not answered it yet.
_ASKED_IN_TIME = f"""
SELECT target FROM request_log WHERE kind = 'execute' AND target IN ({_PLANS}) AND recorded_at <= {_TIME}
"""
_ACTIONS = f"""
SELECT plan_id, run_id, step_id, count() OVER () AS total FROM actions
WHERE plan_id IN ({_PLANS}) AND prepared_at <= {_TIME}
    AND (isNotNull(dispatched_at) OR (status = 'prepared' AND plan_id IN ({_ASKED_IN_TIME})))
ORDER BY prepared_at DESC LIMIT {{limit:UInt32}}
"""


def planned_on(database: TenantDatabase, names: Iterable[str]) -> set[str]:
    """Those that are in some plan's chain. It is quick, and most claims are in none."""
    return {row["name"] for batch in in_batches(names) for row in database.rows(_PLANNED_ON, {"names": batch})}


def actions_on(database: TenantDatabase, name: str, before: datetime, limit: int) -> list[dict[str, Any]]:
    """The latest of the dispatched actions that were planned on it by then. Each row has their `total` number."""
    return database.rows(_ACTIONS, {"name": name, "micros": to_micros(before), "limit": limit})
