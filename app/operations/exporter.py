"""Lag for Prometheus, from a process of its own, so that the figures go on when every worker is dead."""

import asyncio
import logging
import signal
from contextlib import suppress

from prometheus_client import CollectorRegistry, start_http_server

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
    try:
        start_http_server(port, host, registry)
    except OSError as error:
        raise LedgerError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    log.info("serving lag on %s:%d/metrics", host, port)
    sampling = asyncio.create_task(_keep_sampling(settings, collector))
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, sampling.cancel)
    with suppress(asyncio.CancelledError):
        await sampling


async def _keep_sampling(settings: StreamSettings, collector: LagCollector) -> None:
    async with LagMonitor(settings) as monitor:
        while True:
            try:
                collector.latest = await monitor.sample()
            except LedgerError as error:
                collector.latest = None
                log.warning("%s", error)
            await asyncio.sleep(_SAMPLE_SECONDS)
