"""The third stage. An event waits here until its results are in and the events that it follows are answered."""

from collections import deque
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from evidence_ledger.checks.stages.gate.answers import Answers, input_keys, repeated
from evidence_ledger.checks.stages.gate.archive import Archive
from evidence_ledger.checks.stages.gate.barriers import Barriers
from evidence_ledger.checks.stages.gate.pending import Pending, PendingEvents
from evidence_ledger.checks.stages.items import (
    LIMIT_EXCEEDED,
    LOST,
    AnyItem,
    AnyStart,
    AttemptStart,
    Awaited,
    Barrier,
    BarrierPassed,
    CloseRun,
    ErasureStart,
    ForgetRequest,
    GatherStart,
    Repeat,
    SubResult,
)
from evidence_ledger.checks.stages.keys import GateKeys, attempt_of, run_key, run_of
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.stage import Stage, refusal_for
from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas.times import DAY, SECOND

_MINUTE = 60 * SECOND


class Gate(Stage):
    """Gathers the results of each event, and gives its one answer. It is partitioned by run."""

    name = "gate"

    def __init__(self, state: State, partition: int, partitions: int, outbox: Outbox) -> None:
        super().__init__(state, partition, partitions, outbox)
        self._events = PendingEvents(state)
        self._archive = Archive(self)
        self._answers = Answers(self, self._archive)
        self._barriers = Barriers(self, self._events)
        self._ready: deque[bytes] = deque()
        """Events to look at before the next item. One may turn out not to be ready after all."""

    def apply(self, item: AnyItem) -> None:
        super().apply(item)
        self._complete_ready(self._answers.answer)

    def set_aside(self, item: AnyItem, cause: str) -> None:
        """It may have been the making of an answer that ended the process, so what is ready now only fails."""
        super().set_aside(item, cause)
        self._complete_ready()

    def sweep(self) -> None:
        super().sweep()
        if self.now >= self.meta.next_barrier:
            self.meta.next_barrier = self.now + _MINUTE
            self.contain(self._barriers.send_if_overdue, self.now)

    def expire(self, key: bytes) -> None:
        if key.startswith(GateKeys.CLOSING):
            self._close_run(key.removeprefix(GateKeys.CLOSING))
        elif key.startswith(GateKeys.OUTCOME):
            self._forget_request(key.removeprefix(GateKeys.OUTCOME))
        else:
            super().expire(key)

    def _close_run(self, start: bytes) -> None:
        """Drop a closed run's verdicts, from the event key `start` on."""
        run = run_key(*run_of(start))
        if self._events.event_keys(run, limit=1):  # in a backlog; it may need the verdicts of its inputs
            self.expire_at(self.now + _MINUTE, GateKeys.CLOSING + start)
            return
        rest = self._archive.close_run(run, start)
        if rest:
            self.continue_soon(GateKeys.CLOSING + rest)

    def _forget_request(self, event_key: bytes) -> None:
        if self._events.load(event_key):  # in a backlog; its outcome is yet to be stored
            self.expire_at(self.now + DAY, GateKeys.OUTCOME + event_key)
        else:
            self._archive.forget_outcome(event_key)

    def process(self, item: AnyItem) -> None:
        if isinstance(item, Repeat):
            self._repeat(item)
        elif isinstance(item, CloseRun):
            self._close_run(item.run)
        elif isinstance(item, ForgetRequest):
            self._forget_request(item.event_key)
        elif isinstance(item, Barrier):
            self._barriers.let_pass(item)
        elif isinstance(item, BarrierPassed):
            for pending in self._barriers.receive(item):
                self._write_off(pending)
        else:
            assert isinstance(item, SubResult | Awaited | GatherStart)
            pending = self._gather(item)
            if isinstance(item, GatherStart):
                for earlier in self._predecessors(item):
                    self._events.follow(pending, earlier)

    def fail(self, item: AnyItem, error: Exception) -> None:
        if isinstance(item, SubResult):
            self._gather(SubResult(item.at, item.event_key, item.index, refused=LOST))
        elif isinstance(item, GatherStart):
            self._gather(item).is_faulty = True
        elif isinstance(item, Awaited):  # or a resend would find nothing to wait for
            self._gather(item)
        elif isinstance(item, CloseRun):
            self.expire_at(self.now + DAY, GateKeys.CLOSING + item.run)
        elif isinstance(item, ForgetRequest):
            self.expire_at(self.now + DAY, GateKeys.OUTCOME + item.event_key)

    def _gather(self, item: SubResult | Awaited | AnyStart) -> Pending:
        pending = self._events.load(item.event_key) or Pending(item.event_key)
        pending.progressed_at = self.now
        if isinstance(item, SubResult):
            pending.add_result(self._within_limit(item, pending))
        elif isinstance(item, Awaited):
            pending.awaited = True
        else:
            pending.set_start(item)
            pending.expected = item.results
            if item.reply_to:
                pending.reply_to.append(item.reply_to)
        self._events.save(pending)
        if pending.has_all_results:
            self._ready.append(pending.event_key)
        return pending

    def _within_limit(self, result: SubResult, pending: Pending) -> SubResult:
        """A request may name a thousand claims, each with a thousand dependencies."""
        if result.usable and pending.gathered_bytes > self.meta.message_size.kept:
            return replace(result, usable=[], refused=LIMIT_EXCEEDED)
        return result

    def _predecessors(self, start: AnyStart) -> list[bytes]:
        if isinstance(start, AttemptStart):
            return input_keys(start)
        if isinstance(start, ErasureStart):  # attempts under way still hold text
            of_tenant = self._events.event_keys(f"{start.command.tenant}\0".encode())
            return [event_key for event_key in of_tenant if attempt_of(event_key)]
        return []

    def _write_off(self, pending: Pending) -> None:
        """Stand in for what was lost, so that the event fails and those behind it go on."""
        self.outbox.faults.append("lost")
        self._events.join(pending)
        pending.is_written_off = True
        arrived = {result.index for result in pending.results()}
        for index in range(pending.expected):
            if index not in arrived:
                pending.add_result(SubResult(self.now, pending.event_key, index, refused=LOST))
        self._events.save(pending)
        self._ready.append(pending.event_key)

    def _complete_ready(self, *best: Callable[[Pending], bool]) -> None:
        """Each event is contained on its own. A fault in one way to answer it leads to the next, plainer way."""
        answers = self._answers
        while self._ready:
            event_key = self._ready.popleft()
            error = None
            for way in (*best, answers.fail, answers.fail_at_once, answers.fail_without_start):
                error = self.contain(partial(self._complete, way, error), event_key)
                if error is None:
                    break

    def _complete(self, way: Callable[[Pending], bool], earlier: Exception | None, event_key: bytes) -> None:
        pending = self._events.load(event_key)
        if pending is None or not pending.is_ready:
            return
        self._events.join(pending)
        if earlier:
            pending.failure = refusal_for(earlier)
        if way(pending):
            self._ready += self._events.remove(pending)
        else:
            self._events.save(pending)

    def _repeat(self, repeat: Repeat) -> None:
        pending = self._events.load(repeat.event_key)
        if pending:
            pending.reply_to.append(repeat.reply_to)
            self._events.save(pending)
            return
        answer = self._archive.answer(repeat.event_key)
        if answer:
            self.outbox.replies.append((repeat.reply_to, repeated(answer)))
