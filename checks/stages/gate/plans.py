"""Plans bind an action to its evidence, and run at most once (A1 to A4).

All requests about one plan meet on one partition, so the log decides every race.
"""

import msgspec

from evidence_ledger.checks.stages.gate.chains import Chain, explained
from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.keys import GateKeys
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas.answers import Outcome
from evidence_ledger.schemas.commands import Execute, Finish, Prepare
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.times import DAY, SECOND, from_micros, to_micros

PLAN_MEMORY = 7 * DAY
"""How long after its end a plan is known, so that it is refused as `replayed` rather than `expired`."""


class _Plan(Compact):
    """What the gate keeps of a plan. The action and its arguments are only in the seal."""

    seal: str
    expires: int
    revisions: dict[str, int]
    require_watched: bool
    accepts_unverified: bool
    dispatched: bool = False


class Refusal(Exception):
    """A request is refused, for a public reason."""

    def __init__(self, reason: str, message: str) -> None:
        self.reason = reason
        self.message = message


_plan = msgspec.msgpack.Decoder(_Plan)


class Plans:
    """One tenant's plans. Each method raises Refusal before it changes anything."""

    def __init__(self, stage: Stage, tenant: str) -> None:
        self._stage = stage
        self._tenant = tenant

    def requires_watches(self, execute: Execute) -> bool:
        plan = self._load(execute.target)
        return plan.require_watched if plan else execute.require_watched

    def prepare(self, prepare: Prepare, chain: Chain, outcome: Outcome, asked_at: int) -> None:
        plan_id = prepare.request_id
        if not prepare.complete:
            raise Refusal("incomplete", "the host must declare that the dependencies are complete")
        if self._load(plan_id):
            raise Refusal("replayed", "a plan with this id exists")
        accepts_unverified = prepare.accept_unverified and prepare.consequence != "high"
        _require_usable(outcome, accepts_unverified=accepts_unverified)
        falls_due = [each.good_until for each in chain.known.values() if each.good_until is not None]
        expires = min([asked_at + round(prepare.seconds * SECOND), *falls_due])
        plan = _Plan(
            seal=self._seal(plan_id, prepare, expires),
            expires=expires,
            revisions={name: each.revision for name, each in sorted(chain.known.items())},
            require_watched=prepare.require_watched,
            accepts_unverified=accepts_unverified,
        )
        self._stage.state.put(self._key(plan_id), plan)
        self._stage.expire_at(expires + PLAN_MEMORY, self._key(plan_id))
        outcome.expires_at = from_micros(expires)
        outcome.seal = plan.seal

    def execute(self, execute: Execute, chain: Chain, outcome: Outcome) -> None:
        plan = self._as_issued(execute)
        outcome.expires_at = from_micros(plan.expires)
        if plan.dispatched:
            raise Refusal("replayed", "the plan has been dispatched before")
        if self._stage.now >= plan.expires:
            raise Refusal("expired", "the plan's life has ended; prepare it again")
        try:
            _require_usable(outcome, accepts_unverified=plan.accepts_unverified)
        except Refusal as refusal:
            raise Refusal("dependency_changed", refusal.message) from None
        for name, revision in plan.revisions.items():
            if name not in chain.known or chain.known[name].revision != revision:
                raise Refusal("dependency_changed", f"{name} was blocked after the plan was made")
        plan.dispatched = True
        self._stage.state.put(self._key(execute.target), plan)

    def finish(self, finish: Finish) -> None:
        plan = self._load(finish.target)
        if plan is None or not (plan.dispatched or finish.result == "expired"):
            raise Refusal("missing", "no such plan was dispatched")

    def _as_issued(self, execute: Execute) -> _Plan:
        plan = self._load(execute.target)
        expires = to_micros(execute.expires_at) if execute.expires_at else 0
        if plan is None and 0 < expires < self._stage.now - PLAN_MEMORY:
            raise Refusal("expired", "the plan's life ended long ago")
        if plan is None or not plan.seal == execute.seal == self._seal(execute.target, execute, expires):
            cause = "the ledger issued no plan with this id, name, arguments, dependencies and expiry"
            raise Refusal("tampered", cause)
        return plan

    def _load(self, plan_id: str) -> _Plan | None:
        return self._stage.state.get(self._key(plan_id), _plan)

    def _key(self, plan_id: str) -> bytes:
        return GateKeys.PLAN + f"{self._tenant}\0{plan_id}".encode()

    def _seal(self, plan_id: str, command: Prepare | Execute, expires: int) -> str:
        bound = (self._tenant, plan_id, command.action, command.arguments, command.claims, expires)
        return digest(msgspec.json.encode(bound))


def _require_usable(outcome: Outcome, *, accepts_unverified: bool) -> None:
    for standing in outcome.standings:
        if standing.withheld:
            raise Refusal(standing.withheld, explained(standing))
    for standing in outcome.standings:
        if standing.attributed and not accepts_unverified:
            mend = "verify it or, unless the action is of high consequence, set accept_unverified"
            raise Refusal("unverified", f"{standing.id} is only level C; {mend}")
