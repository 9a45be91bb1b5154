"""All that rested on a claim, a page or a domain (X7)."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.identity.ids import SKILL_PREFIX, document_of
from evidence_ledger.sinks.queries.claim_status import claims_at
from evidence_ledger.sinks.records import in_batches
from evidence_ledger.sinks.tenancy import TenantDatabase

Found = dict[str, Any]
StepId = tuple[str, str, int]

_ID = re.compile(rf"[0-9a-f]{{32}}|{SKILL_PREFIX}[0-9a-f]{{26}}")
_NAMES = "{names:Array(String)}"
# No query here needs FINAL, which is slow: a repeated row adds nothing, and an erasure changes none of these columns.
_TOUCHING = f"""
SELECT
    run_id, step_id, attempt, verdict,
    arrayFilter((id, documents, domains) -> hasAny(arrayConcat(documents, domains), {_NAMES}),
                claims.claim_id, claims.evidence.document, claims.evidence.domain) AS citing,
    hasAny(claims.claim_id, {_NAMES}) AS made,
    arrayFilter((document, domain) -> hasAny([document, domain], {_NAMES}), sources.document, sources.domain) AS read
FROM verdict_log WHERE hasAny(touches, {_NAMES})
"""
_DEPENDENTS = f"""
SELECT claim_id AS id FROM change_log WHERE hasAny(depends_on, {_NAMES})
UNION DISTINCT SELECT skill_id FROM skills WHERE hasAny(depends_on, {_NAMES})
"""
_SKILLS = f"SELECT skill_id, text, status FROM skills WHERE skill_id IN {_NAMES} ORDER BY skill_id"
_READS = f"""
SELECT run_id, request_id FROM outcome_log
WHERE kind = 'context' AND run_id != '' AND hasAny(relied_on, {_NAMES})
    AND arrayExists(told -> isNull(told.withheld) AND has({_NAMES}, told.id), standings)
"""
_READERS = """
SELECT run_id, ifNull(step_id, '') AS step_id, toUnixTimestamp64Micro(min(recorded_at)) AS read_at FROM request_log
WHERE kind = 'context' AND run_id IN {runs:Array(String)} AND request_id IN {requests:Array(String)}
GROUP BY run_id, step_id
"""
_STEPS = f"""
SELECT run_id, step_id, attempt, inputs_from, toUnixTimestamp64Micro(recorded_at) AS arrived_at
FROM attempt_log WHERE run_id IN {_NAMES} ORDER BY recorded_at
"""
_VALUE_ORIGINS = f"""
SELECT DISTINCT run_id, step_id, attempt, origin_document FROM verdict_log
ARRAY JOIN arrayConcat(grounding.`values`.origin.document, grounding.findings.origin.document) AS origin_document
WHERE run_id IN {_NAMES} AND origin_document != ''
"""
_PLANS = f"SELECT request_id FROM outcome_log WHERE kind = 'prepare' AND hasAny(relied_on, {_NAMES})"
_ACTIONS = f"""
SELECT plan_id, name, arguments, status, run_id, step_id, prepared_at FROM actions
WHERE plan_id IN {_NAMES} ORDER BY prepared_at
"""


def subject_of(name: str) -> tuple[str, str]:
    """What a name given by a person stands for, and the name that verdicts have for it."""
    if _ID.fullmatch(name):
        return "skill" if name.startswith(SKILL_PREFIX) else "claim", name
    address = parse_address(name)
    if address and address.domain and "/" not in name.rstrip("/"):
        return "domain", address.domain
    return "source", document_of(name)


def impact_of(database: TenantDatabase, name: str) -> list[Found]:
    """Claims, skills, runs, steps and actions, each with `how` it rested on the thing named."""
    return _Impact(database).find(name)


class _Impact:
    """Follows one claim or source to all that rested on it."""

    def __init__(self, database: TenantDatabase) -> None:
        self._database = database
        self._held: dict[str, str] = {}
        """How each claim and skill rested on it."""
        self._steps: dict[StepId, str] = {}
        self._documents: set[str] = set()
        """Those that were read under the name."""

    def _rows(self, sql: str, names: Iterable[str]) -> Iterator[Found]:
        for batch in in_batches(names):
            yield from self._database.rows(sql, {"names": batch})

    def find(self, name: str) -> list[Found]:
        what, known_as = subject_of(name)
        if what in ("claim", "skill"):
            self._held[known_as] = "named"
        else:  # a locator such as notes.ai looks like a domain
            names = {known_as, document_of(name)}
            self._add_touching(names)
            self._add_users_of_values()
        self._add_dependents()
        self._add_touching(set(self._held))
        readers = self._readers()
        self._add_later_steps(readers)
        plans = {row["request_id"] for row in self._rows(_PLANS, self._held)}
        actions = [{"type": "action", **row, "how": "depends"} for row in self._rows(_ACTIONS, plans)]
        return [*self._claims(), *self._skills(), *self._runs(readers, actions), *self._step_lines(), *actions]

    def _add_touching(self, names: set[str]) -> None:
        for row in self._rows(_TOUCHING, names):
            if row["citing"]:
                how = "cited"
            elif row["made"]:
                how = "made"
            else:
                how = "read"
            self._steps.setdefault((row["run_id"], row["step_id"], row["attempt"]), how)
            self._held |= dict.fromkeys(row["citing"], "cited")
            self._documents.update(row["read"])

    def _add_users_of_values(self) -> None:
        if not self._documents:
            return
        for row in self._rows(_VALUE_ORIGINS, {run for run, _, _ in self._steps}):
            if row["origin_document"] in self._documents:
                self._steps.setdefault((row["run_id"], row["step_id"], row["attempt"]), "value")

    def _add_dependents(self) -> None:
        fresh = set(self._held)
        while fresh := {row["id"] for row in self._rows(_DEPENDENTS, fresh)} - self._held.keys():
            self._held |= dict.fromkeys(fresh, "depends")

    def _readers(self) -> dict[tuple[str, str], int]:
        """When each step of a run first got one of the claims or skills as context."""
        reads = list(self._rows(_READS, self._held))
        if not reads:
            return {}
        given = {"runs": [read["run_id"] for read in reads], "requests": [read["request_id"] for read in reads]}
        return {(row["run_id"], row["step_id"]): row["read_at"] for row in self._database.rows(_READERS, given)}

    def _add_later_steps(self, readers: dict[tuple[str, str], int]) -> None:
        for row in self._rows(_STEPS, {step[0] for step in self._steps} | {run for run, _ in readers}):
            run = row["run_id"]
            step = (row["run_id"], row["step_id"], row["attempt"])
            read_at = readers.get(step[:2])
            if read_at is not None and read_at <= row["arrived_at"]:
                self._steps.setdefault(step, "context")
            if any((run, fed["step_id"], fed["attempt"]) in self._steps for fed in row["inputs_from"]):
                self._steps.setdefault(step, "input")

    def _claims(self) -> Iterator[Found]:
        latest: dict[str, Found] = {}
        for claim_id, claim in claims_at(self._database, self._held).items():
            latest[claim_id] = {"text": claim["text"], "status": claim["status"], "level": claim["level"]}
        for claim_id, how in self._held.items():
            if not claim_id.startswith(SKILL_PREFIX) and (claim_id in latest or self._steps):
                stored = latest.get(claim_id, {"text": None, "status": "not_stored", "level": None})
                yield {"type": "claim", "claim_id": claim_id, **stored, "how": how}

    def _skills(self) -> Iterator[Found]:
        for row in self._rows(_SKILLS, [name for name in self._held if name.startswith(SKILL_PREFIX)]):
            yield {"type": "skill", **row, "how": self._held[row["skill_id"]]}

    def _runs(self, readers: Iterable[tuple[str, str]], actions: list[Found]) -> Iterator[Found]:
        ways: dict[str, set[str]] = {}
        pairs = [(run, how) for (run, _, _), how in self._steps.items()] + [(run, "context") for run, _ in readers]
        for run, how in pairs + [(action["run_id"], "action") for action in actions if action["run_id"]]:
            ways.setdefault(run, set()).add(how)
        return ({"type": "run", "run_id": run, "how": sorted(hows)} for run, hows in sorted(ways.items()))

    def _step_lines(self) -> Iterator[Found]:
        for (run, step, attempt), how in sorted(self._steps.items(), key=lambda item: item[0][0]):
            yield {"type": "step", "run_id": run, "step_id": step, "attempt": attempt, "how": how}
