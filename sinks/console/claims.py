"""Claims: the list, and one claim with all that is known of it."""

from collections.abc import Callable

from evidence_ledger.checks.identity.ids import SKILL_PREFIX, prefix_of_subject
from evidence_ledger.sinks.console.contradictions import sides_of
from evidence_ledger.sinks.console.latest import IN_WINDOW, latest_page
from evidence_ledger.sinks.console.passages import passages_of_claim, sources_among
from evidence_ledger.sinks.console.reader import NEWEST, Cursor, Reader, Row, Slice
from evidence_ledger.sinks.console.reliance import reliance_on
from evidence_ledger.sinks.queries.claim_status import CLAIM_STATUS, add_gate_answers, claims_now, selection
from evidence_ledger.sinks.queries.disputes import rank
from evidence_ledger.sinks.tables import ERASURE_KINDS

HISTORY_ROWS = 100
_LIST_ROWS = 30
_THE_CLAIM = "claim_id = {id:String}"

# Each word must be there, in any order and whatever its case and punctuation. Or the search names the subject.
_MATCHING = r"""
WITH
    lowerUTF8(concatWithSeparator(' ', ifNull(text, ''), ifNull(subject, ''), ifNull(predicate, ''), ifNull(value, '')))
        AS wording,
    words -> replaceRegexpAll(words, '[^\\p{L}\\p{M}\\p{N}+#]', '') AS folded,
    folded(wording) AS folded_wording
SELECT claim_id FROM change_log
WHERE arrayAll(
    word -> position(wording, word) > 0 OR folded(word) != '' AND position(folded_wording, folded(word)) > 0,
    arrayMap(word -> lowerUTF8(word), {words:Array(String)})
)
    OR startsWith(claim_id, {q:String})
    OR slot IN (SELECT slot FROM change_log WHERE startsWith(claim_id, {prefix:String}))
"""
_WITH_STATUS = f"SELECT claim_id FROM {CLAIM_STATUS} WHERE status = {{status:String}}"
_OTHER_VALUES = f"""
SELECT * FROM {CLAIM_STATUS} WHERE claim_id NOT IN {{shown:Array(String)}}
ORDER BY valid_from DESC NULLS LAST, first_known DESC, claim_id
"""
_NEVER_STORED = f"""
SELECT claim_id, text, subject, predicate, value, level, independent_sources, rivals, depends_on, valid_from, valid_to
FROM claims
WHERE {_THE_CLAIM} AND run_id IN (
    SELECT run_id FROM verdict_log WHERE has(touches, {{id:String}}) ORDER BY recorded_at DESC LIMIT 1)
LIMIT 1
"""
_HISTORY = f"SELECT * FROM claim_changes WHERE {_THE_CLAIM} ORDER BY sequence DESC"
_CAUSES = f"""
SELECT request_id, kind, target, actor, reason FROM request_log FINAL
WHERE kind IN ('retract', 'resolve', 'report', {ERASURE_KINDS}) AND request_id IN {{requests:Array(String)}}
"""
_CHECKS = """
SELECT kind, recorded_at, seconds, result, verifier, evidence FROM request_log FINAL
WHERE kind IN ('watch', 'check', 'report') AND target = {id:String} AND ifNull(result, '') != 'reinstated'
ORDER BY recorded_at DESC, partition, sequence
"""


def claims(reader: Reader, before: Cursor, *, search: str, status: str) -> Row:
    filters = [IN_WINDOW]
    if search:
        filters.append(f"claim_id IN ({_MATCHING})")
    if status:
        filters.append(f"claim_id IN ({_WITH_STATUS})")
    found = f"SELECT claim_id AS key, {NEWEST} FROM change_log WHERE {' AND '.join(filters)} GROUP BY claim_id"
    sought = {"q": search, "words": search.split(), "prefix": prefix_of_subject(search), "status": status}
    page = latest_page(reader, "change_log", found, before, **sought, **selection())
    held = claims_now(reader.database, [row["key"] for row in page.rows])
    return {"page": page, "claims": [held[row["key"]] for row in page.rows if row["key"] in held]}


def claim(reader: Reader, claim_id: str, page_of: Callable[[str], int]) -> Row:
    """`page_of` gives the page of each of its lists that is asked for, by the list's name."""
    it = claims_now(reader.database, [claim_id]).get(claim_id)
    if it is None:
        it = reader.one("This claim", _NEVER_STORED, id=claim_id)
        it |= {"status": "not_stored", "withheld": None, "because_of": None}
    rivals = _rivals(reader, it)
    supporting = passages_of_claim(reader, claim_id, "supporting", page_of("supporting"))
    history = reader.slice(_HISTORY, page_of("history"), HISTORY_ROWS, id=claim_id)
    causes = reader.rows(_CAUSES, requests=[change["request_id"] for change in history.rows])
    return {
        "claim": it,
        "sides": sides_of(reader, rivals),
        "supporting": supporting,
        "sources": sources_among(reader, it["text"] or "", supporting.rows),
        "refuting": passages_of_claim(reader, claim_id, "refuting", page_of("refuting")),
        "uncounted": passages_of_claim(reader, claim_id, "uncounted", page_of("uncounted")),
        "others": _other_values(reader, claim_id, [rival["claim_id"] for rival in rivals], page_of("others")),
        "rests_on": _rests_on(reader, it["depends_on"], page_of("rests_on")),
        "history": history,
        "causes": {row["request_id"]: row for row in causes},
        "checks": reader.slice(_CHECKS, page_of("checks"), _LIST_ROWS, id=claim_id),
        "reliance": reliance_on(reader, claim_id, page_of),
    }


def _rivals(reader: Reader, it: Row) -> list[Row]:
    """With the claim itself. One that memory never took still names those that it differs from (X6)."""
    rivals = list(claims_now(reader.database, it["rivals"]).values())
    if it["status"] == "not_stored":
        return sorted(rivals, key=rank)
    standing = [rival for rival in rivals if rival["status"] == "contested"]
    if not standing:
        return []
    return sorted([it, *standing], key=rank)


def _other_values(reader: Reader, claim_id: str, rivals: list[str], page: int) -> Slice:
    others = reader.slice(_OTHER_VALUES, page, _LIST_ROWS, shown=[claim_id, *rivals], **selection(ids=[claim_id]))
    add_gate_answers(reader.database, others.rows)
    return others


def _rests_on(reader: Reader, ids: list[str], page: int) -> Slice:
    """A skill, and a claim that memory never took, have only their id."""
    part = Slice.of(ids, page, _LIST_ROWS)
    held = claims_now(reader.database, part.rows)
    rows = [held.get(name) or {"claim_id": name, "is_skill": name.startswith(SKILL_PREFIX)} for name in part.rows]
    return part._replace(rows=rows)
