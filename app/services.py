"""What the long-running commands share: a port for Prometheus, and an orderly end on a signal."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress

from prometheus_client import REGISTRY, CollectorRegistry, start_http_server

from evidence_ledger.schemas.errors import LedgerError


def serve_metrics(host: str, port: int, registry: CollectorRegistry = REGISTRY) -> None:
    try:
        start_http_server(port, host, registry)
    except OSError as error:
        raise LedgerError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def on_stop_signal(callback: Callable[[], object]) -> None:
    """Has the running loop call it at SIGTERM or SIGINT."""
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, callback)


async def run_until_stopped(work: Awaitable[object]) -> None:
    """A signal to stop cancels the work."""
    running = asyncio.ensure_future(work)
    on_stop_signal(running.cancel)
    with suppress(asyncio.CancelledError):
        await running
