"""The spans of one document as events."""

from collections.abc import Iterable
from datetime import datetime

from evidence_ledger.app.importers.conventions import attempt_of
from evidence_ledger.app.importers.format1 import former_of_span
from evidence_ledger.app.importers.spans import Found
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.answers import EPOCH
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.json_form import read_attempt, refused
from evidence_ledger.schemas.limits import InvalidEvent


def events_of(spans: Iterable[Found], tenant: str, origin: str = "") -> list[Sourced]:
    """In the order in which the spans ended, so that what a run read comes before the prose that cites it."""
    timed: list[tuple[datetime, Sourced]] = []
    for number, found in enumerate(spans, 1):
        where = f"{origin}, span {number}".removeprefix(", ")
        try:
            span = found.read()
            fields = attempt_of(span)
            if fields:
                attempt = read_attempt(fields | {"formerly": former_of_span(span, tenant)}, tenant)
                timed.append((span.finished_at or span.started_at or EPOCH, (where, attempt)))
        except InvalidEvent as error:
            timed.append((EPOCH, (where, refused(error, found.original, tenant))))
    events = [event for _, event in sorted(timed, key=lambda each: each[0])]
    _join_former_traces([event for _, event in events if isinstance(event, Attempt)])
    return events


def _join_former_traces(attempts: list[Attempt]) -> None:
    """A trace that format 1 took in stays as it is, without the spans that it left out."""
    known = {attempt.run_id: attempt.formerly for attempt in attempts if attempt.formerly}
    for attempt in attempts:
        attempt.formerly = attempt.formerly or known.get(attempt.run_id)
