"""The spans of one document as events."""

from collections.abc import Iterable

from evidence_ledger.app.importers.conventions import attempt_of
from evidence_ledger.app.importers.format1 import former_of_span
from evidence_ledger.app.importers.spans import Found
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.answers import EPOCH
from evidence_ledger.schemas.json_form import read_attempt, refused
from evidence_ledger.schemas.limits import InvalidEvent


def events_of(spans: Iterable[Found], tenant: str, origin: str = "") -> list[Sourced]:
    """In the order in which the spans ended, so that what a run read comes before the prose that cites it."""
    timed = []
    for number, found in enumerate(spans, 1):
        where = f"{origin}, span {number}".removeprefix(", ")
        event: Sourced
        try:
            span = found.read()
            if (fields := attempt_of(span)) is None:
                continue
            fields["formerly"] = former_of_span(span, tenant)
            time = span.finished_at or span.started_at or EPOCH
            event = (where, read_attempt(fields, tenant))
        except InvalidEvent as error:
            time = EPOCH
            event = (where, refused(error, found.original, tenant))
        timed.append((time, event))
    return [event for _, event in sorted(timed, key=lambda each: each[0])]
