"""`migrate`."""

import asyncio
from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.target import Target
from evidence_ledger.connections.settings import from_environment
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks import migrate as tables
from evidence_ledger.sinks import retention
from evidence_ledger.sinks.database import ClickHouseSettings, Database
from evidence_ledger.sinks.readers import reader_role
from evidence_ledger.streams.admin import create_topics


@click.command()
@click.option("--print-sql", is_flag=True, help="Print the statements instead, and connect to nothing.")
@click.option(
    "--cluster", help="Make replicated tables on this ClickHouse cluster.  [env: EVIDENCE_CLICKHOUSE_CLUSTER]"
)
@click.option(
    "--retain-days",
    type=click.IntRange(0, 36_500),
    metavar="DAYS",
    help="From now on, delete attempts, verdicts and rejections that are older. 0, as at first, keeps them for ever.",
)
@click.option("--reader", metavar="ROLE", help="Also make a role that can only read, on a ClickHouse server.")
@click.option("--tenant", help="With --reader: the one tenant that the role sees.")
@options.data_dir
@options.as_json
def migrate(
    print_sql: bool,
    cluster: str | None,
    retain_days: int | None,
    reader: str | None,
    tenant: str | None,
    data_dir: Path | None,
    as_json: bool,
) -> None:
    """Create or upgrade the Kafka topics and the ClickHouse tables. It is safe to run again."""
    if tenant is not None and reader is None:
        raise click.UsageError("--tenant goes with --reader; tables and retention are the same for all tenants")
    if print_sql and retain_days is not None:
        raise click.UsageError("--retain-days needs a connection, so it does not go with --print-sql")
    settings = from_environment(ClickHouseSettings, {"clickhouse_cluster": cluster} if cluster else None)
    cluster = settings.clickhouse_cluster
    role = reader_role(reader, settings.clickhouse_database, tenant, cluster) if reader else []
    if print_sql:
        _print_statements({"role": role} if role else tables.script(settings.clickhouse_database, cluster))
        return
    with Target(data_dir) as target:
        if role and target.folder:
            raise LedgerError("a data folder runs on chDB, which has no roles; use `evidence sql --tenant` there")
        applied, partitions = _upgrade(target, cluster)
        with target.database() as database:
            days = _configure(database, retain_days, role)
    if as_json:
        print_json({"type": "migrated", "applied": applied, "partitions": partitions, "retain_days": days})
        return
    click.echo(f"Kafka: topics are in order, with {partitions} partitions" if partitions else "Kafka: not in use")
    click.echo(f"ClickHouse: {'applied ' + ', '.join(applied) if applied else 'up to date'}")
    if days or retain_days is not None:
        click.echo(f"Attempts, verdicts and rejections are kept for {counted(days, 'day') if days else 'ever'}")
    if reader:
        click.echo(safe(f"Role {reader} reads {tenant or 'every tenant'}"))


def _print_statements(parts: dict[str, list[str]]) -> None:
    for name, statements in parts.items():
        click.echo(f"-- {name}")
        click.echo("".join(f"{statement};\n\n" for statement in statements))


def _upgrade(target: Target, cluster: str | None) -> tuple[list[str], int | None]:
    if target.folder and target.in_process:
        if target.folder.kind() is None:
            target.engine()
        return [], None  # a folder is brought up to date whenever it is opened
    streams = target.streams()
    database = Database.connect(target.clickhouse())
    database.cluster = cluster
    partitions = asyncio.run(create_topics(streams))
    return tables.migrate(database), partitions


def _configure(database: Database, retain_days: int | None, role: list[str]) -> int:
    for statement in role:
        database.command(statement)
    if retain_days is not None:
        retention.retain(database, retain_days)
    retention.expire(database)
    return retention.retained_days(database)
