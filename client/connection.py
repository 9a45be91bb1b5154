"""What the blocking and the async ledger share: the transport, the tenant and the fate of emitted events."""

import asyncio
import atexit
import logging
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from evidence_ledger.client.errors import DeliveryFailed, NoAnswer, Rejected, is_final
from evidence_ledger.client.numbering import Numberings
from evidence_ledger.client.redaction import Redact, redacted
from evidence_ledger.client.rollout import Rollout
from evidence_ledger.client.transport import Transport
from evidence_ledger.client.turns import Turns
from evidence_ledger.schemas.answers import Answer, Rejection, Verdict
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.errors import LedgerError, Unreachable
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.json_form import read_attempt, unreadable
from evidence_ledger.schemas.limits import InvalidEvent

log = logging.getLogger(__name__)

T = TypeVar("T")
E = TypeVar("E")
_OUTAGE = (NoAnswer, DeliveryFailed, Unreachable)
AttemptLike = Attempt | Mapping[str, Any]


class Connection:
    """Everything that a ledger sends goes through here, and is redacted on the way if the host asks for that."""

    def __init__(
        self,
        transport: Transport,
        tenant: str,
        timeout: float,
        *,
        observe: bool = False,
        fail_open: bool = False,
        redact: Redact | None = None,
    ) -> None:
        self.transport = transport
        self.tenant = tenant
        self.timeout = timeout
        self.rollout = Rollout(transport, observe=observe, fail_open=fail_open)
        self.turns = Turns()
        self.numberings = Numberings()
        self._redact = redact
        self._unconfirmed: set[Future[None]] = set()
        """Deliveries that are under way, or have failed without anybody being told."""
        self._lock = threading.Lock()
        _connections.add(self)

    def read(self, attempt: AttemptLike) -> Attempt | Unreadable:
        try:
            return read_attempt(attempt, self.tenant)
        except InvalidEvent as error:
            return self.unreadable(error, attempt)

    def unreadable(self, error: InvalidEvent, given: object) -> Unreadable:
        return unreadable(error, _bytes_of(given), self.tenant)

    def emit(self, event: Event) -> None:
        """An invalid attempt is ledgered as a rejection and raised too.

        So is the failure of an earlier delivery.
        """
        self.report(event)
        self._raise_failures()
        if isinstance(event, Unreadable) and not self.rollout.observe:
            raise Rejected(event.code, event.message)

    def report(self, event: Event) -> None:
        """Like `emit`, but leaves any failure for a later call to raise."""
        event = self._outgoing(event)
        if self.rollout.skips_gate or self.rollout.backlog:
            self.rollout.backlog.add([event])
            return
        try:
            delivery = self.transport.send([("", event)])
        except Unreachable as error:
            delivery = Future()
            delivery.set_exception(error)
        if self.rollout.fail_open:
            self.rollout.keep_until_delivered(event, delivery)
        if delivery in self._unconfirmed:  # the events of a batch share one
            return
        with self._lock:
            self._unconfirmed.add(delivery)
        delivery.add_done_callback(self._forget_if_settled)

    def _is_to_be_raised(self, delivery: Future[None]) -> bool:
        """What `fail_open` could not deliver is in its backlog, unless the ledger refused it."""
        error = delivery.exception()
        return is_final(error) if self.rollout.fail_open else error is not None

    def _forget_if_settled(self, delivery: Future[None]) -> None:
        if not self._is_to_be_raised(delivery):
            with self._lock:
                self._unconfirmed.discard(delivery)

    def answer(self, event: Event, timeout: float | None = None) -> Answer:
        """It always waits, whatever the rollout: a request, such as to run a plan, is never let through."""
        return self._wait([self._outgoing(event)], timeout)

    async def answer_async(self, event: Event, timeout: float | None = None) -> Answer:
        return await self._wait_async([self._outgoing(event)], timeout)

    def gate(self, events: Sequence[Event], timeout: float | None = None) -> Verdict:
        """Send attempts in order, and get the last one's verdict, or a stand-in if the rollout lets it through."""
        events = [self._outgoing(event) for event in events]
        if self.rollout.skips_gate:
            return self._let_through(events)
        try:
            return verdict_of(self._wait(events, timeout))
        except _OUTAGE as error:
            return self._go_on_unanswered(events, error)

    async def gate_async(self, events: Sequence[Event], timeout: float | None = None) -> Verdict:
        events = [self._outgoing(event) for event in events]
        if self.rollout.skips_gate:
            return self._let_through(events)
        try:
            return verdict_of(await self._wait_async(events, timeout))
        except _OUTAGE as error:
            return self._go_on_unanswered(events, error)

    def real_verdict(self, attempt: Attempt) -> Verdict:
        """Of an attempt that was only observed.

        Sent again as it was ledgered, it gets its first verdict.
        """
        return verdict_of(self.answer(replace(attempt, let_through="observed")))

    def remember_turn(self, attempts: Sequence[Attempt]) -> None:
        # After a drop its tool results may never arrive, and must go with the next turn.
        if not self.rollout.backlog.dropped:
            self.turns.remember(attempts)

    def _let_through(self, events: Sequence[Event]) -> Verdict:
        verdict = self.rollout.let_through(events)
        step = events[-1]
        if isinstance(step, Unreadable):
            if not self.rollout.observe:
                raise Rejected(step.code, step.message)
            log.warning("a step cannot be read, and is not checked: %s", step.code)
        return verdict

    def _go_on_unanswered(self, events: Sequence[Event], error: LedgerError) -> Verdict:
        step = events[-1]
        if not self.rollout.fail_open or not isinstance(step, Attempt):
            raise error
        return self.rollout.let_through_unanswered(events, step)

    def _outgoing(self, event: Event) -> Event:
        return redacted(event, self._redact) if self._redact else event

    def _catch_up(self, timeout: float | None) -> None:
        """An event may name a step, or a claim of one, that is still on its way."""
        seconds = self._seconds(timeout)
        if not self.rollout.backlog.wait_until_sent(seconds):
            raise no_answer(seconds)

    def _seconds(self, timeout: float | None) -> float:
        return self.timeout if timeout is None else timeout

    def _ask(self, events: Sequence[Event]) -> Future[Answer]:
        *earlier, last = self.transport.ask([("", event) for event in events])
        for answer in earlier:
            answer.cancel()
        return last

    def _wait(self, events: Sequence[Event], timeout: float | None) -> Answer:
        self._catch_up(timeout)
        future = self._ask(events)
        try:
            return future.result(self._seconds(timeout))
        except TimeoutError:
            future.cancel()
            raise no_answer(self._seconds(timeout)) from None

    async def _wait_async(self, events: Sequence[Event], timeout: float | None) -> Answer:
        if self.rollout.backlog:
            await asyncio.to_thread(self._catch_up, timeout)
        future = await self.hand_over(self._ask, events)
        try:
            return await asyncio.wait_for(asyncio.wrap_future(future), self._seconds(timeout))
        except TimeoutError:
            raise no_answer(self._seconds(timeout)) from None

    async def hand_over(self, send: Callable[[E], T], event: E) -> T:
        """Back-pressure must hold up this caller, not the event loop.

        Cancelling the caller loses no event.
        """
        if self.transport.has_room:
            return send(event)
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, send, event))

    def flush(self, timeout: float | None = None) -> None:
        with self._lock:
            unconfirmed = list(self._unconfirmed)
        if wait(unconfirmed, timeout).not_done:
            raise DeliveryFailed(f"emitted events were not confirmed within {timeout:g} seconds")
        for delivery in unconfirmed:  # its callbacks may not have run yet
            self.rollout.settle(delivery)
        if not self.rollout.backlog.wait_until_sent(self._seconds(timeout)):
            raise DeliveryFailed(f"{len(self.rollout.backlog):,} events still wait for the ledger")
        self._raise_failures()

    def close(self) -> None:
        """A host that has chosen to go on without the ledger is not stopped here either.

        What is lost is logged.
        """
        self.rollout.backlog.wait_until_sent(self.timeout)
        self.transport.close()
        self.rollout.backlog.close()
        self.flush()

    def _raise_failures(self) -> None:
        with self._lock:
            done = {delivery for delivery in self._unconfirmed if delivery.done()}
            self._unconfirmed -= done
        failures = [str(delivery.exception()) for delivery in done if self._is_to_be_raised(delivery)]
        if failures:
            raise DeliveryFailed("; ".join(failures))


_connections: weakref.WeakSet[Connection] = weakref.WeakSet()


@atexit.register
def _flush_the_unclosed() -> None:
    """Transports send from daemon threads, which the interpreter would end with events still in the buffer."""
    with ExitStack() as flushes:
        for connection in list(_connections):
            flushes.callback(connection.flush, connection.timeout)


def _bytes_of(attempt: object) -> bytes:
    try:
        return msgspec.json.encode(attempt, enc_hook=repr)
    except (TypeError, ValueError, RecursionError):  # the very fault for which it is rejected
        try:
            return repr(attempt).encode()
        except RecursionError:
            return b""


def verdict_of(answer: Answer) -> Verdict:
    if isinstance(answer, Rejection):
        raise Rejected(answer.code, answer.message)
    assert isinstance(answer, Verdict)
    return answer


def no_answer(seconds: float) -> NoAnswer:
    return NoAnswer(f"no answer from the ledger within {seconds:g} seconds; are its workers running?")
