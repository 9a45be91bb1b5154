"""What the integrity check can find, and how it names the row."""

from contextlib import suppress
from typing import Any, Literal

import msgspec

from evidence_ledger.schemas import topics
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.tables import TABLES

Kind = Literal["edited", "inserted", "deleted", "cut_off", "rewritten", "expired_early", "bad_signature"]

_NAMING_COLUMNS = ("tenant", "run_id", "step_id", "attempt", "request_id", "claim_id", "rejection_id")
_ATTEMPT = "tenant, run_id, step_id, attempt"
_REQUEST = "tenant, request_id"
_TWINS = {
    topics.ADMITTED.name: ("verdict_log", _ATTEMPT),
    topics.VERDICTS.name: ("attempt_log", _ATTEMPT),
    topics.REQUESTS.name: ("outcome_log", _REQUEST),
    topics.OUTCOMES.name: ("request_log", _REQUEST),
}
_MOST_NAMED = 20


class Problem(msgspec.Struct, tag="problem", omit_defaults=True):
    """One place where the stored rows are not what the pipeline wrote."""

    problem: Kind
    message: str
    table: str | None = None
    partition: int | None = None
    sequence: int | None = None
    rows: list[dict[str, Any]] = []
    """The identities of the rows, as far as they can be told."""


def names_of(line: bytes) -> list[dict[str, Any]]:
    with suppress(ValueError):
        fields = msgspec.json.decode(line.decode(errors="replace"))
        return [{name: fields[name] for name in _NAMING_COLUMNS if fields.get(name)}]
    return []


def names_of_missing(database: Database, stream: str, partition: int) -> list[dict[str, Any]]:
    """An attempt and its verdict name each other, and so do a request and its outcome."""
    if stream not in _TWINS:
        return []
    twin, key = _TWINS[stream]
    here = "partition = {partition:UInt32}"
    sql = f"""
    SELECT {key} FROM {twin} WHERE {here} AND cityHash64({key}) NOT IN (
        SELECT cityHash64({key}) FROM {TABLES[stream].name} WHERE {here}
    )
    GROUP BY {key} ORDER BY min(sequence) LIMIT {_MOST_NAMED}
    """
    return database.rows(sql, {"partition": partition})
