"""Lists of what needs a look: pages that carry instructions, refused actions and rejections."""

import re
from base64 import b64decode

import msgspec

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.sinks.console.reader import NEWEST, Cursor, Reader, Row, in_context, matches

_DECODED_BYTES = 2**20
_SHOWN_CHARACTERS = 50_000

# A tool's output is no document, so there the same words make one finding.
_CARRIERS = f"""
SELECT
    if(found.document = '', hex(sipHash64(found.words)), found.document) AS key, {NEWEST},
    max(recorded_at) AS last, uniqExact(run_id) AS runs,
    argMax((run_id, step_id, attempt, found.where, found.words), recorded_at) AS latest
FROM verdict_log FINAL ARRAY JOIN instructions AS found GROUP BY key
"""
_NAME_AND_TEXT = {
    "output": "(producer.name, output)",
    "sources": "arrayMap(s -> (ifNull(s.url, s.locator), s.content), sources)[{place:Array(UInt32)}[1] + 1]",
    "claims": """arrayMap(e -> (ifNull(e.url, e.locator), ifNull(e.content, e.passage)),
        claims[{place:Array(UInt32)}[1] + 1].evidence)[{place:Array(UInt32)}[2] + 1]""",
}
"""By the field that a verdict's `where` begins with, such as `claims[0].evidence[2]`."""
_REFUSED = f"""
SELECT assumeNotNull(plan) AS key, {NEWEST}, argMax(why, recorded_at) AS reason, max(recorded_at) AS last FROM (
    SELECT id AS plan, recorded_at, refused::Nullable(String) AS why FROM outcome_log
    WHERE kind IN ('prepare', 'execute') AND isNotNull(refused)
    UNION ALL
    SELECT target, recorded_at, result FROM request_log WHERE kind = 'finish' AND result = 'expired'
) WHERE isNotNull(plan) GROUP BY key
"""
_PLANS = "SELECT * FROM actions WHERE plan_id IN {ids:Array(String)}"
_REJECTED = f"""
SELECT rejection_id AS key, {NEWEST}, max(recorded_at) AS last, count() AS times, any(code) AS cause,
    leftUTF8(argMax(message, recorded_at), 400) AS words
FROM rejection_log FINAL WHERE {matches("message", "code::String", "run_id")} GROUP BY key
"""
_REJECTION = f"""
SELECT * EXCEPT (original), base64Encode(left(original, {_DECODED_BYTES})) AS kept
FROM rejections WHERE rejection_id = {{id:String}}
"""


def instructions(reader: Reader, before: Cursor) -> Row:
    page = reader.page(_CARRIERS, before, 10)
    for row in page.rows:
        latest = dict(zip(("run_id", "step_id", "attempt", "where", "words"), row["latest"], strict=True))
        row.update(latest | _marked(reader, latest))
    return {"page": page}


def _marked(reader: Reader, found: Row) -> Row:
    sql = f"""
    WITH {_NAME_AND_TEXT[found["where"].partition("[")[0]]} AS carrier,
        replaceRegexpAll(ifNull(carrier.2, ''), '[[:space:]]+', ' ') AS spaced
    SELECT carrier.1 AS name, arrayMap(words -> {in_context("spaced", "words", 140)}, {{words:Array(String)}}) AS around
    FROM attempt_log FINAL
    WHERE run_id = {{run_id:String}} AND step_id = {{step_id:String}} AND attempt = {{attempt:UInt32}}
    """
    place = [int(digits) for digits in re.findall(r"\d+", found["where"])]
    return next(iter(reader.rows(sql, place=place, **found)), {"name": None, "around": []})


def actions(reader: Reader, before: Cursor) -> Row:
    page = reader.page(_REFUSED, before, 25)
    plans = reader.rows(_PLANS, ids=[row["key"] for row in page.rows])
    return {"page": page, "plans": {plan["plan_id"]: plan for plan in plans}}


def rejections(reader: Reader, before: Cursor, search: str) -> Row:
    return {"page": reader.page(_REJECTED, before, q=search)}


def rejection(reader: Reader, rejection_id: str) -> Row:
    found = reader.one("This rejection", _REJECTION, id=rejection_id)
    text = _readable(b64decode(found["kept"]))
    return {"rejection": found, "text": text[:_SHOWN_CHARACTERS], "cut": len(text) > _SHOWN_CHARACTERS}


def _readable(original: bytes) -> str:
    """An Avro record as JSON; anything else as the text that it is."""
    try:
        return msgspec.json.format(msgspec.json.encode(codec.decode(original))).decode()
    except InvalidEvent:
        return original.decode(errors="backslashreplace")
