"""Claims: the list, open contradictions, and one claim with all that is known of it."""

from datetime import UTC, datetime
from itertools import groupby

from evidence_ledger.checks.identity.ids import SUBJECT_DIGITS
from evidence_ledger.sinks.console.passages import MOST_PASSAGES, passages_of_claims, sources_among
from evidence_ledger.sinks.console.reader import NEWEST, Cursor, Reader, Row, matches
from evidence_ledger.sinks.console.reliance import reliance_on
from evidence_ledger.sinks.tables import ERASURE_KINDS

_MOST_SIDES = 6
_THE_CLAIM = "claim_id = {id:String}"
_LATEST = ("status", "level", "independent_sources", "slot", "valid_from", "valid_to", "depends_on", "refuted")
_WORDING = ("text", "subject", "predicate", "value", "subject_key")


def _held(where: str) -> str:
    """SQL: what memory holds now of the claims that `where` picks."""
    latest = ", ".join(f"argMax(tuple(c.{name}), sequence).1 AS {name}" for name in _LATEST)
    wording = ", ".join(f"argMaxIf(tuple(c.{name}), sequence, isNotNull(c.text)).1 AS {name}" for name in _WORDING)
    return f"""SELECT claim_id, {latest}, {wording}, max(recorded_at) AS changed_at
    FROM (SELECT * FROM change_log FINAL WHERE {where}) AS c GROUP BY claim_id"""


_BY_IDS = _held("claim_id IN {ids:Array(String)}")
_FOUND = f"""
SELECT claim_id AS key, {NEWEST} FROM change_log
WHERE ({{q:String}} = '' OR claim_id IN (
    SELECT claim_id FROM change_log WHERE {{q:String}} != '' AND {matches("text", "subject", "claim_id")}))
GROUP BY claim_id HAVING {{status:String}} IN ('', argMax(status, sequence)::String)
"""
_CONTESTED = f"""
SELECT the_slot AS key, max(changed) AS moment, groupArray({_MOST_SIDES})(claim_id) AS ids, count() AS count FROM (
    SELECT claim_id, argMax(slot, sequence) AS the_slot, toUnixTimestamp64Micro(max(recorded_at)) AS changed
    FROM change_log
    WHERE claim_id IN (SELECT claim_id FROM change_log WHERE status = 'contested')
    GROUP BY claim_id HAVING argMax(status, sequence) = 'contested'
    ORDER BY argMax(level, sequence), argMax(independent_sources, sequence) DESC, claim_id
) GROUP BY the_slot
"""
_NEIGHBOURS = f"""{_held("startsWith(claim_id, {prefix:String}) AND slot = {slot:String}")}
ORDER BY status = 'contested' DESC, changed_at DESC LIMIT 30"""
_NEVER_STORED = f"""
SELECT claim_id, text, subject, predicate, value, level, independent_sources, rivals, depends_on FROM claims
WHERE {_THE_CLAIM} AND run_id IN (
    SELECT run_id FROM verdict_log WHERE has(touches, {{id:String}}) ORDER BY recorded_at DESC LIMIT 1)
LIMIT 1
"""
_HISTORY = f"SELECT * FROM claim_changes WHERE {_THE_CLAIM} ORDER BY sequence DESC LIMIT 100"
_REQUESTS = f"""
SELECT request_id, kind, actor, reason FROM request_log FINAL
WHERE kind IN ('retract', 'resolve', {ERASURE_KINDS}) AND request_id IN (
    SELECT request_id FROM change_log WHERE {_THE_CLAIM})
"""
_THEN = f"""
SELECT status, level, independent_sources, rivals
FROM claim_status_at(subject = {{subject:String}}, at = {{at:String}}, known_at = {{known_at:String}})
WHERE {_THE_CLAIM}
"""


def claims(reader: Reader, before: Cursor, *, search: str, status: str) -> Row:
    page = reader.page(_FOUND, before, q=search, status=status)
    held = {row["claim_id"]: row for row in reader.rows(_BY_IDS, ids=[row["key"] for row in page.rows])}
    return {"page": page, "claims": [held[row["key"]] for row in page.rows if row["key"] in held]}


def contradictions(reader: Reader, before: Cursor) -> Row:
    page = reader.page(_CONTESTED, before, 15)
    sides = _sides(reader, [each for row in page.rows for each in row["ids"]])
    return {"page": page, "sides": {row["key"]: [s for s in sides if s["claim_id"] in row["ids"]] for row in page.rows}}


def _sides(reader: Reader, ids: list[str]) -> list[Row]:
    """By level and then by independent sources (X3), each with a few passages for it and against it."""
    if not ids:
        return []
    held = reader.rows(f"{_BY_IDS} ORDER BY level, independent_sources DESC, claim_id", ids=ids)
    found = passages_of_claims(reader, ids, 40)
    for side in held:
        usable = sorted((row for row in found[side["claim_id"]] if row["level"] != "D"), key=_stance)
        side.update({"supports": [], "refutes": []} | {key: list(rows)[:2] for key, rows in groupby(usable, _stance)})
    return held


def _stance(row: Row) -> str:
    return str(row["stance"])


def claim(reader: Reader, claim_id: str) -> Row:
    held = reader.rows(_BY_IDS, ids=[claim_id])
    if held:
        it = held[0]
        neighbours = reader.rows(_NEIGHBOURS, prefix=claim_id[:SUBJECT_DIGITS], slot=it["slot"])
    else:
        it = reader.one("This claim", _NEVER_STORED, id=claim_id) | {"status": "not_stored"}
        neighbours = []
    contest = [claim_id, *_rivals(reader, it)][:_MOST_SIDES]
    shown = passages_of_claims(reader, [claim_id], MOST_PASSAGES)[claim_id]
    return {
        "claim": it,
        "sources": sources_among(reader, it["text"] or "", shown),
        "uncounted": [row for row in shown if row["source_group"] is None],
        "sides": _sides(reader, contest) if len(contest) > 1 else [],
        "others": [row for row in neighbours if row["claim_id"] not in contest],
        "rests_on": reader.rows(_BY_IDS, ids=it["depends_on"][:100]) if it["depends_on"] else [],
        "history": reader.rows(_HISTORY, id=claim_id),
        "requests": {row["request_id"]: row for row in reader.rows(_REQUESTS, id=claim_id)},
        "reliance": reliance_on(reader, claim_id),
    }


def _rivals(reader: Reader, it: Row) -> list[str]:
    """A claim that memory never took still names those that it differs from (X6)."""
    if it["status"] == "contested" and it.get("subject_key"):
        now = datetime.now(UTC)
        it = as_held(reader, it, at=now, known_at=now)
    return list(it.get("rivals", []))


def as_held(reader: Reader, it: Row, *, at: datetime, known_at: datetime) -> Row:
    """A stored claim's standing on the two clocks (X5). Empty if it was not held then."""
    rows = reader.rows(
        _THEN,
        id=it["claim_id"],
        subject=it["subject_key"],
        at=f"{at:%Y-%m-%d %H:%M:%S.%f}",
        known_at=f"{known_at:%Y-%m-%d %H:%M:%S.%f}",
    )
    return next(iter(rows), {})
