"""A claim's status, and whether the gate would withhold it. The commands and the console read both from here.

Asking the gate itself would write a request to the ledger for every page view. So its answer is worked out from the
ledger, with the gate's own `Guard` and `Chain`, and a test holds the two together on generated ledgers.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec

from evidence_ledger.checks.identity.ids import SKILL_PREFIX
from evidence_ledger.checks.stages.gate.chains import MAX_CHAIN, MAX_DEPTH, Chain
from evidence_ledger.checks.stages.items import Usability
from evidence_ledger.checks.stages.policy import load_policy
from evidence_ledger.checks.stages.weigh.freshness import Guard
from evidence_ledger.schemas.commands import KINDS
from evidence_ledger.schemas.times import to_micros
from evidence_ledger.sinks.queries.policies import policy_in_force
from evidence_ledger.sinks.tenancy import TenantDatabase

Row = dict[str, Any]

STATUSES = ("current", "contested", "unsupported", "not_yet_valid", "superseded", "ended", "retracted", "erased")

CLAIM_STATUS = """_claim_status(
    subject = {subject:String}, ids = {ids:Array(String)}, disputed = {disputed:Bool},
    at = {at:String}, known_at = {known_at:String}
)"""
"""SQL: a table, whose parameters come from `selection`."""

_WITHHELD_AS = {"unsupported": "untrusted", "ended": "superseded", "erased": "missing", "current": None}
_LATEST_OF_A_KIND = 20
_ALL_THAT_IS_KNOWN = datetime(2299, 1, 1, tzinfo=UTC)  # not now, as the broker's clock may be ahead of ours

_CLAIMS = f"SELECT * EXCEPT (tenant) FROM {CLAIM_STATUS} WHERE claim_id IN {{ids:Array(String)}}"
_SKILLS = "SELECT skill_id, status, depends_on FROM skills WHERE skill_id IN {ids:Array(String)}"
_SUPPORT = """
WITH
    arrayFilter((document, stance, level) -> stance = 'refutes' AND level < 'C', documents, stances, levels)
        AS refuting,
    arrayExists((stance, level) -> stance = 'supports' AND level != 'D', stances, levels) AS is_supported,
    NOT hasAny(reasons, ['attempt_failed', 'check_failed', 'check_error']) AS was_stored,
    run_id NOT IN (SELECT assumeNotNull(target) FROM request_log WHERE kind = 'erase_run') AS counts
SELECT
    claim_id,
    min(place) AS first_place,
    countIf(counts AND verdict != 'failed') AS unfailed,
    max(graded != 'D') AS is_admissible,
    minIf(if(has(flags, 'overstated'), 'C', graded), counts AND verdict != 'failed' AND is_supported) AS backing,
    arrayMax(minMapIf(refuting, arrayMap(document -> place, refuting), counts AND was_stored).2)
        AS last_strong_refutation
FROM verdict_log
ARRAY JOIN
    claims.claim_id AS claim_id, claims.place AS place, claims.level AS graded, claims.flags AS flags,
    claims.evidence.document AS documents, claims.evidence.stance AS stances, claims.evidence.level AS levels
WHERE hasAny(touches, {ids:Array(String)}) AND claim_id IN {ids:Array(String)} AND place != 0
GROUP BY claim_id
"""
_ABOUT_TARGETS = f"""
SELECT kind, request_id, target, seconds, result, verifier, observed_at FROM request_log
WHERE kind IN ('watch', 'check', 'report', 'resolve') AND target IN {{ids:Array(String)}}
    AND ifNull(result, '') NOT IN ('worked', 'reinstated')
ORDER BY recorded_at DESC LIMIT {_LATEST_OF_A_KIND} BY target, kind, result
"""
_ACCEPTED = f"""
SELECT DISTINCT asked.*, place FROM ({_ABOUT_TARGETS}) AS asked
INNER JOIN (
    SELECT request_id, places[1] AS place FROM outcome_log
    WHERE kind IN ('watch', 'check', 'report', 'resolve') AND isNull(refused)
        AND request_id IN (SELECT request_id FROM ({_ABOUT_TARGETS}))
) AS answered USING (request_id)
ORDER BY place
"""


def selection(
    *,
    subject: str = "",
    ids: Iterable[str] = (),
    disputed: bool = False,
    at: datetime | None = None,
    known_at: datetime | None = None,
) -> dict[str, object]:
    """The parameters of `CLAIM_STATUS`. With no subject, ids or `disputed`, it selects every claim."""
    clocks = {"at": _sql_time(at or datetime.now(UTC)), "known_at": _sql_time(known_at or _ALL_THAT_IS_KNOWN)}
    return {"subject": subject, "ids": sorted(ids), "disputed": disputed, **clocks}


def _sql_time(time: datetime) -> str:
    return time.replace(tzinfo=None).isoformat(sep=" ")


def claims_at(
    database: TenantDatabase, ids: Collection[str], at: datetime | None = None, known_at: datetime | None = None
) -> dict[str, Row]:
    """Those of the claims that memory knew, by id."""
    if not ids:
        return {}
    rows = database.rows(_CLAIMS, selection(ids=ids, at=at, known_at=known_at))
    return {row["claim_id"]: row for row in rows}


def claims_now(database: TenantDatabase, ids: Collection[str]) -> dict[str, Row]:
    """As `claims_at`, each with the gate's `withheld` and `because_of`."""
    claims = claims_at(database, ids)
    add_gate_answers(database, claims.values())
    return claims


def add_gate_answers(database: TenantDatabase, claims: Collection[Row]) -> None:
    """Give rows of `CLAIM_STATUS` about the present the `withheld` and `because_of` that a context would (F5)."""
    if not claims:
        return
    chain = _GateState(database, claims).chain()
    for claim in claims:
        standing = chain.standing(claim["claim_id"])
        claim["withheld"] = standing.withheld
        claim["because_of"] = standing.because_of


class _GateState:
    """What WEIGH holds about some claims and all that they depend on, as far as the ledger shows it."""

    def __init__(self, database: TenantDatabase, claims: Iterable[Row]) -> None:
        self._database = database
        self._facts_outrank = load_policy(policy_in_force(database)).gate.facts_outrank_level_c
        self._claims = {claim["claim_id"]: claim for claim in claims}
        self._skills: dict[str, Row] = {}
        self._ids = set(self._claims)
        self._follow_links()
        given = {"ids": sorted(self._ids)}
        self._support = {row["claim_id"]: row for row in database.rows(_SUPPORT, given)}
        self._guards: dict[str, Guard] = defaultdict(Guard)
        self._resolved_at: dict[str, int] = {}
        for request in database.rows(_ACCEPTED, given):
            self._apply(request)

    def chain(self) -> Chain:
        return Chain(map(self._usability, self._ids), require_watched=False)

    def _follow_links(self) -> None:
        for _ in range(MAX_DEPTH):
            linked = {each for row in (*self._claims.values(), *self._skills.values()) for each in row["depends_on"]}
            if self._facts_outrank:
                linked.update(rival for claim in self._claims.values() for rival in claim["rivals"])
            room = max(0, MAX_CHAIN - len(self._ids))
            unknown = sorted(linked - self._ids)[:room]
            if not unknown:
                return
            self._ids.update(unknown)
            self._claims |= claims_at(self._database, unknown)
            if any(name.startswith(SKILL_PREFIX) for name in unknown):
                self._skills |= {row["skill_id"]: row for row in self._database.rows(_SKILLS, {"ids": unknown})}

    def _apply(self, request: Row) -> None:
        if request["kind"] == "resolve":
            self._resolved_at[request["target"]] = request["place"]
            return
        fields = {name: value for name, value in request.items() if value is not None}
        command: Any = msgspec.convert(fields | {"evidence": ""}, KINDS[request["kind"]].command)
        self._guards[request["target"]].apply(command, request["place"])

    def _usability(self, name: str) -> Usability:
        if name in self._skills:
            skill = self._skills[name]
            found = Usability(name, depends_on=skill["depends_on"])
            if skill["status"] != "promoted":
                found.withheld = skill["status"]
        elif name in self._claims:
            claim = self._claims[name]
            found = Usability(name, self._own_reason(claim), depends_on=claim["depends_on"])
        elif name not in self._support:
            return Usability(name, "missing")
        else:
            return Usability(name, "failed" if self._support[name]["is_admissible"] else "untrusted")
        found.withheld = found.withheld or self._guards[name].withheld(to_micros(datetime.now(UTC)))
        return found

    def _own_reason(self, claim: Row) -> str | None:
        status: str = claim["status"]
        if status not in ("retracted", "erased") and self._only_failures_made(claim):
            return "failed"
        if status == "contested" and self._outranks_rivals(claim):
            return None
        return _WITHHELD_AS.get(status, status)

    def _only_failures_made(self, claim: Row) -> bool:
        """Where its first verdict has expired or has yet to arrive, the ledger cannot tell."""
        support = self._support.get(claim["claim_id"])
        if support is None or not self._has_every_verdict(claim, support):
            return False
        if claim["independent_sources"]:
            return not support["backing"]
        return not support["unfailed"]

    def _has_every_verdict(self, claim: Row, support: Row) -> bool:
        first_known = to_micros(datetime.fromisoformat(claim["first_known"]))
        return bool(support["first_place"] <= first_known)

    def _outranks_rivals(self, claim: Row) -> bool:
        """X3: a fact against which only level C speaks."""
        support = self._support.get(claim["claim_id"])
        if not self._facts_outrank or support is None or max(support["backing"], claim["level"]) == "C":
            return False
        answered_until = self._resolved_at.get(claim["claim_id"], 0)
        if claim["is_refuted"] and support["last_strong_refutation"] > answered_until:
            return False
        rivals = [self._claims[rival] for rival in claim["rivals"] if rival in self._claims]
        return all(rival["level"] == "C" for rival in rivals if rival["status"] == "contested")
