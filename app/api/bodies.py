"""From the bytes of a body to events, read exactly as a file would be."""

import re
import uuid
from io import BytesIO
from itertools import islice

import msgspec

from evidence_ledger.app.files import event_of
from evidence_ledger.app.files.texts import Text, split_texts
from evidence_ledger.app.web.access import authorize, confined
from evidence_ledger.app.web.problems import Problem
from evidence_ledger.app.web.tokens import Token
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.events import Unreadable
from evidence_ledger.schemas.json_form import json_text, read_record
from evidence_ledger.schemas.limits import MAX_KEPT_BYTES, InvalidEvent, check_event, check_size
from evidence_ledger.schemas.requests import Request

MAX_BODY_BYTES = 32 * 2**20
MAX_EVENTS = 10_000
READER_CODES = ("invalid_json", "missing_field", "invalid_field", "unknown_field", "limit_exceeded")
"""What a client can find wrong. The other codes of a rejection are the pipeline's to give."""
_BINARY = re.compile(rb"[\x00-\x08]")


def too_large() -> Problem:
    return Problem(
        413, f"a body may have {MAX_BODY_BYTES // 2**20} MiB, also after decompression; send smaller batches"
    )


def attempts_in(body: bytes, token: Token) -> list[Sourced]:
    return [(_origin(text, token), confined(token, event_of(text, token.tenant))) for text in _texts(body)]


def requests_in(body: bytes, token: Token) -> list[Sourced]:
    return [(_origin(text, token), _request_of(text, token)) for text in _texts(body)]


def unreadables_in(body: bytes, token: Token) -> list[Sourced]:
    return [("", confined(token, _unreadable_of(text))) for text in _texts(body)]


def _texts(body: bytes) -> list[Text]:
    if not body.strip():
        raise Problem(400, "the body is empty")
    if _BINARY.search(body, 0, 8):
        raise Problem(400, "the body is not JSON in UTF-8; if it is gzipped, say so with `Content-Encoding: gzip`")
    texts = list(islice(split_texts(BytesIO(body), MAX_BODY_BYTES), MAX_EVENTS + 1))
    if len(texts) > MAX_EVENTS:
        raise Problem(413, f"a body may have {MAX_EVENTS:,} events; send smaller batches")
    return texts


def _origin(text: Text, token: Token) -> str:
    return text.origin(f"HTTP body from token {token.id}")


def _request_of(text: Text, token: Token) -> Request | Unreadable:
    try:
        check_size(text.size)
        if text.fault:
            raise text.fault
        request = read_record(Request, _completed(text.value, token))
        authorize(token, request)
        check_event(request)
    except InvalidEvent as error:
        return text.unreadable(error, token.tenant)
    return request


def _completed(value: object, token: Token) -> object:
    if not isinstance(value, dict):
        return value
    given = {name: each for name, each in value.items() if each is not None}
    if not isinstance(given.get("arguments", ""), str):
        given["arguments"] = json_text(given["arguments"], sort_keys=True)
    return {"tenant": token.tenant, "request_id": uuid.uuid4().hex, **given, "token_id": token.id}


def _unreadable_of(text: Text) -> Unreadable:
    try:
        event = msgspec.convert(text.value, Unreadable)
    except ValueError as error:
        raise Problem(400, f"{text.origin('the body')}: {text.fault or error}") from None
    if event.code not in READER_CODES or not 0 <= event.original_size < 2**63:
        raise Problem(400, f"{text.origin('the body')}: needs a size from 0 on, and one of {', '.join(READER_CODES)}")
    event.original = event.original[:MAX_KEPT_BYTES]
    event.message = event.message[:2000]
    return event
