"""One run as a timeline, and one attempt in full."""

import msgspec

from evidence_ledger.schemas.answers import Grounding
from evidence_ledger.sinks.console.passages import passages
from evidence_ledger.sinks.console.reader import NotFound, Reader, Row
from evidence_ledger.sinks.console.run_list import SUMMARIES

STEPS_A_PAGE = 100
_IN_RUN = "run_id = {run:String}"
_IN_ATTEMPT = f"{_IN_RUN} AND step_id = {{step:String}} AND attempt = {{attempt:UInt32}}"
_SHOWN_CHARACTERS = 100_000

# In the order of the producer's clock if every attempt has a start, and otherwise in that of the ledger.
_TIMELINE = f"""
SELECT
    *, toUnixTimestamp64Micro(started_at) AS began, toUnixTimestamp64Micro(finished_at) AS ended,
    min(began) OVER () AS run_began, max(ended) OVER () AS run_ended, min(isNotNull(began)) OVER () AS timed,
    max(attempt) OVER step AS last_attempt, verdict = 'failed' AND attempt = last_attempt AS stopped
FROM (
    SELECT
        step_id, attempt, sequence, status, agent, producer, parent_step_id, started_at, finished_at, inputs_from,
        compensates, leftUTF8(error, 300) AS failure, erased > 0 AS is_erased
    FROM attempt_log FINAL WHERE {_IN_RUN}
) AS said
JOIN (
    SELECT step_id, attempt, verdict, reasons, flags, claim_count, blocking_inputs, recorded_at
    FROM verdicts WHERE {_IN_RUN}
) AS judged USING (step_id, attempt)
WINDOW step AS (PARTITION BY step_id)
"""
_NUMBERED = f"SELECT *, row_number() OVER (ORDER BY if(timed, began, 0), sequence) AS number FROM ({_TIMELINE})"
_STEPS = f"{_NUMBERED} ORDER BY number LIMIT {STEPS_A_PAGE} OFFSET {{skip:UInt64}}"
_STOPS = f"""
SELECT step_id, number, reasons, count() OVER () AS count FROM ({_NUMBERED}) WHERE stopped ORDER BY number LIMIT 1
"""
_ON_THE_PAGE = f"{_IN_RUN} AND step_id IN {{steps:Array(String)}}"
_OUTPUTS = f"""
SELECT step_id, attempt, leftUTF8(output, 240) AS opening, leftUTF8(JSONExtractString(metadata, 'name'), 120) AS name
FROM attempts WHERE {_ON_THE_PAGE}
"""
_CLAIM_COLUMNS = "step_id, attempt, position, claim_id, text, level, decision, independent_sources, flags, derived"
_FIRST_CLAIMS = f"SELECT {_CLAIM_COLUMNS} FROM claims WHERE {_ON_THE_PAGE} AND position <= 5 ORDER BY position"
_UNDONE = f"""
SELECT step_id, attempt, compensates FROM attempt_log FINAL
WHERE {_IN_RUN} AND isNotNull(compensates.step_id) LIMIT 1000
"""
_ACTIONS = f"SELECT * FROM actions WHERE {_IN_RUN} ORDER BY prepared_at LIMIT 100"
_ATTEMPT = f"""
SELECT * EXCEPT (input, output, error, metadata, sources),
    arrayMap(t -> (leftUTF8(t, {_SHOWN_CHARACTERS}), lengthUTF8(t)), [input, output, error, metadata]) AS texts,
    arrayMap(s -> (ifNull(s.url, s.locator), s.label, leftUTF8(s.content, 400)), arraySlice(sources, 1, 200)) AS read,
    length(sources) AS source_count
FROM attempts WHERE {_IN_ATTEMPT}
"""


def run(reader: Reader, run_id: str, number: int) -> Row:
    """`number` counts the run's pages from 1."""
    summary = reader.one("This run", SUMMARIES, runs=[run_id])
    rows = reader.rows(_STEPS, run=run_id, skip=(number - 1) * STEPS_A_PAGE)
    if number > 1 and not rows:
        raise NotFound("The run does not have that many pages.")
    return {
        "run": summary,
        "steps": _with_details(reader, run_id, rows),
        "stop": next(iter(reader.rows(_STOPS, run=run_id)), None),
        "actions": reader.rows(_ACTIONS, run=run_id),
        "number": number,
        "size": STEPS_A_PAGE,
    }


def _with_details(reader: Reader, run_id: str, rows: list[Row]) -> list[Row]:
    steps: dict[tuple[str, int], Row] = {_key(row): row | {"claims": [], "undone_by": []} for row in rows}
    page = {"run": run_id, "steps": [row["step_id"] for row in rows]}
    for row in reader.rows(_OUTPUTS, **page):
        steps.get(_key(row), {}).update(row)
    for row in reader.rows(_FIRST_CLAIMS, **page):
        steps.get(_key(row), {}).get("claims", []).append(row)
    for row in reader.rows(_UNDONE, run=run_id):
        steps.get(_key(row["compensates"]), {}).get("undone_by", []).append(row)
    depths: dict[str, int] = {}
    for step in steps.values():
        step["depth"] = depths[step["step_id"]] = depths.get(step["parent_step_id"], -1) + 1
    return list(steps.values())


def _key(row: Row) -> tuple[str, int]:
    return row["step_id"], row["attempt"]


def attempt(reader: Reader, run_id: str, step_id: str, number: int) -> Row:
    which = {"run": run_id, "step": step_id, "attempt": number}
    said = reader.one("This attempt", _ATTEMPT, **which)
    judged = reader.one("This attempt's verdict", f"SELECT * FROM verdicts WHERE {_IN_ATTEMPT}", **which)
    claims = reader.rows(f"SELECT {_CLAIM_COLUMNS} FROM claims WHERE {_IN_ATTEMPT} ORDER BY position", **which)
    [stored] = reader.rows(f"SELECT grounding FROM verdict_log FINAL WHERE {_IN_ATTEMPT}", **which)
    return {
        "grounding": _grounding(stored["grounding"]),
        "said": said,
        "judged": judged,
        "claims": claims,
        "passages": passages(reader, _IN_ATTEMPT, **which),
    }


def _grounding(stored: Row) -> Grounding:
    """A record that is absent comes back as one of nulls."""
    if stored["traced"] is None:
        return Grounding()
    for each in (*stored["findings"], *stored["values"]):
        if each["origin"]["step_id"] is None:
            each["origin"] = None
    return msgspec.convert(stored, Grounding)
