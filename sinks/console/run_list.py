"""The list of runs, with its search and filters."""

from evidence_ledger.sinks.console.reader import NEWEST, Cursor, Reader, Row, matches

_FOUND = f"""
SELECT run_id AS key, {NEWEST} FROM verdict_log
WHERE ({matches("run_id", "step_id")} OR run_id IN (
        SELECT run_id FROM attempt_log WHERE {{q:String}} != '' AND {matches("agent", "producer.name")}))
    AND ({{verdict:String}} = '' OR verdict = {{verdict:String}})
    AND ({{reason:String}} = '' OR has(arrayConcat(reasons, arrayFlatten(claims.flags)), {{reason:String}}))
GROUP BY run_id
"""
SUMMARIES = """
SELECT
    run_id, count() AS attempts, uniqExact(step_id) AS steps, sum(claim_count) AS claims, min(recorded_at) AS first,
    max(recorded_at) AS last, sumMap(map(verdict::String, toUInt64(1))) AS counts,
    arraySort(groupUniqArrayArrayIf(reasons, verdict = 'failed')) AS failures
FROM verdicts WHERE run_id IN {runs:Array(String)} GROUP BY run_id
"""
_AGENTS = """
SELECT run_id, arraySort(groupUniqArray(3)(agent)) AS agents
FROM attempt_log WHERE run_id IN {runs:Array(String)} GROUP BY run_id
"""


def runs(reader: Reader, before: Cursor, *, search: str, verdict: str, reason: str) -> Row:
    page = reader.page(_FOUND, before, q=search, verdict=verdict, reason=reason)
    found = {row["key"]: row for row in page.rows}
    for sql in (SUMMARIES, _AGENTS):
        for row in reader.rows(sql, runs=list(found)):
            found[row["run_id"]].update(row)
    return {"page": page}
