"""The list of runs, with its search and filters. One attempt must meet them all."""

from evidence_ledger.checks.text import value_key
from evidence_ledger.sinks.console.latest import IN_WINDOW, latest_page
from evidence_ledger.sinks.console.names import OF_RUNS_SINCE, SPAN_NAME, run_names
from evidence_ledger.sinks.console.reader import NEWEST, Cursor, Reader, Row, matches

_HAS_VERDICT = "verdict = {verdict:String}"
_HAS_REASON = " OR ".join(
    f"has({codes}, {{reason:String}})" for codes in ("reasons", "claim_flags", "evidence_reasons")
)
# These two read columns that only the order by run has, so naming the runs keeps them from reading every row.
_OF_RUNS_IN_WINDOW = f"""
({{since:Int64}} = 0 OR run_id IN (SELECT run_id FROM verdict_log WHERE {{since:Int64}} != 0 AND {IN_WINDOW}))
"""
_NAMED = f"""
SELECT run_id, step_id, attempt FROM attempt_log
WHERE {_OF_RUNS_IN_WINDOW} AND {matches("agent", "producer.name", SPAN_NAME)}
"""
_WITH_VALUE = f"""
SELECT run_id, step_id, attempt FROM verdict_log
WHERE {IN_WINDOW} AND {_OF_RUNS_IN_WINDOW} AND arrayExists(
    (text, value) -> {matches("text")} OR value != '' AND value = {{value:String}},
    arrayConcat(grounding.`values`.text, grounding.findings.text),
    arrayConcat(grounding.`values`.value, grounding.findings.value)
)
"""
_IS_SOUGHT = f"""
{matches("run_id", "step_id")} OR (run_id, step_id, attempt) IN ({_NAMED} UNION ALL {_WITH_VALUE})
"""
# Without FINAL, which would open every part that could hold a later version of a row.
_SUMMARIES = """
SELECT
    run_id, count() AS attempts, uniqExact(step_id) AS steps, sum(claim_count) AS claims, min(recorded_at) AS first,
    max(recorded_at) AS last, sumMap(map(verdict::String, toUInt64(1))) AS counts,
    arraySort(groupUniqArrayArrayIf(reasons, verdict = 'failed')) AS failures,
    toUnixTimestamp64Micro(min(received_at)) AS began
FROM (
    SELECT run_id, step_id, verdict, reasons, length(claims.level) AS claim_count, received_at, recorded_at
    FROM verdict_log WHERE run_id IN {runs:Array(String)} LIMIT 1 BY run_id, step_id, attempt
)
GROUP BY run_id
"""
_AGENTS = f"""
SELECT run_id, arraySort(groupUniqArray(3)(agent)) AS agents, uniqExact(agent) AS agent_count
FROM attempt_log WHERE {OF_RUNS_SINCE} GROUP BY run_id
"""


def runs(reader: Reader, before: Cursor, *, search: str, verdict: str, reason: str) -> Row:
    filters = {_IS_SOUGHT: search, _HAS_VERDICT: verdict, _HAS_REASON: reason}
    where = "".join(f" AND ({condition})" for condition, given in filters.items() if given)
    sql = f"SELECT run_id AS key, {NEWEST} FROM verdict_log WHERE {IN_WINDOW}{where} GROUP BY run_id"
    page = latest_page(
        reader, "verdict_log", sql, before, q=search, value=value_key(search), verdict=verdict, reason=reason
    )
    found = {row["key"]: row for row in page.rows}
    summaries = reader.rows(_SUMMARIES, runs=list(found))
    since = min((row["began"] for row in summaries), default=0)
    for row in summaries + reader.rows(_AGENTS, runs=list(found), since=since):
        found[row["run_id"]].update(row)
    return {"page": page, "titles": run_names(reader, found, since)}
