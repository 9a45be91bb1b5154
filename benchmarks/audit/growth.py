"""Query time and bytes on disk as the ledger grows. The times include decoding the rows in Python.

Each size has a database of its own, and the queries take turns among them, so that all meet the same load.
"""

import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.migrate import migrate, statements
from evidence_ledger.sinks.queries.claim_history import changes_of
from evidence_ledger.sinks.queries.impact import impact_of
from evidence_ledger.sinks.queries.run_history import run_history
from evidence_ledger.sinks.tenancy import TenantDatabase

Query = Callable[[Database, dict[str, str]], Iterable[object]]

_BATCH = 500_000
_QUERIES: dict[str, tuple[int, Query]] = {
    "one run's replay": (41, lambda database, names: run_history(TenantDatabase(database, "default"), names["run_id"])),
    "one claim's history": (
        41,
        lambda database, names: changes_of(TenantDatabase(database, "default"), [names["claim_id"]]),
    ),
    "one claim's impact": (
        5,
        lambda database, names: impact_of(TenantDatabase(database, "default"), names["claim_id"]),
    ),
}
_SAMPLE = "SELECT run_id, claim_id FROM made(first = {first:UInt64}, count = 1)"
_STORED = """
SELECT table, sum(bytes_on_disk) AS disk, sum(data_uncompressed_bytes) AS plain, count() AS parts FROM system.parts
WHERE active AND database = currentDatabase() AND table LIKE '%log' GROUP BY table ORDER BY disk DESC
"""


def report(folder: Path, sizes: list[int]) -> None:
    ledgers = {size: ledger(folder, size) for size in sizes}
    for size, database in ledgers.items():
        fill(database, size)
    measure(ledgers)
    for database in ledgers.values():
        database.close()


def ledger(folder: Path, size: int) -> Database:
    database = Database.open(folder)
    database.name = database.client.database = f"attempts_{size}"
    migrate(database)
    return database


def fill(database: Database, size: int) -> None:
    corpus, view, *inserts = statements((Path(__file__).parent / "fill.sql").read_text(encoding="utf-8"))
    for statement in (corpus, view, "SET min_insert_block_size_bytes = 2000000000"):
        database.command(statement)
    for first in range(0, size, _BATCH):
        print(f"{first:,} of {size:,} attempts", file=sys.stderr)
        for insert in inserts:
            database.command(insert, {"first": first, "count": min(_BATCH, size - first)})
    while database.rows("SELECT 1 FROM system.merges"):
        time.sleep(1)


def measure(ledgers: dict[int, Database]) -> None:
    for label, (samples, query) in _QUERIES.items():
        taken: dict[int, list[tuple[float, float]]] = {size: [] for size in ledgers}
        for sample in range(samples):
            for size, database in ledgers.items():
                [names] = database.rows(_SAMPLE, {"first": size * sample // samples})
                began, used = time.perf_counter(), time.process_time()
                assert list(query(database, names))
                taken[size].append((1000 * (time.perf_counter() - began), 1000 * (time.process_time() - used)))
        for size, pairs in taken.items():
            wall, processor = zip(*pairs, strict=True)
            times = f"median {median(wall):.0f} ms, fastest {min(wall):.0f}, CPU {median(processor):.0f}"
            print(f"{label}, {size:,} attempts: {times}", flush=True)
    for size, database in ledgers.items():
        _print_bytes(database, size)


def _print_bytes(database: Database, size: int) -> None:
    tables = database.rows(_STORED)
    print(f"\n{size:,} attempts: {sum(row['disk'] for row in tables) / size:.0f} bytes each on disk")
    for row in tables:
        print(f"  {row['table']}: {row['disk'] / size:.0f} of {row['plain'] / size:.0f} plain, in {row['parts']} parts")
