"""Carrying out in ClickHouse the erasures that the stages have made in their own state (E1).

Every step may be done twice, so an erasure that was cut short is simply begun again.
An erasure is finished only when a further look finds nothing left: one read may have come from a replica that lags.
"""

from collections.abc import Iterator
from itertools import islice

import msgspec

from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import Outcome
from evidence_ledger.schemas.errors import LedgerError, Unreachable
from evidence_ledger.sinks import records, writer
from evidence_ledger.sinks.database import Database, QueryFailed
from evidence_ledger.sinks.deletion import delete_rows, remove_replaced_parts, wait_for_replicas
from evidence_ledger.sinks.erasure.receipts import Reach, Receipt
from evidence_ledger.sinks.erasure.sweep import Sweep
from evidence_ledger.sinks.tables import ERASURE_KINDS, TABLES, Row
from evidence_ledger.sinks.tenancy import TenantDatabase

_ROWS_AT_A_TIME = 1_000
_MOST_CHECKS = 4
_TABLE_NAMES = [table.name for table in TABLES.values()]
_THIS_ONE = "request_id = {request_id:String}"
_UNFINISHED = f"""
kind IN ({ERASURE_KINDS})
AND (tenant, request_id) NOT IN (SELECT tenant, request_id FROM erasure_log WHERE finished)
"""
_LAST_ROWS = """
SELECT partition, max(sequence) AS last FROM (
    SELECT partition, sequence FROM {table:Identifier}
    UNION ALL SELECT partition, sequence FROM expiry_log WHERE stream = {stream:String}
) GROUP BY partition
"""
# A receipt is written before its row, so only the table itself can say that the new version is there.
_REPLACED = """
(partition, sequence, erased) IN (
    SELECT partition, sequence, arrayJoin(range(erased)) FROM {database}.{table} WHERE erased > 0
)
"""


def due_erasures(database: Database) -> list[Outcome]:
    """The unfinished ones whose rows have all arrived."""
    unfinished = [row.record for row in records.read(database, topics.OUTCOMES.name, _UNFINISHED)]
    return [erasure for erasure in unfinished if _has_arrived(database, Reach(erasure.marks))]


def finish_erasures(database: Database) -> None:
    """Those that are due. One that fails holds up no other."""
    failures = []
    for erasure in due_erasures(database):
        try:
            _finish(database, erasure)
        except Unreachable:
            raise
        except LedgerError as error:
            failures.append(f"erasure {erasure.request_id} is not finished: {error}")
    if failures:
        raise QueryFailed("; ".join(failures))


def is_finished(database: TenantDatabase, request_id: str) -> bool:
    sql = f"SELECT 1 FROM erasure_log WHERE {_THIS_ONE} AND finished"
    return bool(database.rows(sql, {"request_id": request_id}))


def _has_arrived(database: Database, reach: Reach) -> bool:
    """The sink copies each partition in order, so its last row tells."""
    last = {
        (stream, row["partition"]): row["last"]
        for stream, table in TABLES.items()
        for row in database.rows(_LAST_ROWS, {"table": table.name, "stream": stream})
    }
    return all(last.get(chain, 0) >= end for chain, end in reach.ends.items())


def _finish(database: Database, erasure: Outcome) -> None:
    entry = _name(erasure) | {"marks": [*map(msgspec.structs.asdict, erasure.marks)]}
    database.insert_rows("erasure_log", [entry | {"finished": 0}])
    wait_for_replicas(database, _TABLE_NAMES)
    own = TenantDatabase(database, erasure.tenant)
    sweep = Sweep(own, erasure.kind.removeprefix("erase_"), erasure.id or "", erasure.request_id)
    sweep.look_again()  # once a row is blank, its words cannot be looked for elsewhere
    _remove_text(database, erasure, sweep)
    for _ in range(_MOST_CHECKS):
        sweep.look_again()
        if not _remove_text(database, erasure, sweep):
            break
    else:
        raise QueryFailed("its text is still there after it was removed; is a replica lagging?")
    for table in _TABLE_NAMES:
        remove_replaced_parts(database, table)
    database.insert_rows("erasure_log", [entry | {"finished": 1}])


def _name(erasure: Outcome) -> dict[str, str]:
    return {"tenant": erasure.tenant, "request_id": erasure.request_id}


def _remove_text(database: Database, erasure: Outcome, sweep: Sweep) -> bool:
    """Rewrite the rows that hold it and delete their old versions. False if there was nothing to do."""
    rewritten = _rewrite(database, erasure, sweep)
    wait_for_replicas(database, rewritten)
    has_deleted = False
    for table in _TABLE_NAMES:
        replaced = _REPLACED.format(database=database.name, table=table)
        if database.rows(f"SELECT 1 FROM {table} WHERE {replaced} LIMIT 1"):
            delete_rows(database, table, replaced, None)
            has_deleted = True
    return has_deleted or bool(rewritten)


def _rewrite(database: Database, erasure: Outcome, sweep: Sweep) -> set[str]:
    """Returns the tables that it wrote to."""
    tables = set()
    changes = _within_reach(sweep, Reach(erasure.marks))
    while batch := list(islice(changes, _ROWS_AT_A_TIME)):
        receipts = [_name(erasure) | msgspec.structs.asdict(receipt) for receipt, _ in batch]
        database.insert_rows("redaction_log", receipts)
        for stream in dict.fromkeys(receipt.stream for receipt, _ in batch):
            writer.rewrite(database, stream, [row for receipt, row in batch if receipt.stream == stream])
            tables.add(TABLES[stream].name)
    return tables


def _within_reach(sweep: Sweep, reach: Reach) -> Iterator[tuple[Receipt, Row]]:
    for stream, row in sweep.changes():
        receipt = Receipt.of(stream, row)
        if reach.covers(receipt):
            yield receipt, row
