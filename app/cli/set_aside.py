"""`set-aside`."""

import asyncio
import getpass
from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.target import Target
from evidence_ledger.connections.control import SetAside
from evidence_ledger.schemas.topics import STAGE_INPUTS
from evidence_ledger.streams.setting_aside import set_record_aside

_LONGEST_CAUSE = 1_000


@click.command("set-aside")
@click.argument("stage", type=click.Choice(list(STAGE_INPUTS)))
@click.argument("partition", type=click.IntRange(0))
@click.argument("offset", type=click.IntRange(0))
@click.option("--reason", required=True, help="Why; it goes into the ledger.")
@click.option("--by", default=getpass.getuser, help="Who orders it.  [default: your login name]")
@options.data_dir
@options.as_json
def set_aside(
    stage: str, partition: int, offset: int, reason: str, by: str, data_dir: Path | None, as_json: bool
) -> None:
    """Have STAGE fail the input record at OFFSET of PARTITION, on which workers keep dying or hanging.

    The worker's log names the record. The order takes effect when a worker next takes the partition, and cannot be
    undone. The record's events are answered with internal_error, and a rejection says who set it aside and why.
    """
    cause = f"set aside by {by}: {reason}"[:_LONGEST_CAUSE].encode(errors="replace").decode()
    with Target(data_dir) as target:
        asyncio.run(set_record_aside(target.streams(), SetAside(stage, partition, offset, cause)))
    if as_json:
        print_json({"type": "set_aside", "stage": stage, "partition": partition, "offset": offset})
    else:
        click.echo(f"{stage} will set aside offset {offset} of partition {partition} when a worker next takes it")
