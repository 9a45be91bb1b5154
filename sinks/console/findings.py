"""Lists of what needs a look: pages that carry instructions, refused actions and rejections."""

from base64 import b64decode

import msgspec

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.sinks.console.reader import NEWEST, Cursor, Reader, Row, matches

_DECODED_BYTES = 2**20
_SHOWN_CHARACTERS = 50_000

_REJECTED = f"""
SELECT rejection_id AS key, {NEWEST}, max(recorded_at) AS last, count() AS times, any(code) AS cause,
    leftUTF8(argMax(message, recorded_at), 400) AS words
FROM rejection_log FINAL WHERE {matches("message", "code::String", "run_id")} GROUP BY key
"""
_REJECTION = f"""
SELECT * EXCEPT (original), base64Encode(left(original, {_DECODED_BYTES})) AS kept
FROM rejections WHERE rejection_id = {{id:String}}
"""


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
