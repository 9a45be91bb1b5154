"""Names for people, where the id of a run or a step is a string of hex digits. Other ids are names already."""

import re
from collections.abc import Iterable

from evidence_ledger.sinks.console.reader import Reader
from evidence_ledger.sinks.records import IN_RUN, in_batches

_ENDS_IN_HEX = re.compile(r"(?:(?P<word>.{1,80}?)-)??(?:[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_LONGEST_NAME = 120

IS_PROMPT = "JSONHas(ifNull(input, ''), 1, 'role')"
"""SQL: the input is a list of messages, as importers and adapters write a model's prompt."""
MESSAGES = f"""if({IS_PROMPT}, JSONExtract(ifNull(input, ''), 'Array(Tuple(role String, content String))'), [])"""

SPAN_NAME = "JSONExtractString(ifNull(metadata, ''), 'name')"
_OF_STEPS = f"""
SELECT step_id, leftUTF8(coalesce(nullIf({SPAN_NAME}, ''), producer.name, ''), {_LONGEST_NAME + 1}) AS name
FROM attempt_log FINAL WHERE {IN_RUN} AND step_id IN {{steps:Array(String)}}
"""
OF_RUNS_SINCE = "run_id IN {runs:Array(String)} AND recorded_at >= fromUnixTimestamp64Micro({since:Int64})"
"""SQL: the attempts of some runs. Knowing when they began spares a look into every older part."""
# A trace's outermost span begins first and ends last. Without times, the first to arrive opens the run.
_OF_RUNS = f"""
SELECT run_id, leftUTF8(coalesce(
    if(isNull(started_at), NULL, nullIf({SPAN_NAME}, '')),
    nullIf(arrayFirst(message -> message.role = 'user', {MESSAGES}).content, ''),
    ''
), {_LONGEST_NAME + 1}) AS name
FROM attempt_log
WHERE {OF_RUNS_SINCE} AND (run_id, step_id) IN (
    SELECT run_id, argMin(step_id, (
        isNull(started_at), ifNull(toUnixTimestamp64Micro(started_at), 0),
        if(isNull(started_at), 0, -ifNull(toUnixTimestamp64Micro(finished_at), 0)),
        recorded_at
    ))
    FROM attempt_log WHERE {OF_RUNS_SINCE} GROUP BY run_id
)
ORDER BY erased DESC, attempt DESC LIMIT 1 BY run_id
"""


def step_names(reader: Reader, run_id: str, step_ids: Iterable[str]) -> dict[str, str]:
    """The word before the digits, else the name of the step's span, else that of its tool or model."""
    names = {}
    nameless = []
    for step_id in set(step_ids):
        found = _ENDS_IN_HEX.fullmatch(step_id)
        if found and found["word"]:
            names[step_id] = found["word"]
        elif found:
            nameless.append(step_id)
    for batch in in_batches(nameless):
        for row in reader.rows(_OF_STEPS, run=run_id, steps=batch):
            if row["name"]:
                names[row["step_id"]] = _shortened(row["name"])
    return names


def run_names(reader: Reader, run_ids: Iterable[str], since: int = 0) -> dict[str, str]:
    """The name of a trace's outermost span, or the words with which the user opened a conversation."""
    names = {}
    for batch in in_batches(filter(_ENDS_IN_HEX.fullmatch, run_ids)):
        for row in reader.rows(_OF_RUNS, runs=batch, since=since):
            if row["name"]:
                names[row["run_id"]] = _shortened(row["name"])
    return names


def _shortened(name: str) -> str:
    if len(name) > _LONGEST_NAME:
        return name[:_LONGEST_NAME] + "…"
    return name
