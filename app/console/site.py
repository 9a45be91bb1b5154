"""The console's routes."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from aiohttp import web

from evidence_ledger.app.console import pages, sessions
from evidence_ledger.app.console.pipeline import Pipeline
from evidence_ledger.app.console.query_runner import QueryRunner
from evidence_ledger.app.console.query_string import QueryString
from evidence_ledger.app.console.rendering import render
from evidence_ledger.app.target import Target
from evidence_ledger.app.web.access import TOKEN, TOKENS, require
from evidence_ledger.app.web.problems import Problem, problem_of
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.console.reader import Row

PAGES = ("/", "/pipeline", *(f"/{page.__name__}" for page in pages.AT_THEIR_NAMES))
_COUNTS = "/counts"
"""The part of the overview that comes from ClickHouse, which an open overview asks for again."""
_OVERVIEW_SECONDS = 1.5


def takes_cookie(request: web.Request) -> bool:
    """Whether a browser asks, which gets a page also for an error."""
    if request.method not in ("GET", "HEAD"):
        return request.match_info.handler is sessions.sign_out
    return request.path in (*PAGES, _COUNTS) or _is_mistyped_page(request)


def _is_mistyped_page(request: web.Request) -> bool:
    wants_page = "text/html" in request.headers.get("Accept", "")
    return wants_page and request.match_info.http_exception is not None


class Console:
    """Serves the pages, each for the tenant of the token that asks."""

    def __init__(self, target: Target) -> None:
        self._pipeline = Pipeline(None if target.in_process else target.streams())
        self._queries = QueryRunner(target)
        self._rendering = ThreadPoolExecutor(2, "console-render")  # so that a large page never holds up events

    def add_to(self, app: web.Application) -> None:
        app[sessions.SESSIONS] = sessions.Sessions(app[TOKENS])
        app.add_routes(sessions.routes)
        app.add_routes([web.get("/", self._overview), web.get(_COUNTS, self._counts), web.get("/pipeline", self._lag)])
        app.add_routes(web.get(f"/{page.__name__}", partial(self._page, page)) for page in pages.AT_THEIR_NAMES)
        app.cleanup_ctx.extend([self._pipeline.watching, self._closing])

    async def _closing(self, _: web.Application) -> AsyncIterator[None]:
        yield
        self._queries.close()
        self._rendering.shutdown(wait=False, cancel_futures=True)

    async def _page(self, page: pages.Page, request: web.Request) -> web.Response:
        values = await self._read(page, request)
        return await asyncio.wrap_future(self._rendering.submit(render, request, page.__name__, values))

    async def _overview(self, request: web.Request) -> web.Response:
        """Lag matters most when ClickHouse is slow or away, so the page does not wait long for it."""
        try:
            async with asyncio.timeout(_OVERVIEW_SECONDS if self._pipeline.is_measured else None):
                return await self._counts(request)
        except TimeoutError:
            return self._render_overview(request, {"state": "pending"})

    async def _counts(self, request: web.Request) -> web.Response:
        try:
            values = await self._read(pages.overview, request)
        except (LedgerError, Problem) as error:
            if problem_of(error).status != 503:
                raise
            return self._render_overview(request, {"state": "unavailable"})
        return self._render_overview(request, values | {"state": "counted"})

    def _render_overview(self, request: web.Request, values: Row) -> web.Response:
        return render(request, "overview", values | {"pipeline": self._pipeline.picture()})

    async def _lag(self, request: web.Request) -> web.Response:
        require(request[TOKEN], "read")
        return render(request, "pipeline", {"pipeline": self._pipeline.picture()})

    async def _read(self, page: pages.Page, request: web.Request) -> Row:
        tenant = require(request[TOKEN], "read").tenant
        return await self._queries.read(tenant, lambda reader: page(reader, QueryString(request.query)))
