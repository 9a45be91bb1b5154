"""The first stage. Every record of the entry topic leaves it as one admission, one repeat or one rejection."""

from collections.abc import Mapping, Sized

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import Meter, charge, charge_text, working_on
from evidence_ledger.checks.stages.classify import doubts, recorded, repeats
from evidence_ledger.checks.stages.classify.attempts import GradedAttempt, emit_graded, grade_attempt, ground
from evidence_ledger.checks.stages.classify.erasure import erase
from evidence_ledger.checks.stages.classify.grounds import RunGrounds
from evidence_ledger.checks.stages.classify.horizon import Horizon
from evidence_ledger.checks.stages.classify.renumbering import renumbered
from evidence_ledger.checks.stages.classify.requests import FanOut, as_ledgered, check_from_fleet
from evidence_ledger.checks.stages.classify.tenants import Tenants
from evidence_ledger.checks.stages.items import (
    INTERNAL_ERROR,
    AnyItem,
    Barrier,
    Command,
    Entry,
    Rekey,
    RekeyStart,
    Repeat,
    SubResult,
)
from evidence_ledger.checks.stages.keys import ClassifyKeys, attempt_key, request_key, run_key
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.policy import Policy
from evidence_ledger.checks.stages.questions import pass_barrier
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.state import State
from evidence_ledger.checks.text import MEETING_VERSION, analyze_attempt
from evidence_ledger.schemas import codec, commands, topics
from evidence_ledger.schemas.answers import Admission, Rejection
from evidence_ledger.schemas.commands import KINDS, Route, command_of
from evidence_ledger.schemas.digests import content_hash, digest
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.limits import MAX_ID_LENGTH, InvalidEvent, check_event, check_size
from evidence_ledger.schemas.requests import ALL_TENANTS, Request
from evidence_ledger.schemas.times import SECOND, from_micros

_FATAL_MEMORY = 3_600 * SECOND
_MOST_FATAL = 16
_hash = msgspec.msgpack.Decoder(str)


class Classify(Stage):
    """Admits or rejects each event, has its text analyzed, and fans it out. It is partitioned by run."""

    name = "classify"

    def __init__(self, state: State, partition: int, partitions: int, outbox: Outbox) -> None:
        super().__init__(state, partition, partitions, outbox)
        self.tenants = Tenants(state)
        self._horizon = Horizon(self, self.tenants)
        self.registered: Mapping[int, codec.Writer | str] = {}
        """The driver looks up a registry's schemas before it hands over a record that needs one."""
        self.meter = Meter()
        """That of the last event."""
        self._decoded: codec.Event | None = None
        """The entry at hand, if it could be decoded. Its rejection names its tenant and run."""

    def upgrade(self, at: int) -> None:
        if self.meta.meeting_version != MEETING_VERSION:
            self.advance(at)
            self.contain(self._start_rekeying, MEETING_VERSION)

    def _start_rekeying(self, version: int) -> None:
        """Each partition asks, as none knows whether another ever gets an event. WEIGH does the work once."""
        self.meta.meeting_version = version
        event_key = request_key(ALL_TENANTS, f"meeting-keys-{version}")
        for partition in range(self.partitions):
            self.send("weigh", partition, Rekey(self.now, ALL_TENANTS, event_key, self.partition, partition))
        self.send("gate", self.partition, RekeyStart(self.now, event_key, results=self.partitions, reply_to=None))

    def apply(self, item: AnyItem) -> None:
        self._decoded = None
        super().apply(item)

    def process(self, item: AnyItem) -> None:
        if isinstance(item, Entry):
            self._receive(item)
        elif isinstance(item, Command):
            self._apply_command(item)
        elif isinstance(item, Barrier):
            self._relay(item)
            pass_barrier(self, item)

    def _relay(self, barrier: Barrier) -> None:
        """Along every path that the parts of an event take from here."""
        barrier = replace(barrier, at=self.now)
        if barrier.is_broadcast:
            self.send("gate", self.partition, barrier)
            return
        for partition in range(self.partitions):
            self.send("weigh", partition, barrier)
            self.send("classify", partition, replace(barrier, is_broadcast=True))

    def fail(self, item: AnyItem, error: Exception) -> None:
        if isinstance(item, Command):
            self.send("gate", item.gate, SubResult(self.now, item.event_key, item.index, refused=INTERNAL_ERROR))
        elif isinstance(item, Entry) and isinstance(error, InvalidEvent):
            self.reject(item, self._decoded, error.code, error.message)
        elif isinstance(item, Entry):
            cause = f"a rule failed on this record with {type(error).__name__}"
            self.reject(item, self._decoded, INTERNAL_ERROR, cause)
            if isinstance(self._decoded, Request) and KINDS[self._decoded.kind].route is Route.ASKER:
                doubts.abandon(self, self._decoded.tenant, self._decoded.target or "")

    def set_aside(self, item: AnyItem, cause: str) -> None:
        """A record is rejected undecoded. So are its copies for a while, since its sender will try again."""
        self._decoded = None
        super().set_aside(item, cause)
        if isinstance(item, Entry):
            self.contain(self._remember_as_fatal, item)

    def _remember_as_fatal(self, entry: Entry) -> None:
        self.meta.fatal = [*self.meta.fatal, digest(entry.value)][-_MOST_FATAL:]
        self.meta.fatal_until = self.now + _FATAL_MEMORY

    def _refuse_copy_of_fatal(self, entry: Entry) -> None:
        if self.now >= self.meta.fatal_until:
            self.meta.fatal = []
        elif digest(entry.value) in self.meta.fatal:
            raise InvalidEvent(INTERNAL_ERROR, "the same record was set aside; its copies are refused for an hour")

    def _receive(self, entry: Entry) -> None:
        if self.meta.fatal:
            self._refuse_copy_of_fatal(entry)
        event = self._decoded = _decode(entry.value, self.registered)
        if isinstance(event, Unreadable):
            self.reject(entry, event, event.code, event.message)
        else:
            check_size(len(entry.value), self.meta.message_size.event)
            check_event(event)
            with Meter() as self.meter:
                _charge_for_reading(event, len(entry.value))
                self._route(entry, event)

    def _route(self, entry: Entry, event: Attempt | Request) -> None:
        home = topics.partition_of(topics.entry_key(event), self.partitions)
        if home == self.partition and isinstance(event, Attempt) and event.renumber:
            event = renumbered(self.state, event)
        # Written anew: Avro readers differ in what they forgive, and bytes that ClickHouse refused would stop the sink.
        encoded = codec.encode(event)
        check_size(len(encoded), self.meta.message_size.kept)  # a foreign schema's defaults may have swelled it
        if home != self.partition:  # the producer partitions in its own way, which must not split a run
            self.send("classify", home, replace(entry, at=self.now, value=encoded))
        elif isinstance(event, Attempt):
            self.admit_attempt(event, self.tenants.policy(event.tenant), encoded, entry.reply_to)
        else:
            if not entry.is_signed:
                check_from_fleet(event, self.tenants.policy(ALL_TENANTS).deployment)
            self.admit_request(as_ledgered(event), entry.reply_to)

    def admit_attempt(self, attempt: Attempt, policy: Policy, encoded: bytes, reply_to: str | None) -> None:
        event_key = attempt_key(attempt.tenant, attempt.run_id, attempt.step_id, attempt.attempt)
        content = content_hash(attempt)
        mark = repeats.mark_of(attempt, content)
        first = repeats.find_earlier(self.state, attempt, event_key, mark)
        key_of_run = run_key(attempt.tenant, attempt.run_id)
        is_closed = self._horizon.is_closed(key_of_run)
        if first and first.is_same and not is_closed:
            self._repeat(first.event_key, reply_to)
            return
        run = recorded.RecordedTexts(self, key_of_run, policy.runs.idle)
        analysis = analyze_attempt(attempt, run, policy.for_text)
        graded = grade_attempt(attempt, analysis, policy, from_micros(self.now))
        if self.tenants.has_tombstones(attempt.tenant):  # before the conflict, whose rejection would keep the text
            self._refuse_erased(graded)
        if is_closed:
            cause = "it was idle for longer than runs.horizon_days; go on under a new run id"
            raise InvalidEvent("run_closed", f"run {attempt.run_id} is closed: {cause}")
        if first:
            identity = f"run {attempt.run_id}, step {attempt.step_id}, attempt {attempt.attempt}"
            raise InvalidEvent("identity_conflict", f"{identity} is in the ledger with other content; the first stands")
        graded.draft.content_hash = content
        if attempt.inputs_from:
            self._sort_inputs(attempt, graded)
        if policy.for_text.keeps_grounds:
            ground(self, attempt, analysis, graded, policy)
        if not (policy.semantic.enabled and doubts.ask_judge(self, graded, policy, event_key, reply_to)):
            emit_graded(self, graded, policy, event_key, reply_to)
        working_on("storing the sources")
        run.keep(attempt, analysis)
        self._horizon.note_activity(key_of_run)
        self.state.put(ClassifyKeys.CONTENT_HASH + event_key, mark)
        self.publish(topics.ADMITTED, attempt.run_id, Admission(content_hash=content, policy=policy.id), encoded)

    def _refuse_erased(self, graded: GradedAttempt) -> None:
        tenant = graded.draft.tenant
        self.tenants.refuse_erased(tenant, "run", [graded.draft.run_id])
        self.tenants.refuse_erased(tenant, "source", graded.documents)
        self.tenants.refuse_erased(tenant, "claim", [claim.claim_id for claim in graded.claims])

    def _sort_inputs(self, attempt: Attempt, graded: GradedAttempt) -> None:
        """An input counts as known only if it came earlier in the log (G1)."""
        draft = graded.draft
        for step in {(step.step_id, step.attempt): step for step in attempt.inputs_from}.values():
            event_key = attempt_key(attempt.tenant, attempt.run_id, step.step_id, step.attempt)
            if self.state.get(ClassifyKeys.CONTENT_HASH + event_key, _hash) is None:
                draft.blocking_inputs.append(step)
            elif step != attempt.compensates:
                graded.inputs.append(step)
        if draft.blocking_inputs:
            draft.reasons.append("input_unknown")

    def admit_request(self, request: Request, reply_to: str | None) -> None:
        content = content_hash(request)
        first = repeats.find_earlier_request(self.state, request, content)
        if first and first.is_same:
            self._repeat(first.event_key, reply_to)
            return
        command = command_of(request)
        if request.run_id and not isinstance(command, commands.Scores):  # an erasure waits for those
            self.tenants.refuse_erased(request.tenant, "run", [request.run_id])
        if first:
            raise InvalidEvent("identity_conflict", f"request {request.request_id} is in the ledger with other content")
        event_key = repeats.remember_request(self, request, content)
        policy = self.tenants.policy(request.tenant)
        is_closed = False
        if isinstance(command, commands.MarkFinding):
            is_closed = self._horizon.is_closed(run_key(request.tenant, command.run_id))
        if isinstance(command, commands.Context) and request.run_id and policy.for_text.keeps_grounds:
            RunGrounds(self, run_key(request.tenant, request.run_id)).note_recalled(command.claims, policy.runs.idle)
        FanOut(self, request, event_key).run(command, policy.gate, reply_to, run_is_closed=is_closed)
        admission = Admission(content_hash=content, policy=policy.id)
        self.publish(topics.REQUESTS, request.request_id, admission, codec.encode(request))

    def _repeat(self, event_key: bytes, reply_to: str | None) -> None:
        if reply_to:
            self.send("gate", self.partition, Repeat(self.now, event_key, reply_to))

    def reject(self, entry: Entry, event: codec.Event | None, code: str, cause: str) -> None:
        original = entry.value
        size = len(original)
        if isinstance(event, Unreadable):
            original = event.original
            size = min(max(event.original_size, len(event.original)), 2**62)
        tenant = event.tenant[:MAX_ID_LENGTH] if event else ""
        rejection = Rejection(
            tenant=tenant,
            rejection_id=digest(f"{tenant}\0{code}\0".encode() + original),
            code=code[:64],
            message=f"{entry.origin}: {cause[:2000]}".removeprefix(": "),
            origin=entry.origin,
            run_id=(getattr(event, "run_id", None) or "")[:MAX_ID_LENGTH],
            original=b"" if code == "erased" else original[: self.meta.message_size.kept],
            original_size=size,
        )
        self.publish(topics.REJECTIONS, rejection.rejection_id, rejection)
        if entry.reply_to:
            self.outbox.replies.append((entry.reply_to, replace(rejection, original=b"")))

    def _apply_command(self, item: Command) -> None:
        """A change of policy or an erasure, which every partition gets."""
        match command_of(item.request):
            case commands.Erase() as erasure:
                erase(self, self.tenants, item, erasure)
            case commands.SetPolicy(text=text):
                horizon = self.tenants.policy(item.tenant).runs.horizon
                self.tenants.set_policy(item.tenant, text, version=(item.at, item.gate), now=self.now)
                if self.tenants.policy(item.tenant).runs.horizon not in (None, horizon):
                    self._horizon.start_walk(item.tenant)
                self.send("gate", item.gate, SubResult(self.now, item.event_key, item.index))

    def expire(self, key: bytes) -> None:
        if key.startswith(ClassifyKeys.RUN):
            recorded.expire_run(self, key)
        elif key.startswith(ClassifyKeys.CONTENT_HASH):
            repeats.forget_request(self, key.removeprefix(ClassifyKeys.CONTENT_HASH))
        elif key.startswith(ClassifyKeys.GROUNDED_RUN):
            RunGrounds(self, key.removeprefix(ClassifyKeys.GROUNDED_RUN)).expire_when_idle()
        elif key.startswith(ClassifyKeys.RUN_REVIEW):
            self._horizon.review(key.removeprefix(ClassifyKeys.RUN_REVIEW))
        elif key.startswith(ClassifyKeys.RUN_WALK):
            self._horizon.walk(key.removeprefix(ClassifyKeys.RUN_WALK))
        else:
            super().expire(key)


def _charge_for_reading(event: Attempt | Request, size: int) -> None:
    """To decode, hash and store it."""
    charge(prices.EVENT_BYTE, size)
    if isinstance(event, Request):
        return
    lists: list[Sized] = [event.inputs_from, event.policy_decisions, event.checks, event.sources, event.calls]
    for claim in event.claims:
        lists += [claim.evidence, claim.depends_on, *(evidence.derived_from for evidence in claim.evidence)]
    charge(prices.LIST_ITEM, sum(map(len, lists)))
    for text, is_json in ((event.input, event.input_is_json), (event.output, event.output_is_json)):
        if text and is_json:
            charge_text(prices.JSON, text)


def _decode(value: bytes, registered: Mapping[int, codec.Writer | str]) -> codec.Event:
    if not value.startswith(codec.current(Unreadable).header):
        check_size(len(value))
    event = codec.decode(value, registered)
    if not isinstance(event, Attempt | Request | Unreadable):
        raise InvalidEvent("unknown_schema", f"a {type(event).__name__} does not belong on the entry topic")
    return event
