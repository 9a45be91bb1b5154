"""OTLP traces, as protobuf or JSON, with the spellings that Tempo, Jaeger's v3 API and protobuf's own JSON use."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from itertools import islice
from typing import Any

from evidence_ledger.app.importers import spans
from evidence_ledger.app.importers.protobuf import from_protobuf
from evidence_ledger.app.importers.spans import SPAN_ID_DIGITS, TRACE_ID_DIGITS, Found, Span, required_objects
from evidence_ledger.app.importers.traces import events_of
from evidence_ledger.client.messages.decoding import mended
from evidence_ledger.client.messages.values import Object, as_object, first_text
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.json_form import parse_json
from evidence_ledger.schemas.limits import MAX_JSON_DEPTH, InvalidEvent, too_deep

__all__ = ["read_export"]

_RESOURCE_LISTS = ("resourceSpans", "resource_spans", "batches")
_ENVELOPES = ("trace", "result")
_MOST_SPANS = 700_000
"""More than fit in a body, if each has its ids and times. It stops millions of empty ones, each a rejection."""


def read_export(body: bytes, tenant: str, *, protobuf: bool) -> list[Sourced]:
    """The attempts in the body of an OTLP/HTTP request; a bad span comes as an Unreadable.

    Raises InvalidEvent if the body as a whole cannot be read.
    """
    document = from_protobuf(body) if protobuf else parse_json(mended(body))
    if not isinstance(document, dict):
        raise InvalidEvent("invalid_json", "an OTLP export must be a JSON object")
    found = list(islice(find_spans(document), _MOST_SPANS + 1))
    if len(found) > _MOST_SPANS:
        raise InvalidEvent("limit_exceeded", f"an OTLP export may have {_MOST_SPANS:,} spans")
    return events_of(found, tenant)


def recognizes(document: Object) -> bool:
    return any(name in _opened(document) for name in _RESOURCE_LISTS)


def _opened(document: Object) -> Object:
    return next((document[name] for name in _ENVELOPES if isinstance(document.get(name), dict)), document)


def find_spans(document: Object) -> Iterator[Found]:
    for batch in _list(_opened(document), "resourceSpans", "batches"):
        resource = _attributes(as_object(batch.get("resource")))
        for scope in _list(batch, "scopeSpans", "instrumentationLibrarySpans"):
            listed = scope.get("spans") or []
            for fields in listed if isinstance(listed, list) else [listed]:
                yield Found(fields, partial(_span, fields, resource))


def _span(fields: Any, resource: Object) -> Span:
    if not isinstance(fields, dict):
        raise InvalidEvent("invalid_field", "a span must be an object")
    status = as_object(fields.get("status"))
    return Span(
        trace_id=spans.required_id(_get(fields, "traceId"), TRACE_ID_DIGITS, "traceId"),
        span_id=spans.required_id(_get(fields, "spanId"), SPAN_ID_DIGITS, "spanId"),
        parent_id=spans.optional_id(_get(fields, "parentSpanId"), SPAN_ID_DIGITS, "parentSpanId"),
        name=first_text(fields, "name") or "",
        started_at=_time(fields, "startTimeUnixNano"),
        finished_at=_time(fields, "endTimeUnixNano"),
        is_error=spans.is_error(status.get("code"), "status.code"),
        message=first_text(status, "message"),
        attributes=_attributes(fields),
        events=[(first_text(event, "name") or "", _attributes(event)) for event in _list(fields, "events")],
        resource=resource,
    )


def _get(fields: Object, name: str) -> Any:
    return fields.get(name, fields.get(_snake_case(name)))


@cache
def _snake_case(name: str) -> str:
    return re.sub("(?=[A-Z])", "_", name).lower()


def _list(fields: Object, *names: str) -> list[Object]:
    return [each for name in names for each in required_objects(_get(fields, name), name)]


def _time(fields: Object, name: str) -> datetime | None:
    return spans.time_at(spans.whole_number(_get(fields, name), name) // 1000, name)


def _attributes(fields: Object, name: str = "attributes", depth: int = 0) -> Object:
    return {first_text(each, "key") or "": _value(each.get("value"), depth) for each in _list(fields, name)}


def _value(wrapped: Any, depth: int) -> Any:
    if not isinstance(wrapped, dict):
        return wrapped
    if depth > MAX_JSON_DEPTH:
        raise too_deep()
    kind, value = next(((kind, value) for kind, value in wrapped.items() if value is not None), ("", None))
    if kind.startswith("array"):
        return [_value(each, depth + 1) for each in _list(as_object(value), "values")]
    if kind.startswith("kvlist"):
        return _attributes(as_object(value), "values", depth + 1)
    if kind.startswith("int"):
        return spans.whole_number(value, "intValue")
    if kind.startswith("double") and not isinstance(value, dict | list):
        with suppress(ValueError):
            number = float(str(value))
            if math.isfinite(number):
                return number
    return value
