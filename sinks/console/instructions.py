"""The pages and tool results that give directions to an agent, with every wording and every step that met one."""

import re

from evidence_ledger.sinks.console.names import run_names, step_names
from evidence_ledger.sinks.console.reader import NEWEST, Cursor, NotFound, Reader, Row, in_context
from evidence_ledger.sinks.records import IN_ATTEMPT

CARRIERS_A_PAGE = 10
WORDINGS_A_PAGE = 10
SIGHTINGS_A_PAGE = 100
_FIRST_WORDINGS = 3
_FIRST_SIGHTINGS = 3

# A tool's output is no document, so there the same words make one carrier.
_FINDS = """
SELECT
    if(found.document = '', hex(sipHash64(found.words)), found.document) AS key,
    run_id, step_id, attempt, recorded_at, found.where AS place, found.words AS words
FROM (
    SELECT run_id, step_id, attempt, recorded_at, instructions FROM verdict_log WHERE has_instructions
    ORDER BY erased DESC LIMIT 1 BY run_id, step_id, attempt
)
ARRAY JOIN instructions AS found
"""
_COUNTS = f"""
SELECT
    key, {NEWEST}, uniqExact(run_id) AS run_count, uniqExact(run_id, step_id, attempt) AS sighting_count,
    uniqExact(words) AS wording_count
FROM ({_FINDS})
"""
_CARRIERS = f"{_COUNTS} GROUP BY key"
_CARRIER = f"{_COUNTS} WHERE key = {{key:String}} GROUP BY key"
_OF_KEYS = f"FROM ({_FINDS}) WHERE key IN {{keys:Array(String)}}"
# The example is a source where there is one, as evidence taken from prose has no text around its passage.
_WORDINGS = f"""
SELECT
    key, words, min(recorded_at) AS first, max(recorded_at) AS last,
    argMax((run_id, step_id, attempt, place), (startsWith(place, 'sources'), recorded_at)) AS example
{_OF_KEYS} GROUP BY key, words ORDER BY last DESC, words
"""
_SIGHTINGS = f"""
SELECT DISTINCT key, run_id, step_id, attempt, recorded_at {_OF_KEYS}
ORDER BY recorded_at DESC, run_id, step_id, attempt
"""
_PIECE = "claims[{place:Array(UInt32)}[1] + 1].evidence[{place:Array(UInt32)}[2] + 1]"
_SOURCE = "sources[{place:Array(UInt32)}[1] + 1]"
_NAME_AND_TEXT = {
    "output": "(producer.name, output)",
    "sources": f"(ifNull({_SOURCE}.url, {_SOURCE}.locator), {_SOURCE}.content)",
    "claims": f"(ifNull({_PIECE}.url, {_PIECE}.locator), ifNull({_PIECE}.content, {_PIECE}.passage))",
}
"""By the field that a verdict's `where` begins with, such as `claims[0].evidence[2]`."""
_CITED_BY_PROSE = f"SELECT {_PIECE}.url AS name FROM verdict_log FINAL WHERE {IN_ATTEMPT}"


def instructions(reader: Reader, before: Cursor) -> Row:
    page = reader.page(_CARRIERS, before, CARRIERS_A_PAGE)
    keys = [row["key"] for row in page.rows]
    wordings = reader.rows(f"{_WORDINGS} LIMIT {_FIRST_WORDINGS} BY key", keys=keys)
    sightings = reader.rows(f"{_SIGHTINGS} LIMIT {_FIRST_SIGHTINGS} BY key", keys=keys)
    _fill(reader, page.rows, wordings, sightings)
    return {"page": page}


def instruction(reader: Reader, key: str, *, wordings_page: int, sightings_page: int) -> Row:
    found = reader.rows(_CARRIER, key=key)
    if not found:
        raise NotFound("No step of this tenant met these directions.")
    wordings = reader.slice(_WORDINGS, wordings_page, WORDINGS_A_PAGE, keys=[key])
    sightings = reader.slice(_SIGHTINGS, sightings_page, SIGHTINGS_A_PAGE, keys=[key])
    _fill(reader, found, list(wordings.rows), list(sightings.rows))
    return {"carrier": found[0], "wordings": wordings, "sightings": sightings}


def _fill(reader: Reader, carriers: list[Row], wordings: list[Row], sightings: list[Row]) -> None:
    titles = run_names(reader, {row["run_id"] for row in sightings})
    for row in sightings:
        row["title"] = titles.get(row["run_id"])
        row["names"] = step_names(reader, row["run_id"], [row["step_id"]])
    for carrier in carriers:
        own = [row | _in_its_text(reader, row) for row in wordings if row["key"] == carrier["key"]]
        carrier["wordings"] = own
        carrier["sightings"] = [row for row in sightings if row["key"] == carrier["key"]]
        carrier["name"] = next((row["name"] for row in own if row["name"]), None)
        carrier["is_output"] = all(row["example"][3] == "output" for row in own)


def _in_its_text(reader: Reader, wording: Row) -> Row:
    """The name of what carried the words, and the text around each of them."""
    run_id, step_id, attempt, where = wording["example"]
    field = where.partition("[")[0]
    sql = f"""
    WITH {_NAME_AND_TEXT[field]} AS carrier, replaceRegexpAll(ifNull(carrier.2, ''), '[[:space:]]+', ' ') AS spaced
    SELECT carrier.1 AS name, arrayMap(words -> {in_context("spaced", "words", 140)}, {{words:Array(String)}}) AS around
    FROM attempt_log FINAL WHERE {IN_ATTEMPT}
    """
    place = [int(digits) for digits in re.findall(r"\d+", where)]
    which = {"run": run_id, "step": step_id, "attempt": attempt, "place": place}
    found: Row = next(iter(reader.rows(sql, words=wording["words"], **which)), {"name": None, "around": []})
    if field == "claims" and not found["name"]:
        found.update(*reader.rows(_CITED_BY_PROSE, **which))
    return found
