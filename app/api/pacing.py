"""Holds one tenant to its rate, and below it while the workers cannot keep up.

Tenants share partitions, so whatever one of them puts into Kafka, the others wait behind. Limiting how often a batch
may come is not enough, since one batch can hold many seconds of work. So a batch goes to Kafka a slice at a time.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from evidence_ledger.app.api.window import WINDOW_SECONDS, Window

T = TypeVar("T")

_BURST_SECONDS = 0.5


class Pacer:
    """A token bucket that counts in seconds of the tenant's rate. Requests take turns, slice by slice."""

    def __init__(self) -> None:
        self._window = Window()
        self._free_at = 0.0
        self._waiting_seconds = 0.0

    def backlog_seconds(self, more: float = 0) -> float:
        """How long it will take to get through what the tenant has sent so far, and `more` seconds of its rate."""
        owed = max(0.0, self._free_at - time.monotonic())
        return owed + (self._waiting_seconds + more) * self._window.slowdown

    def charge(self, seconds: float) -> float:
        """Takes the next turn, and returns the seconds until it begins."""
        now = time.monotonic()
        begins_at = max(self._free_at, now - _BURST_SECONDS)
        self._free_at = begins_at + seconds
        return max(0.0, begins_at - now)

    async def send(
        self,
        events: Sequence[T],
        seconds: float,
        deadline: float,
        deliver: Callable[[Sequence[T], asyncio.Event], Awaitable[None]],
    ) -> None:
        """Has each slice of a batch that is worth `seconds` delivered when its turn has come, one after another.

        `deliver` sees that the event is set once the slice is answered. A batch that would miss `deadline` goes
        faster, and what comes after it waits for the difference.
        """
        seconds_each = seconds / len(events)
        left = len(events)
        self._waiting_seconds += seconds
        try:
            while left:
                time_left = max(0.0, deadline - time.monotonic())
                turns_left = max(1.0, min(left * seconds_each, time_left) / WINDOW_SECONDS)
                count = math.ceil(round(left / turns_left, 6))
                longest_wait = time_left * count / left
                start = len(events) - left
                left -= count
                self._waiting_seconds -= count * seconds_each
                answered = await self._wait_for_turn(count * seconds_each, longest_wait)
                await deliver(events[start : start + count], answered)
        finally:
            self._waiting_seconds -= left * seconds_each

    async def _wait_for_turn(self, seconds: float, longest_wait: float) -> asyncio.Event:
        pause = min(self.charge(seconds), longest_wait)
        await asyncio.sleep(pause)
        return await self._window.enter(seconds, longest_wait - pause)
