"""Signing in. The cookie opens the console's pages and nothing else, so no other site can act through it."""

from aiohttp import web

from evidence_ledger.app.web.access import TOKEN, TOKENS, presented_secret, require
from evidence_ledger.app.web.tokens import Token, session_of

routes = web.RouteTableDef()


def _cookie_name(request: web.Request) -> str:
    """Browsers share cookies among the ports of a host, and each port may be another ledger."""
    return f"evidence-{session_of(request.host)[:8]}"


def signed_in(request: web.Request) -> Token | None:
    return request.app[TOKENS].find_session(request.cookies.get(_cookie_name(request), ""))


@routes.post("/session")
async def sign_in(request: web.Request) -> web.Response:
    require(request[TOKEN], "read")
    response = web.Response(status=204)
    secure = request.headers.get("Origin", "").startswith("https:")
    session = session_of(presented_secret(request))
    response.set_cookie(_cookie_name(request), session, httponly=True, samesite="Lax", secure=secure or None)
    return response


@routes.delete("/session")
async def sign_out(request: web.Request) -> web.Response:
    response = web.Response(status=204)
    response.del_cookie(_cookie_name(request))
    return response
