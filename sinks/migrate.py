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
_DDL = re.compile(r"^(?:CREATE (?:OR REPLACE )?(?:TABLE|VIEW|DATABASE)(?: IF NOT EXISTS)?|ALTER TABLE) \w+", re.M)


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


def for_cluster(statement: str, cluster: str | None) -> str:
    """Every replica gets every row. Keeper paths come from the server's `default_replica_path`."""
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
    todo = pending(database)
    if todo:
        create = for_cluster(f"CREATE DATABASE IF NOT EXISTS {database.name}", database.cluster)
        database.command(create, use_database=False)
        database.command(for_cluster(_HISTORY.strip(), database.cluster))
    for migration in todo:
        for statement in migration.statements:
            database.command(for_cluster(statement, database.cluster))
        values = {"number": migration.number, "name": migration.name}
        database.command("INSERT INTO schema_migrations (number, name) SELECT {number:UInt32}, {name:String}", values)
    return [migration.name for migration in todo]
