"""Every request that a host can make, written once for the blocking and the async ledger.

Each function takes the tenant and returns a `Call`: the request, and how to read its outcome.
"""

import json
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeVar

from evidence_ledger.client.errors import ActionRefused, Refused, Rejected, as_rejected
from evidence_ledger.client.results import Context, Due, Plan, SkillPromotionPolicy
from evidence_ledger.client.scopes import whereabouts
from evidence_ledger.schemas.answers import Answer, Outcome, Rejection
from evidence_ledger.schemas.events import Consequence
from evidence_ledger.schemas.json_form import json_text, read_record
from evidence_ledger.schemas.limits import check_event
from evidence_ledger.schemas.requests import ALL_TENANTS, Request

T = TypeVar("T")
_ONE_AND_ONE = SkillPromotionPolicy()


@dataclass(frozen=True)
class Call(Generic[T]):
    """A request, and how to read its outcome as the caller's result."""

    request: Request
    read: Callable[[Outcome], T]

    def result(self, answer: Answer) -> T:
        if isinstance(answer, Rejection):
            raise Rejected(answer.code, answer.message)
        assert isinstance(answer, Outcome)
        if answer.refused:
            refusal = ActionRefused if answer.kind in ("prepare", "execute") else Refused
            raise refusal(answer.refused, answer.message)
        return self.read(answer)


def request(tenant: str, kind: str, **fields: object) -> Request:
    """Raises Rejected before anything is sent."""
    with as_rejected():
        made = read_record(Request, {"tenant": tenant, "request_id": uuid.uuid4().hex, "kind": kind, **fields})
        check_event(made)
    return made


def _nothing(_: Outcome) -> None:
    return None


def _ids(ids: Iterable[str]) -> list[str]:
    """A missing id must not be passed over: the action would run on less than its caller believes."""
    if isinstance(ids, Iterable) and not isinstance(ids, str):
        listed = list(ids)
    else:
        listed = [ids]
    if not all(isinstance(each, str) for each in listed):
        raise Rejected("invalid_field", "the id of every claim and skill must be a string")
    return listed


def arguments_text(arguments: object) -> str:
    """One spelling for the arguments as given and as they come back from JSON, where every key is text."""
    try:
        return json_text(json.loads(json.dumps(arguments, allow_nan=False)), sort_keys=True)
    except (TypeError, ValueError, RecursionError) as error:
        raise Rejected("invalid_field", f"arguments: must be plain JSON ({error})") from None


def watch(tenant: str, claim: str, *, max_age: float, verifier: str | None = None) -> Call[None]:
    """Withhold a claim until a check confirms it, and again `max_age` seconds after each confirmation (F1)."""
    now = datetime.now(UTC)
    made = request(
        tenant,
        "watch",
        target=claim,
        seconds=max_age,
        verifier=verifier,
        observed_at=now,
    )
    return Call(made, _nothing)


def record_check(
    tenant: str,
    claim: str,
    result: Literal["confirmed", "changed", "unavailable"],
    *,
    verifier: str,
    evidence: str,
    checked_at: datetime | None = None,
) -> Call[None]:
    """Say what a look at the source gave (F2). For a slow check, `checked_at` is when it began."""
    # The other results stay undated, so that no host's clock can void them.
    if checked_at is None and result == "confirmed":
        checked_at = datetime.now(UTC)
    fields = {"verifier": verifier, "evidence": evidence, "observed_at": checked_at}
    return Call(request(tenant, "check", target=claim, result=result, **fields), _nothing)


def due(tenant: str) -> Call[list[Due]]:
    """The watched claims that need a check; of a long backlog, only the oldest (F4)."""
    return Call(request(tenant, "due"), _due)


def _due(outcome: Outcome) -> list[Due]:
    return [Due(each.id, each.text, each.verifier, each.withheld) for each in outcome.standings]


def record_outcome(
    tenant: str,
    claim: str,
    result: Literal["worked", "failed"],
    *,
    evidence: str,
) -> Call[None]:
    """Say that a claim or skill worked in use, or proved wrong, which withholds it until a confirmation (F6)."""
    return Call(request(tenant, "report", target=claim, result=result, evidence=evidence), _nothing)


def retract(tenant: str, claim: str, *, reason: str, by: str | None = None) -> Call[None]:
    """Withdraw a claim or skill. Its history stays, and its rivals are freed (X6)."""
    return Call(request(tenant, "retract", target=claim, reason=reason, actor=by), _nothing)


def resolve(tenant: str, keep: str, *, reason: str, by: str | None = None) -> Call[list[str]]:
    """Settle a contradiction for one claim. Returns the rivals that were retracted."""
    made = request(tenant, "resolve", target=keep, reason=reason, actor=by)
    return Call(made, lambda outcome: [standing.id for standing in outcome.standings])


def reinstate(tenant: str, claim: str, *, reason: str, by: str | None = None) -> Call[None]:
    """Take back a claim's retraction. It contests the rivals that still stand."""
    return Call(request(tenant, "report", target=claim, result="reinstated", reason=reason, actor=by), _nothing)


def mark_finding(
    tenant: str,
    run_id: str,
    step_id: str,
    finding: str,
    result: Literal["right", "wrong"],
    *,
    reason: str,
    by: str | None = None,
) -> Call[None]:
    """Say whether a finding, such as `ungrounded_value:1`, is right.

    The verdict stays, and the last mark counts.
    """
    if result not in ("right", "wrong"):
        raise Rejected("invalid_field", "result: must be right or wrong")
    where = {"run_id": run_id, "step_id": step_id, "target": finding}
    return Call(request(tenant, "report", result=result, reason=reason, actor=by, **where), _nothing)


def context(
    tenant: str,
    candidates: Iterable[str] = (),
    *,
    subject: str | None = None,
    require_watched: bool = False,
    run_id: str | None = None,
    step_id: str | None = None,
) -> Call[Context]:
    """Sort candidates, or all claims about a subject, into what may be used and what is withheld (F5)."""
    fields = {"subject": subject, "require_watched": require_watched, **whereabouts(tenant, run_id, step_id)}
    return Call(request(tenant, "context", claims=_ids(candidates), **fields), _context)


def _context(outcome: Outcome) -> Context:
    eligible = [standing for standing in outcome.standings if not standing.withheld]
    return Context(
        eligible=[standing.id for standing in eligible],
        withheld={standing.id: standing.withheld for standing in outcome.standings if standing.withheld},
        attributed=[standing.id for standing in eligible if standing.attributed],
        details={standing.id: standing for standing in outcome.standings},
        truncated=outcome.truncated,
    )


def prepare_action(
    tenant: str,
    name: str,
    arguments: Any,
    *,
    depends_on: Iterable[str],
    complete: bool = False,
    ttl: float = 10,
    require_watched: bool = False,
    accept_unverified: bool = False,
    consequence: Consequence = "low",
    run_id: str | None = None,
    step_id: str | None = None,
) -> Call[Plan]:
    """Bind an action to the claims and skills that it rests on (A1, A2). Raises ActionRefused."""
    text = arguments_text(arguments)
    made = request(
        tenant,
        "prepare",
        action=name,
        arguments=text,
        claims=_ids(depends_on),
        seconds=ttl,
        complete=complete,
        require_watched=require_watched,
        accept_unverified=accept_unverified,
        consequence=consequence,
        **whereabouts(tenant, run_id, step_id),
    )

    def read(outcome: Outcome) -> Plan:
        assert outcome.expires_at
        assert outcome.seal
        return Plan(
            id=made.request_id,
            tenant=tenant,
            name=made.action or "",
            arguments=json.loads(text),
            depends_on=tuple(made.claims),
            expires_at=outcome.expires_at,
            seal=outcome.seal,
            run_id=made.run_id,
            step_id=made.step_id,
        )

    return Call(made, read)


def propose_skill(
    tenant: str, text: str, *, depends_on: Iterable[str] = (), policy: SkillPromotionPolicy = _ONE_AND_ONE
) -> Call[str]:
    """Returns the skill's id. It is a candidate until trials meet the strictest policy it was proposed with (S2)."""
    needs = {"min_tasks": policy.min_tasks, "min_verifiers": policy.min_verifiers}
    return Call(request(tenant, "propose_skill", text=text, claims=_ids(depends_on), **needs), _made)


def _made(outcome: Outcome) -> str:
    return outcome.id or ""


def record_trial(
    tenant: str,
    skill: str,
    *,
    task: str,
    verifier: str,
    passed: bool,
    evidence: str,
) -> Call[None]:
    """One trial of a skill. A failed one retires it (S3)."""
    if not isinstance(passed, bool):
        raise Rejected("invalid_field", "passed: must be True or False")
    result = "passed" if passed else "failed"
    fields = {"task": task, "verifier": verifier, "evidence": evidence, "result": result}
    return Call(request(tenant, "trial", target=skill, **fields), _nothing)


def erase(
    tenant: str, *, source: str | None = None, claim: str | None = None, run: str | None = None, by: str | None = None
) -> Call[str]:
    """Remove the text of one source, claim or run for good (E1).

    Returns the erasure's request id.
    """
    names = {"source": source, "claim": claim, "run": run}
    given = {what: name for what, name in names.items() if name is not None}
    if len(given) != 1:
        raise Rejected("invalid_field", "name exactly one of source, claim and run")
    [(what, target)] = given.items()
    return Call(request(tenant, f"erase_{what}", target=target, actor=by), lambda outcome: outcome.request_id)


def apply_policy(
    tenant: str,
    toml: str,
    *,
    all_tenants: bool = False,
    by: str | None = None,
) -> Call[str]:
    """Put a policy in force for this tenant, or for all that have none of their own.

    Returns its id.
    """
    if all_tenants:
        tenant = ALL_TENANTS
    return Call(request(tenant, "policy", text=toml, actor=by), _made)
