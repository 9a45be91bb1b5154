"""How long a waiting client waits: from its call to the verdict in its hands, whatever held it up."""

import threading
import time
from dataclasses import dataclass

from evidence_ledger.client.kafka import KafkaTransport
from evidence_ledger.schemas.json_form import read_attempt
from tests.support.events import attempt, fact

_EVERY_SECONDS = 0.25
_PER_ROUND = 2


@dataclass
class _Call:
    made_at: float
    ended_at: float | None = None
    has_failed: bool = False


class Caller:
    """One client for the whole run. Its attempts spread over all partitions of all stages."""

    def __init__(self, streams):
        self._streams = streams
        self._calls = []
        self._first_open = 0
        self._stopping = threading.Event()

    def run(self):
        transport = KafkaTransport(self._streams, delivery_timeout=300)
        while not self._stopping.wait(_EVERY_SECONDS):
            for _ in range(_PER_ROUND):
                self._call(transport)
        transport.close()

    def stop(self):
        self._stopping.set()

    def _call(self, transport):
        def ended(answer):
            call.has_failed = answer.exception() is not None and not self._stopping.is_set()
            call.ended_at = time.monotonic()

        number = len(self._calls)
        event = read_attempt(attempt(fact(f"Kiosk {number}", "stock", "3"), run_id=f"call-{number}"))
        call = _Call(time.monotonic())
        self._calls.append(call)
        transport.ask([("", event)])[0].add_done_callback(ended)

    def is_answered_until(self, moment):
        """Whether every call made before that moment has ended."""
        while self._first_open < len(self._calls) and self._calls[self._first_open].ended_at:
            self._first_open += 1
        if self._first_open < len(self._calls):
            return self._calls[self._first_open].made_at > moment
        return time.monotonic() > moment

    def longest_wait(self, since, until):
        """Among the calls that were open at some time between the two."""
        now = time.monotonic()
        spans = [(call.made_at, call.ended_at or now) for call in list(self._calls)]
        return max((ended - made for made, ended in spans if made < until and ended > since), default=0)

    @property
    def failures(self):
        return sum(call.has_failed for call in self._calls)
