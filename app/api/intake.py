"""Between HTTP and the transport: how much is taken on at once, and when events count as accepted."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from aiohttp.http import HttpProcessingError

from evidence_ledger.app.api.bodies import MAX_BODY_BYTES, too_large
from evidence_ledger.app.web.problems import Problem
from evidence_ledger.client.transport import Sourced, Transport
from evidence_ledger.schemas.answers import Answer
from evidence_ledger.schemas.errors import LedgerError

_UPLOAD_SECONDS = 60


class Intake:
    """Bounds the requests and bytes under way, and hands their events to the transport."""

    most_requests = 512
    most_bytes = 4 * MAX_BODY_BYTES
    delivery_seconds = 8.0
    """Below the 10 s after which an OpenTelemetry exporter gives up, so that it learns to try again."""

    def __init__(self, transport: Transport, *, in_process: bool) -> None:
        self._transport = transport
        self._in_process = in_process
        self._requests = self._bytes = 0

    @asynccontextmanager
    async def body_of(self, request: web.Request) -> AsyncIterator[bytes]:
        """The body, decompressed. It counts against the server's load until the `with` ends."""
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise too_large()
        if self._requests >= self.most_requests or not (self._in_process or self._transport.has_room):
            raise _overloaded()
        chunks: list[bytes] = []
        self._requests += 1
        try:
            await self._read(request, chunks)
            yield b"".join(chunks)
        finally:
            self._requests -= 1
            self._bytes -= sum(map(len, chunks))

    async def _read(self, request: web.Request, chunks: list[bytes]) -> None:
        size = 0
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for chunk in request.content.iter_chunked(2**18):
                    size = size + len(chunk)
                    if size > MAX_BODY_BYTES:
                        raise too_large()
                    if self._bytes + len(chunk) > self.most_bytes:
                        raise _overloaded()
                    chunks.append(chunk)
                    self._bytes += len(chunk)
        except TimeoutError:
            raise Problem(408, f"the body did not arrive within {_UPLOAD_SECONDS} seconds") from None
        except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
            raise Problem(400, "the body is cut off, or not in its Content-Encoding") from None

    async def accept(self, events: Sequence[Sourced], *, asking: bool = False) -> list[Future[Answer]]:
        """Returns once the ledger has the events for good: with their futures, if `asking`."""
        asked: list[Future[Answer]] = []
        try:
            if asking:
                asked = await asyncio.to_thread(self._transport.ask, events)
            if not asking or not all(future.done() for future in asked):
                # Deliveries keep their order, so an empty one that is done vouches for those before it.
                delivery = await asyncio.to_thread(self._transport.send, [] if asking else events)
                await self._confirmed(delivery)
            for future in asked:
                if future.done():
                    future.result()
        except BaseException:
            _stop_waiting(asked)
            raise
        return asked

    async def _confirmed(self, delivery: Future[None]) -> None:
        try:
            await asyncio.wait_for(asyncio.wrap_future(delivery), self.delivery_seconds)
        except TimeoutError:
            raise Problem(503, "Kafka has not confirmed the events; sending them again is safe") from None


async def answers_within(seconds: float, asked: Sequence[Future[Answer]]) -> list[Answer | None]:
    """None for each answer that has not come by then."""
    try:
        with suppress(TimeoutError, LedgerError):
            async with asyncio.timeout(seconds):
                for future in asked:
                    if not future.done():
                        await asyncio.wrap_future(future)
    finally:
        _stop_waiting(asked)
    return [None if future.cancelled() or future.exception() else future.result() for future in asked]


def _stop_waiting(asked: Sequence[Future[Answer]]) -> None:
    for future in asked:
        future.cancel()


def _overloaded() -> Problem:
    return Problem(429, "the server has all the work that it can hold; nothing was accepted")


INTAKE = web.AppKey("intake", Intake)
