"""Numbered migrations in plain SQL. Each statement may run twice, so a migration that was cut short is run again."""

import re
from importlib import resources
from typing import NamedTuple

from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.database import Database

_HISTORY = """
CREATE TABLE IF NOT EXISTS schema_migrations (number UInt32, name String, applied_at DateTime('UTC') DEFAULT now())
ENGINE = ReplacingMergeTree ORDER BY number
"""
_SHARDS = "SELECT uniqExact(shard_num) AS shards FROM system.clusters WHERE cluster = {cluster:String}"
_DDL = re.compile(r"^(?:CREATE (?:OR REPLACE )?(?:TABLE|VIEW|DATABASE)(?: IF NOT EXISTS)?|ALTER TABLE) \w+", re.M)
_VIEW_WITH_PARAMETERS = re.compile(r"\b(FROM|JOIN) (\w+)\((?=\s*\w+ = )")
"""Inside a view, ClickHouse adds the database to every name but these."""


class Migration(NamedTuple):
    """One numbered SQL file."""

    number: int
    name: str
    statements: list[str]


def migrations() -> list[Migration]:
    folder = resources.files("evidence_ledger.sinks") / "migrations"
    files = sorted((file for file in folder.iterdir() if file.name.endswith(".sql")), key=lambda file: file.name)
    return [Migration(int(file.name[:4]), file.name, statements(file.read_text(encoding="utf-8"))) for file in files]


def statements(text: str) -> list[str]:
    without_comments = re.sub(r"(?m)^\s*--.*\n", "", text)
    return [statement.strip() for statement in without_comments.split(";\n") if statement.strip()]


def rendered(statement: str, database_name: str, cluster: str | None) -> str:
    """On a cluster every replica gets every row. Keeper paths come from the server's `default_replica_path`."""
    statement = _VIEW_WITH_PARAMETERS.sub(rf"\1 {database_name}.\2(", statement)
    if cluster is None:
        return statement
    statement = _DDL.sub(lambda ddl: f"{ddl[0]} ON CLUSTER '{cluster}'", statement, count=1)
    return re.sub(r"ENGINE = (\w*MergeTree)", r"ENGINE = Replicated\1", statement)


def pending(database: Database) -> list[Migration]:
    known = migrations()
    applied = _applied(database)
    newer = applied - {migration.number for migration in known}
    if newer:
        raise LedgerError(
            f"{database.where} has migration {max(newer)}, from a newer version of Evidence Ledger; upgrade this one"
        )
    return [migration for migration in known if migration.number not in applied]


def _applied(database: Database) -> set[int]:
    exists = database.has_table("schema_migrations")
    if exists:
        return {row["number"] for row in database.rows("SELECT number FROM schema_migrations")}
    return set()


def require_migrated(database: Database) -> None:
    missing = pending(database)
    if missing:
        raise LedgerError(f"ClickHouse at {database.where} lacks migration {missing[0].name}; run `evidence migrate`")


def migrate(database: Database) -> list[str]:
    """Returns the names of the migrations that it applied."""
    if database.cluster:
        _require_one_shard(database, database.cluster)
    todo = pending(database)
    if todo:
        database.command(_create_database(database.name, database.cluster), use_database=False)
        database.command(rendered(_HISTORY.strip(), database.name, database.cluster))
    for migration in todo:
        for statement in _steps(migration, database.name, database.cluster):
            database.command(statement)
    return [migration.name for migration in todo]


def script(database_name: str, cluster: str | None) -> dict[str, list[str]]:
    """All that `migrate` runs on an empty server, under headings, for someone who runs it by hand."""
    preparation = [
        _create_database(database_name, cluster),
        f"USE {database_name}",
        rendered(_HISTORY.strip(), database_name, cluster),
    ]
    return {"the database": preparation} | {each.name: _steps(each, database_name, cluster) for each in migrations()}


def _create_database(name: str, cluster: str | None) -> str:
    return rendered(f"CREATE DATABASE IF NOT EXISTS {name}", name, cluster)


def _steps(migration: Migration, database_name: str, cluster: str | None) -> list[str]:
    record = f"INSERT INTO schema_migrations (number, name) SELECT {migration.number}, '{migration.name}'"
    return [rendered(statement, database_name, cluster) for statement in (*migration.statements, record)]


def _require_one_shard(database: Database, cluster: str) -> None:
    """Rows would land on whichever shard answered, and every audit, chain and erasure would see only some."""
    for macro in database.server_rows("SELECT macro, substitution FROM system.macros"):
        cluster = cluster.replace("{" + macro["macro"] + "}", macro["substitution"])
    shards = database.server_rows(_SHARDS, {"cluster": cluster})[0]["shards"]
    if shards == 0:
        raise LedgerError(f"ClickHouse at {database.where} knows no cluster {cluster}; see system.clusters")
    if shards > 1:
        raise LedgerError(
            f"the cluster {cluster} has {shards} shards; the ledger needs one, with any number of replicas"
        )
