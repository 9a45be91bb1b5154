"""Query time and bytes on disk as the ledger grows. The times include decoding the rows in Python.

Each size has a database of its own, and the queries take turns among them, so that all meet the same load.
"""

import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

from evidence_ledger.app.console import pages
from evidence_ledger.app.console.query_string import QueryString
from evidence_ledger.sinks.console.reader import Reader
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.migrate import migrate, statements
from evidence_ledger.sinks.queries.claim_history import changes_of
from evidence_ledger.sinks.queries.impact import impact_of
from evidence_ledger.sinks.queries.run_history import run_history
from evidence_ledger.sinks.tenancy import TenantDatabase

Query = Callable[[TenantDatabase, dict[str, str]], Iterable[object]]


def _runs_page(**given: str) -> Query:
    return lambda database, _: pages.runs(Reader(database), QueryString(given))["page"].rows


def _search_for_run(database: TenantDatabase, names: dict[str, str]) -> Iterable[object]:
    return _runs_page(q=names["run_id"])(database, names)


_BATCH = 500_000
_QUERIES: dict[str, tuple[int, Query]] = {
    "one run's replay": (41, lambda database, names: run_history(database, names["run_id"])),
    "one claim's history": (41, lambda database, names: changes_of(database, [names["claim_id"]])),
    "one claim's impact": (11, lambda database, names: impact_of(database, names["claim_id"])),
    "one page's impact": (11, lambda database, names: impact_of(database, names["url"])),
    "the first page of Runs": (11, _runs_page()),
    "Runs, searched for a common tool": (5, _runs_page(q="web_search")),
    "Runs, searched for one run": (3, _search_for_run),
    "the first page of Claims": (5, lambda database, _: pages.claims(Reader(database), QueryString({}))["claims"]),
}
"""Each with its number of samples."""
_SAMPLE = "SELECT run_id, claim_id, url FROM made(first = {first:UInt64}, count = 1, lean = true)"
_STORED = """
SELECT table, sum(bytes_on_disk) AS disk, sum(data_uncompressed_bytes) AS plain, count() AS parts FROM system.parts
WHERE active AND database = currentDatabase() AND table LIKE '%log' GROUP BY table ORDER BY disk DESC
"""


def report(folder: Path, sizes: list[int], *, lean: bool) -> None:
    ledgers = {size: ledger(folder, size) for size in sizes}
    for size, database in ledgers.items():
        fill(database, size, lean=lean)
    measure(ledgers)
    for database in ledgers.values():
        database.close()


def ledger(folder: Path, size: int) -> Database:
    database = Database.open(folder)
    database.name = database.client.database = f"attempts_{size}"
    migrate(database)
    return database


def fill(database: Database, size: int, *, lean: bool) -> None:
    corpus, view, *inserts = statements((Path(__file__).parent / "fill.sql").read_text(encoding="utf-8"))
    for statement in (corpus, view, "SET min_insert_block_size_bytes = 2000000000"):
        database.command(statement)
    for first in range(0, size, _BATCH):
        print(f"{first:,} of {size:,} attempts", file=sys.stderr)
        for insert in inserts:
            database.command(insert, {"first": first, "count": min(_BATCH, size - first), "lean": lean})
    while database.rows("SELECT 1 FROM system.merges"):
        time.sleep(1)


def measure(ledgers: dict[int, Database]) -> None:
    for label, (samples, query) in _QUERIES.items():
        taken: dict[int, list[tuple[float, float]]] = {size: [] for size in ledgers}
        for sample in range(samples):
            for size, database in ledgers.items():
                [names] = database.rows(_SAMPLE, {"first": size * sample // samples})
                began, used = time.perf_counter(), time.process_time()
                assert list(query(TenantDatabase(database, "default"), names))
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
