"""A request fans out to the partitions that own what it names, and is gathered at the gate."""

from msgspec.structs import replace

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.identity.ids import document_of, owner_of, prefix_of_subject, skill_id
from evidence_ledger.checks.stages.classify import doubts
from evidence_ledger.checks.stages.items import Command, Lookup, RequestStart, Resize
from evidence_ledger.checks.stages.policy import DeploymentPolicy, GatePolicy, InvalidPolicy, load_policy
from evidence_ledger.checks.stages.questions import read_scores
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas import commands, topics
from evidence_ledger.schemas.commands import Route, TypedCommand, command_of, kind_of
from evidence_ledger.schemas.limits import LARGEST_MESSAGE, SMALLEST_MESSAGE, InvalidEvent
from evidence_ledger.schemas.requests import ALL_TENANTS, Request


def as_ledgered(request: Request) -> Request:
    """The request as it is kept. An erasure must not keep the address that it erases."""
    match command_of(request):
        case commands.EraseSource(target=address):
            charge_text(prices.NAME, address)
            return replace(request, target=document_of(address))
        case commands.SetPolicy(text=text):
            _check_policy(request.tenant, text)
        case commands.SetMessageSize(text=text):
            _check_message_size(request.tenant, text)
        case commands.ProposeSkill(text=text) | commands.Context(subject=str(text)):
            charge_text(prices.NAME, text)
    return request


def check_from_fleet(request: Request, deployment: DeploymentPolicy) -> None:
    """Raises InvalidEvent if only a signed request may ask this."""
    mend = "use the `evidence` command with read access to the topic `control`"
    if isinstance(command_of(request), commands.SetMessageSize):
        raise InvalidEvent("not_allowed", f"only `evidence migrate` sets {commands.MESSAGE_SIZE}")
    if not deployment.admin_from_fleets and kind_of(request).scope not in ("read", "act"):
        cause = f"this deployment takes no {request.kind} request from a fleet; {mend}, or an HTTP token"
        raise InvalidEvent("not_allowed", cause)


def _check_policy(tenant: str, text: str) -> None:
    charge_text(prices.POLICY, text)
    try:
        policy = load_policy(text)
    except InvalidPolicy as error:
        raise InvalidEvent("invalid_policy", str(error)) from None
    if tenant != ALL_TENANTS and policy.deployment != DeploymentPolicy():
        raise InvalidEvent("invalid_policy", "[deployment] belongs in the deployment's policy, not in a tenant's")


def _check_message_size(tenant: str, text: str) -> None:
    is_number = text.isdecimal() and len(text) < 10
    if tenant != ALL_TENANTS or not is_number or not SMALLEST_MESSAGE.total <= int(text) <= LARGEST_MESSAGE.total:
        cause = f"is for the whole deployment, and from {SMALLEST_MESSAGE.total:,} to {LARGEST_MESSAGE.total:,}"
        raise InvalidEvent("invalid_policy", f"{commands.MESSAGE_SIZE} {cause}")


class FanOut:
    """Sends the sub-requests of one request, and tells the gate how many they were."""

    def __init__(self, stage: Stage, request: Request, event_key: bytes) -> None:
        self._stage = stage
        self._request = request
        self._event_key = event_key
        self._sent = 0

    def run(self, command: TypedCommand, policy: GatePolicy, reply_to: str | None, *, run_is_closed: bool) -> None:
        stage = self._stage
        made = _made_by(command) or self._request.target
        match kind_of(self._request).route:
            case Route.OWNER:
                self._send_to_owner(made or "")
            case Route.DEPENDENCIES:
                self._look_up_claims(command)
            case Route.EVERY_WEIGH:
                self._send_to_every("weigh")
            case Route.EVERY_CLASSIFY if isinstance(command, commands.SetMessageSize):
                self._resize_every_stage(int(command.text))
            case Route.EVERY_CLASSIFY:
                self._send_to_every("classify")
            case Route.ASKER:
                self._return_scores(command)
        start = RequestStart(
            at=stage.now,
            event_key=self._event_key,
            results=self._sent,
            reply_to=reply_to,
            request=self._request,
            made=made,
            facts_outrank_level_c=policy.facts_outrank_level_c,
            run_is_closed=run_is_closed,
        )
        stage.send("gate", stage.partition, start)

    def _look_up_claims(self, command: TypedCommand) -> None:
        for claim_id in dict.fromkeys(self._request.claims):
            lookup = Lookup(*self._next_header(), claim_id)
            self._stage.send("weigh", owner_of(claim_id, self._stage.partitions), lookup)
        if isinstance(command, commands.Context) and command.subject:
            self._send_to_owner(prefix_of_subject(command.subject))

    def _resize_every_stage(self, message_bytes: int) -> None:
        """This partition at once, so that the size holds for the next event."""
        stage = self._stage
        resize = Resize(stage.now, message_bytes)
        stage.resize(resize)
        for name in topics.STAGE_INPUTS:
            for partition in range(stage.partitions):
                stage.send(name, partition, resize)

    def _return_scores(self, scores: TypedCommand) -> None:
        assert isinstance(scores, commands.Scores)
        scored = read_scores(scores)  # here, so that bad scores are rejected and never reach WEIGH
        if scores.claims:
            self._send_to_owner(scores.claims[0])
        else:
            doubts.resume(self._stage, self._request.tenant, scores.target, scored)

    def _send_to_owner(self, claim_or_skill: str) -> None:
        self._send("weigh", owner_of(claim_or_skill, self._stage.partitions))

    def _send_to_every(self, stage: str) -> None:
        for partition in range(self._stage.partitions):
            self._send(stage, partition)

    def _send(self, stage: str, partition: int) -> None:
        self._stage.send(stage, partition, Command(*self._next_header(), self._request))

    def _next_header(self) -> tuple[int, str, bytes, int, int]:
        """The fields that every sub-request begins with."""
        index = self._sent
        self._sent += 1
        return self._stage.now, self._request.tenant, self._event_key, self._stage.partition, index


def _made_by(command: TypedCommand) -> str | None:
    match command:
        case commands.ProposeSkill(text=text):
            return skill_id(text)
        case commands.SetPolicy(text=text):
            return load_policy(text).id
        case commands.Prepare(request_id=plan_id):
            return plan_id
    return None
