"""Rejected records, selected and read as `evidence rejections` does it."""

from evidence_ledger.sinks.console.reader import Cursor, Reader, Row, matches, not_in_ledger
from evidence_ledger.sinks.queries import rejections as rejected

_FOUND = f"""
SELECT
    rejection_id AS key, toUnixTimestamp64Micro(recorded_at) AS moment, recorded_at, code, message,
    named_run AS run_id
FROM rejections WHERE {matches("message", "code", "named_run", "rejection_id")}
"""
_REPEATS = """
SELECT rejection_id, count() AS times, max(recorded_at) AS last FROM rejection_log FINAL
WHERE rejection_id IN {ids:Array(String)} GROUP BY rejection_id
"""


def rejections(reader: Reader, before: Cursor, selection: rejected.Selection, search: str) -> Row:
    where, given = selection.where()
    page = reader.page(f"{_FOUND} AND {where}", before, q=search, **given)
    return {"page": page, "repeats": _repeats(reader, [row["key"] for row in page.rows])}


def rejection(reader: Reader, rejection_id: str) -> Row:
    found = rejected.load(reader.database, [rejected.Key(reader.database.tenant, rejection_id)])
    if not found:
        raise not_in_ledger("This rejection")
    return {"rejection": found[0], "repeats": _repeats(reader, [rejection_id])[rejection_id]}


def _repeats(reader: Reader, ids: list[str]) -> dict[str, Row]:
    return {row["rejection_id"]: row for row in reader.rows(_REPEATS, ids=ids)}
