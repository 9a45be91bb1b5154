"""Lag for Prometheus, from a process of its own, so that the figures go on when every worker is dead."""

import asyncio
import logging

from prometheus_client import CollectorRegistry

from evidence_ledger.app.services import run_until_stopped, serve_metrics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.lag import LagMonitor
from evidence_ledger.streams.lag.metrics import LagCollector
from evidence_ledger.streams.settings import StreamSettings

log = logging.getLogger(__name__)

_SAMPLE_SECONDS = 2


async def export_lag(settings: StreamSettings, host: str, port: int) -> None:
    """Until SIGTERM or SIGINT."""
    collector = LagCollector()
    registry = CollectorRegistry()
    registry.register(collector)
    serve_metrics(host, port, registry)
    log.info("serving lag on %s:%d/metrics", host, port)
    await run_until_stopped(_keep_sampling(settings, collector))


async def _keep_sampling(settings: StreamSettings, collector: LagCollector) -> None:
    async with LagMonitor(settings) as monitor:
        while True:
            try:
                collector.latest = await monitor.sample()
            except LedgerError as error:
                collector.latest = None
                log.warning("%s", error)
            await asyncio.sleep(_SAMPLE_SECONDS)
