"""A request fans out to the partitions that own what it names, and is gathered at the gate."""

from msgspec.structs import replace

from evidence_ledger.checks.identity.ids import document_of, owner_of, prefix_of_subject, skill_id
from evidence_ledger.checks.stages.classify import doubts
from evidence_ledger.checks.stages.items import Command, Lookup, RequestStart
from evidence_ledger.checks.stages.policy import InvalidPolicy, load_policy
from evidence_ledger.checks.stages.questions import stances_in
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import Request

ERASURES = ("erase_source", "erase_claim", "erase_run")
ABOUT_A_CHAIN = ("context", "prepare", "execute")


def as_ledgered(request: Request) -> Request:
    """The request as it is kept. An erasure must not keep the address that it erases."""
    if request.kind == "erase_source":
        return replace(request, target=document_of(request.target or ""))
    if request.kind == "policy":
        try:
            load_policy(request.text or "")
        except InvalidPolicy as error:
            raise InvalidEvent("invalid_policy", str(error)) from None
    return request


def fan_out(stage: Stage, request: Request, event_key: bytes, reply_to: str | None) -> None:
    made = _made_by(request)
    parts: list[tuple[str, int, str | None]] = []  # stage, partition, and the id to look up, if that is all
    if request.kind in ABOUT_A_CHAIN:
        parts = [("weigh", owner_of(each, stage.partitions), each) for each in dict.fromkeys(request.claims)]
        if request.kind == "context" and request.subject:
            parts.append(("weigh", owner_of(prefix_of_subject(request.subject), stage.partitions), None))
    elif request.kind == "policy" or request.kind in ERASURES:
        parts = [("classify", partition, None) for partition in range(stage.partitions)]
    elif request.kind == "due":
        parts = [("weigh", partition, None) for partition in range(stage.partitions)]
    elif request.kind == "scores":
        stances = stances_in(request)
        parts = [("weigh", owner_of(each, stage.partitions), None) for each in request.claims[:1]]
        if not parts:
            doubts.resume(stage, request.tenant, request.target or "", stances)
    elif request.kind != "finish":
        parts = [("weigh", owner_of(made or request.target or "", stage.partitions), None)]
    for index, (name, partition, target) in enumerate(parts):
        sub_request = (stage.now, request.tenant, event_key, stage.partition, index)
        stage.send(name, partition, Command(*sub_request, request) if target is None else Lookup(*sub_request, target))
    stage.send("gate", stage.partition, RequestStart(stage.now, event_key, len(parts), reply_to, request, made))


def _made_by(request: Request) -> str | None:
    if request.kind == "propose_skill":
        return skill_id(request.text or "")
    if request.kind == "policy":
        return load_policy(request.text or "").id
    return request.request_id if request.kind == "prepare" else request.target
