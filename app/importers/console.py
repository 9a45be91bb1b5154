"""Spans as the Python SDK's `ConsoleSpanExporter` writes them: one object each, with plain attributes."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from evidence_ledger.app.importers import spans
from evidence_ledger.app.importers.spans import SPAN_ID_DIGITS, TRACE_ID_DIGITS, Found, Span, required_objects
from evidence_ledger.client.messages.values import Object, as_object, first_text
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.times import parse_time


def recognizes(document: Object) -> bool:
    return "span_id" in as_object(document.get("context"))


def find_spans(document: Object) -> Iterator[Found]:
    yield Found(document, partial(_span, document))


def _span(fields: Object) -> Span:
    status = as_object(fields.get("status"))
    events = required_objects(fields.get("events"), "events")
    return Span(
        trace_id=spans.required_id(fields["context"].get("trace_id"), TRACE_ID_DIGITS, "context.trace_id"),
        span_id=spans.required_id(fields["context"]["span_id"], SPAN_ID_DIGITS, "context.span_id"),
        parent_id=spans.optional_id(fields.get("parent_id"), SPAN_ID_DIGITS, "parent_id"),
        name=first_text(fields, "name") or "",
        started_at=_time(fields, "start_time"),
        finished_at=_time(fields, "end_time"),
        is_error=spans.is_error(status.get("status_code"), "status.status_code"),
        message=first_text(status, "description"),
        attributes=as_object(fields.get("attributes")),
        events=[(first_text(event, "name") or "", as_object(event.get("attributes"))) for event in events],
        resource=as_object(as_object(fields.get("resource")).get("attributes")),
    )


def _time(fields: Object, name: str) -> datetime | None:
    try:
        return parse_time(fields[name]) if fields.get(name) else None
    except ValueError as error:
        raise InvalidEvent("invalid_field", f"{name}: {error}") from None
