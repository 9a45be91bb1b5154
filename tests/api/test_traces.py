"""OTLP/HTTP, with OpenTelemetry's own exporter."""

import threading

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from evidence_ledger.app.api.bodies import MAX_EVENTS
from evidence_ledger.app.api.intake import INTAKE
from tests.support.waiting import eventually

PROTOBUF = {"Content-Type": "application/x-protobuf"}
VERDICTS = "SELECT verdict FROM verdicts WHERE tenant = {t:String} ORDER BY verdict"


@pytest.fixture
def spans():
    """A tool that fails, then the agent that called it."""
    provider, kept = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(kept))
    start = provider.get_tracer("fleet").start_as_current_span
    with (
        start("agent", attributes={"openinference.span.kind": "AGENT"}),
        start("tool", attributes={"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search"}) as tool,
    ):
        tool.set_status(trace.StatusCode.ERROR, "no route to host")
    return kept.get_finished_spans()


def exporter(api, token, **options):
    return OTLPSpanExporter(f"{api.url}/v1/traces", headers={"Authorization": f"Bearer {token}"}, timeout=60, **options)


def test_exported_spans_become_attempts_once_however_often_they_are_sent(served, tenant, spans):
    for compression in (Compression.NoCompression, Compression.Gzip, Compression.Deflate):
        sent = exporter(served, served.token(tenant, "emit"), compression=compression).export(spans)
        assert sent == SpanExportResult.SUCCESS
    assert served.rows(VERDICTS, t=tenant) == [{"verdict": "failed"}, {"verdict": "unchecked"}]
    assert not served.rows("SELECT 1 FROM rejections WHERE tenant = {t:String}", t=tenant)


def test_the_exporter_gets_through_after_an_overload(api, tenant, spans, monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setattr(api.app[INTAKE], "most_requests", 0)
    threading.Thread(target=lambda: (eventually(lambda: "429 for" in caplog.text), monkeypatch.undo())).start()
    assert exporter(api, api.token(tenant)).export(spans) == SpanExportResult.SUCCESS
    assert len(api.rows(VERDICTS, t=tenant)) == 2


def test_the_exporter_gives_up_on_a_bad_token(api, spans):
    assert exporter(api, "evl_unknown").export(spans) == SpanExportResult.FAILURE


def test_a_bad_span_is_a_partial_success(api, tenant, spans):
    export = encode_spans(spans)
    whole = api.call("POST", "/v1/traces", api.token(tenant), PROTOBUF, body=export.SerializeToString())
    assert not ExportTraceServiceResponse.FromString(whole.data).HasField("partial_success")
    export.resource_spans[0].scope_spans[0].spans[0].trace_id = b""
    response = api.call("POST", "/v1/traces", api.token(tenant), PROTOBUF, body=export.SerializeToString())
    partial = ExportTraceServiceResponse.FromString(response.data).partial_success
    assert (response.status, response.headers["Content-Type"]) == (200, PROTOBUF["Content-Type"])
    assert partial.rejected_spans == 1
    assert "traceId" in partial.error_message


def test_json_is_answered_in_json(api, tenant):
    tool = [{"key": "gen_ai.operation.name", "value": {"stringValue": "execute_tool"}}]
    listed = [{"traceId": "ab" * 16, "spanId": span_id, "attributes": tool} for span_id in ("cd" * 8, "")]
    export = {"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}
    response = api.call("POST", "/v1/traces", api.token(tenant), json=export)
    assert response.json()["partialSuccess"]["rejectedSpans"] == "1"
    assert api.rows(VERDICTS, t=tenant) == [{"verdict": "unchecked"}]


def test_an_export_may_have_more_spans_than_a_batch_may_have_events(api, tenant, spans, monkeypatch):
    sent = []
    transport = api.app[INTAKE]._transport
    done = transport.send([])
    monkeypatch.setattr(transport, "send", lambda events: sent.extend(events) or done)  # the rules would take long
    monkeypatch.setattr(transport, "ask", lambda events: sent.extend(events) or [done])
    monkeypatch.setattr(api.app[INTAKE], "hurried_hold_seconds", 0)
    export = encode_spans(spans[:1])
    listed = export.resource_spans[0].scope_spans[0].spans
    for number in range(MAX_EVENTS):
        listed.add(trace_id=listed[0].trace_id, span_id=(number + 1).to_bytes(8), attributes=listed[0].attributes)
    response = api.call("POST", "/v1/traces", api.token(tenant), PROTOBUF, body=export.SerializeToString())
    assert (response.status, response.data) == (200, b"")
    assert len({event.step_id for _, event in sent}) == MAX_EVENTS + 1


def test_an_unreadable_export_gets_a_status_and_is_not_to_be_retried(api, tenant):
    response = api.call("POST", "/v1/traces", api.token(tenant), PROTOBUF, body=b"\xff\xff\xff")
    assert response.status == 400
    assert "not an OTLP trace export" in Status.FromString(response.data).message
    assert api.call("POST", "/v1/traces", api.token(tenant), {"Content-Type": "text/csv"}, body=b"a").status == 415
