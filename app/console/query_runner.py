"""Runs the queries of pages in threads, and notices when ClickHouse has stopped answering."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from evidence_ledger.app.target import Target
from evidence_ledger.app.web.problems import Problem
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.console.reader import NotFound, Reader, Row

_PATIENCE_SECONDS = 2.0
_PROBE_SECONDS = 4.0


class QueryRunner:
    """A query may be slow, so time alone proves nothing. Meanwhile a trivial one shows whether the server lives."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._threads = ThreadPoolExecutor(4, "console")  # its own, so that slow queries never hold up events
        self._probe_thread = ThreadPoolExecutor(1, "console-probe")
        self._probe: Future[bool] | None = None

    def close(self) -> None:
        for threads in (self._threads, self._probe_thread):
            threads.shutdown(wait=False, cancel_futures=True)

    async def read(self, tenant: str, queries: Callable[[Reader], Row]) -> Row:
        result = asyncio.wrap_future(self._threads.submit(self._read, tenant, queries))
        try:
            while True:
                await asyncio.wait([result], timeout=_PATIENCE_SECONDS)
                is_alive = result.done() or self._target.in_process or await self._server_answers(tenant, result)
                if result.done():
                    return result.result()
                if not is_alive:
                    raise Problem(503, "ClickHouse does not answer. Verdicts are still given, and wait in Kafka")
        finally:
            result.cancel()

    def _read(self, tenant: str, queries: Callable[[Reader], Row]) -> Row:
        with self._target.tenant_database(tenant) as database:
            try:
                return queries(Reader(database))
            except NotFound as error:
                raise Problem(404, str(error)) from None

    async def _server_answers(self, tenant: str, result: asyncio.Future[Row]) -> bool:
        """All pages share one probe, so a frozen server holds one thread however many ask."""
        if self._probe is None or self._probe.done():
            self._probe = self._probe_thread.submit(self._ping, tenant)
        probe = asyncio.wrap_future(self._probe)
        either: list[asyncio.Future[Any]] = [probe, result]
        await asyncio.wait(either, timeout=_PROBE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        return probe.done() and probe.result()

    def _ping(self, tenant: str) -> bool:
        try:
            with self._target.tenant_database(tenant) as database:
                Reader(database).ping()
        except LedgerError:
            return False
        return True
