"""`up`."""

import os
import signal
import sys
import time
from pathlib import Path

import click
import msgspec

from evidence_ledger.app.api.limits import LIMITS_VARIABLE, TenantLimits
from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, say
from evidence_ledger.app.cli.serve import USUAL_PORT
from evidence_ledger.app.console.link import console_link
from evidence_ledger.app.folder import DataFolder
from evidence_ledger.app.judges import require_judge
from evidence_ledger.app.local.stack import Stack
from evidence_ledger.app.semantic.settings import JudgeSettings
from evidence_ledger.app.target import DEFAULT_DATA_DIR
from evidence_ledger.app.web.tokens import Tokens
from evidence_ledger.app.webhooks import config as webhooks
from evidence_ledger.connections.settings import from_environment
from evidence_ledger.schemas.events import DEFAULT_TENANT
from evidence_ledger.streams.settings import StreamSettings

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@click.command()
@options.data_dir
@click.option("--workers", type=click.IntRange(0, 64), default=1, show_default=True, help="How many worker processes.")
@click.option("--partitions", type=click.IntRange(1, 1024), help="For a new folder only.  [default: 4]")
@click.option("--tenant", envvar="EVIDENCE_TENANT", default=DEFAULT_TENANT, help="The one that the link opens.")
@options.as_json
def up(data_dir: Path | None, workers: int, partitions: int | None, tenant: str, as_json: bool) -> None:
    """Run the whole pipeline on this machine, on loopback, until Ctrl-C or SIGTERM.

    Needs Java 17, and Maven the first time, to fetch Apache Kafka. It prints a line that starts with `ready`, then a
    link that opens the console until it stops. Other commands find it by the same --data-dir, and it comes back with
    its data. It sends the webhooks of EVIDENCE_WEBHOOKS_FILE, if that is set.
    """
    given = from_environment(StreamSettings, {"partitions": partitions} if partitions else None)
    kept = ("partitions", "retention_days", "schema_registry", "accept_loss", "accept_changed_rules")
    streams = msgspec.convert({name: getattr(given, name) for name in kept}, StreamSettings)
    judge = from_environment(JudgeSettings)
    if judge.names_a_judge:
        require_judge()
    webhooks_file = os.environ.get(webhooks.FILE_VARIABLE)
    if webhooks_file:
        webhooks.read_webhooks(Path(webhooks_file))  # so that a mistake shows before anything starts
    stack = Stack(DataFolder(data_dir or DEFAULT_DATA_DIR), streams, say)
    tokens = Tokens.of(data_dir, stack.folder)
    api = stack.api(tokens, USUAL_PORT)
    api.variables[LIMITS_VARIABLE] = TenantLimits.from_environment().text
    for number in _ENDINGS:
        signal.signal(number, lambda *_: sys.exit(0))
    try:
        stack.start(workers, api, judge)
        if webhooks_file:
            stack.start_webhooks(Path(webhooks_file).absolute())
        with console_link(api.url, tokens, tenant, stack.folder.path, may_be_logged=not sys.stdout.isatty()) as link:
            _announce(stack, api.url, link, as_json=as_json)
            _supervise(stack)
    finally:
        for number in _ENDINGS:
            signal.signal(number, signal.SIG_IGN)
        stack.stop()


def _announce(stack: Stack, url: str, link: str, *, as_json: bool) -> None:
    found = {"kafka": f"kafka://{stack.streams.kafka}", "clickhouse": stack.clickhouse.clickhouse}
    if as_json:
        print_json({"type": "ready", **found, "http": url, "console": link, "data_dir": str(stack.folder.path)})
    else:
        click.echo(
            f"ready: {found['kafka']}, API at {url}, ClickHouse at {found['clickhouse']}, data in {stack.folder.path}"
        )
        click.echo(f"console: {link}" + ("" if link.startswith(url) else f" signs in to {url}/"))
    sys.stdout.flush()


def _supervise(stack: Stack) -> None:
    while True:
        for child in stack.restart_ended():
            say(f"{child.name} ended; starting it again. Its last line: {child.last_words()}")
        time.sleep(0.2)
