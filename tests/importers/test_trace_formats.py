import json
from base64 import b64decode
from contextlib import suppress
from random import Random

import pytest
from google.protobuf.json_format import MessageToDict
from msgspec.structs import replace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from evidence_ledger.app.importers.otlp import read_export
from evidence_ledger.schemas import Attempt, codec
from evidence_ledger.schemas.events import Unreadable
from evidence_ledger.schemas.limits import InvalidEvent
from tests.importers.exports import CHAT, PARENT, SPAN, TOOL, TRACE, export, jaeger_trace, span
from tests.support.shapes import damaged, variations


@pytest.fixture(scope="module")
def recorded():
    """By the real SDK: a tool that fails inside an agent."""
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    start = provider.get_tracer("test").start_as_current_span
    typed = {"zero": 0, "large": 2**62, "whole": 1.0, "no": False, "empty": "", "list": [0.1, 2.0], "text": "é"}
    agent = {"gen_ai.operation.name": "invoke_agent", **typed}
    with start("agent", attributes=agent), suppress(KeyError), start("tool", attributes=TOOL):
        raise KeyError("id")
    return exporter.get_finished_spans()


def events(body, *, protobuf=False):
    return [event for _, event in read_export(body, "default", protobuf=protobuf)]


def as_specified(fields):
    """OTLP's JSON differs from protobuf's own in its hex ids."""
    return {key: b64decode(value).hex() if key.endswith("Id") else value for key, value in fields.items()}


def test_a_span_is_the_same_attempt_by_protobuf_json_or_file_however_batched(recorded, imported):
    request = encode_spans(recorded)
    tool, agent = expected = events(request.SerializeToString(), protobuf=True)
    assert (tool.run_id, tool.step_id) == (
        f"{recorded[0].context.trace_id:032x}",
        f"{recorded[0].context.span_id:016x}",
    )
    assert (tool.status, tool.parent_step_id, tool.inputs_from, agent.status) == (
        "failed",
        agent.step_id,
        [],
        "succeeded",
    )
    specified = json.loads(json.dumps(MessageToDict(request, use_integers_for_enums=True)), object_hook=as_specified)
    assert events(json.dumps(specified).encode()) == expected
    assert events(json.dumps(specified).replace('"doubleValue": 1.0', '"doubleValue": 1').encode()) == expected
    assert imported(json.dumps(specified, indent=2, sort_keys=True)) == expected
    assert imported(MessageToDict(request, preserving_proto_field_name=True)) == expected
    assert imported([MessageToDict(encode_spans([each])) for each in recorded]) == expected
    assert events(encode_spans(recorded[::-1]).SerializeToString(), protobuf=True) == expected


def test_the_console_exporter_gives_the_same_steps(recorded, imported):
    def outline(attempts):
        return [(each.run_id, each.step_id, each.parent_step_id, each.error, each.producer) for each in attempts]

    expected = events(encode_spans(recorded).SerializeToString(), protobuf=True)
    assert outline(imported(*(each.to_json() for each in recorded))) == outline(expected)


def test_each_wrapping_of_otlp_is_recognized(imported):
    document = export(span(CHAT))
    (batch,) = document["resourceSpans"]
    older = {"resource": batch["resource"], "instrumentationLibrarySpans": batch["scopeSpans"]}
    wrappings = [
        {"batches": [batch]},
        {"batches": [older]},
        {"trace": document},
        {"result": document},
        {"traces": [document]},
    ]
    assert imported(*wrappings) == imported(document) * len(wrappings)


@pytest.mark.parametrize("wrap", [lambda t: {"data": [t], "errors": None}, lambda t: [t], lambda t: t])
def test_jaeger_gives_what_otlp_gives(imported, wrap):
    raised = [("exception", {"exception.message": "boom"})]
    (expected,) = imported(export(span(CHAT, raised, parentSpanId=PARENT, status={"code": 2})))
    (event,) = imported(wrap(jaeger_trace()))
    as_spelled = {"metadata": None, "fingerprint": None, "formerly": None}
    assert replace(event, **as_spelled) == replace(expected, **as_spelled)


@pytest.mark.parametrize("document", [{"resourceSpans": []}, {"batches": None}, {"data": [], "total": 0}])
def test_an_export_without_spans_has_no_events(imported, document):
    assert imported(document) == []


@pytest.mark.parametrize("parent", ["", None, "0" * 16, "AAAAAAAAAAA="])
def test_ids_are_lower_case_hex_and_a_root_has_no_parent(imported, parent):
    (event,) = imported(export(span(CHAT, traceId=TRACE.upper(), parentSpanId=parent)))
    assert (event.run_id, event.step_id, event.parent_step_id) == (TRACE, SPAN, None)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"traceId": None}, "traceId: is required"),
        ({"spanId": "0" * 16}, "spanId: is required"),
        ({"spanId": "not an id"}, "is not 16 hex digits"),
        ({"status": {"code": "FAILED"}}, "status.code: must be"),
        ({"endTimeUnixNano": "soon"}, "endTimeUnixNano: must be a number"),
    ],
)
def test_a_bad_span_is_one_rejection_that_keeps_it(fields, words):
    bad = span(CHAT, **fields)
    refused, good = events(json.dumps(export(bad, span(CHAT))).encode())
    assert (words in refused.message, json.loads(refused.original), good.step_id) == (True, bad, SPAN)


@pytest.mark.parametrize(
    ("body", "protobuf"), [(b"\xff\xff", True), (b"{", False), (b"[]", False), (b'{"resourceSpans": 1}', False)]
)
def test_a_body_that_cannot_be_read_raises(body, protobuf):
    with pytest.raises(InvalidEvent):
        events(body, protobuf=protobuf)


def test_odd_values_in_every_field_give_attempts_or_rejections(imported, recorded):
    attributes = {**TOOL, "input.value": {"url": "a"}, "output.value": [1.5], "retrieval.documents.0.document.id": 1}
    samples = [
        export(span(attributes, [("exception", {"exception.type": "E"})], status={"code": 2})),
        export(
            span({**CHAT, "gen_ai.output.messages": [{"parts": [{"text": "t"}]}], "evidence_ledger.claims.0.text": "t"})
        ),
        {"data": [jaeger_trace()]},
        json.loads(recorded[0].to_json()),
    ]
    found = imported(*(json.dumps(each) for sample in samples for each in variations(sample)))
    assert {type(event) for event in found} == {Attempt, Unreadable}
    assert all(codec.decode(codec.encode(event)) == event for event in found)


def test_damaged_protobuf_gives_attempts_or_one_error(recorded):
    random, body, outcomes = Random(1), encode_spans(recorded).SerializeToString(), set()
    for _ in range(1000):
        try:
            outcomes |= {type(event) for event in events(damaged(body, random), protobuf=True)}
        except InvalidEvent:
            outcomes.add(InvalidEvent)
    assert outcomes >= {Attempt, InvalidEvent}
