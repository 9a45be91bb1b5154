"""What a token may do, and that it stays within its tenant."""

from aiohttp import web

from evidence_ledger.app.web.problems import Problem
from evidence_ledger.app.web.tokens import Scope, Token, Tokens
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.commands import KINDS, kind_of
from evidence_ledger.schemas.events import Unreadable
from evidence_ledger.schemas.json_form import unreadable
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import ALL_TENANTS, Request, RequestKind

TOKENS = web.AppKey("tokens", Tokens)
TOKEN = web.RequestKey("token", Token)


def kinds_by_scope() -> dict[Scope, list[RequestKind]]:
    """The kinds of request that each scope allows. Those of no scope are internal."""
    found: dict[Scope, list[RequestKind]] = {}
    for name, kind in KINDS.items():
        if kind.scope:
            found.setdefault(kind.scope, []).append(name)
    return found


def presented_secret(request: web.Request) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return secret.strip()
    return ""


def require(token: Token, scope: Scope) -> Token:
    if not token.allows(scope):
        raise Problem(403, f"this needs the scope {scope}, and token {token.id} has {', '.join(token.scopes)}")
    return token


def authorize(token: Token, request: Request) -> None:
    scope = kind_of(request).scope
    if scope is None:
        raise Problem(403, f"a {request.kind} request is internal to the pipeline")
    require(token, scope)
    if request.tenant == ALL_TENANTS:
        raise Problem(
            403, "a token is for one tenant; the operator sets the deployment's policy with `evidence policy`"
        )
    if request.tenant != token.tenant:
        raise Problem(403, _wrong_tenant(token))


def confined(token: Token, event: Event) -> Event:
    """An event that names another tenant becomes a rejection in the token's own."""
    if isinstance(event, Unreadable):
        event.tenant = token.tenant
    elif event.tenant != token.tenant:
        return unreadable(InvalidEvent("invalid_field", _wrong_tenant(token)), codec.encode(event), token.tenant)
    return event


def _wrong_tenant(token: Token) -> str:
    return f"tenant: token {token.id} is for {token.tenant} only"
