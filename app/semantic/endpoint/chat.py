"""Calls `/chat/completions`, with a bound on concurrent requests and backoff when the server is busy.

An error's message never holds the key, the address's query, or text of a pair that the server sent back.
"""

import asyncio
import random
import time
from collections.abc import Mapping
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import urlsplit

import aiohttp
import msgspec
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from evidence_ledger.app.semantic.settings import JudgeSettings

_MOST_TRIES = 6
_FIRST_BACKOFF_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 300
_TIMEOUT = aiohttp.ClientTimeout(total=120, sock_connect=10)
_MOST_BYTES = 2**20
_LONGEST_EXPLANATION = 300


class ChatError(Exception):
    """A request failed, and would fail again."""

    def __init__(self, message: str, explanation: str = "") -> None:
        super().__init__(message)
        self.explanation = explanation
        """The server's own words. They may repeat the prompt, so show them only for a prompt of ours."""


class NoConnection(ChatError):
    """The server could not be reached, or hung up."""


class Busy(ChatError):
    """The server is there, but cannot answer now."""


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]


class ChatClient:
    """One endpoint. A pause that the server asks for holds for all requests, also those of later batches."""

    def __init__(self, settings: JudgeSettings) -> None:
        address = urlsplit(settings.judge_url or "")
        path = address.path.rstrip("/").removesuffix("/chat/completions")
        self.host = address.netloc
        self._url = address._replace(path=f"{path}/chat/completions").geturl()
        self._key = settings.api_key
        self._paused_until = 0.0

    def session(self) -> aiohttp.ClientSession:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        connector = aiohttp.TCPConnector(limit=0)  # the caller bounds the requests
        return aiohttp.ClientSession(connector=connector, headers=headers, timeout=_TIMEOUT, trust_env=True)

    async def complete(self, session: aiohttp.ClientSession, body: Mapping[str, Any], deadline: float) -> str:
        """The model's text. It tries again while the server is busy or away, if that can be done by the deadline."""
        failure: ChatError = Busy("it asked for a pause that has not ended")
        retry_at = 0.0
        for tries in range(_MOST_TRIES):
            if not await self._wait_for_turn(retry_at, deadline):
                break
            try:
                return await self.complete_once(session, body)
            except (Busy, NoConnection) as error:
                failure = error
            retry_at = time.monotonic() + _FIRST_BACKOFF_SECONDS * 2**tries * random.uniform(1, 1.5)
        raise failure

    async def _wait_for_turn(self, retry_at: float, deadline: float) -> bool:
        """False, at once, if the turn would come too late. Another request may lengthen the pause meanwhile."""
        while True:
            turn = max(retry_at, self._paused_until)
            if turn >= deadline:
                return False
            if turn <= time.monotonic():
                return True
            await asyncio.sleep(turn - time.monotonic())

    async def complete_once(self, session: aiohttp.ClientSession, body: Mapping[str, Any]) -> str:
        try:
            # A redirect would take the passages to a host that the operator did not name.
            async with session.post(self._url, json=body, allow_redirects=False) as response:
                payload = await _read_bounded(response)
        except aiohttp.ConnectionTimeoutError:
            raise NoConnection("the connection timed out") from None
        except TimeoutError:
            raise Busy("it did not answer in time") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise NoConnection(_cause_of(error)) from None
        if response.status != HTTPStatus.OK:
            raise self._refusal(response, payload)
        try:
            completion = msgspec.json.decode(payload, type=_Completion)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise ChatError("its answer is not a chat completion") from None
        return completion.choices[0].message.content or ""

    def _refusal(self, response: aiohttp.ClientResponse, payload: bytes) -> ChatError:
        message = f"it answered with status {response.status}"
        if response.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):  # the body may show a part of the key
            return ChatError(f"{message}; check EVIDENCE_JUDGE_API_KEY")
        if response.status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or response.status >= 500:
            self._pause(response.headers.get("Retry-After", ""))
            return Busy(message)
        explanation = payload.decode(errors="replace")
        if self._key:
            explanation = explanation.replace(self._key, "[key]")
        return ChatError(message, explanation[:_LONGEST_EXPLANATION])

    def _pause(self, retry_after: str) -> None:
        try:
            seconds = Retry().parse_retry_after(retry_after)
        except (InvalidHeader, ValueError, OverflowError):
            return
        self._paused_until = max(self._paused_until, time.monotonic() + min(seconds, _LONGEST_PAUSE_SECONDS))


async def _read_bounded(response: aiohttp.ClientResponse) -> bytes:
    payload = bytearray()
    async for chunk in response.content.iter_any():
        payload += chunk
        if len(payload) > _MOST_BYTES:
            raise ChatError(f"its answer is longer than {_MOST_BYTES:,} bytes")
    return bytes(payload)


def _cause_of(error: Exception) -> str:
    """Only a failure to connect is spelt out: the others' messages can hold the whole address, or the headers."""
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error)
    return f"the connection failed with {type(error).__name__}"
