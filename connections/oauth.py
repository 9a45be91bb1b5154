"""Tokens for SASL/OAUTHBEARER: from an OAuth 2.0 server, or from a command such as a cloud's own signer."""

import asyncio
import shlex
import subprocess
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any
from urllib.parse import parse_qsl, quote_plus

import msgspec
import urllib3
from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import AIOKafkaConnection, OAuthAuthenticator
from aiokafka.errors import SaslAuthenticationFailed

from evidence_ledger.schemas.errors import Unreachable

_FETCH_SECONDS = 10
_REUSE_SECONDS = 10
"""A worker opens many connections at once. Brokers close each when its token expires, and it is then made anew."""


class _Grant(msgspec.Struct):
    """What an OAuth server answers."""

    access_token: str


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """Shared by the Kafka clients of a process, whichever thread they run on."""

    def __init__(self, fetch: Callable[[], str], extensions: str | None) -> None:
        self._fetch = fetch
        self._extensions = dict(parse_qsl(extensions or "", separator=","))
        self._lock = threading.Lock()
        self._token = ""
        self._stale_at = 0.0

    async def token(self) -> str:
        return await asyncio.to_thread(self._current)

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def _current(self) -> str:
        if not self._lock.acquire(timeout=_FETCH_SECONDS):
            raise Unreachable(f"no token for Kafka came within {_FETCH_SECONDS} seconds")
        try:
            if time.monotonic() >= self._stale_at:
                self._token = self._fetch()
                self._stale_at = time.monotonic() + _REUSE_SECONDS
            return self._token
        finally:
            self._lock.release()


class _Authenticator(OAuthAuthenticator):  # type: ignore[misc]
    """A broker refuses a token by answering with its reason, which aiokafka takes for success."""

    async def step(self, payload: bytes | None) -> Any:
        if payload:
            raise SaslAuthenticationFailed(payload.decode(errors="replace"))
        return await super().step(payload)


class Connection(AIOKafkaConnection):  # type: ignore[misc]
    """A connection that notices when its token is refused."""

    def authenticator_oauth(self) -> _Authenticator:
        return _Authenticator(sasl_oauth_token_provider=self._sasl_oauth_token_provider)


@cache
def tokens_from_command(command: str, extensions: str | None) -> TokenProvider:
    return TokenProvider(partial(_run, command), extensions)


@cache
def tokens_from_server(url: str, client: tuple[str, str], scope: str | None, extensions: str | None) -> TokenProvider:
    """`client` is an id and a secret, for the client credentials grant."""
    return TokenProvider(partial(_request, url, client, scope), extensions)


def _run(command: str) -> str:
    failure = "EVIDENCE_KAFKA_TOKEN_COMMAND gave no token"
    try:
        done = subprocess.run(
            shlex.split(command),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_FETCH_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:  # whose message would show the command, and any secret in it
        raise Unreachable(f"{failure} within {_FETCH_SECONDS} seconds") from None
    except (OSError, ValueError) as error:
        raise Unreachable(f"{failure}: {error}") from None
    if done.returncode or len(done.stdout.split()) != 1:
        raise Unreachable(f"{failure}: exit status {done.returncode}, {done.stderr.strip()[-200:]!r}")
    return done.stdout.strip()


def _request(url: str, client: tuple[str, str], scope: str | None) -> str:
    failure = "EVIDENCE_KAFKA_TOKEN_URL gave no token"
    fields = {"grant_type": "client_credentials"}
    if scope:
        fields["scope"] = scope
    try:
        with urllib3.PoolManager(timeout=_FETCH_SECONDS, retries=False) as pool:
            headers = urllib3.make_headers(basic_auth=":".join(map(quote_plus, client)))
            response = pool.request("POST", url, fields=fields, headers=headers, encode_multipart=False)
        return msgspec.json.decode(response.data, type=_Grant).access_token
    except urllib3.exceptions.HTTPError as error:
        raise Unreachable(f"{failure}: {type(error).__name__}") from None
    except msgspec.DecodeError:
        cause = f"status {response.status}; check EVIDENCE_KAFKA_USER, EVIDENCE_KAFKA_PASSWORD and the scope"
        raise Unreachable(f"{failure}: {cause}") from None
