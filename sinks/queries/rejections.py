"""Finding rejected records in ClickHouse."""

from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from evidence_ledger.schemas.answers import Rejection
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.tenancy import Readable

_COLUMNS = "tenant, rejection_id, recorded_at, code, message, origin, named_run AS run_id, original_size"
OF_RUN = "named_run = {run:String}"
"""SQL on `rejection_log`. It also finds a record that could not be read, by the run that its text names."""


class Selection(NamedTuple):
    """Which rejections are meant. What is None selects all."""

    code: str | None = None
    run: str | None = None
    since: datetime | None = None
    id_prefix: str | None = None

    def where(self) -> tuple[str, dict[str, Any]]:
        """A record that was rejected several times is selected if any of those times is."""
        conditions = {
            "code": "code = {code:String}",
            "run": OF_RUN,
            "since": "recorded_at >= parseDateTime64BestEffort({since:String}, 6, 'UTC')",
            "id_prefix": "startsWith(rejection_id, {id_prefix:String})",
        }
        given = {name: str(value) for name, value in self._asdict().items() if value is not None}
        if not given:
            return "1", given
        matching = " AND ".join(conditions[name] for name in given)
        return f"rejection_id IN (SELECT rejection_id FROM rejection_log WHERE {matching})", given


class Key(NamedTuple):
    """Names one rejection."""

    tenant: str
    rejection_id: str


def newest(database: Readable, selection: Selection, limit: int) -> list[dict[str, Any]]:
    """Without their bytes."""
    where, given = selection.where()
    sql = (
        f"SELECT {_COLUMNS} FROM rejections WHERE {where} ORDER BY recorded_at DESC, origin DESC LIMIT {{limit:UInt64}}"
    )
    return database.rows(sql, {**given, "limit": limit})


def count_by_code(database: Readable, selection: Selection) -> dict[str, int]:
    where, given = selection.where()
    sql = f"SELECT code, count() AS number FROM rejections WHERE {where} GROUP BY code ORDER BY number DESC, code"
    return {row["code"]: row["number"] for row in database.rows(sql, given)}


def keys_in_order(database: Readable, selection: Selection) -> list[Key]:
    """As they were first sent, since a step's inputs must come before it."""
    where, given = selection.where()
    sql = f"SELECT tenant, rejection_id FROM rejection_log WHERE {where} GROUP BY tenant, rejection_id"
    return [Key(**row) for row in database.rows(f"{sql} ORDER BY min((recorded_at, sequence))", given)]


def key_of(database: Readable, id_prefix: str) -> Key:
    found = keys_in_order(database, Selection(id_prefix=id_prefix))
    if not found:
        raise LedgerError(f"no rejection has the id {id_prefix}; `evidence rejections` lists them")
    if len(found) > 1:
        raise LedgerError(f"the ids of {len(found):,} rejections begin with {id_prefix!r}; give more of it")
    return found[0]


def load(database: Readable, keys: list[Key]) -> list[Rejection]:
    """With their bytes, in the order of the keys."""
    rows = database.rows(
        f"SELECT {_COLUMNS}, base64Encode(original) AS kept FROM rejections"
        " WHERE tenant IN {tenants:Array(String)} AND rejection_id IN {ids:Array(String)}",
        {"tenants": list({key.tenant for key in keys}), "ids": [key.rejection_id for key in keys]},
    )
    loaded = [msgspec.convert({**row, "original": row["kept"]}, Rejection) for row in rows]
    by_key = {Key(each.tenant, each.rejection_id): each for each in loaded}
    return [by_key[key] for key in keys if key in by_key]
