"""Receipts: how the integrity check tells a row that an erasure rewrote from one that somebody edited (E2)."""

from collections.abc import Iterable

import msgspec

from evidence_ledger.schemas.answers import Mark
from evidence_ledger.schemas.digests import digest, row_hash
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.tables import ERASURE_KINDS, Row


class Receipt(msgspec.Struct, frozen=True, order=True):
    """Proof that an erasure left one row exactly as it is."""

    stream: str
    partition: int
    sequence: int
    erased: int
    fingerprint: str

    @classmethod
    def of(cls, stream: str, row: Row) -> "Receipt":
        fingerprint = row_hash(row.record, row.event)
        return cls(stream, row.record.partition, row.record.sequence, row.erased, fingerprint)


class Reach:
    """The rows that were in the ledger when an erasure was made, which are all that it may rewrite."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self.ends = {(mark.stream, mark.partition): mark.sequence for mark in marks}

    def covers(self, receipt: Receipt) -> bool:
        return receipt.sequence <= self.ends.get((receipt.stream, receipt.partition), 0)


_ISSUED = f"""
SELECT tenant, request_id, marks, receipts, finished FROM (
    SELECT tenant, request_id, marks FROM outcome_log FINAL WHERE kind IN ({ERASURE_KINDS})
) AS ledgered
LEFT JOIN (
    SELECT tenant, request_id, groupUniqArray((stream::String, partition, sequence, erased, fingerprint)) AS receipts
    FROM redaction_log GROUP BY tenant, request_id
) AS issued USING (tenant, request_id)
LEFT JOIN (SELECT tenant, request_id, finished FROM erasure_log FINAL) AS swept USING (tenant, request_id)
"""


class Receipts:
    """All receipts in the ledger. Only those count whose erasure is itself in the hash chain."""

    def __init__(self, database: Database) -> None:
        self.valid: set[Receipt] = set()
        self.digests: dict[str, str] = {}
        """Of each finished erasure's receipts, for a checkpoint to sign."""
        for row in map(msgspec.json.decode, database.json_lines(_ISSUED)):
            reach = Reach(msgspec.convert(row["marks"], list[Mark]))
            receipts = sorted(Receipt(*fields) for fields in row["receipts"])
            self.valid.update(filter(reach.covers, receipts))
            if row["finished"]:
                self.digests[f"{row['tenant']}/{row['request_id']}"] = digest(msgspec.json.encode(receipts))
