"""The application: who gets in, how errors look, and listening until told to stop."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from evidence_ledger.app.api import events, openapi, reviews, traces, turns
from evidence_ledger.app.api.intake import INTAKE, Intake
from evidence_ledger.app.api.limits import TenantLimits
from evidence_ledger.app.console.rendering import render_problem
from evidence_ledger.app.console.sessions import signed_in, signed_in_by_form
from evidence_ledger.app.console.site import Console, takes_cookie
from evidence_ledger.app.target import Target
from evidence_ledger.app.web.access import TOKEN, TOKENS, presented_secret
from evidence_ledger.app.web.problems import Problem, json_response, problem_of
from evidence_ledger.app.web.tokens import Token, Tokens
from evidence_ledger.client.turns import Turns
from evidence_ledger.schemas.errors import LedgerError

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 10
_LONGEST_ADDRESS = 16_384  # a page may name a run and a step, whose characters take up to 12 bytes each
_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store", "Server": "evidence-ledger"}

routes = web.RouteTableDef()


@routes.get("/healthz")
async def get_health(_: web.Request) -> web.Response:
    return json_response({"status": "ok"})


@routes.get("/openapi.json")
async def get_openapi(_: web.Request) -> web.Response:
    return json_response(openapi.document())


@routes.get("/v1/token")
async def get_token(request: web.Request) -> web.Response:
    return json_response(request[TOKEN].shown())


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        if request.match_info.handler is not get_health:
            request[TOKEN] = _token_of(request)
        return await handler(request)
    except Exception as error:
        problem = problem_of(error)
    _log_refusal(request, problem)
    if takes_cookie(request):
        return render_problem(request, problem)
    return traces.as_status(problem) if request.content_type == traces.PROTOBUF else problem.as_json()


def _token_of(request: web.Request) -> Token:
    token = request.app[TOKENS].find(presented_secret(request))
    if token is None and takes_cookie(request):
        token = signed_in(request)
    elif token is None and request.match_info.handler is reviews.post_decision:
        token = signed_in_by_form(request)
    if token is None:
        raise Problem(401, "this needs `Authorization: Bearer <token>`, with one from `evidence token create`")
    return token


def _log_refusal(request: web.Request, problem: Problem) -> None:
    """Only the route and the token's id: a path, a query or a header may hold a secret."""
    resource = request.match_info.route.resource
    token = request.get(TOKEN)
    route = resource.canonical if resource else "an unknown route"
    log.info("%d for %s from %s, token %s", problem.status, route, request.remote, token.id if token else "none")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def application(target: Target, tokens: Tokens, limits: TenantLimits | None = None) -> web.Application:
    app = web.Application(middlewares=[_guard])
    app[TOKENS] = tokens
    app[INTAKE] = Intake(target.transport(), limits or TenantLimits(), in_process=target.in_process)
    app[turns.TURNS] = Turns()
    app.add_routes([*routes, *events.routes, *traces.routes, *turns.routes, *reviews.routes])
    Console(target).add_to(app)
    app.on_response_prepare.append(_add_headers)
    return app


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int) -> AsyncIterator[str]:
    """Yields the URL. At the end, requests under way get time to finish."""
    mute = logging.Logger("aiohttp.server", logging.CRITICAL)  # it would quote a malformed header, secret and all
    runner = web.AppRunner(
        app, access_log=None, logger=mute, shutdown_timeout=_DRAIN_SECONDS, max_line_size=_LONGEST_ADDRESS
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            raise LedgerError(f"cannot listen on {host}:{port} ({error}); choose another --host or --port") from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await asyncio.shield(runner.cleanup())
