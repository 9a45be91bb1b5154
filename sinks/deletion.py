"""Deleting rows so that they leave the disk too."""

import time
from collections.abc import Collection

from evidence_ledger.sinks.database import Database, Parameters, QueryFailed

_PATIENCE_SECONDS = 60
_REPLACED_PARTS = """
SELECT name FROM system.parts WHERE database = currentDatabase() AND table = {table:String} AND NOT active
"""
_REPLICATED = "SELECT name FROM system.tables WHERE database = currentDatabase() AND startsWith(engine, 'Replicated')"


def delete_rows(database: Database, table: str, where: str, parameters: Parameters) -> None:
    """A mutation, which writes the parts anew. `DELETE FROM` would only mask the rows."""
    settings = "mutations_sync = 2, allow_nondeterministic_mutations = 1"
    database.command(f"ALTER TABLE {table} DELETE WHERE {where} SETTINGS {settings}", parameters)


def wait_for_replicas(database: Database, tables: Collection[str]) -> None:
    """Returns once every replica has all rows that these tables have taken so far.

    A mutation waits for that, also one that deletes nothing. SYSTEM SYNC REPLICA would
    need another grant, and reach only the replica that happens to answer.
    """
    for row in database.rows(_REPLICATED):
        if row["name"] in tables:
            delete_rows(database, row["name"], "0", None)


def remove_replaced_parts(database: Database, table: str) -> None:
    """Returns once the parts that merges and mutations have replaced so far are gone."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    waiting = _replaced_parts(database, table)
    while waiting:
        # No partition has this id. Dropping one is what makes a table clear its old parts now, not in minutes.
        database.command(f"ALTER TABLE {table} DROP PARTITION ID '0'")
        waiting &= _replaced_parts(database, table)
        if not waiting:
            return
        if time.monotonic() > deadline:
            raise QueryFailed(f"ClickHouse still holds old parts of {table}; a long query may be reading them")
        time.sleep(0.2)


def _replaced_parts(database: Database, table: str) -> set[str]:
    return {row["name"] for row in database.rows(_REPLACED_PARTS, {"table": table})}
