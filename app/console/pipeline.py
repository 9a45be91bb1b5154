"""The last minutes of lag, sampled in the background, so that any number of open pages cost the broker the same."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator

from aiohttp import web

from evidence_ledger.app.console import charts
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.console.reader import Row
from evidence_ledger.streams.lag import LagMonitor, PartitionLag, by_stage
from evidence_ledger.streams.settings import StreamSettings

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 3
_SAMPLES = 100
_STAGES = ("classify", "judge", "weigh", "gate", "sink")


class Pipeline:
    """Without settings it stands for the in-process engine, where nothing waits."""

    def __init__(self, settings: StreamSettings | None) -> None:
        self._settings = settings
        self._state = "measuring" if settings else "in_process"
        self._partitions: list[PartitionLag] = []
        self._history: dict[str, deque[int]] = {}
        self._sampled_at = time.monotonic()

    @property
    def is_measured(self) -> bool:
        return self._settings is not None

    async def watching(self, _: web.Application) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(self._watch(self._settings))] if self._settings else []
        yield
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _watch(self, settings: StreamSettings) -> None:
        async with LagMonitor(settings) as monitor:
            while True:
                try:
                    self._partitions = await monitor.sample()
                    self._state = "live"
                except Exception as error:  # old figures must never pass for live ones
                    if self._state != "unreachable":
                        log.warning("cannot measure lag: %s", error, exc_info=not isinstance(error, LedgerError))
                    self._partitions = []
                    self._state = "unreachable"
                    self._history = {}
                self._sampled_at = time.monotonic()
                for lag in by_stage(self._partitions):
                    self._history.setdefault(lag.stage, deque(maxlen=_SAMPLES)).append(lag.records_behind)
                await asyncio.sleep(_PAUSE_SECONDS)

    def picture(self) -> Row:
        stages: dict[str, Row | None] = dict.fromkeys(_STAGES)
        for lag in by_stage(self._partitions):
            history = self._history[lag.stage]
            top = charts.round_up(max(10, *history))
            stages[lag.stage] = {"lag": lag, "top": top, "points": charts.line(history, _SAMPLES, top)}
        if not any(self._history.get("judge", ())):  # most deployments have no use for it
            del stages["judge"]
        age = time.monotonic() - self._sampled_at if self.is_measured else 0
        return {"state": self._state, "age": age, "stages": stages, "partitions": self._partitions}
