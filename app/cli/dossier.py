"""`dossier`."""

import sys
from datetime import datetime
from pathlib import Path

import click

from evidence_ledger.app.audit.dossier import build_dossier
from evidence_ledger.app.audit.render_dossier import render
from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.target import Target


@click.command()
@click.argument("run")
@click.option(
    "--format", "form", type=click.Choice(["markdown", "html", "json"]), default="markdown", show_default=True
)
@click.option("--baseline", type=options.TIME, help="Add what was held then about the same subjects, and what changed.")
@options.data_dir
@options.tenant
@options.as_json
def dossier(run: str, form: str, baseline: datetime | None, data_dir: Path | None, tenant: str, as_json: bool) -> None:
    """Write up the claims of RUN as they stand now, with their passages, competing readings and sources.

    Passages come from every run of the tenant, since all of them count. `evidence replay` shows what RUN alone saw.
    """
    with Target(data_dir) as target, target.tenant_database(tenant) as database:
        built = build_dossier(database, run, baseline)
    if as_json or form == "json":
        print_json(built)
    else:
        sys.stdout.buffer.write(render(built, "html" if form == "html" else "md").strip().encode() + b"\n")
