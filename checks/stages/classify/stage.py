"""The first stage. Every record of the entry topic leaves it as one admission, one repeat or one rejection."""

import logging
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.classify import doubts, recorded
from evidence_ledger.checks.stages.classify.attempts import GradedAttempt, emit_graded, grade_attempt
from evidence_ledger.checks.stages.classify.requests import ERASURES, as_ledgered, fan_out
from evidence_ledger.checks.stages.classify.tenants import Tenants
from evidence_ledger.checks.stages.items import AnyItem, Command, Entry, ErasureStart, Repeat, SubResult
from evidence_ledger.checks.stages.keys import attempt_key, request_key, run_key
from evidence_ledger.checks.stages.policy import Policy
from evidence_ledger.checks.stages.stage import Outbox, Stage
from evidence_ledger.checks.stages.state import FATAL, State
from evidence_ledger.checks.text import analyze_attempt
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.answers import Admission, Rejection
from evidence_ledger.schemas.digests import content_hash, digest
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.limits import MAX_ID_LENGTH, MAX_KEPT_BYTES, InvalidEvent, check_event, check_size
from evidence_ledger.schemas.requests import Request
from evidence_ledger.schemas.times import DAY, from_micros

log = logging.getLogger(__name__)

_SEEN = b"i"
REQUEST_MEMORY = DAY
"""How long a request's id is known, so that sending it again changes nothing."""
_hash = msgspec.msgpack.Decoder(str)


class Classify(Stage):
    name = "classify"

    def __init__(self, state: State, partition: int, partitions: int, outbox: Outbox) -> None:
        super().__init__(state, partition, partitions, outbox)
        self.tenants = Tenants(state)
        self.registered: Mapping[int, codec.Writer | str] = {}
        """The driver looks up a registry's schemas before it hands over a record that needs one."""

    def process(self, item: AnyItem) -> None:
        if isinstance(item, Entry):
            self._receive(item)
        elif isinstance(item, Command):
            self._apply_command(item)

    def _receive(self, entry: Entry) -> None:
        event, sent = None, len(self.outbox.items)
        try:
            event = _decode(entry.value, self.registered)
            if isinstance(event, Unreadable):
                self.reject(entry, event, event.code, event.message)
            else:
                check_event(event)
                self._route(entry, event)
        except InvalidEvent as error:
            self.reject(entry, event, error.code, error.message)
        except FATAL:
            raise
        except Exception as error:  # it would fail the same way for ever, and hold up its partition (L3)
            log.exception("a record from %r made a rule fail", entry.origin)
            del self.outbox.items[sent:]
            self.reject(entry, event, "internal_error", f"a rule failed on this record with {type(error).__name__}")

    def _route(self, entry: Entry, event: Attempt | Request) -> None:
        # Written anew: Avro readers differ in what they forgive, and bytes that ClickHouse refused would stop the sink.
        encoded = codec.encode(event)
        home = topics.partition_of(topics.entry_key(event), self.partitions)
        if home != self.partition:  # the producer partitions in its own way, which must not split a run
            self.send("classify", home, Entry(self.now, encoded, entry.origin, entry.reply_to))
        elif isinstance(event, Attempt):
            self.admit_attempt(event, self.tenants.policy(event.tenant), encoded, entry.reply_to)
        else:
            self.admit_request(as_ledgered(event), entry.reply_to)

    def admit_attempt(self, attempt: Attempt, policy: Policy, encoded: bytes, reply_to: str | None) -> None:
        event_key = attempt_key(attempt.tenant, attempt.run_id, attempt.step_id, attempt.attempt)
        content, first = content_hash(attempt), self.state.get(_SEEN + event_key, _hash)
        if first == content:
            return self._repeat(event_key, reply_to)
        run = recorded.RecordedTexts(self, run_key(attempt.tenant, attempt.run_id), int(policy.runs.idle_days * DAY))
        analysis = analyze_attempt(attempt, run, policy.for_text)
        graded = grade_attempt(attempt, analysis, policy, from_micros(self.now))
        if self.tenants.has_tombstones(attempt.tenant):  # before the conflict, whose rejection would keep the text
            self._refuse_erased(graded)
        if first:
            identity = f"run {attempt.run_id}, step {attempt.step_id}, attempt {attempt.attempt}"
            raise InvalidEvent("identity_conflict", f"{identity} is in the ledger with other content; the first stands")
        graded.draft.content_hash = content
        if attempt.inputs_from:
            self._sort_inputs(attempt, graded)
        if not (policy.semantic.enabled and doubts.ask_judge(self, graded, policy, event_key, reply_to)):
            emit_graded(self, graded, policy, event_key, reply_to)
        run.keep(analysis)
        self.state.put(_SEEN + event_key, content)
        return self.publish(topics.ADMITTED, attempt.run_id, Admission(content_hash=content, policy=policy.id), encoded)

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
            if self.state.get(_SEEN + event_key, _hash) is None:
                draft.blocking_inputs.append(step)
            elif step != attempt.compensates:
                graded.inputs.append(step)
        if draft.blocking_inputs:
            draft.reasons.append("input_unknown")

    def admit_request(self, request: Request, reply_to: str | None) -> None:
        event_key = request_key(request.tenant, request.request_id)
        content, first = content_hash(request), self.state.get(_SEEN + event_key, _hash)
        if first == content:
            return self._repeat(event_key, reply_to)
        if request.run_id and request.kind != "scores":  # an erasure waits for those, and they hold no text
            self.tenants.refuse_erased(request.tenant, "run", [request.run_id])
        if first:
            raise InvalidEvent("identity_conflict", f"request {request.request_id} is in the ledger with other content")
        fan_out(self, request, event_key, reply_to)
        self.state.put(_SEEN + event_key, content)
        self.expire_at(self.now + REQUEST_MEMORY, _SEEN + event_key)
        admission = Admission(content_hash=content, policy=self.tenants.policy(request.tenant).id)
        return self.publish(topics.REQUESTS, request.request_id, admission, codec.encode(request))

    def _repeat(self, event_key: bytes, reply_to: str | None) -> None:
        if reply_to:
            self.send("gate", self.partition, Repeat(self.now, event_key, reply_to))

    def reject(self, entry: Entry, event: codec.Event | None, code: str, cause: str) -> None:
        original, size = entry.value, len(entry.value)
        if isinstance(event, Unreadable):
            original, size = event.original, min(max(event.original_size, len(event.original)), 2**62)
        tenant = event.tenant[:MAX_ID_LENGTH] if event else ""
        rejection = Rejection(
            tenant=tenant,
            rejection_id=digest(f"{tenant}\0{code}\0".encode() + original),
            code=code[:64],
            message=f"{entry.origin}: {cause[:2000]}".removeprefix(": "),
            origin=entry.origin,
            run_id=(getattr(event, "run_id", None) or "")[:MAX_ID_LENGTH],
            original=b"" if code == "erased" else original[:MAX_KEPT_BYTES],
            original_size=size,
        )
        self.publish(topics.REJECTIONS, rejection.rejection_id, rejection)
        if entry.reply_to:
            self.outbox.replies.append((entry.reply_to, replace(rejection, original=b"")))

    def _apply_command(self, command: Command) -> None:
        """A change of policy or an erasure, which every partition gets."""
        if command.request.kind in ERASURES:
            self._erase(command)
        else:
            self.tenants.set_policy(command.tenant, command.request.text or "")
            self.send("gate", command.gate, SubResult(self.now, command.event_key, command.index))

    def _erase(self, command: Command) -> None:
        """The command follows this partition's earlier claims to WEIGH, so that none of them comes after it."""
        what, target = command.request.kind.removeprefix("erase_"), command.request.target or ""
        doubts.give_up(self, command.tenant)
        self.tenants.add_tombstone(command.tenant, what, target)
        if what == "run":
            recorded.forget_run(self, run_key(command.tenant, target))
        else:
            recorded.forget_texts(self, command.tenant, target)
        self.outbox.erased = True
        share = command.event_key + b"\0share"
        for partition in range(self.partitions):
            self.send(
                "weigh", partition, Command(self.now, command.tenant, share, self.partition, partition, command.request)
            )
        self.send("gate", self.partition, ErasureStart(self.now, share, self.partitions, None, command, self.marks()))

    def expire(self, key: bytes) -> None:
        if key.startswith(recorded.RUN):
            recorded.expire_run(self, key)
        else:
            super().expire(key)


def _decode(value: bytes, registered: Mapping[int, codec.Writer | str]) -> codec.Event:
    if not value.startswith(codec.current(Unreadable).header):
        check_size(len(value))
    event = codec.decode(value, registered)
    if not isinstance(event, Attempt | Request | Unreadable):
        raise InvalidEvent("unknown_schema", f"a {type(event).__name__} does not belong on the entry topic")
    return event
