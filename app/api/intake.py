"""Between HTTP and the transport: how much is taken on from each tenant, and when events count as accepted."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.http import HttpProcessingError

from evidence_ledger.app.api.bodies import MAX_BODY_BYTES, too_large
from evidence_ledger.app.api.limits import Limits, TenantLimits
from evidence_ledger.app.api.pacing import Pacer
from evidence_ledger.app.api.waiting import set_when_answered, stop_waiting
from evidence_ledger.app.web.access import TOKEN, TOKENS
from evidence_ledger.app.web.problems import Problem
from evidence_ledger.client.transport import Sourced, Transport
from evidence_ledger.schemas.answers import Answer

_UPLOAD_SECONDS = 60
_WATCH_SECONDS = 10
"""How long pacing listens for answers that the caller does not want."""
_SHORT_BACKLOG_SECONDS = 5
"""Behind so little, a batch of any size is taken."""
_USUAL_EVENT_BYTES = 1024
_BULK_EVENTS = 1000
"""More than our clients send at once. Hurrying such a batch would make every tenant wait, so its sender waits."""
_BULK_HOLD_SECONDS = 300


@dataclass
class _Load:
    """What one tenant has under way."""

    requests: int = 0
    size: int = 0
    pacer: Pacer = field(default_factory=Pacer)
    parsing: asyncio.Lock = field(default_factory=asyncio.Lock)
    """One body at a time, so that a tenant cannot take all of the server's threads."""


@dataclass
class Batch:
    """The events of one body, which the server has taken on."""

    events: list[Sourced]
    pacer: Pacer
    seconds: float
    """What it counts for against the tenant's rate."""
    deadline: float


class Intake:
    """Bounds the requests and bytes under way, and hands their events to the transport at each tenant's rate.

    Of the server's requests and bytes, a tenant may hold as many as are still free. So one tenant gets half at most,
    and a few busy ones always leave room for the next.
    """

    most_requests = 1024
    most_bytes = 8 * MAX_BODY_BYTES
    hold_seconds = 50.0
    """The longest that pacing holds a batch. Clients and most proxies wait 60 s for a status."""
    hurried_hold_seconds = 5.0
    """The same for an OpenTelemetry exporter, which waits 10 s."""
    delivery_seconds = 8.0
    """Below the 10 s after which an OpenTelemetry exporter gives up, so that it learns to try again."""

    def __init__(self, transport: Transport, limits: TenantLimits, *, in_process: bool) -> None:
        self._transport = transport
        self.limits = limits
        self._in_process = in_process
        self._requests = self._bytes = 0
        self._loads: defaultdict[str, _Load] = defaultdict(_Load)

    @asynccontextmanager
    async def batch_of(
        self, request: web.Request, parse: Callable[[bytes], list[Sourced]], *, hurried: bool = False
    ) -> AsyncIterator[Batch]:
        """What `parse` makes of the decompressed body. It counts against the tenant's load until the `with` ends."""
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise too_large()
        hold_seconds = self.hurried_hold_seconds if hurried else self.hold_seconds
        tenant = request[TOKEN].tenant
        load = self._loads[tenant]
        limits = self.limits.of(tenant, is_shared=request.app[TOKENS].sending_tenants > 1)
        self._require_room(load, limits)
        _require_rate(load, limits, request.content_length or 0, hold_seconds)
        chunks: list[bytes] = []
        self._requests += 1
        load.requests += 1
        try:
            await self._read(request, load, chunks)
            batch = await _parsed(b"".join(chunks), parse, load, limits, hold_seconds)
            if len(batch.events) > _BULK_EVENTS and not hurried:
                batch.deadline = time.monotonic() + _BULK_HOLD_SECONDS
            yield batch
        finally:
            size = sum(map(len, chunks))
            self._requests -= 1
            self._bytes -= size
            load.requests -= 1
            load.size -= size

    def _require_room(self, load: _Load, limits: Limits) -> None:
        if load.requests >= limits.open_requests:
            raise _overloaded(f"this tenant has {limits.open_requests} requests open, which is its limit")
        if load.requests >= self.most_requests - self._requests:
            raise _overloaded("the server has all the requests that it can hold from this tenant")
        if not (self._in_process or self._transport.has_room):
            raise _overloaded("the server's buffer for Kafka is full")

    async def _read(self, request: web.Request, load: _Load, chunks: list[bytes]) -> None:
        size = 0
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for chunk in request.content.iter_chunked(2**18):
                    size += len(chunk)
                    if size > MAX_BODY_BYTES:
                        raise too_large()
                    if load.size + len(chunk) > self.most_bytes - self._bytes:
                        raise _overloaded("the server has all the bytes that it can hold from this tenant")
                    chunks.append(chunk)
                    self._bytes += len(chunk)
                    load.size += len(chunk)
        except TimeoutError:
            raise Problem(408, f"the body did not arrive within {_UPLOAD_SECONDS} seconds") from None
        except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
            raise Problem(400, "the body is cut off, or not in its Content-Encoding") from None

    async def accept(self, batch: Batch, events: Sequence[Sourced], *, asking: bool = False) -> list[Future[Answer]]:
        """Returns once the ledger has these events of the batch for good: with their futures, if `asking`."""
        asked: list[Future[Answer]] = []

        async def deliver_slice(some: Sequence[Sourced], answered: asyncio.Event) -> None:
            # Each is confirmed before the next leaves, so a failure cannot put a run out of order.
            futures = await self._deliver(some, asking=True)
            set_when_answered(answered, futures[-1])
            if asking:
                asked.extend(futures)
            else:
                asyncio.get_running_loop().call_later(_WATCH_SECONDS, stop_waiting, futures)

        if not (events and batch.seconds):
            batch.pacer.charge(batch.seconds)
            return await self._deliver(events, asking=asking)
        try:
            await batch.pacer.send(events, batch.seconds, batch.deadline, deliver_slice)
        except BaseException:
            stop_waiting(asked)
            raise
        return asked

    async def _deliver(self, events: Sequence[Sourced], *, asking: bool) -> list[Future[Answer]]:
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
            stop_waiting(asked)
            raise
        return asked

    async def _confirmed(self, delivery: Future[None]) -> None:
        try:
            await asyncio.wait_for(asyncio.wrap_future(delivery), self.delivery_seconds)
        except TimeoutError:
            raise Problem(503, "Kafka has not confirmed the events; sending them again is safe") from None


async def _parsed(
    body: bytes, parse: Callable[[bytes], list[Sourced]], load: _Load, limits: Limits, hold_seconds: float
) -> Batch:
    deadline = time.monotonic() + hold_seconds
    async with load.parsing:
        _require_rate(load, limits, len(body), hold_seconds)  # again, as the bodies ahead of this one now count
        try:
            events = await asyncio.to_thread(parse, body)
        except Exception:
            load.pacer.charge(limits.seconds_for(1, len(body)))  # reading it was work too
            raise
    return Batch(events, load.pacer, limits.seconds_for(len(events), len(body)), deadline)


def _require_rate(load: _Load, limits: Limits, size: int, hold_seconds: float) -> None:
    """A body that can be sent in time is held and not refused, since clients that must try again can starve.

    Its events are guessed from its size, so that a refusal costs no parsing.
    """
    own_seconds = limits.seconds_for(size // _USUAL_EVENT_BYTES, size)
    late_by = load.pacer.backlog_seconds(own_seconds) - hold_seconds
    excess = min(late_by, load.pacer.backlog_seconds() - _SHORT_BACKLOG_SECONDS)
    if excess > 0:
        rate = f"{limits.events_per_second:g} events or {limits.mib_per_second:g} MiB a second"
        raise _overloaded(f"this tenant sends more than its {rate}, or than the workers can check", math.ceil(excess))


def _overloaded(cause: str, retry_after: int = 1) -> Problem:
    return Problem(429, f"{cause}; nothing was accepted", {"Retry-After": str(retry_after)})


INTAKE = web.AppKey("intake", Intake)
