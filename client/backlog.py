"""Events whose verdict nobody waits for.

A thread sends them in order, and tries until the ledger has them.
"""

import logging
import threading
from collections import deque
from collections.abc import Sequence

import msgspec

from evidence_ledger.client.errors import is_final
from evidence_ledger.client.transport import Transport
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.errors import LedgerError

log = logging.getLogger(__name__)

MOST_BYTES = 64 * 2**20
_PROBE_SECONDS = 60
_RETRY_SECONDS = 1.0


class Backlog:
    """Safe to share among threads.

    `add` never blocks: when the buffer is full, new events are dropped and counted.
    """

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._changed = threading.Condition()
        self._waiting: deque[tuple[Event, int]] = deque()
        self._bytes = 0
        self._gone = 0
        """How many events have left the buffer."""
        self._thread: threading.Thread | None = None
        self._closed = False
        self.dropped = 0
        self.is_outage = False
        """The ledger did not answer, and has not since."""

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, events: Sequence[Event], *, begins_outage: bool = False) -> None:
        sized = [(event, len(msgspec.msgpack.encode(event))) for event in events]
        with self._changed:
            if self._closed:
                raise LedgerError("the connection is closed")
            if begins_outage and not self.is_outage:
                log.warning("the ledger does not answer; steps go on unchecked, and will be sent later")
                self.is_outage = True
            for event, size in sized:
                self._keep(event, size)
            if self._thread is None:
                self._thread = threading.Thread(target=self._keep_sending, name="evidence-backlog", daemon=True)
                self._thread.start()
            self._changed.notify_all()

    def _keep(self, event: Event, size: int) -> None:
        if self._bytes + size <= MOST_BYTES:
            self._waiting.append((event, size))
            self._bytes += size
            return
        if not self.dropped:
            log.error("%d MiB of events wait for the ledger; more are dropped", MOST_BYTES // 2**20)
        self.dropped += 1

    def wait_until_sent(self, timeout: float) -> bool:
        """For the events that wait now. In a busy host the buffer may never be empty."""
        with self._changed:
            goal = self._gone + len(self._waiting)
            return self._changed.wait_for(lambda: self._gone >= goal, timeout)

    def close(self) -> None:
        """What still waits is dropped."""
        with self._changed:
            self._closed = True
            if self._waiting:
                log.error("%d events never reached the ledger", len(self._waiting))
            self._drop(len(self._waiting))

    def _keep_sending(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed or self.is_outage)
                if self._closed:
                    return
                if not self._waiting:  # all were dropped, so the next step must find out for itself
                    self.is_outage = False
                    continue
                events = [event for event, _ in self._waiting]
            try:
                if self.is_outage:
                    self._probe(events[0])
                else:
                    self._send(events)
            except (LedgerError, TimeoutError) as error:
                log.info("%d events wait for the ledger: %s", len(events), error)
                with self._changed:
                    self._changed.wait_for(lambda: self._closed, _RETRY_SECONDS)

    def _probe(self, event: Event) -> None:
        """That Kafka takes events is not enough: the workers must answer.

        A refusal is an answer too.
        """
        try:
            [answer] = self._transport.ask([("", event)])
            try:
                answer.result(_PROBE_SECONDS)
            finally:
                answer.cancel()
        except LedgerError as error:
            if not is_final(error):
                raise
        self.is_outage = False
        log.warning("the ledger answers again")

    def _send(self, events: list[Event]) -> None:
        """Sending one twice is harmless (L2)."""
        try:
            self._transport.send([("", event) for event in events]).result()
        except LedgerError as error:
            if not is_final(error):
                raise
            log.error("the ledger refuses %d events, which are dropped: %s", len(events), error)
            self._drop(len(events))
        else:
            self._forget(len(events))

    def _drop(self, count: int) -> None:
        with self._changed:
            self.dropped += min(count, len(self._waiting))
            self._forget(count)

    def _forget(self, count: int) -> None:
        with self._changed:
            for _ in range(min(count, len(self._waiting))):
                self._bytes -= self._waiting.popleft()[1]
                self._gone += 1
            self._changed.notify_all()
