"""One request checks one turn of an agent, in any language and with no state in the caller."""

from io import BytesIO
from typing import Annotated, Any

import msgspec
from aiohttp import web
from msgspec.structs import replace

from evidence_ledger.app.api.bodies import MAX_BODY_BYTES
from evidence_ledger.app.api.events import REQUEST_WAIT_SECONDS, shown_answer, wait_seconds
from evidence_ledger.app.api.intake import INTAKE
from evidence_ledger.app.api.waiting import answers_within
from evidence_ledger.app.files.texts import split_texts
from evidence_ledger.app.web.access import TOKEN, require
from evidence_ledger.app.web.problems import Problem, json_response
from evidence_ledger.client.messages.decoding import mended
from evidence_ledger.client.rollout import stand_in_verdict
from evidence_ledger.client.transport import Sourced
from evidence_ledger.client.turns import Turns
from evidence_ledger.schemas.answers import Answer, Verdict
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.feedback import feedback_for
from evidence_ledger.schemas.limits import InvalidEvent

TURNS = web.AppKey("turns", Turns)

routes = web.RouteTableDef()


class Turn(msgspec.Struct, forbid_unknown_fields=True):
    """A model's response and what it answered, in the provider's own form."""

    run_id: str | int
    messages: Annotated[Any, msgspec.Meta(description="The messages so far, or the whole request to the provider.")]
    response: Annotated[Any, msgspec.Meta(description="The provider's whole response, or its message, or a text.")]
    system: Any = None
    tools: Any = None
    agent: str | None = None
    agent_version: str | None = None
    metadata: dict[str, Any] | None = None
    observe: Annotated[bool, msgspec.Meta(description="Ledger the turn, but wait for no verdict.")] = False


@routes.post("/v1/turns")
async def post_turn(request: web.Request) -> web.Response:
    token = require(request[TOKEN], "emit")
    wait = wait_seconds(request, REQUEST_WAIT_SECONDS)
    intake = request.app[INTAKE]
    turns = request.app[TURNS]

    def parse(body: bytes) -> list[Sourced]:
        return [(f"a turn from token {token.id}", attempt) for attempt in _attempts_in(body, token.tenant, turns)]

    async with intake.batch_of(request, parse) as batch:
        attempts = [event for _, event in batch.events if isinstance(event, Attempt)]
        is_observed = attempts[-1].let_through is not None
        asked = await intake.accept(batch, batch.events, asking=not is_observed)
        turns.remember(attempts)
        if is_observed:
            return _respond(stand_in_verdict(attempts[-1]))
        answers = await answers_within(wait, asked)
    return _respond(answers[-1])


def _attempts_in(body: bytes, tenant: str, turns: Turns) -> list[Attempt]:
    try:
        turn = msgspec.convert(_one_value(body), Turn)
        attempts = turns.attempts(
            tenant,
            str(turn.run_id),
            turn.messages,
            turn.response,
            system=turn.system,
            tools=turn.tools,
            agent=turn.agent,
            agent_version=turn.agent_version,
            metadata=turn.metadata,
        )
    except (msgspec.ValidationError, InvalidEvent) as error:
        raise Problem(400, f"the turn cannot be read: {error}") from None
    if turn.observe:
        attempts[-1] = replace(attempts[-1], let_through="observed")
    return attempts


def _one_value(body: bytes) -> object:
    texts = split_texts(BytesIO(mended(body)), MAX_BODY_BYTES)
    first = next(texts, None)
    if first and first.fault:
        raise first.fault
    if first is None or next(texts, None):
        raise InvalidEvent("invalid_json", "the body must be one JSON object")
    return first.value


def _respond(answer: Answer | None) -> web.Response:
    """Status 200 always carries a verdict, so that a caller who checks the status cannot go on without one (G4)."""
    if answer is None:
        raise Problem(503, "no verdict came in time; sending the turn again is safe")
    if not isinstance(answer, Verdict):
        raise Problem(400, f"the turn was rejected as {shown_answer(answer).get('code')}: {answer.message}")
    return json_response(
        {"may_proceed": answer.may_proceed, "feedback": feedback_for(answer), "verdict": shown_answer(answer)}
    )
