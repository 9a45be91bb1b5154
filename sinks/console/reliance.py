"""What relied on a claim (X7): the latest of each kind. `evidence impact` lists all of it."""

from evidence_ledger.sinks.console.actions import summaries
from evidence_ledger.sinks.console.reader import Reader, Row

MOST = 25

_MADE = "has(touches, {id:String})"
_MAKERS = f"""
SELECT run_id, step_id, attempt, verdict, recorded_at FROM verdict_log FINAL WHERE {_MADE}
ORDER BY recorded_at DESC LIMIT {MOST}
"""
_FED = f"""
SELECT DISTINCT run_id, step_id, attempt, recorded_at FROM attempt_log ARRAY JOIN inputs_from AS fed
WHERE run_id IN {{runs:Array(String)}} AND (run_id, fed.step_id, toUInt32(fed.attempt)) IN (
    SELECT run_id, step_id, attempt FROM verdict_log WHERE {_MADE} AND run_id IN {{runs:Array(String)}})
ORDER BY recorded_at DESC LIMIT {MOST}
"""
_DEPENDANTS = f"""
SELECT claim_id, argMax(text, sequence) AS wording, argMax(status, sequence) AS standing FROM change_log FINAL
WHERE claim_id IN (SELECT claim_id FROM change_log WHERE has(depends_on, {{id:String}}))
GROUP BY claim_id ORDER BY max(recorded_at) DESC LIMIT {MOST}
"""
_RELIED = "SELECT request_id FROM outcome_log WHERE has(relied_on, {id:String})"
_ACTIONS = f"""
SELECT * FROM actions
WHERE plan_id IN ({_RELIED} AND kind = 'prepare' ORDER BY recorded_at DESC LIMIT {MOST})
ORDER BY prepared_at DESC
"""
_CONTEXTS = f"""
SELECT DISTINCT request_id, run_id, recorded_at FROM outcome_log
WHERE kind = 'context' AND has(relied_on, {{id:String}})
    AND NOT arrayExists(told -> told.id = {{id:String}} AND isNotNull(told.withheld), standings)
ORDER BY recorded_at DESC LIMIT {MOST}
"""


def reliance_on(reader: Reader, claim_id: str) -> Row:
    makers = reader.rows(_MAKERS, id=claim_id)
    return {
        "makers": makers,
        "fed": reader.rows(_FED, id=claim_id, runs=[row["run_id"] for row in makers]),
        "dependants": reader.rows(_DEPENDANTS, id=claim_id),
        "actions": summaries(reader, reader.rows(_ACTIONS, id=claim_id)),
        "contexts": reader.rows(_CONTEXTS, id=claim_id),
        "most": MOST,
    }
