"""What relied on a claim at first hand (X7), newest first. `evidence impact` follows it all the way down."""

from collections.abc import Callable

from evidence_ledger.sinks.console.actions import summaries
from evidence_ledger.sinks.console.reader import Reader, Row
from evidence_ledger.sinks.queries.claim_status import claims_now

_A_PAGE = 25

_MADE = "has(touches, {id:String})"
_MAKERS = f"""
SELECT run_id, step_id, attempt, verdict, recorded_at FROM verdict_log FINAL WHERE {_MADE}
ORDER BY recorded_at DESC, partition
"""
_FED = f"""
SELECT DISTINCT run_id, step_id, attempt, recorded_at FROM attempt_log ARRAY JOIN inputs_from AS fed
WHERE run_id IN (SELECT run_id FROM verdict_log WHERE {_MADE})
    AND (run_id, fed.step_id, toUInt32(fed.attempt)) IN (SELECT run_id, step_id, attempt FROM verdict_log WHERE {_MADE})
ORDER BY recorded_at DESC, run_id
"""
_DEPENDANTS = """
SELECT claim_id FROM change_log WHERE has(depends_on, {id:String})
GROUP BY claim_id ORDER BY min(recorded_at) DESC, claim_id
"""
_PLANS = """
SELECT DISTINCT request_id, recorded_at FROM outcome_log WHERE kind = 'prepare' AND has(relied_on, {id:String})
ORDER BY recorded_at DESC, request_id
"""
_ACTIONS = "SELECT * FROM actions WHERE plan_id IN {plans:Array(String)} ORDER BY prepared_at DESC"
_CONTEXTS = """
SELECT DISTINCT request_id, run_id, recorded_at FROM outcome_log
WHERE kind = 'context' AND has(relied_on, {id:String})
    AND NOT arrayExists(told -> told.id = {id:String} AND isNotNull(told.withheld), standings)
ORDER BY recorded_at DESC, request_id
"""
_LISTS = {"makers": _MAKERS, "fed": _FED, "dependants": _DEPENDANTS, "actions": _PLANS, "contexts": _CONTEXTS}


def reliance_on(reader: Reader, claim_id: str, page_of: Callable[[str], int]) -> Row:
    """One page of each list, by the list's name."""
    lists = {name: reader.slice(sql, page_of(name), _A_PAGE, id=claim_id) for name, sql in _LISTS.items()}
    dependants = [row["claim_id"] for row in lists["dependants"].rows]
    held = claims_now(reader.database, dependants)
    lists["dependants"] = lists["dependants"]._replace(rows=[held[each] for each in dependants])
    plans = [row["request_id"] for row in lists["actions"].rows]
    if plans:
        lists["actions"] = lists["actions"]._replace(rows=summaries(reader, reader.rows(_ACTIONS, plans=plans)))
    return lists
