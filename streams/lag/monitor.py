"""Samples of lag over time, through outages of the broker."""

import asyncio
import time
from contextlib import AsyncExitStack
from typing import Self

from aiokafka.errors import GroupCoordinatorNotAvailableError, GroupLoadInProgressError, KafkaError
from aiokafka.errors import NotCoordinatorForGroupError as NotCoordinator

from evidence_ledger.connections.kafka_connect import unreachable_kafka
from evidence_ledger.streams.lag.probe import Probe, open_probe
from evidence_ledger.streams.lag.progress import WINDOW_SECONDS, LagSample, PartitionLag, Progress, Source
from evidence_ledger.streams.settings import StreamSettings

_SAMPLE_TIMEOUT_SECONDS = 15
_PAUSE_SECONDS = 1.0


class LagMonitor:
    """Tells how far behind every stage is.

    Use it with `async with`, and call `sample` every few seconds: a status needs some history.
    """

    def __init__(self, settings: StreamSettings, window_seconds: float = WINDOW_SECONDS) -> None:
        self._settings = settings
        self._window = window_seconds
        self._progress: dict[Source, Progress] = {}
        self._probe: Probe | None = None
        self._connections = AsyncExitStack()
        self._one_at_a_time = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._disconnect()

    async def sample(self) -> list[PartitionLag]:
        """In the order of the pipeline. Raises LedgerError while Kafka is away; a later call connects again."""
        async with self._one_at_a_time:
            try:
                async with asyncio.timeout(_SAMPLE_TIMEOUT_SECONDS):
                    samples = await self._read()
            except (KafkaError, OSError) as error:
                await self._disconnect()
                raise unreachable_kafka(self._settings, error) from None
            known = self._progress
            now = time.monotonic()
            self._progress = {source: known.get(source) or Progress(source, self._window) for source in samples}
            return [self._progress[source].add(now, sample) for source, sample in samples.items()]

    async def conclude(self) -> list[PartitionLag]:
        """Go on sampling until every status is known: a second when all is well, a whole window at most."""
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            lags = await self.sample()
            if all(progress.conclusive for progress in self._progress.values()):
                return lags

    async def _read(self) -> dict[Source, LagSample]:
        if self._probe is None:
            self._probe = await self._connections.enter_async_context(open_probe(self._settings))
        while True:
            try:
                return await self._probe.read()
            except (GroupCoordinatorNotAvailableError, GroupLoadInProgressError, NotCoordinator):
                await asyncio.sleep(0.2)  # a new broker makes its coordinator when it is first asked for one

    async def _disconnect(self) -> None:
        self._probe = None
        await self._connections.aclose()
