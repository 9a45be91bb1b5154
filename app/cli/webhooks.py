"""`webhooks`."""

import sys
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import click
import uvloop

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.logs import log_as_json
from evidence_ledger.app.target import Target
from evidence_ledger.app.webhooks.config import FILE_VARIABLE, Webhook, read_webhooks
from evidence_ledger.app.webhooks.messages import TrialMessage
from evidence_ledger.app.webhooks.posting import NotDelivered, new_session, post


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), envvar=FILE_VARIABLE)
@click.option("--test", is_flag=True, help="Post one test message to each receiver, and exit with 1 if one fails.")
@click.option("--skip", multiple=True, metavar="ID", help="Leave out a message that a receiver will never take.")
@click.option("--metrics-port", type=click.IntRange(1, 65535), help="Serve /metrics.")
@options.metrics_host
@options.data_dir
@options.as_json
def webhooks(
    file: Path,
    test: bool,
    skip: tuple[str, ...],
    metrics_port: int | None,
    metrics_host: str,
    data_dir: Path | None,
    as_json: bool,
) -> None:
    """Send the webhooks that FILE or EVIDENCE_WEBHOOKS_FILE sets, until SIGTERM.

    It reads Kafka, so it needs a deployment or `evidence up`. A new webhook begins with what happens from now on.
    After a stop it goes on where it was, and may send a message twice.
    """
    configured = read_webhooks(file)
    if test:
        all_taken = uvloop.run(_try_each(configured, as_json=as_json))
        sys.exit(0 if all_taken else 1)

    from evidence_ledger.app.webhooks.process import send_webhooks

    log_as_json()
    target = Target(data_dir)
    listen = (metrics_host, metrics_port) if metrics_port else None
    uvloop.run(send_webhooks(configured, target.streams(), target.clickhouse(), skip, listen))


async def _try_each(configured: Mapping[str, Webhook], *, as_json: bool) -> bool:
    all_taken = True
    async with new_session() as session:
        for name, webhook in configured.items():
            message = TrialMessage(id=f"msg_{uuid.uuid4().hex}", time=datetime.now(UTC), tenant="", reasons=[])
            failure = None
            try:
                await post(session, webhook, message)
            except NotDelivered as error:
                failure = str(error)
                all_taken = False
            if as_json:
                print_json({"type": "webhook_test", "webhook": name, "error": failure})
            else:
                click.echo(f"{name}: {failure or 'delivered'}")
    return all_taken
