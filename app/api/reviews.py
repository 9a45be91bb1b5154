"""The route to which the console's forms send a reviewer's decision. It is no part of the public API."""

import uuid

import msgspec
from aiohttp import web
from msgspec.structs import replace

from evidence_ledger.app.api.events import REQUEST_WAIT_SECONDS
from evidence_ledger.app.api.intake import INTAKE
from evidence_ledger.app.api.waiting import answers_within
from evidence_ledger.app.web.access import TOKEN, require
from evidence_ledger.app.web.problems import Problem, json_response
from evidence_ledger.app.web.tokens import Token
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.answers import Outcome
from evidence_ledger.schemas.commands import kind_of
from evidence_ledger.schemas.limits import check_event, check_size
from evidence_ledger.schemas.requests import Request

routes = web.RouteTableDef()


@routes.post("/decision")
async def post_decision(request: web.Request) -> web.Response:
    """Status 200 means that the decision is in force."""
    token = require(request[TOKEN], "review")
    intake = request.app[INTAKE]
    async with intake.batch_of(request, lambda body: [_decision_in(body, token)]) as batch:
        asked = await intake.accept(batch, batch.events, asking=True)
        [answer] = await answers_within(REQUEST_WAIT_SECONDS, asked)
    if answer is None:
        raise Problem(503, "the decision is recorded, but not in force yet; it will be when the pipeline catches up")
    if not isinstance(answer, Outcome) or answer.refused:
        raise Problem(400, getattr(answer, "message", ""))
    retracted = [standing.id for standing in answer.standings]
    return json_response({"request_id": answer.request_id, "retracted": retracted})


def _decision_in(body: bytes, token: Token) -> Sourced:
    """Whatever else the token may do, a cookie can make only a reviewer's requests, and only in its own name."""
    check_size(len(body))
    try:
        fields = msgspec.json.decode(body, type=dict[str, str])
        decision = msgspec.convert(fields | {"request_id": uuid.uuid4().hex}, Request)
    except ValueError as error:
        raise Problem(400, f"the decision cannot be read: {error}") from None
    if kind_of(decision).scope != "review":
        raise Problem(403, "the console can only resolve, retract, reinstate and mark")
    decision = replace(decision, tenant=token.tenant, token_id=token.id, actor=token.name or f"token {token.id}")
    check_event(decision)
    return f"the console, with token {token.id}", decision
