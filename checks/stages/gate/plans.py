"""Plans bind an action to its evidence, and run at most once (A1 to A4).

All requests about one plan meet on one partition, so the log decides every race.
"""

import msgspec

from evidence_ledger.checks.stages.gate.chains import Chain, explained
from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas.answers import Outcome
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.requests import Request
from evidence_ledger.schemas.times import DAY, SECOND, from_micros, to_micros

_PLAN = b"n"
PLAN_MEMORY = 7 * DAY
"""How long after its end a plan is known, so that it is refused as `replayed` rather than `expired`."""


class _Plan(Compact):
    seal: str
    expires: int
    revisions: dict[str, int]
    require_watched: bool
    accepts_unverified: bool
    dispatched: bool = False


class Refusal(Exception):
    def __init__(self, reason: str, message: str) -> None:
        self.reason, self.message = reason, message


_plan = msgspec.msgpack.Decoder(_Plan)


def _key(request: Request, plan_id: str | None) -> bytes:
    return _PLAN + f"{request.tenant}\0{plan_id}".encode()


def _seal(request: Request, plan_id: str | None, expires: int) -> str:
    bound = (request.tenant, plan_id, request.action, request.arguments, request.claims, expires)
    return digest(msgspec.json.encode(bound))


def requires_watches(stage: Stage, request: Request) -> bool:
    plan = stage.state.get(_key(request, request.target), _plan) if request.kind == "execute" else None
    return plan.require_watched if plan else request.require_watched


def prepare(stage: Stage, request: Request, chain: Chain, outcome: Outcome, asked_at: int) -> None:
    if not request.complete:
        raise Refusal("incomplete", "the host must declare that the dependencies are complete")
    if stage.state.get(_key(request, request.request_id), _plan):
        raise Refusal("replayed", "a plan with this id exists")
    accepts = request.accept_unverified and request.consequence != "high"
    _require_usable(outcome, accepts_unverified=accepts)
    falls_due = [each.good_until for each in chain.known.values() if each.good_until is not None]
    expires = min([asked_at + round((request.seconds or 0) * SECOND), *falls_due])
    revisions = {name: each.revision for name, each in sorted(chain.known.items())}
    plan = _Plan(_seal(request, request.request_id, expires), expires, revisions, request.require_watched, accepts)
    stage.state.put(_key(request, request.request_id), plan)
    stage.expire_at(expires + PLAN_MEMORY, _key(request, request.request_id))
    outcome.expires_at, outcome.seal = from_micros(expires), plan.seal


def _require_usable(outcome: Outcome, *, accepts_unverified: bool) -> None:
    for standing in outcome.standings:
        if standing.withheld:
            raise Refusal(standing.withheld, explained(standing))
    for standing in outcome.standings:
        if standing.attributed and not accepts_unverified:
            mend = "verify it or, unless the action is of high consequence, set accept_unverified"
            raise Refusal("unverified", f"{standing.id} is only level C; {mend}")


def execute(stage: Stage, request: Request, chain: Chain, outcome: Outcome) -> None:
    plan = _as_issued(stage, request)
    outcome.expires_at = from_micros(plan.expires)
    if plan.dispatched:
        raise Refusal("replayed", "the plan has been dispatched before")
    if stage.now >= plan.expires:
        raise Refusal("expired", "the plan's life has ended; prepare it again")
    try:
        _require_usable(outcome, accepts_unverified=plan.accepts_unverified)
    except Refusal as refusal:
        raise Refusal("dependency_changed", refusal.message) from None
    for name, revision in plan.revisions.items():
        if name not in chain.known or chain.known[name].revision != revision:
            raise Refusal("dependency_changed", f"{name} was blocked after the plan was made")
    plan.dispatched = True
    stage.state.put(_key(request, request.target), plan)


def _as_issued(stage: Stage, request: Request) -> _Plan:
    plan = stage.state.get(_key(request, request.target), _plan)
    expires = to_micros(request.expires_at) if request.expires_at else 0
    if plan is None and 0 < expires < stage.now - PLAN_MEMORY:
        raise Refusal("expired", "the plan's life ended long ago")
    if plan is None or not plan.seal == request.seal == _seal(request, request.target, expires):
        raise Refusal("tampered", "the ledger issued no plan with this id, name, arguments, dependencies and expiry")
    return plan


def finish(stage: Stage, request: Request) -> None:
    plan = stage.state.get(_key(request, request.target), _plan)
    if plan is None or not (plan.dispatched or request.result == "expired"):
        raise Refusal("missing", "no such plan was dispatched")
