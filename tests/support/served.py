"""A ledger behind the HTTP API, with the same two calls as a `Deployment`, so that one suite runs over HTTP too."""

import asyncio
import threading
from concurrent.futures import Future
from functools import cache

import urllib3

from evidence_ledger.app.local.child import LOOPBACK, free_port
from evidence_ledger.app.local.stack import ApiChild
from evidence_ledger.app.server import application, listening
from evidence_ledger.app.target import Target
from evidence_ledger.app.web.tokens import Tokens
from evidence_ledger.client import connect
from tests.support.events import unique


class _Api:
    def __init__(self, folder):
        self.tokens = Tokens(folder / f"{unique('tokens-')}.json")
        self.token = cache(self._new_token)

    def _new_token(self, tenant, *scopes):
        return self.tokens.create(tenant, scopes or ["admin"])[1]

    def connect(self, tenant="default", **options):
        return connect(self.url, tenant=tenant, token=self.token(tenant), **options)

    def call(self, method, path, token, headers=None, **options):
        """One plain HTTP request, never repeated. Takes `json=` or `body=`."""
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        return urllib3.request(method, self.url + path, headers=headers, retries=False, timeout=90, **options)


class Served(_Api):
    """`evidence serve`, as a process of its own, in front of a deployment."""

    def __init__(self, deployment, **variables):
        super().__init__(deployment.folder)
        self.deployment, self.rows = deployment, deployment.rows
        self.server = ApiChild(deployment.folder, deployment.variables | variables, self.tokens, free_port())
        self.url = self.server.url

    def __enter__(self):
        self.server.start()
        self.server.wait_until(self.server.is_ready)
        return self

    def __exit__(self, *_):
        self.server.kill()


class ServedFolder(_Api):
    """The same server on the in-process engine, in a thread of this process."""

    def __init__(self, folder):
        super().__init__(folder)
        self.target = Target(folder)
        self.app = application(self.target, self.tokens)

    def __enter__(self):
        started, self._stop = Future(), Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(started)], daemon=True)
        self._thread.start()
        self.url = started.result(60)
        return self

    async def _serve(self, started):
        async with listening(self.app, LOOPBACK, 0) as url:
            started.set_result(url)
            await asyncio.wrap_future(self._stop)

    def __exit__(self, *_):
        self._stop.set_result(None)
        self._thread.join()
        self.target.__exit__()

    def rows(self, sql, **parameters):
        with self.target.database() as database:
            return database.rows(sql, parameters)
