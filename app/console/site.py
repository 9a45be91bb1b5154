"""The console's routes."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from aiohttp import web

from evidence_ledger.app.console import pages, sessions
from evidence_ledger.app.console.pipeline import Pipeline
from evidence_ledger.app.console.query_string import QueryString
from evidence_ledger.app.console.rendering import render
from evidence_ledger.app.target import Target
from evidence_ledger.app.web.access import TOKEN, require
from evidence_ledger.app.web.problems import Problem, problem_of
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.console.reader import NotFound, Reader, Row

PAGES = ("/", "/pipeline", *(f"/{page.__name__}" for page in pages.AT_THEIR_NAMES))


def takes_cookie(request: web.Request) -> bool:
    is_page = request.method in ("GET", "HEAD") and request.path in PAGES
    return is_page or request.match_info.handler is sessions.sign_out


class Console:
    """Serves the pages, each for the tenant of the token that asks."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._pipeline = Pipeline(None if target.in_process else target.streams())
        self._threads = ThreadPoolExecutor(4, "console")  # its own, so that slow queries never hold up events

    def add_to(self, app: web.Application) -> None:
        app.add_routes([*sessions.routes, web.get("/", self._overview), web.get("/pipeline", self._lag)])
        app.add_routes(web.get(f"/{page.__name__}", partial(self._page, page)) for page in pages.AT_THEIR_NAMES)
        app.cleanup_ctx.extend([self._pipeline.watching, self._closing])

    async def _closing(self, _: web.Application) -> AsyncIterator[None]:
        yield
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _page(self, page: pages.Page, request: web.Request) -> web.Response:
        values = await self._read(page, request)
        return await asyncio.get_running_loop().run_in_executor(self._threads, render, request, page.__name__, values)

    async def _overview(self, request: web.Request) -> web.Response:
        """Lag matters most when ClickHouse is away, so the page does without it."""
        try:
            values = {"problem": None, **await self._read(pages.overview, request)}
        except LedgerError as error:
            values = {"problem": problem_of(error)}
        return render(request, "overview", values | {"pipeline": self._pipeline.picture()})

    async def _lag(self, request: web.Request) -> web.Response:
        require(request[TOKEN], "read")
        return render(request, "pipeline", {"pipeline": self._pipeline.picture()})

    async def _read(self, page: pages.Page, request: web.Request) -> Row:
        tenant = require(request[TOKEN], "read").tenant

        def read() -> Row:
            with self._target.tenant_database(tenant) as database:
                try:
                    return page(Reader(database), QueryString(request.query))
                except NotFound as error:
                    raise Problem(404, str(error)) from None

        return await asyncio.get_running_loop().run_in_executor(self._threads, read)
