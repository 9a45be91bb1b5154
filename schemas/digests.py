"""Hashes that are stored for ever: of an event's content, and of the chain of ledgered records (E2)."""

from hashlib import sha256
from typing import TypeVar, cast

from msgspec.structs import replace

from evidence_ledger.schemas.answers import ClaimChange, ClaimVerdict, Grounding, Ledgered, Rejection, Verdict
from evidence_ledger.schemas.canonical import canonical
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.json_texts import sorted_json
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import Request

L = TypeVar("L", bound=Ledgered)


def digest(data: bytes) -> str:
    """The first 128 bits of SHA-256, in hex."""
    return sha256(data).hexdigest()[:32]


def content_hash(event: Attempt | Request) -> str:
    """The same for the same content, whatever the encoding, the schema version or the order of JSON keys."""
    if isinstance(event, Attempt) and (event.input_is_json or event.output_is_json):
        event = replace(
            event,
            input=_sorted_json(event.input) if event.input_is_json else event.input,
            output=_sorted_json(event.output) if event.output_is_json else event.output,
        )
    return digest(canonical(event))


def _sorted_json(text: str | None) -> str | None:
    try:
        return text and sorted_json(text)
    except InvalidEvent:  # not JSON after all, so it is compared as the text that it is
        return text


def without_text(record: L) -> L:
    """The record as an erasure leaves it; the very same object when it holds no outside text."""
    if isinstance(record, Verdict):
        return cast("L", _bare_verdict(record))
    if isinstance(record, ClaimChange) and record.text is not None:
        return cast("L", replace(record, subject_key=None, text=None, subject=None, predicate=None, value=None))
    if isinstance(record, Rejection):
        return cast("L", replace(record, message="", origin="", original=b""))
    return record


def _bare_verdict(verdict: Verdict) -> Verdict:
    if verdict.grounding:
        verdict = replace(verdict, grounding=without_quotes(verdict.grounding))
    if not verdict.instructions and not (verdict.claims and verdict.claims[0].derived):
        return verdict
    instructions = [replace(found, words=[]) for found in verdict.instructions]
    return replace(verdict, instructions=instructions, claims=[*map(_bare, verdict.claims)])


def without_quotes(grounding: Grounding) -> Grounding:
    """Places, origins and counts stay."""
    findings = [replace(finding, text="", value="", advice="") for finding in grounding.findings]
    values = [replace(traced, text="", value="", working="") for traced in grounding.values]
    return replace(grounding, findings=findings, values=values)


def _bare(claim: ClaimVerdict) -> ClaimVerdict:
    return replace(claim, text=None, evidence=[replace(e, url=None, passage=None) for e in claim.evidence])


def row_hash(record: Ledgered, event: Attempt | Request | None) -> str:
    """Of a whole row, for the receipt of an erasure that rewrote it."""
    return digest(b"[%b,%b]" % (canonical(record), canonical(event) if event else b"null"))


def text_hash(record: Ledgered) -> str:
    return digest(canonical(replace(record, text_hash="", chain="")))


def chain_hash(previous: str, record: Ledgered) -> str:
    """Covers the record's text only through its `text_hash`, so that an erasure leaves the chain whole."""
    return sha256(previous.encode() + canonical(replace(without_text(record), chain=""))).hexdigest()


def link(record: Ledgered, previous: str) -> None:
    """Add a record to the chain whose last hash is `previous`."""
    bare = without_text(record)
    if bare is not record:
        record.text_hash = bare.text_hash = digest(canonical(record))
    record.chain = sha256(previous.encode() + canonical(bare)).hexdigest()
