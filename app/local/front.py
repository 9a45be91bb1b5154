"""ClickHouse's HTTP interface in front of chDB, which opens no port and allows one process to a folder.

It speaks as much of the interface as clickhouse-connect and curl need, on loopback, to one user.
"""

import asyncio
import hmac
import os
import re
import sys
import tempfile
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

import chdb
from aiohttp import BasicAuth, web

from evidence_ledger.app.local.child import LOOPBACK
from evidence_ledger.sinks.parameters import MAX_FIELD_BYTES

PASSWORD_VARIABLE = "EVIDENCE_CLICKHOUSE_PASSWORD"
_INSERT = re.compile(rb"\s*(INSERT\s+INTO\s+[^\s(]+\s*(?:\([^)]*\))?)\s*FORMAT\s+(\w+)[ \t]*\n?", re.IGNORECASE)
_PROGRESS_INTERVAL = "http_headers_progress_interval_ms"
_ABOUT_THE_TRANSPORT = frozenset(
    {"query", "database", "default_format", "user", "password", "query_id", "session_id", "wait_end_of_query"}
    | {"client_protocol_version", "buffer_size", "compress", "decompress", "session_timeout", "session_check"}
    | {_PROGRESS_INTERVAL}
)


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _execute(folder: str, options: Mapping[str, str], body: bytes) -> bytes:
    statement = options["query"].encode() + b"\n" + body if "query" in options else body
    parameters = {name.removeprefix("param_"): value for name, value in options.items() if name.startswith("param_")}
    settings = [name for name in options if name not in _ABOUT_THE_TRANSPORT and not name.startswith("param_")]
    with closing(chdb.connect(folder)) as session, tempfile.NamedTemporaryFile() as data:
        if "database" in options:
            session.query("USE {name:Identifier}", params={"name": options["database"]})
        for name in sorted(filter(str.isidentifier, settings), key=lambda name: name == "readonly"):
            session.query(f"SET {name} = {_quoted(options[name])}")
        insert = _INSERT.match(statement)
        if insert:
            data.write(memoryview(statement)[insert.end() :])
            data.flush()
            statement = b"%s FROM INFILE %s FORMAT %s" % (insert[1], _quoted(data.name).encode(), insert[2])
        result = session.query(statement.decode(), options.get("default_format", "TabSeparated"), params=parameters)
        return bytes(result.bytes())


def _password_of(request: web.Request) -> str:
    try:
        return str(BasicAuth.decode(request.headers.get("Authorization", "")).password)
    except ValueError:
        return request.headers.get("X-ClickHouse-Key", "")


def _failure(status: int, message: str) -> web.Response:
    code = re.search(r"Code: (\d+)", message)
    return web.Response(status=status, text=message, headers={"X-ClickHouse-Exception-Code": code[1] if code else "1"})


async def _keep_alive(request: web.Request) -> None:
    """A server sends progress headers while it works, so that a client can tell a long query from a hang."""
    seconds = int(request.query.get(_PROGRESS_INTERVAL, 5_000)) / 1000
    with suppress(ConnectionError):
        while True:
            await asyncio.sleep(seconds)
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")


def front(folder: Path, password: str) -> web.Application:
    async def query(request: web.Request) -> web.Response:
        if not hmac.compare_digest(_password_of(request).encode(errors="replace"), password.encode()):
            return _failure(403, "Code: 516. DB::Exception: Authentication failed")
        options = dict(request.query)
        body = b""
        if request.content_type == "multipart/form-data":  # as clickhouse-connect sends long parameters
            options |= {name: str(value) for name, value in (await request.post()).items()}
        else:
            body = await request.read()
        if any(len(value.encode()) > MAX_FIELD_BYTES for value in options.values()):
            return _failure(500, "Code: 1000. DB::Exception: HTML Form Exception: Field value too long")
        if request.method == "GET":
            options["readonly"] = "1"
        keep_alive = asyncio.create_task(_keep_alive(request))
        try:
            return web.Response(body=await asyncio.to_thread(_execute, str(folder), options, body))
        except (RuntimeError, UnicodeDecodeError) as error:
            return _failure(400, str(error))
        finally:
            keep_alive.cancel()

    async def ping(_: web.Request) -> web.Response:
        return web.Response(text="Ok.\n")

    app = web.Application(client_max_size=2**30, handler_args={"max_line_size": 2**20})
    app.add_routes([web.get("/ping", ping), web.get("/", query), web.post("/", query)])
    return app


if __name__ == "__main__":
    with closing(chdb.connect(sys.argv[1])):  # held open, or the engine would stop between two queries
        served = front(Path(sys.argv[1]), os.environ[PASSWORD_VARIABLE])
        web.run_app(served, host=LOOPBACK, port=int(sys.argv[2]), access_log=None, print=None, shutdown_timeout=10)
