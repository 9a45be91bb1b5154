"""Signing in and out. The cookie opens the console and no part of the API.

The cookie is sealed with its token's stored hash, so every server that shares the tokens file can
read it, and signing in writes nothing. Inside is the proof that its holder knew the token's
secret, which a reader of that file cannot make.
"""

import logging
import secrets
import time
from base64 import urlsafe_b64encode
from pathlib import Path
from typing import NamedTuple

from aiohttp import web
from cryptography.fernet import Fernet, InvalidToken

from evidence_ledger.app.web.access import TOKEN, presented_secret, require
from evidence_ledger.app.web.problems import Problem
from evidence_ledger.app.web.tokens import Token, Tokens, session_of

log = logging.getLogger(__name__)

LIFE_SECONDS = 30 * 86_400


class Session(NamedTuple):
    """One sign-in. Its id is random, and only the server can read it from the cookie."""

    id: str
    token: Token


class Sessions:
    """Begins, finds and ends the sessions of the tokens in one file."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._ended_folder = Path(f"{tokens.path}.signed-out")
        self._ended_here: set[str] = set()
        """Those that could not be written to the folder."""

    def begin(self, token: Token, secret: str) -> str:
        """Returns the value of the cookie."""
        content = f"{secrets.token_hex(16)} {session_of(secret)}"
        sealed = _seal_of(token).encrypt(content.encode())
        return f"{token.id}.{sealed.hex()}"

    def find(self, cookie: str) -> Session | None:
        token_id, _, sealed = cookie.partition(".")
        token = self._tokens.find_by_id(token_id)
        if token is None:
            return None
        try:
            content = _seal_of(token).decrypt(bytes.fromhex(sealed), LIFE_SECONDS)
        except (InvalidToken, ValueError):
            return None
        session_id, _, proof = content.decode(errors="replace").partition(" ")
        if session_of(proof) != token.hash:
            return None
        if session_id in self._ended_here or self._marker(session_id).exists():
            return None
        return Session(session_id, token)

    def end(self, session: Session) -> None:
        try:
            self._ended_folder.mkdir(mode=0o700, exist_ok=True)
            self._marker(session.id).touch()
            for marker in self._ended_folder.iterdir():
                if marker.stat().st_mtime < time.time() - LIFE_SECONDS:
                    marker.unlink(missing_ok=True)
        except OSError as error:
            self._ended_here.add(session.id)
            log.warning("only this server knows of a sign-out, until it stops: %s", error)

    def _marker(self, session_id: str) -> Path:
        return self._ended_folder / session_of(session_id)


def _seal_of(token: Token) -> Fernet:
    return Fernet(urlsafe_b64encode(bytes.fromhex(token.hash)))


SESSIONS = web.AppKey("sessions", Sessions)
routes = web.RouteTableDef()


def _cookie_name(request: web.Request) -> str:
    """Browsers share cookies among the ports of a host, and each port may be another ledger."""
    return f"evidence-{session_of(request.host)[:8]}"


def current_session(request: web.Request) -> Session | None:
    return request.app[SESSIONS].find(request.cookies.get(_cookie_name(request), ""))


def signed_in(request: web.Request) -> Token | None:
    session = current_session(request)
    return session.token if session else None


def form_key(request: web.Request) -> str:
    """Proves that a form came from a page of this session. A browser lets no other site read such a page."""
    session = current_session(request)
    if session is None:
        return ""
    return session_of(f"form {session.id}")


def signed_in_by_form(request: web.Request) -> Token | None:
    """As `signed_in`, for a request that changes something. Another site can make a browser send the cookie."""
    token = signed_in(request)
    presented = request.headers.get("X-Form-Key", "").encode(errors="replace")
    if token and not secrets.compare_digest(presented, form_key(request).encode()):
        raise Problem(403, "this form is not from a page of this session; reload the page")
    return token


def _end_current_session(request: web.Request) -> None:
    session = current_session(request)
    if session:
        request.app[SESSIONS].end(session)


@routes.post("/session")
async def sign_in(request: web.Request) -> web.Response:
    token = require(request[TOKEN], "read")
    _end_current_session(request)
    response = web.Response(status=204)
    response.set_cookie(
        _cookie_name(request),
        request.app[SESSIONS].begin(token, presented_secret(request)),
        httponly=True,
        samesite="Lax",
        secure=request.headers.get("Origin", "").startswith("https:") or None,
    )
    return response


@routes.delete("/session")
async def sign_out(request: web.Request) -> web.Response:
    _end_current_session(request)
    response = web.Response(status=204)
    response.del_cookie(_cookie_name(request))
    return response
