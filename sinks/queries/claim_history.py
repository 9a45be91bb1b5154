"""What memory has held of a claim, change by change."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import ClaimChange
from evidence_ledger.sinks import records
from evidence_ledger.sinks.tenancy import TenantDatabase

_NAMED = "claim_id IN {names:Array(String)}"
_WORDINGS = f"SELECT claim_id, recorded_at, text FROM change_log WHERE {_NAMED} AND isNotNull(text) ORDER BY sequence"


def changes_of(database: TenantDatabase, claim_ids: Iterable[str]) -> Iterator[ClaimChange]:
    """Each claim's in order."""
    for names in records.in_batches(claim_ids):
        for row in records.read(database, topics.CHANGES.name, _NAMED, {"names": names}):
            yield row.record


def changes_about(database: TenantDatabase, subject_prefixes: Iterable[str]) -> Iterator[ClaimChange]:
    """Of all claims whose ids begin in one of these ways. Each claim's come in order."""
    for prefixes in records.in_batches(subject_prefixes):
        given = {f"p{number}": prefix for number, prefix in enumerate(prefixes)}
        begins = " OR ".join(f"startsWith(claim_id, {{{name}:String}})" for name in given)
        for row in records.read(database, topics.CHANGES.name, begins, given):
            yield row.record


def wordings(database: TenantDatabase, claim_ids: Iterable[str]) -> dict[str, list[tuple[datetime, str]]]:
    """The sentences that each claim has had, oldest first. Erased ones are left out."""
    found: dict[str, list[tuple[datetime, str]]] = {}
    for names in records.in_batches(claim_ids):
        for row in database.rows(_WORDINGS, {"names": names}):
            found.setdefault(row["claim_id"], []).append((datetime.fromisoformat(row["recorded_at"]), row["text"]))
    return found
