"""Why a whole HTTP request was not carried out."""

import logging
from http import HTTPStatus

import msgspec
from aiohttp import web

from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.limits import InvalidEvent

log = logging.getLogger(__name__)

ERRORS = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "too_slow",
    413: "too_large",
    415: "unsupported_media_type",
    429: "overloaded",
    500: "internal_error",
    503: "unavailable",
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "2"}}


class Problem(Exception):
    """Ends an HTTP request with a status and a message for the caller."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.headers = headers or _HEADERS.get(status, {})

    def as_json(self) -> web.Response:
        body = {"error": ERRORS.get(self.status, "bad_request"), "message": self.message}
        return json_response(body, status=self.status, headers=self.headers)


def problem_of(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case InvalidEvent():
            return Problem(400, error.message)
        case LedgerError():  # its message names hosts and paths, which are for the operator
            log.warning("%s", error)
            return Problem(503, "the ledger is not available just now; the server's log says why")
        case web.HTTPException():
            allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
            return Problem(error.status, HTTPStatus(error.status).description, allowed)
    log.error("a request failed", exc_info=error)
    return Problem(500, "the server failed on this request; its log says why")


def json_response(value: object, *, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    body = msgspec.json.encode(value) + b"\n"
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")
