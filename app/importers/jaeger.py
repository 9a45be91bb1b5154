"""Jaeger's JSON, as its query API and its "Download JSON" button give it."""

from collections.abc import Iterator
from functools import partial

from evidence_ledger.app.importers import spans
from evidence_ledger.app.importers.spans import SPAN_ID_DIGITS, TRACE_ID_DIGITS, Found, Span, required_objects
from evidence_ledger.client.messages.values import Object, as_object, first_text, objects_in


def recognizes(document: Object) -> bool:
    is_empty_answer = document.get("data") == [] and "total" in document
    return is_empty_answer or any("traceID" in each and "spans" in each for each in _traces(document, strict=False))


def _traces(document: Object, *, strict: bool = True) -> list[Object]:
    if "data" not in document:
        return [document]
    return required_objects(document["data"], "data") if strict else objects_in(document["data"])


def find_spans(document: Object) -> Iterator[Found]:
    for trace in _traces(document):
        for fields in required_objects(trace.get("spans"), "spans"):
            yield Found(fields, partial(_span, fields, as_object(trace.get("processes"))))


def _span(fields: Object, processes: Object) -> Span:
    tags = _tags(fields, "tags")
    process = as_object(fields.get("process") or processes.get(first_text(fields, "processID") or ""))
    start, duration = (spans.whole_number(fields.get(name), name) for name in ("startTime", "duration"))
    logs = [_tags(log, "fields") for log in required_objects(fields.get("logs"), "logs")]
    return Span(
        trace_id=spans.required_id(fields.get("traceID"), TRACE_ID_DIGITS, "traceID"),
        span_id=spans.required_id(fields.get("spanID"), SPAN_ID_DIGITS, "spanID"),
        parent_id=_parent(fields),
        name=first_text(fields, "operationName") or "",
        started_at=spans.time_at(start, "startTime"),
        finished_at=spans.time_at(start and start + duration, "duration"),
        is_error=str(tags.get("error")).lower() == "true"
        or spans.is_error(tags.get("otel.status_code"), "otel.status_code"),
        message=first_text(tags, "otel.status_description"),
        attributes=tags,
        events=[(str(log.pop("event", "")), log) for log in logs],
        resource={"service.name": process.get("serviceName"), **_tags(process, "tags")},
    )


def _tags(fields: Object, name: str) -> Object:
    return {first_text(tag, "key") or "": tag.get("value") for tag in required_objects(fields.get(name), name)}


def _parent(fields: Object) -> str | None:
    references = required_objects(fields.get("references"), "references")
    parents = (each.get("spanID") for each in references if each.get("refType") == "CHILD_OF")
    return spans.optional_id(next(parents, fields.get("parentSpanID")), SPAN_ID_DIGITS, "references")
