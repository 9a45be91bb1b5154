"""`serve`."""

import asyncio
import resource
import sys
from contextlib import suppress
from pathlib import Path

import click
import uvloop

from evidence_ledger.app.api.limits import TenantLimits
from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, say
from evidence_ledger.app.logs import log_as_json
from evidence_ledger.app.services import on_stop_signal
from evidence_ledger.app.target import Target
from evidence_ledger.app.web.tokens import Tokens

USUAL_PORT = 8470


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=USUAL_PORT, show_default=True, help="0 takes a free one."
)
@options.data_dir
@options.as_json
def serve(host: str, port: int, data_dir: Path | None, as_json: bool) -> None:
    """Serve the HTTP API, OTLP at /v1/traces and the web console, until Ctrl-C or SIGTERM.

    On a data folder where nothing runs, it runs the in-process engine. Every route but /healthz needs a token from
    `evidence token create`. It speaks plain HTTP: beyond loopback, put a proxy with TLS in front.
    """
    log_as_json()
    limits = TenantLimits.from_environment()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS has no hard limit, and refuses that as a soft one
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # the usual 1,024 sockets are too few
    tokens = Tokens.of(data_dir)
    if all(token.revoked_at for token in tokens.all()):
        say(f"there is no token in {tokens.path} yet; make one with `evidence token create`")
    with Target(data_dir) as target:
        uvloop.run(_serve(target, tokens, limits, host, port, as_json=as_json))


async def _serve(target: Target, tokens: Tokens, limits: TenantLimits, host: str, port: int, *, as_json: bool) -> None:
    from evidence_ledger.app.server import application, listening

    stop = asyncio.Event()
    async with listening(application(target, tokens, limits), host, port) as url:
        on_stop_signal(stop.set)
        if as_json:
            print_json({"type": "ready", "http": url})
        else:
            click.echo(f"ready: API and console at {url}")
        sys.stdout.flush()
        await stop.wait()
