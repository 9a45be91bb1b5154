"""Keeps one tenant's unanswered events few, so that the other tenants never find a long queue ahead of them.

No fixed rate can do that: what the workers manage depends on their number, their machine and the events. Work is
counted in seconds of the tenant's rate, so a tenant with a higher rate has a larger window.
"""

import asyncio
import time
from contextlib import suppress

WINDOW_SECONDS = 0.015
_MOST_SLOWDOWN = 16
"""Work leaves the window unanswered after so many times its length. Thus a 16th of the rate is always granted."""
_PROMPT_SECONDS = 1
_OUTAGE_SECONDS = 30


class Window:
    """Lets work in as the answers to earlier work come, in the order of asking."""

    def __init__(self) -> None:
        self.slowdown = 1.0
        """How many times longer than at the tenant's full rate its work has lately taken."""
        self._unanswered_seconds = 0.0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._silent_since: float | None = None
        self._holds: set[asyncio.Task[None]] = set()

    @property
    def _is_outage(self) -> bool:
        """Then nobody gets quick verdicts whatever this tenant does, and its events are safer in Kafka."""
        return self._silent_since is not None and time.monotonic() - self._silent_since > _OUTAGE_SECONDS

    async def enter(self, seconds: float, longest_wait: float) -> asyncio.Event:
        """Waits for room. The caller sets the event when the work has been answered."""
        with suppress(TimeoutError):
            async with asyncio.timeout(longest_wait), self._queue:
                while round(self._unanswered_seconds, 6) >= WINDOW_SECONDS and not self._is_outage:
                    self._freed.clear()
                    await self._freed.wait()
        self._unanswered_seconds += seconds
        answered = asyncio.Event()
        hold = asyncio.create_task(self._hold(seconds, answered))
        self._holds.add(hold)
        hold.add_done_callback(self._holds.discard)
        return answered

    async def _hold(self, seconds: float, answered: asyncio.Event) -> None:
        began = time.monotonic()
        length = max(seconds, WINDOW_SECONDS)
        await _wait(answered, _MOST_SLOWDOWN * length)
        self._unanswered_seconds -= seconds
        self._freed.set()
        slowdown = 1.0
        if not self._is_outage:
            slowdown = min(max((time.monotonic() - began) / length, 1), _MOST_SLOWDOWN)
        self.slowdown += (slowdown - self.slowdown) / 20
        await _wait(answered, _PROMPT_SECONDS)
        if answered.is_set():
            self._silent_since = None
        elif self._silent_since is None:
            self._silent_since = began


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
