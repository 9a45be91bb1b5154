"""Holds one tenant to its rate.

Tenants share partitions, so whatever one of them puts into Kafka, the others wait behind. Limiting how often a batch
may come is not enough, since one batch can hold many seconds of work. So a batch goes to Kafka a slice at a time.
"""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Sequence
from typing import TypeVar

T = TypeVar("T")

_BURST_SECONDS = 0.5
_SLICE_SECONDS = 0.1


class Pacer:
    """A token bucket that counts in seconds of the tenant's rate. Requests take turns, slice by slice."""

    def __init__(self) -> None:
        self._free_at = 0.0
        self._waiting_seconds = 0.0

    @property
    def backlog_seconds(self) -> float:
        """How long the tenant's rate needs for all that it has sent so far."""
        return self._waiting_seconds + max(0.0, self._free_at - time.monotonic())

    def charge(self, seconds: float) -> float:
        """Takes the next turn, and returns the seconds until it begins."""
        now = time.monotonic()
        begins_at = max(self._free_at, now - _BURST_SECONDS)
        self._free_at = begins_at + seconds
        return begins_at - now

    async def slices(self, events: Sequence[T], seconds: float, deadline: float) -> AsyncGenerator[Sequence[T], None]:
        """Yields each slice of a batch that is worth `seconds`, when its turn has come.

        A batch that would miss `deadline` goes faster, and what comes after it waits for the difference.
        """
        if not events or not seconds:
            self.charge(seconds)
            yield events
            return
        seconds_each = seconds / len(events)
        left = len(events)
        self._waiting_seconds += seconds
        try:
            while left:
                time_left = max(0.0, deadline - time.monotonic())
                turns_left = max(1.0, min(left * seconds_each, time_left) / _SLICE_SECONDS)
                count = math.ceil(left / turns_left)
                longest_pause = time_left * count / left
                start = len(events) - left
                left -= count
                self._waiting_seconds -= count * seconds_each
                pause = min(self.charge(count * seconds_each), longest_pause)
                if pause > 0:
                    await asyncio.sleep(pause)
                yield events[start : start + count]
        finally:
            self._waiting_seconds -= left * seconds_each
