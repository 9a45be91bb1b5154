"""Kafka records into ClickHouse rows. The Avro bodies go in as they came, so nothing is decoded on the way."""

import json
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from typing import Any

import fastavro

from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.answers import Rejection
from evidence_ledger.schemas.digests import without_text
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Record
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.tables import TABLES, Row, Table

KeyAndValue = tuple[bytes, bytes]

_SYNC = b"evidence-ledger."
_PLACE = fastavro.parse_schema(
    {"type": "record", "name": "Place", "fields": [{"name": "p", "type": "int"}, {"name": "s", "type": "long"}]}
)
_SETTLED = """
SELECT partition, max(sequence) AS last FROM (
    SELECT mark.stream AS stream, mark.partition AS partition, mark.sequence AS sequence
    FROM erasure_log ARRAY JOIN marks AS mark
    UNION ALL SELECT stream, partition, sequence FROM expiry_log
)
WHERE stream = {stream:String} GROUP BY partition
"""


def write(database: Database, stream: str, records: Sequence[KeyAndValue]) -> None:
    """Insert one topic's records. Writing the same records again changes nothing that a view shows."""
    table = TABLES[stream]
    settled = _settled(database, stream)
    if settled and stream == topics.REJECTIONS.name:
        records = _still_erased(database, records)
    if table.event:
        bodies = [_body(table.record, key) + _body(table.event, value) for key, value in records]
    else:
        bodies = [_body(table.record, value) for _, value in records]
    if settled:
        bodies = [body for body in bodies if not _is_settled(body, settled)]
    if bodies:
        database.insert(table.name, _container(table, bodies), "Avro")


def rewrite(database: Database, stream: str, rows: Sequence[Row]) -> None:
    """Insert rows that take the place of those with a lower `erased`."""
    table = TABLES[stream]
    bodies = []
    for row in rows:
        body = BytesIO()
        body.writelines(codec.encode(part)[codec.HEADER_BYTES :] for part in (row.record, row.event) if part)
        fastavro.schemaless_writer(body, "int", row.erased)
        bodies.append(body.getvalue())
    database.insert(table.name, _container(table, bodies, "erased"), "Avro")


def _settled(database: Database, stream: str) -> dict[int, int]:
    """By partition: rows up to this number have been in the table, and may since have been erased or expired."""
    rows = database.rows(_SETTLED, {"stream": stream})
    return {row["partition"]: row["last"] for row in rows}


def _still_erased(database: Database, records: Sequence[KeyAndValue]) -> list[KeyAndValue]:
    """Bytes that cannot be read meet no tombstone, so each resend of them is a new rejection with the old text."""
    erased = erased_rejections(database)
    kept = []
    for key, value in records:
        rejection = codec.decode(value)
        assert isinstance(rejection, Rejection)
        kept.append((key, codec.encode(without_text(rejection)) if rejection.rejection_id in erased else value))
    return kept


def erased_rejections(database: Database) -> set[str]:
    return {row["rejection_id"] for row in database.rows("SELECT rejection_id FROM rejection_log WHERE erased > 0")}


def _is_settled(body: bytes, settled: dict[int, int]) -> bool:
    place: Any = fastavro.schemaless_reader(BytesIO(body[:20]), _PLACE)
    return bool(place["s"] <= settled.get(place["p"], 0))


def _body(kind: type[Record], encoded: bytes) -> bytes:
    try:
        return codec.current_body(kind, encoded)
    except InvalidEvent as error:
        raise LedgerError(f"the sink cannot read a {kind.__name__}: {error.message}") from None


def _container(table: Table, bodies: list[bytes], *numbers: str) -> bytes:
    out = BytesIO()
    out.write(_container_header(table, *numbers))
    for number in (len(bodies), sum(map(len, bodies))):
        fastavro.schemaless_writer(out, "long", number)
    out.writelines([*bodies, _SYNC])
    return out.getvalue()


@cache
def _container_header(table: Table, *numbers: str) -> bytes:
    """A record's encoding is that of its fields in order, so two bodies back to back are one wider record."""
    names = {kind: name for name, kind in codec.KINDS.items()}
    parts = [json.loads(codec.schema_texts(names[kind])[-1]) for kind in (table.record, table.event) if kind]
    fields = [field for part in parts for field in part["fields"]]
    schema = {**parts[-1], "fields": fields + [{"name": name, "type": "int"} for name in numbers]}
    out = BytesIO()
    fastavro.writer(out, schema, [], sync_marker=_SYNC)
    return out.getvalue()
