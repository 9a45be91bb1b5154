"""OTLP/HTTP. The answer, and any error, is in the encoding of the request."""

from aiohttp import web
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from evidence_ledger.app.api.intake import INTAKE
from evidence_ledger.app.importers.otlp import read_export
from evidence_ledger.app.web.access import TOKEN, confined, require
from evidence_ledger.app.web.problems import Problem, json_response
from evidence_ledger.app.web.tokens import Token
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.events import Unreadable

PROTOBUF = "application/x-protobuf"

routes = web.RouteTableDef()


@routes.post("/v1/traces")
async def post_traces(request: web.Request) -> web.Response:
    token = require(request[TOKEN], "emit")
    intake = request.app[INTAKE]
    if request.content_type not in (PROTOBUF, "application/json"):
        raise Problem(415, f"the Content-Type must be {PROTOBUF} or application/json")
    protobuf = request.content_type == PROTOBUF
    async with intake.batch_of(request, lambda body: _spans_in(body, token, protobuf), hurried=True) as batch:
        await intake.accept(batch, batch.events)
    answer = ExportTraceServiceResponse(partial_success=_partial_success(batch.events))
    if protobuf:
        return web.Response(body=answer.SerializeToString(), content_type=PROTOBUF)
    return json_response(MessageToDict(answer))


def _spans_in(body: bytes, token: Token, protobuf: bool) -> list[Sourced]:
    """However many there are: an exporter cannot split a batch, and drops one that is refused as too large."""
    spans = read_export(body, token.tenant, protobuf=protobuf)
    return [(origin, confined(token, event)) for origin, event in spans]


def _partial_success(spans: list[Sourced]) -> ExportTracePartialSuccess | None:
    causes = [f"{origin}: {event.message}" for origin, event in spans if isinstance(event, Unreadable)]
    if not causes:
        return None
    return ExportTracePartialSuccess(rejected_spans=len(causes), error_message="; ".join(causes[:3]))


def as_status(problem: Problem) -> web.Response:
    """A `google.rpc.Status`. Its message is field 2, as in the stand-in, which saves a dependency."""
    body = ExportTracePartialSuccess(error_message=problem.message).SerializeToString()
    return web.Response(body=body, status=problem.status, headers=problem.headers, content_type=PROTOBUF)
