"""A run as it happened: all that it sent and all that it was told, in order."""

import heapq
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import Rejection
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.printing import answer_json, attempt_json
from evidence_ledger.sinks import records
from evidence_ledger.sinks.queries.claim_history import wordings
from evidence_ledger.sinks.queries.rejections import OF_RUN
from evidence_ledger.sinks.records import IN_RUN, Asked, Step
from evidence_ledger.sinks.tenancy import TenantDatabase

_LOOKED_UP_TOGETHER = 200
_END_OF_STEP = f"""
SELECT maxOrNull(recorded_at) AS last FROM (
    SELECT recorded_at FROM attempt_log WHERE {IN_RUN} AND step_id = {{step:String}}
    UNION ALL SELECT recorded_at FROM request_log WHERE {IN_RUN} AND step_id = {{step:String}}
)
"""


class Refused(NamedTuple):
    """A rejection in a run's history."""

    time: datetime
    rejection: Rejection
    erased: bool


Entry = Step | Asked | Refused


def run_history(database: TenantDatabase, run: str, step: str | None = None) -> Iterator[Entry]:
    """With `step`, it stops after the last that is recorded of that step."""
    names = {"run": run, "step": step or ""}
    rejected = records.read(database, topics.REJECTIONS.name, OF_RUN, names)
    entries: Iterator[Entry] = heapq.merge(
        records.steps(database, IN_RUN, names),
        _with_wording(database, records.requests(database, IN_RUN, names)),
        (Refused(row.record.recorded_at, replace(row.record, run_id=run), row.erased > 0) for row in rejected),
        key=lambda entry: entry.time,
    )
    first = next(entries, None)
    if first is None:
        raise no_such_run(database.tenant, run)
    if step is None:
        return chain([first], entries)
    last = database.rows(_END_OF_STEP, names)[0]["last"]
    if last is None:
        raise LedgerError(f"run {run} has no step {step}")
    end = datetime.fromisoformat(last)
    return takewhile(lambda entry: entry.time <= end, chain([first], entries))


def steps_of_run(database: TenantDatabase, run: str) -> Iterator[Step]:
    return records.steps(database, IN_RUN, {"run": run})


def no_such_run(tenant: str, run: str) -> LedgerError:
    return LedgerError(f"the ledger holds nothing of a run {run} in tenant {tenant}; check the id and --tenant")


def _with_wording(database: TenantDatabase, requests: Iterator[Asked]) -> Iterator[Asked]:
    """An outcome is ledgered with ids only. Memory's history gives the words that each had at that time."""
    while batch := list(islice(requests, _LOOKED_UP_TOGETHER)):
        told = [(s, asked.outcome) for asked in batch if asked.outcome for s in asked.outcome.standings]
        known = wordings(database, {standing.id for standing, _ in told})
        for standing, outcome in told:
            earlier = [text for time, text in known.get(standing.id, ()) if time <= outcome.recorded_at]
            standing.text = earlier[-1] if earlier else None
        yield from batch


def entry_json(entry: Entry) -> dict[str, Any]:
    when = {"recorded_at": entry.time, "erased": entry.erased}
    if isinstance(entry, Refused):
        return answer_json(entry.rejection) | when
    if isinstance(entry, Asked):
        asked = msgspec.to_builtins(entry.request)
        return {"type": "request", **asked, **when, "outcome": entry.outcome and answer_json(entry.outcome)}
    identity = dict(zip(("tenant", "run_id", "step_id", "attempt"), entry.identity, strict=True))
    if entry.attempt:
        sent = {"status": entry.attempt.status, **attempt_json(entry.attempt)}
    else:
        sent = {}
    return {"type": "attempt", **identity, **sent, **when, "verdict": entry.verdict and answer_json(entry.verdict)}
