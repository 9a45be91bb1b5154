"""The third stage. An event waits here until its results are in and the events that it follows are answered.

Where an answer depends on more than the first results, the gate asks WEIGH again and waits for that too. So a
failed attempt's verdict goes out only after memory has taken note of the failure (F5).
"""

from collections import deque
from functools import partial

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.identity.ids import owner_of
from evidence_ledger.checks.stages.classify.requests import ABOUT_A_CHAIN
from evidence_ledger.checks.stages.gate import outcomes
from evidence_ledger.checks.stages.gate.archive import Archive
from evidence_ledger.checks.stages.gate.chains import MAX_CHAIN, MAX_DEPTH
from evidence_ledger.checks.stages.gate.verdicts import decide, fail_internally, what_it_gave
from evidence_ledger.checks.stages.items import (
    AnyItem,
    AnyStart,
    AttemptStart,
    Awaited,
    Compact,
    ErasureStart,
    GatherStart,
    Lookup,
    Repeat,
    RequestStart,
    SubResult,
    WithdrawSupport,
)
from evidence_ledger.checks.stages.keys import attempt_key, run_key
from evidence_ledger.checks.stages.stage import Outbox, Stage, contained
from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import Outcome, Verdict

_PENDING = b"p"


class Pending(Compact):
    event_key: bytes
    start: AnyStart | None = None
    results: list[SubResult] = []
    expected: int = 0
    rounds: int = 0
    """How often the gate has asked WEIGH again."""
    follows: int = 0
    """How many unanswered events it waits for."""
    followers: list[bytes] = []
    reply_to: list[str] = []
    awaited: bool = False


_pending = msgspec.msgpack.Decoder(Pending)


class Gate(Stage):
    name = "gate"

    def __init__(self, state: State, partition: int, partitions: int, outbox: Outbox) -> None:
        super().__init__(state, partition, partitions, outbox)
        self._archive = Archive(self)

    def process(self, item: AnyItem) -> None:
        if isinstance(item, Repeat):
            return self._repeat(item)
        assert isinstance(item, SubResult | Awaited | GatherStart)
        pending = self._load(item.event_key) or Pending(item.event_key)
        if isinstance(item, SubResult):
            pending.results.append(item)
        elif isinstance(item, Awaited):
            pending.awaited = True
        else:
            self._open(pending, item)
        return self._complete_ready(pending)

    def _load(self, event_key: bytes) -> Pending | None:
        return self.state.get(_PENDING + event_key, _pending)

    def _save(self, pending: Pending) -> None:
        self.state.put(_PENDING + pending.event_key, pending)

    def _open(self, pending: Pending, start: AnyStart) -> None:
        pending.start, pending.expected = start, start.results
        if start.reply_to:
            pending.reply_to.append(start.reply_to)
        for event_key in self._predecessors(start):
            if (earlier := self._load(event_key)) and (earlier.start or earlier.awaited):
                earlier.followers.append(pending.event_key)
                pending.follows += 1
                self._save(earlier)

    def _predecessors(self, start: AnyStart) -> list[bytes]:
        if isinstance(start, AttemptStart):
            return _input_keys(start) if start.inputs else []
        if isinstance(start, ErasureStart):  # attempts under way still hold text
            tenant = _PENDING + f"{start.command.tenant}\0".encode()
            return [key[1:] for key in self.state.keys(tenant) if not key.startswith(tenant + b"\0")]
        return []

    def _complete_ready(self, first: Pending) -> None:
        ready = deque([first])
        while ready:
            pending = ready.popleft()
            waits = pending.start is None or pending.follows or len(pending.results) < pending.expected
            if waits or not self._answer(pending):
                self._save(pending)
                continue
            self.state.delete(_PENDING + pending.event_key)
            for follower in filter(None, map(self._load, pending.followers)):
                follower.follows -= 1
                self._save(follower)
                if not follower.follows:
                    ready.append(follower)

    def _answer(self, pending: Pending) -> bool:
        """False when it has asked WEIGH again instead."""
        start = pending.start
        if isinstance(start, AttemptStart):
            return self._answer_attempt(pending, start)
        pending.results.sort(key=lambda result: result.index)
        if isinstance(start, RequestStart):
            return self._answer_request(pending, start)
        assert start is not None
        return self._erase(pending, start)

    def _ask(self, pending: Pending, sub_requests: list[Lookup] | list[WithdrawSupport]) -> bool:
        for sub_request in sub_requests:
            sub_request.index, pending.expected = pending.expected, pending.expected + 1
            target = sub_request.target if isinstance(sub_request, Lookup) else sub_request.claim_id
            self.send("weigh", owner_of(target, self.partitions), sub_request)
        pending.rounds += 1
        return bool(sub_requests)

    def _withdrawals(self, event_key: bytes, verdict: Verdict, erased_run: str | None = None) -> list[WithdrawSupport]:
        sub_request, failed = (self.now, verdict.tenant, event_key, self.partition, 0), verdict.verdict == "failed"
        return [
            WithdrawSupport(*sub_request, claim.claim_id, erased_run, failed, *what_it_gave(verdict, claim))
            for claim in verdict.claims
        ]

    def _answer_attempt(self, pending: Pending, start: AttemptStart) -> bool:
        verdict = start.draft
        if not pending.rounds:
            memory_knows = bool(verdict.reasons)  # CLASSIFY saw it fail, and said so with each claim
            inputs = zip(start.inputs, map(self._archive.kept, _input_keys(start)), strict=True)
            with contained(pending.event_key, partial(fail_internally, verdict)):
                decide(start, pending.results, [step for step, kept in inputs if kept is None or kept.failed])
            news = verdict.verdict == "failed" and not memory_knows
            if news and self._ask(pending, self._withdrawals(pending.event_key, verdict)):
                return False
        self.publish(topics.VERDICTS, verdict.run_id, verdict)
        self._archive.keep_verdict(pending.event_key, verdict)
        self._reply(pending, verdict)
        return True

    def _answer_request(self, pending: Pending, start: RequestStart) -> bool:
        request, chain = start.request, None
        if request.kind in ABOUT_A_CHAIN:
            chain = outcomes.chain_of(self, request, pending.results)
            broken = any(result.refused for result in pending.results)
            room = 0 if broken or pending.rounds >= MAX_DEPTH else max(0, MAX_CHAIN - len(chain.known))
            sub_request = (self.now, request.tenant, pending.event_key, self.partition, 0)
            if self._ask(pending, [Lookup(*sub_request, name) for name in chain.unknown()[:room]]):
                return False
        told = outcomes.conclude(self, start, pending.results, chain)
        outcome = replace(told, standings=[replace(standing, text=None) for standing in told.standings])
        self.publish(topics.OUTCOMES, request.request_id, outcome)
        self._archive.keep_outcome(pending.event_key, outcome)
        self._reply(pending, replace(outcome, standings=told.standings))
        return True

    def _erase(self, pending: Pending, start: ErasureStart) -> bool:
        command = start.command
        target = command.request.target or ""
        if command.request.kind != "erase_run":
            self._archive.erase_quotes(command.tenant, target)
        elif not pending.rounds:
            verdicts = self._archive.erase_run(run_key(command.tenant, target))
            if self._ask(pending, [each for v in verdicts for each in self._withdrawals(pending.event_key, v, target)]):
                return False
        self.outbox.erased = True
        marks = [*start.marks, *self.marks(), *(mark for result in pending.results for mark in result.marks)]
        refused = next((result.refused for result in pending.results if result.refused), None)
        done = SubResult(self.now, command.event_key, command.index, refused=refused, marks=outcomes.furthest(marks))
        self.send("gate", command.gate, done)
        return True

    def _reply(self, pending: Pending, answer: Verdict | Outcome) -> None:
        for position, reply_to in enumerate(pending.reply_to):
            self.outbox.replies.append((reply_to, _again(answer) if position else answer))

    def _repeat(self, repeat: Repeat) -> None:
        if pending := self._load(repeat.event_key):
            pending.reply_to.append(repeat.reply_to)
            self._save(pending)
        elif answer := self._archive.answer(repeat.event_key):
            self.outbox.replies.append((repeat.reply_to, _again(answer)))


def _input_keys(start: AttemptStart) -> list[bytes]:
    draft = start.draft
    return [attempt_key(draft.tenant, draft.run_id, step.step_id, step.attempt) for step in start.inputs]


def _again(answer: Verdict | Outcome) -> Verdict | Outcome:
    """Leave to dispatch is given once, even to the same request (A4)."""
    if isinstance(answer, Outcome) and answer.kind == "execute" and not answer.refused:
        return replace(answer, refused="replayed", message="the plan has been dispatched before")
    return answer
