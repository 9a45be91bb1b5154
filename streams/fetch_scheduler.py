"""A worker goes in rounds: one fetch, then handling and sending until its stages have nothing more for each other.

Fetching ahead would cost an event a round, as the fetch would return before the round's own outputs were there.
So a worker fetches ahead only in a backlog, where the rate matters more.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Container
from contextlib import suppress

from evidence_ledger.streams.sender import Sender

_HANDLING_SECONDS = 5
_DELIVERY_SECONDS = 0.1
_MOST_UNHANDLED_FETCHES = 2


class FetchScheduler:
    """Says when the next fetch may begin, and holds the sender until the last one has been handled."""

    def __init__(self, sender: Sender, inputs: Container[str] = ()) -> None:
        self._sender = sender
        self._inputs = inputs
        self._unhandled: Counter[str] = Counter()
        self._stuck: set[str] = set()
        """Topics whose stage waits, as for a schema registry. Rounds go on without them."""
        self._handling: set[str] = set()
        self._ignored_seconds: Counter[str] = Counter()
        self._handled = asyncio.Event()
        self._handled.set()

    def fetched(self, topic: str) -> None:
        self._unhandled[topic] += 1
        self._update()

    def handling(self, topic: str) -> None:
        self._handling.add(topic)
        del self._ignored_seconds[topic]

    def count_ignored_second(self) -> int:
        """Call it once a second. Returns for how long a stage has been idle although a fetch waits for it."""
        ignored = self._unhandled.keys() - self._handling
        self._ignored_seconds = Counter({topic: self._ignored_seconds[topic] + 1 for topic in ignored})
        return max(self._ignored_seconds.values(), default=0)

    def handled(self, topic: str) -> None:
        self._handling.discard(topic)
        self._unhandled -= Counter([topic])
        self._stuck.discard(topic)
        self._update()

    def reset(self) -> None:
        """For a rebalance, in which Faust throws away what was fetched."""
        self._unhandled = Counter()
        self._stuck = set()
        self._update()

    def has_room(self, topic: str) -> bool:
        return self._unhandled[topic] < _MOST_UNHANDLED_FETCHES

    async def wait_for_turn(self, *, behind: bool) -> None:
        await _within(_HANDLING_SECONDS, self._handled.wait())
        if not self._handled.is_set():
            self._stuck = set(self._unhandled)
            self._update()
        if not behind:
            await _within(_DELIVERY_SECONDS, self._end_of_round())

    async def _end_of_round(self) -> None:
        await self._sender.delivery().wait()
        while self._sender.is_sending_to(self._inputs):
            await self._sender.delivery().wait()

    def _update(self) -> None:
        if self._unhandled.keys() <= self._stuck:
            self._handled.set()
            self._sender.release()
        else:
            self._handled.clear()
            self._sender.hold()


async def _within(seconds: float, waiting: Awaitable[object]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await waiting
