"""Retention. A chain loses only its oldest records, and keeps the last of them as proof of where it was cut.

A TTL would drop rows whenever parts happen to merge, and leave holes that look like tampering.
"""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from evidence_ledger.schemas.answers import Ledgered
from evidence_ledger.schemas.digests import without_text
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.sequences import ERA
from evidence_ledger.schemas.times import DAY, to_micros
from evidence_ledger.sinks import records
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.deletion import delete_rows
from evidence_ledger.sinks.tables import EXPIRING, TABLES

_OLD = "recorded_at < fromUnixTimestamp64Micro({cutoff:Int64})"
_LAST_TWO = f"{_OLD} AND partition = {{partition:UInt32}} AND sequence % {ERA} + 1 >= {{last:UInt64}} % {ERA}"


class Cut(NamedTuple):
    """The last expired record of a chain, and the hash of the one before it."""

    record: Ledgered
    previous: str


def retained_days(database: Database) -> int:
    """0 means for ever."""
    days: int = database.rows("SELECT argMax(days, set_at) AS latest FROM retention_log")[0]["latest"]
    return days


def retain(database: Database, days: int) -> None:
    database.command("INSERT INTO retention_log (days) SELECT {days:UInt32}", {"days": days})


def cuts(database: Database) -> dict[tuple[str, int], Cut]:
    """By stream and partition."""
    found = {}
    for row in database.rows("SELECT * FROM expiry_log FINAL"):
        try:
            record = msgspec.json.decode(row["record"], type=TABLES[row["stream"]].record)
        except (ValueError, KeyError):
            raise LedgerError(f"expiry_log has been edited: its row for {row['stream']} cannot be read") from None
        found[row["stream"], row["partition"]] = Cut(record, row["previous"])
    return found


def expire(database: Database) -> None:
    """Whole days go at a time, so that a table is rewritten once a day at most."""
    days = retained_days(database)
    if days:
        cutoff = to_micros(datetime.now(UTC) - timedelta(days)) // DAY * DAY
        for stream in EXPIRING:
            _expire(database, stream, cutoff)


def _expire(database: Database, stream: str, cutoff: int) -> None:
    table = TABLES[stream].name
    old = {"cutoff": cutoff}
    ends = database.rows(f"SELECT partition, max(sequence) AS last FROM {table} WHERE {_OLD} GROUP BY partition", old)
    for end in ends:
        *before, last = (row.record for row in records.read(database, stream, _LAST_TWO, old | end))
        earlier = cuts(database).get((stream, last.partition))
        if earlier is None or earlier.record.sequence < last.sequence:
            previous = ""
            if before:
                previous = before[-1].chain
            elif earlier:
                previous = earlier.record.chain
            place = {"stream": stream, "partition": last.partition, "sequence": last.sequence}
            record = msgspec.json.encode(without_text(last)).decode()
            database.insert_rows("expiry_log", [place | {"previous": previous, "record": record}])
    if ends:
        delete_rows(database, table, _OLD, old)
