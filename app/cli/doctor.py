"""`doctor`."""

import sys
from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.formatting import safe
from evidence_ledger.app.operations.doctor import examine
from evidence_ledger.app.target import Target

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@click.command()
@click.option("--policy", metavar="FILE", help="Check this policy file too.")
@options.data_dir
@options.as_json
def doctor(policy: str | None, data_dir: Path | None, as_json: bool) -> None:
    """Check Kafka, topics, workers, ClickHouse, migrations and policy, and say how to mend each.

    Exit status: 0 nothing failed, though there may be warnings; 1 something failed.
    """
    failed = False
    with Target(data_dir) as target:
        for diagnosis in examine(target, policy):
            failed |= diagnosis.status == "failed"
            if as_json:
                print_json({"type": "check", **diagnosis._asdict()})
            else:
                status = click.style(f"{diagnosis.status:<9}", fg=_COLOURS[diagnosis.status], bold=True)
                click.echo(f"{status}{diagnosis.check:<12}{safe(diagnosis.message)}")
    sys.exit(int(failed))
