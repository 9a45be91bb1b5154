"""The OpenAPI document. A test holds it against the routes."""

from functools import cache
from importlib.metadata import version

from evidence_ledger.app.api.bodies import MAX_BODY_BYTES, MAX_EVENTS
from evidence_ledger.app.api.events import MAX_WAIT_SECONDS, REQUEST_WAIT_SECONDS
from evidence_ledger.app.api.shapes import Schema, answers, ref, shapes
from evidence_ledger.app.api.traces import PROTOBUF
from evidence_ledger.app.web.access import kinds_by_scope
from evidence_ledger.schemas.commands import REVIEWS

_FAILURES = {
    400: "The body or a parameter cannot be read at all.",
    401: "There is no token, or it is unknown or revoked.",
    403: "The token lacks the scope, or a request is for another tenant. Nothing was accepted.",
    408: "The body took too long to arrive.",
    413: f"Over {MAX_BODY_BYTES // 2**20} MiB, before or after decompression, or over {MAX_EVENTS:,} events "
    "that are not spans.",
    415: "The body is not in a format that this route takes.",
    429: "The tenant is over its limits, or the server is full. Nothing was accepted; send it again after Retry-After.",
    503: "Kafka did not confirm. Sending it again, after Retry-After, is safe.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds.", "required": True, "schema": {"type": "integer"}}}
_SCOPES = " ".join(f"Scope {scope}: {', '.join(kinds)}." for scope, kinds in kinds_by_scope().items())
_ANY_OBJECT = {"type": "object"}


@cache
def document() -> Schema:
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Evidence Ledger",
            "version": version("evidence-ledger"),
            "description": "A token is bound to one tenant and to scopes; admin includes the others.",
        },
        "security": [{"token": []}],
        "paths": _paths(),
        "components": {"schemas": shapes(), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _paths() -> Schema:
    attempts = "Ledger attempts, and with `wait` get their verdicts. Scope emit. The same content again is a no-op."
    requests = (
        f"Ask for context, record checks, prepare and execute actions, correct and erase. {_SCOPES} "
        f"A report needs the scope review instead if its result is one of {', '.join(REVIEWS)}."
    )
    rejections = "Ledger input that a client could not make into an attempt, so that it does not vanish. Scope emit."
    health = _get("getHealth", "Whether the server answers.", _ANY_OBJECT)
    return {
        "/v1/attempts": {"post": _batch("sendAttempts", attempts, "Attempt", answers("Verdict"), 0)},
        "/v1/requests": {"post": _batch("sendRequests", requests, "Request", answers("Outcome"), REQUEST_WAIT_SECONDS)},
        "/v1/rejections": {"post": _batch("sendRejections", rejections, "Unreadable", answers(), 0)},
        "/v1/turns": {"post": _turn()},
        "/v1/traces": {"post": _traces()},
        "/v1/token": {"get": _get("getToken", "The tenant and scopes of the token in use.", ref("Token"), 401, 503)},
        "/openapi.json": {"get": _get("getOpenApi", "This document.", _ANY_OBJECT, 401, 503)},
        "/healthz": {"get": health | {"security": []}},
    }


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _responses(success: Schema, *failures: int, also: Schema | None = None) -> Schema:
    responses = {"200": {"description": "Done.", "content": _json(success) | (also or {})}}
    for status in failures:
        failure = {"description": _FAILURES[status], "content": _json(ref("Error")) | (also or {})}
        responses[str(status)] = failure | ({"headers": _RETRY_AFTER} if status in (429, 503) else {})
    return responses


def _get(name: str, description: str, success: Schema, *failures: int) -> Schema:
    return {"operationId": name, "description": description, "responses": _responses(success, *failures)}


def _batch(name: str, description: str, event: str, success: Schema, wait: int) -> Schema:
    return {
        "operationId": name,
        "description": description,
        "parameters": [_wait(wait)],
        "requestBody": {
            "required": True,
            "description": "One object, an array or JSON Lines. Content-Encoding may be gzip.",
            "content": _json({"oneOf": [ref(event), {"type": "array", "items": ref(event), "maxItems": MAX_EVENTS}]}),
        },
        "responses": _responses(success, *_FAILURES),
    }


def _wait(default: int) -> Schema:
    seconds = {"type": "number", "minimum": 0, "maximum": MAX_WAIT_SECONDS, "default": default}
    return {"name": "wait", "in": "query", "description": "Seconds to wait for answers.", "schema": seconds}


def _turn() -> Schema:
    return {
        "operationId": "checkTurn",
        "description": "Ledger what is new in a turn of an agent, and get the verdict on the model's response. "
        "Scope emit. Status 400 also means that the turn was rejected, and 503 that no verdict came in time.",
        "parameters": [_wait(REQUEST_WAIT_SECONDS)],
        "requestBody": {"required": True, "content": _json(ref("Turn"))},
        "responses": _responses(ref("CheckedTurn"), *_FAILURES),
    }


def _traces() -> Schema:
    binary = {PROTOBUF: {"schema": {"type": "string", "format": "binary"}}}
    span = {"type": "object", "properties": {name: {"type": "string"} for name in ("traceId", "spanId", "name")}}
    export = _holding("resourceSpans", _holding("scopeSpans", _holding("spans", span)))
    return {
        "operationId": "exportTraces",
        "description": "OTLP/HTTP. Scope emit. Spans that cannot be read are counted in `partialSuccess`.",
        "requestBody": {
            "required": True,
            "description": "ExportTraceServiceRequest",
            "content": _json(export) | binary,
        },
        "responses": _responses(_ANY_OBJECT, *_FAILURES, also=binary),
    }


def _holding(name: str, item: Schema) -> Schema:
    return {"type": "object", "properties": {name: {"type": "array", "items": item}}}
