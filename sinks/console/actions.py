"""Plans as the gate saw them: what was tried and when, the claims that they rested on, and which stood in the way."""

from collections import defaultdict
from typing import NamedTuple

from evidence_ledger.checks.identity.ids import SKILL_PREFIX
from evidence_ledger.sinks.console.reader import NEWEST, Cursor, Reader, Row, Slice, not_in_ledger
from evidence_ledger.sinks.queries.claim_history import wordings
from evidence_ledger.sinks.records import IN_RUN, in_batches

PLANS_A_PAGE = 25
REFUSALS_A_PAGE = 50
_LATEST_REFUSALS = 3
_FIRST_GROUNDS = 12

_REFUSED = f"""
SELECT assumeNotNull(plan) AS key, {NEWEST} FROM (
    SELECT id AS plan, recorded_at FROM outcome_log WHERE kind IN ('prepare', 'execute') AND isNotNull(refused)
    UNION ALL
    SELECT target, recorded_at FROM request_log WHERE kind = 'finish' AND result = 'expired'
) WHERE isNotNull(plan) GROUP BY key
"""
_PLANS = "SELECT * FROM actions WHERE plan_id IN {ids:Array(String)}"
_PLANS_OF_RUN = f"SELECT * FROM actions WHERE {IN_RUN} ORDER BY prepared_at, plan_id"
_OF_PLANS = "kind IN ('prepare', 'execute') AND id IN {ids:Array(String)} AND isNotNull(refused)"
# As the view `actions` has them, for a plan that it does not know.
_STRAY_REFUSALS = f"""
SELECT id, recorded_at AS at, kind AS during, refused AS reason, message FROM outcome_log FINAL
WHERE {_OF_PLANS} ORDER BY recorded_at
"""
_TRIES = f"""
SELECT id, at, request_id, withheld, action, arguments, claims FROM (
    SELECT
        id, kind, request_id, recorded_at AS at,
        arrayMap(s -> (s.id, s.withheld, s.because_of), arrayFilter(s -> isNotNull(s.withheld), standings)) AS withheld
    FROM outcome_log FINAL
    WHERE {_OF_PLANS} AND has({{times:Array(String)}}, formatDateTime(recorded_at, '%Y-%m-%dT%H:%i:%S.%fZ'))
) AS answer
ANY LEFT JOIN (
    SELECT kind, request_id, action, arguments, claims FROM request_log FINAL
    WHERE (kind = 'execute' AND target IN {{ids:Array(String)}})
) AS asked USING (kind, request_id)
"""
_SKILLS = "SELECT skill_id, text FROM skills WHERE skill_id IN {ids:Array(String)}"


class Ground(NamedTuple):
    """A claim or skill that a plan rested on."""

    id: str
    text: str | None
    """None if memory never held it, or it was erased."""
    objection: str | None
    """Why the gate did not accept it, at the latest refusal that named it."""
    because_of: "Ground | None" = None
    """What it depends on, where the fault lay there."""


def refused(reader: Reader, before: Cursor) -> Row:
    page = reader.page(_REFUSED, before, PLANS_A_PAGE)
    return {"page": page, "plans": summaries(reader, _plans(reader, [row["key"] for row in page.rows]))}


def of_run(reader: Reader, run_id: str, number: int) -> Slice:
    part = reader.slice(_PLANS_OF_RUN, number, PLANS_A_PAGE, run=run_id)
    return part._replace(rows=summaries(reader, list(part.rows)))


def action(reader: Reader, plan_id: str, number: int) -> Row:
    found = _plans(reader, [plan_id])
    if not found:
        raise not_in_ledger("This plan")
    [plan] = found
    part = Slice.of(plan["refusals"][::-1], number, REFUSALS_A_PAGE)
    plan["shown_refusals"] = list(part.rows)
    _explain(reader, [plan], most_grounds=None)
    return {"plan": plan, "refusals": part}


def summaries(reader: Reader, plans: list[Row]) -> list[Row]:
    """Rows of the view `actions`, with their latest refusals, their first grounds and all that stood in the way."""
    for plan in plans:
        plan["shown_refusals"] = plan["refusals"][::-1][:_LATEST_REFUSALS]
    _explain(reader, plans, most_grounds=_FIRST_GROUNDS)
    return plans


def _plans(reader: Reader, ids: list[str]) -> list[Row]:
    """In the order of the ids. One that was never prepared has nothing but its refusals."""
    known = {row["plan_id"]: row for row in reader.rows(_PLANS, ids=ids)}
    strays = [each for each in ids if each not in known]
    if strays:
        for row in reader.rows(_STRAY_REFUSALS, ids=strays):
            plan = known.setdefault(row["id"], _never_prepared(row["id"]))
            plan["refusals"].append(row)
    return [known[each] for each in ids if each in known]


def _never_prepared(plan_id: str) -> Row:
    return {
        "plan_id": plan_id,
        "status": "refused",
        "prepared_at": None,
        "refusals": [],
        "depends_on": [],
        "relied_on": [],
    }


def _explain(reader: Reader, plans: list[Row], most_grounds: int | None) -> None:
    _add_tries(reader, plans)
    objections = {plan["plan_id"]: _objections(plan) for plan in plans}
    shown: dict[str, list[str]] = {}
    needed: set[str] = set()
    for plan in plans:
        objected = objections[plan["plan_id"]]
        others = [each for each in dict.fromkeys(plan["depends_on"]) if each not in objected]
        plan["ground_count"] = len(objected) + len(others)
        shown[plan["plan_id"]] = [*objected, *others][:most_grounds]
        needed.update(shown[plan["plan_id"]], (cause for _, cause in objected.values() if cause))
    texts = _texts(reader, needed)
    for plan in plans:
        objected = objections[plan["plan_id"]]
        plan["grounds"] = [_ground(each, texts, *objected.get(each, (None, None))) for each in shown[plan["plan_id"]]]


def _add_tries(reader: Reader, plans: list[Row]) -> None:
    """To each refusal of the gate, what it was asked to execute and what it withheld."""
    refusals: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for plan in plans:
        for refusal in plan["shown_refusals"]:
            refusal.update(withheld=[], action=None, arguments=None, claims=[])
            refusals[plan["plan_id"], refusal["at"]].append(refusal)
    if not refusals:
        return
    ids = list({plan_id for plan_id, _ in refusals})
    for row in reader.rows(_TRIES, ids=ids, times=[time for _, time in refusals]):
        for refusal in refusals.get((row["id"], row["at"]), ()):
            refusal.update(row)


def _objections(plan: Row) -> dict[str, tuple[str, str | None]]:
    """By id: the gate's reason, and the id through which it came."""
    found: dict[str, tuple[str, str | None]] = {}
    for refusal in plan["shown_refusals"]:
        for name, reason, because_of in refusal["withheld"]:
            found.setdefault(name, (f"withheld as {reason}", because_of))
        # One that is only level C, or was blocked and is usable again, is named by the message alone.
        named = refusal["message"].partition(" ")[0]
        if named in plan["depends_on"] or named in plan["relied_on"]:
            found.setdefault(named, (refusal["message"].removeprefix(named).partition(";")[0].strip(), None))
    return found


def _texts(reader: Reader, ids: set[str]) -> dict[str, str]:
    texts = {claim_id: said[-1][1] for claim_id, said in wordings(reader.database, ids).items()}
    for batch in in_batches(each for each in ids if each.startswith(SKILL_PREFIX)):
        texts |= {row["skill_id"]: row["text"] for row in reader.rows(_SKILLS, ids=batch)}
    return texts


def _ground(name: str, texts: dict[str, str], objection: str | None, because_of: str | None) -> Ground:
    cause = Ground(because_of, texts.get(because_of), None) if because_of else None
    return Ground(name, texts.get(name), objection, cause)
