"""Requests as typed commands, and the one table that says how each kind is checked, allowed and routed.

A command has the fields of `Request` that its kind uses. Those without a default are required.
"""

from datetime import datetime
from enum import Enum, auto
from functools import cache
from typing import ClassVar, Literal, NamedTuple

import msgspec

from evidence_ledger.schemas.events import Consequence
from evidence_ledger.schemas.requests import Request, RequestKind


class TypedCommand(msgspec.Struct, frozen=True, gc=False):
    """What one request asks for."""


class Targeted(TypedCommand, frozen=True):
    """A command about one claim, skill, plan, source, run or question."""

    target: str


class Watch(Targeted, frozen=True):
    """Require a confirmation of a claim that is at most `seconds` old (F1)."""

    seconds: float
    verifier: str | None = None
    observed_at: datetime | None = None


class RecordCheck(Targeted, frozen=True):
    """What the host found when it looked at a claim's source again (F2)."""

    verifier: str
    evidence: str
    result: str = ""
    observed_at: datetime | None = None


class Report(Targeted, frozen=True):
    """A claim or skill worked, or proved wrong, in use (F6)."""

    evidence: str
    result: str = ""
    observed_at: datetime | None = None


class ListDue(TypedCommand, frozen=True):
    """List the watches that need a check (F4)."""


class Retract(Targeted, frozen=True):
    """Withdraw a claim or skill (X6)."""

    reason: str


class Resolve(Targeted, frozen=True):
    """Settle a contradiction for this claim, by retracting its rivals."""

    reason: str


class Reinstate(Targeted, frozen=True):
    """Take back the retraction of a claim."""

    reason: str


class MarkFinding(Targeted, frozen=True):
    """A reviewer holds a finding to be right or wrong. The run and the step are the finding's."""

    run_id: str
    step_id: str
    result: str
    reason: str


class Context(TypedCommand, frozen=True):
    """Say which of some claims and skills may be used (F5)."""

    claims: list[str] = []
    subject: str | None = None
    require_watched: bool = False


class Prepare(TypedCommand, frozen=True):
    """Bind an action to its evidence (A1). The request's id becomes the plan's."""

    request_id: str
    action: str
    arguments: str
    seconds: float
    claims: list[str] = []
    consequence: Consequence = "low"
    complete: bool = False
    require_watched: bool = False
    accept_unverified: bool = False


class Execute(Targeted, frozen=True):
    """Ask for leave to dispatch a plan (A3). A field that is missing counts as tampering."""

    action: str | None = None
    arguments: str | None = None
    claims: list[str] = []
    require_watched: bool = False
    expires_at: datetime | None = None
    seal: str | None = None


class Finish(Targeted, frozen=True):
    """How a dispatched plan ended (A4)."""

    result: str = ""


class ProposeSkill(TypedCommand, frozen=True):
    """Add a candidate skill, with the trials that it needs (S1)."""

    text: str
    claims: list[str] = []
    min_tasks: int = 1
    min_verifiers: int = 1


class Trial(Targeted, frozen=True):
    """One trial of a skill (S3)."""

    task: str
    verifier: str
    evidence: str
    result: str = ""


class Erase(Targeted, frozen=True):
    """Remove the text of a source, a claim or a run, and leave a tombstone (E1)."""

    what: ClassVar[str]


class EraseSource(Erase, frozen=True):
    """Erase a document, named by its address or locator."""

    what = "source"


class EraseClaim(Erase, frozen=True):
    """Erase a claim, named by its id."""

    what = "claim"


class EraseRun(Erase, frozen=True):
    """Erase all attempts of a run."""

    what = "run"


class SetPolicy(TypedCommand, frozen=True):
    """Replace a tenant's policy, or the deployment's."""

    text: str = ""


class SetMessageSize(TypedCommand, frozen=True):
    """Say how large the deployment's messages may be.

    On the wire it is a `policy` with MESSAGE_SIZE as its target.
    """

    text: str


MESSAGE_SIZE = "max_message_bytes"


class Scores(Targeted, frozen=True):
    """The semantic judge's answer to a question.

    `claims` names a claim when it was WEIGH that asked.
    """

    claims: list[str] = []
    text: str = ""


class Route(Enum):
    """Where CLASSIFY sends a command, before the gate gathers the results."""

    OWNER = auto()
    """To the partition of WEIGH that holds the claim or skill."""
    DEPENDENCIES = auto()
    """A lookup for each claim that it names; the gate follows their dependencies."""
    EVERY_WEIGH = auto()
    EVERY_CLASSIFY = auto()
    ASKER = auto()
    """Back to the stage that asked the judge."""
    GATE = auto()


class Kind(NamedTuple):
    """All that differs between kinds of request, outside the rules themselves."""

    command: type[TypedCommand]
    route: Route
    scope: Literal["read", "act", "review", "admin"] | None
    """What a token needs to send it over HTTP. None: it is internal to the pipeline."""
    results: tuple[str, ...] = ()
    """The values that `result` may take."""
    partitioned_by: Literal["run_id", "request_id", "target"] = "run_id"
    """All requests about one plan must meet on one partition, and an erased run's with that run."""
    target_is_id: bool = True
    """An address or the name of a question is not held to the limits of an id."""


REVIEWS = {
    "reinstated": Kind(Reinstate, Route.OWNER, "review"),
    "right": Kind(MarkFinding, Route.GATE, "review"),
    "wrong": Kind(MarkFinding, Route.GATE, "review"),
}
"""Reports of a reviewer, by their `result`.

A released Avro enum cannot grow, so they have no kind of their own.
"""

KINDS: dict[RequestKind, Kind] = {
    "context": Kind(Context, Route.DEPENDENCIES, "read"),
    "due": Kind(ListDue, Route.EVERY_WEIGH, "read"),
    "watch": Kind(Watch, Route.OWNER, "act"),
    "check": Kind(RecordCheck, Route.OWNER, "act", results=("confirmed", "changed", "unavailable")),
    "report": Kind(Report, Route.OWNER, "act", results=("worked", "failed", *REVIEWS)),
    "prepare": Kind(Prepare, Route.DEPENDENCIES, "act", partitioned_by="request_id"),
    "execute": Kind(Execute, Route.DEPENDENCIES, "act", partitioned_by="target"),
    "finish": Kind(Finish, Route.GATE, "act", results=("succeeded", "failed", "expired"), partitioned_by="target"),
    "propose_skill": Kind(ProposeSkill, Route.OWNER, "act"),
    "trial": Kind(Trial, Route.OWNER, "act", results=("passed", "failed")),
    "retract": Kind(Retract, Route.OWNER, "review"),
    "resolve": Kind(Resolve, Route.OWNER, "review"),
    "erase_source": Kind(EraseSource, Route.EVERY_CLASSIFY, "admin", target_is_id=False),
    "erase_claim": Kind(EraseClaim, Route.EVERY_CLASSIFY, "admin"),
    "erase_run": Kind(EraseRun, Route.EVERY_CLASSIFY, "admin", partitioned_by="target"),
    "policy": Kind(SetPolicy, Route.EVERY_CLASSIFY, "admin"),
    "scores": Kind(Scores, Route.ASKER, None, target_is_id=False),
}


def kind_of(request: Request) -> Kind:
    if request.kind == "report" and request.result in REVIEWS:
        return REVIEWS[request.result]
    return KINDS[request.kind]


@cache
def required_fields(kind: Kind) -> tuple[str, ...]:
    return tuple(field.name for field in msgspec.structs.fields(kind.command) if field.required)


def command_of(request: Request) -> TypedCommand:
    """The request must have passed `limits.check_event`."""
    command = kind_of(request).command
    if command is SetPolicy and request.target == MESSAGE_SIZE:
        return SetMessageSize(request.text or "")
    fields = {name: getattr(request, name) for name in command.__struct_fields__}
    return command(**{name: value for name, value in fields.items() if value is not None})
