"""`repartition`."""

import asyncio
from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, say
from evidence_ledger.app.formatting import counted
from evidence_ledger.app.target import Target
from evidence_ledger.streams.repartition.kafka import Repartitioning


@click.command()
@click.option("--partitions", type=click.IntRange(1, 1024), required=True, help="How many to have afterwards.")
@options.data_dir
@options.as_json
def repartition(partitions: int, data_dir: Path | None, as_json: bool) -> None:
    """Move a drained deployment to more partitions, with its memory, verdicts, tombstones and plans.

    First stop the producers, let the workers catch up, and stop them with SIGTERM. If this command is cut short, no
    worker starts until it has been run again. It needs room for a copy of the whole state in EVIDENCE_STATE_DIR.
    """
    with Target(data_dir) as target:
        settings = target.streams()
        folder = target.folder.path if target.folder else Path(settings.state_dir)
        moved = asyncio.run(Repartitioning(settings, partitions, folder / "repartition", say).run())
    if as_json:
        print_json({"type": "repartitioned", "partitions": partitions, "moved_keys": moved})
        return
    click.echo(f"The deployment has {counted(partitions, 'partition')}; {counted(moved, 'key')} moved")
    if settings.partitions not in (None, partitions):
        click.echo(f"Set EVIDENCE_PARTITIONS={partitions}, or unset it, before you start the workers")
