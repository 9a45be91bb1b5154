"""The console's routes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from aiohttp import web

from evidence_ledger.app.console import claims, findings, overview, runs, sessions
from evidence_ledger.app.console.pipeline import Pipeline
from evidence_ledger.app.console.reader import Reader, Row
from evidence_ledger.app.console.rendering import render
from evidence_ledger.app.target import Target
from evidence_ledger.app.web.access import TOKEN, require
from evidence_ledger.app.web.problems import problem_of
from evidence_ledger.schemas.errors import LedgerError

Query = Callable[[Reader], Row]

_QUERIES: tuple[Query, ...] = (
    runs.runs,
    runs.run,
    runs.attempt,
    claims.claims,
    claims.claim,
    claims.contradictions,
    findings.instructions,
    findings.actions,
    findings.rejections,
    findings.rejection,
)
"""Each is the page, and the template, of its name."""
PAGES = ("/", "/pipeline", *(f"/{query.__name__}" for query in _QUERIES))


def takes_cookie(request: web.Request) -> bool:
    is_page = request.method in ("GET", "HEAD") and request.path in PAGES
    return is_page or request.match_info.handler is sessions.sign_out


class Console:
    def __init__(self, target: Target) -> None:
        self._target, self._pipeline = target, Pipeline(None if target.in_process else target.streams())
        self._threads = ThreadPoolExecutor(4, "console")  # its own, so that slow queries never hold up events

    def add_to(self, app: web.Application) -> None:
        app.add_routes([*sessions.routes, web.get("/", self._overview), web.get("/pipeline", self._lag)])
        app.add_routes(web.get(f"/{query.__name__}", partial(self._page, query)) for query in _QUERIES)
        app.cleanup_ctx.extend([self._pipeline.watching, self._closing])

    async def _closing(self, _: web.Application) -> AsyncIterator[None]:
        yield
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _page(self, query: Query, request: web.Request) -> web.Response:
        values = await self._read(query, request)
        return await asyncio.get_running_loop().run_in_executor(self._threads, render, request, query.__name__, values)

    async def _overview(self, request: web.Request) -> web.Response:
        """Lag matters most when ClickHouse is away, so the page does without it."""
        try:
            values = {"problem": None, **await self._read(overview.overview, request)}
        except LedgerError as error:
            values = {"problem": problem_of(error)}
        return render(request, "overview", values | {"pipeline": self._pipeline.picture()})

    async def _lag(self, request: web.Request) -> web.Response:
        require(request[TOKEN], "read")
        return render(request, "pipeline", {"pipeline": self._pipeline.picture()})

    async def _read(self, query: Query, request: web.Request) -> Row:
        tenant = require(request[TOKEN], "read").tenant

        def read() -> Row:
            with self._target.database() as database:
                return query(Reader(database, tenant, request.query))

        return await asyncio.get_running_loop().run_in_executor(self._threads, read)
