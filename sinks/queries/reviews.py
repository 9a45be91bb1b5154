"""The queue of findings and open contradictions, worst first, and what reviewers' marks add up to."""

from typing import NamedTuple

from evidence_ledger.schemas.findings import FINDING_REASONS
from evidence_ledger.sinks import records
from evidence_ledger.sinks.queries.claim_status import Row
from evidence_ledger.sinks.queries.disputes import Dispute, open_disputes
from evidence_ledger.sinks.records import Step
from evidence_ledger.sinks.tenancy import Readable, TenantDatabase

CONTRADICTION = "contradiction"
"""Stands among the reasons of findings, where the queue is filtered."""

_WORST_FIRST = (
    "contradiction under an action",
    "untrusted_argument",
    "instructions_found",
    "ungrounded_value in a call",
    "contradiction of a fact",
    "ungrounded_value",
    "wrong_figure",
    "no_evidence",
    "contradiction",
    "ungrounded_sentence",
    "unsupported",
    "overstated",
    "stale",
)
_GRADE = 10_000
"""Of gravity. Within a grade, a step that went on comes before one that was stopped, and then the riskier."""

_FINDINGS = f"""
SELECT * FROM (
    WITH if(reason = 'ungrounded_value' AND startsWith(location, 'calls['), 'ungrounded_value in a call', reason)
        AS kind
    SELECT
        * EXCEPT (tenant),
        {_GRADE} * indexOf({{grades:Array(String)}}, kind) + if(verdict = 'failed', 0, 1000) + toUInt32(999 * risk)
            AS gravity,
        concat(toString(toUnixTimestamp64Micro(received_at)), '-', hex(sipHash64(run_id, step_id, attempt)), '-',
               toString(99999 - position)) AS key
    FROM reviews
    WHERE NOT is_erased AND isNotNull(mark) = {{marked:Bool}} AND ({{reason:String}} = '' OR reason = {{reason:String}})
)
WHERE (gravity, key) < ({{gravity:Int64}}, {{key:String}})
ORDER BY gravity DESC, key DESC LIMIT {{limit:UInt32}}
"""
_UNDER_ACTIONS = """
SELECT DISTINCT claim_id FROM outcome_log ARRAY JOIN relied_on AS claim_id
WHERE kind = 'prepare' AND hasAny(relied_on, {ids:Array(String)})
"""
_OF_FINDINGS = """run_id IN {runs:Array(String)} AND has(
    arrayZip({runs:Array(String)}, {steps:Array(String)}, {attempts:Array(UInt32)}), (run_id, step_id, attempt))"""
_PRECISION = """
SELECT * EXCEPT (tenant) FROM reason_precision LEFT JOIN (
    SELECT reason, count() AS waiting FROM reviews WHERE isNull(mark) AND NOT is_erased GROUP BY reason
) AS queued USING (reason)
"""
_MARKED_ATTEMPTS = """
SELECT tenant, run_id, step_id, attempt, max(mark = 'right') AS is_fault FROM reviews
WHERE isNotNull(mark) GROUP BY tenant, run_id, step_id, attempt
"""


class Item(NamedTuple):
    """A finding or a contradiction. The queue is in falling order of `gravity` and `key`."""

    gravity: int
    key: str
    finding: Row | None = None
    """A row of the view `reviews`."""
    dispute: Dispute | None = None


class ReviewQueue:
    """What awaits one tenant's reviewers. Its contradictions are read once, when it is made."""

    def __init__(self, database: TenantDatabase) -> None:
        self._database = database
        self.disputes = open_disputes(database)

    def items(
        self, limit: int, *, reason: str = "", marked: bool = False, after: tuple[int, str] = (2**62, "")
    ) -> list[Item]:
        """`after` is the gravity and key of an item, so that working the queue shifts no page."""
        given = {"reason": reason, "marked": marked, "gravity": after[0], "key": after[1], "limit": limit}
        rows = self._database.rows(_FINDINGS, given | {"grades": list(reversed(_WORST_FIRST))})
        items = [Item(row.pop("gravity"), row.pop("key"), finding=row) for row in rows]
        if reason in ("", CONTRADICTION) and not marked:
            items += [item for item in self._contradictions() if item[:2] < after]
        return sorted(items, key=lambda item: item[:2], reverse=True)[:limit]

    def _contradictions(self) -> list[Item]:
        if not self.disputes:
            return []
        ids = [claim_id for dispute in self.disputes for claim_id in dispute.claim_ids]
        under_actions = {row["claim_id"] for row in self._database.rows(_UNDER_ACTIONS, {"ids": ids})}
        items = []
        for dispute in self.disputes:
            kind = CONTRADICTION
            if not under_actions.isdisjoint(dispute.claim_ids):
                kind = "contradiction under an action"
            elif dispute.best_level != "C":
                kind = "contradiction of a fact"
            gravity = _GRADE * (len(_WORST_FIRST) - _WORST_FIRST.index(kind))
            items.append(Item(gravity, f"{dispute.moment}-{dispute.key}", dispute=dispute))
        return items


def steps_of(database: TenantDatabase, findings: list[Row]) -> list[Step | None]:
    """For each finding, the attempt that it is about; None if that has just expired."""
    if not findings:
        return []
    names = [(finding["run_id"], finding["step_id"], finding["attempt"]) for finding in findings]
    columns = dict(zip(("runs", "steps", "attempts"), map(list, zip(*names, strict=True)), strict=True))
    steps = {step.identity[1:]: step for step in records.steps(database, _OF_FINDINGS, columns)}
    return [steps.get(name) for name in names]


def precision_by_reason(database: TenantDatabase) -> list[Row]:
    """Rows of the view `reason_precision`, gravest first, each with how many findings are `waiting`."""
    rows = {row["reason"]: row for row in database.rows(_PRECISION)}
    return [rows[reason] for reason in FINDING_REASONS if reason in rows]


def marked_attempts(database: Readable) -> dict[tuple[str, str, str, int], bool]:
    """Whether each is a confirmed fault. It is one if any of its findings was marked right."""
    rows = database.rows(_MARKED_ATTEMPTS)
    return {(row["tenant"], row["run_id"], row["step_id"], row["attempt"]): bool(row["is_fault"]) for row in rows}
