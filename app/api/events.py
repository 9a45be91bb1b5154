"""The routes that take events. Each event of a batch gets an answer, in the order of the body."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import web

from evidence_ledger.app.api import bodies
from evidence_ledger.app.api.intake import INTAKE
from evidence_ledger.app.api.waiting import answers_within
from evidence_ledger.app.web.access import TOKEN, require
from evidence_ledger.app.web.problems import Problem
from evidence_ledger.app.web.tokens import Token
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.answers import Answer, Outcome, Rejection, Verdict
from evidence_ledger.schemas.events import Unreadable
from evidence_ledger.schemas.printing import answer_json

MAX_WAIT_SECONDS = 60
REQUEST_WAIT_SECONDS = 30

routes = web.RouteTableDef()


@routes.post("/v1/attempts")
async def post_attempts(request: web.Request) -> web.StreamResponse:
    require(request[TOKEN], "emit")
    return await _take(request, bodies.attempts_in, wait_seconds(request, 0))


@routes.post("/v1/requests")
async def post_requests(request: web.Request) -> web.StreamResponse:
    return await _take(request, bodies.requests_in, wait_seconds(request, REQUEST_WAIT_SECONDS))


@routes.post("/v1/rejections")
async def post_rejections(request: web.Request) -> web.StreamResponse:
    require(request[TOKEN], "emit")
    return await _take(request, bodies.unreadables_in, wait_seconds(request, 0))


def wait_seconds(request: web.Request, otherwise: float) -> float:
    unknown = request.query.keys() - {"wait"}
    if unknown:
        raise Problem(400, f"{min(unknown)[:40]!a} is not a parameter; the only one is wait")
    with suppress(ValueError):
        seconds = float(request.query.get("wait", otherwise))
        if 0 <= seconds <= MAX_WAIT_SECONDS:
            return seconds
    raise Problem(400, f"wait: must be a number of seconds from 0 to {MAX_WAIT_SECONDS}")


async def _take(request: web.Request, read: Callable[[bytes, Token], list[Sourced]], wait: float) -> web.StreamResponse:
    intake = request.app[INTAKE]
    token = request[TOKEN]
    async with intake.batch_of(request, lambda body: read(body, token)) as batch:
        events = batch.events
        # Only a token that may emit can leave bytes of its choice in the ledger.
        sent = [n for n, (_, event) in enumerate(events) if token.allows("emit") or not isinstance(event, Unreadable)]
        asked = await intake.accept(batch, [events[n] for n in sent], asking=wait > 0)
        return await _respond(request, events, dict(zip(sent, asked, strict=False)), wait)


async def _respond(
    request: web.Request, events: Sequence[Sourced], asked: dict[int, Future[Answer]], wait: float
) -> web.StreamResponse:
    """The status goes out as soon as Kafka has the events, so a client can send on, in order, while it waits."""
    response = web.StreamResponse(headers={"Content-Type": "application/json"})
    waiting = asyncio.create_task(answers_within(wait, list(asked.values())))
    with suppress(ConnectionError):
        await response.prepare(request)
        answers = dict(zip(asked, await waiting, strict=True))
        shown = [shown_answer(answers.get(n) or _foreseen(*each)) for n, each in enumerate(events)]
        await response.write_eof(msgspec.json.encode({"answers": shown}) + b"\n")
    return response


def _foreseen(origin: str, event: object) -> Rejection | None:
    if not isinstance(event, Unreadable):
        return None
    message = f"{origin}: {event.message}".removeprefix(": ")
    known: dict[str, Any] = {"code": event.code, "origin": origin, "original_size": event.original_size}
    return Rejection(tenant=event.tenant, rejection_id="", message=message, **known)


def shown_answer(answer: Answer | None) -> dict[str, Any]:
    """Without positions in the log, which would tell how busy other tenants are."""
    if answer is None:
        return {"type": "accepted"}
    fields = answer_json(answer)
    if isinstance(answer, Verdict):
        fields |= {"received_at": answer.received_at, "recorded_at": answer.recorded_at}
    if isinstance(answer, Outcome):
        del fields["places"], fields["marks"]
    return fields
