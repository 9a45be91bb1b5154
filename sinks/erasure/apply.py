"""Carrying out in ClickHouse the erasures that the stages have made in their own state (E1).

Every step may be done twice, so an erasure that was cut short is simply begun again.
"""

from collections.abc import Iterator
from itertools import islice

import msgspec

from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import Outcome
from evidence_ledger.sinks import records, writer
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.deletion import delete_rows, remove_replaced_parts
from evidence_ledger.sinks.erasure.receipts import Reach, Receipt
from evidence_ledger.sinks.erasure.sweep import Sweep
from evidence_ledger.sinks.tables import ERASURE_KINDS, TABLES, Row
from evidence_ledger.sinks.tenancy import TenantDatabase

_ROWS_AT_A_TIME = 1_000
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


def finish_erasures(database: Database) -> None:
    """Those whose rows have not all arrived yet are left for the next call."""
    for row in list(records.read(database, topics.OUTCOMES.name, _UNFINISHED)):
        if _has_arrived(database, Reach(row.record.marks)):
            _finish(database, row.record)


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
    name = {"tenant": erasure.tenant, "request_id": erasure.request_id}
    entry = name | {"marks": [*map(msgspec.structs.asdict, erasure.marks)]}
    database.insert_rows("erasure_log", [entry | {"finished": 0}])
    own = TenantDatabase(database, erasure.tenant)
    changes = _changes(own, erasure)
    while batch := list(islice(changes, _ROWS_AT_A_TIME)):
        database.insert_rows("redaction_log", [name | msgspec.structs.asdict(receipt) for receipt, _ in batch])
        for stream in dict.fromkeys(receipt.stream for receipt, _ in batch):
            writer.rewrite(database, stream, [row for receipt, row in batch if receipt.stream == stream])
    for row in own.rows(f"SELECT DISTINCT stream FROM redaction_log WHERE {_THIS_ONE}", name):
        table = TABLES[row["stream"]].name
        delete_rows(database, table, _REPLACED.format(database=database.name, table=table), None)
        remove_replaced_parts(database, table)
    database.insert_rows("erasure_log", [entry | {"finished": 1}])


def _changes(database: TenantDatabase, erasure: Outcome) -> Iterator[tuple[Receipt, Row]]:
    reach = Reach(erasure.marks)
    sweep = Sweep(database, erasure.kind.removeprefix("erase_"), erasure.id or "", erasure.request_id)
    for stream, row in sweep.changes():
        receipt = Receipt.of(stream, row)
        if reach.covers(receipt):
            yield receipt, row
