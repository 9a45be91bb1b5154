"""Outputs leave once the input at hand is done, outside any transaction. A checkpoint waits until Kafka has them."""

import asyncio
from collections.abc import Container
from contextlib import suppress
from typing import Any

from evidence_ledger.connections.batches import Destination, Headers, OnWritten, Outgoing, produce

_MOST_WAITING_BYTES = 16 * 2**20
_LONGEST_HOLD_SECONDS = 0.5
_LINGER_SECONDS = 0.25
_MOST_LINGERING_BYTES = 256 * 1024
_PLAIN_BELOW_BYTES = 4096
"""Compression has a fixed cost for each batch, in the worker, the broker and every reader."""


class Sender:
    """Gathers the outputs of all of a worker's tasks, and sends them in rounds that keep each partition's order."""

    def __init__(self, producer: Any, on_written: OnWritten | None = None) -> None:
        self._producer = producer
        self._on_written = on_written
        self._in_flight: dict[Destination, list[Outgoing]] = {}
        self._waiting: dict[Destination, list[Outgoing]] = {}
        self._lingering: dict[Destination, list[Outgoing]] = {}
        self._waiting_bytes = 0
        self._lingering_bytes = 0
        self._linger: asyncio.TimerHandle | None = None
        self._has_work = asyncio.Event()
        self._next_round = asyncio.Event()
        self._this_round = asyncio.Event()
        self._this_round.set()
        self._released = asyncio.Event()
        self._released.set()

    def hold(self) -> None:
        """More outputs are about to come. Each partition's batch has a fixed cost, so let them leave together."""
        self._released.clear()

    def release(self) -> None:
        self._released.set()

    def send(self, topic: str, partition: int, key: bytes | None, value: bytes, headers: Headers = ()) -> None:
        self._waiting.setdefault((topic, partition), []).append((key, value, headers))
        self._waiting_bytes += len(value)
        self._has_work.set()

    def send_later(self, topic: str, partition: int, key: bytes | None, value: bytes, headers: Headers = ()) -> None:
        """For a topic that no answer waits for. A topic must keep to one way of sending, or lose its order."""
        self._lingering.setdefault((topic, partition), []).append((key, value, headers))
        self._lingering_bytes += len(value)
        if self._linger is None:
            self._linger = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._end_lingering)
        if self._lingering_bytes > _MOST_LINGERING_BYTES:
            self._end_lingering()

    def _end_lingering(self) -> None:
        if self._linger:
            self._linger.cancel()
            for where, records in self._lingering.items():
                self._waiting.setdefault(where, []).extend(records)
            self._waiting_bytes += self._lingering_bytes
            self._lingering = {}
            self._lingering_bytes = 0
            self._linger = None
            self._has_work.set()

    def is_sending_to(self, topics: Container[str]) -> bool:
        return any(topic in topics for topic, _ in (*self._in_flight, *self._waiting))

    def delivery(self) -> asyncio.Event:
        """Set once Kafka has all that `send` was given before this call."""
        return self._next_round if self._waiting else self._this_round

    def confirmation(self) -> asyncio.Event:
        """As `delivery`, for all outputs."""
        self._end_lingering()
        return self.delivery()

    async def wait_for_room(self) -> None:
        while self._waiting_bytes > _MOST_WAITING_BYTES:
            self.release()
            await self._this_round.wait()
            await asyncio.sleep(0)

    async def run(self) -> None:
        """Raises when a send fails; nothing after it is then sent or confirmed."""
        while True:
            await self._has_work.wait()
            if not self._released.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._released.wait(), _LONGEST_HOLD_SECONDS)
            self._has_work.clear()
            self._in_flight = self._waiting
            self._waiting = {}
            self._waiting_bytes = 0
            self._this_round = self._next_round
            self._next_round = asyncio.Event()
            await produce(self._producer, self._in_flight, self._on_written, _PLAIN_BELOW_BYTES)
            self._in_flight = {}
            self._this_round.set()
