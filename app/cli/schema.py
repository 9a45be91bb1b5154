"""`schema`."""

import asyncio
from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.target import Target
from evidence_ledger.connections.settings import from_environment
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.settings import StreamSettings

_PUBLIC = ("attempt", "verdict", "rejection", "change", "outcome")


@click.command()
@click.argument("name", type=click.Choice(_PUBLIC), default="attempt")
@click.option("--register", is_flag=True, help="Put every version of the attempt's schema in the registry instead.")
@click.option("--registry", metavar="URL", help="Implies --register.  [env: EVIDENCE_SCHEMA_REGISTRY]")
@click.option("--added-fields", is_flag=True, help="With the fields that come in the header evidence-added-fields.")
@options.data_dir
@options.as_json
def schema(
    name: str, register: bool, registry: str | None, added_fields: bool, data_dir: Path | None, as_json: bool
) -> None:
    """Print the Avro schema (.avsc) to write attempts with, or that of the values on another public topic."""
    if not (register or registry):
        texts = codec.schema_texts(name)
        text = texts[-1] if added_fields or name == "attempt" else texts[0]
        click.echo(" ".join(line.strip() for line in text.splitlines()) if as_json else text.rstrip())
        return
    if name != "attempt":
        raise LedgerError(f"only attempts are registered; a {name} is written in single-object encoding")
    subject, schema_id = _register(registry, data_dir)
    if as_json:
        print_json({"type": "registered", "subject": subject, "id": schema_id})
    else:
        click.echo(f"{subject} has the schema with id {schema_id}")


def _register(url: str | None, data_dir: Path | None) -> tuple[str, int]:
    from evidence_ledger.streams.registry import register_attempt

    with Target(data_dir) as target:
        is_stack = target.folder is not None and not target.in_process
        settings = target.streams() if is_stack else from_environment(StreamSettings)
    url = url or settings.schema_registry
    if not url:
        raise LedgerError("name the registry with --registry URL, or set EVIDENCE_SCHEMA_REGISTRY")
    return asyncio.run(register_attempt(url, settings))
