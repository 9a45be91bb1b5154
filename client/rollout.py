"""What a fleet needs while it comes to trust the gate: to only observe, or to go on when the ledger is down."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from evidence_ledger.client.backlog import Backlog
from evidence_ledger.client.errors import is_final
from evidence_ledger.client.transport import Transport
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt

LET_THROUGH = "let_through"
"""The reason in a stand-in verdict."""


@dataclass(frozen=True)
class LetThrough:
    """What one connection has let go on without a verdict."""

    observed: int
    """Steps, in observe mode."""
    unreachable: int
    """Steps, because the ledger did not answer."""
    waiting: int
    """Events that the ledger does not have yet."""
    dropped: int
    """Events that it will never get, as the buffer was full, the connection was closed or it refused them."""


class Rollout:
    """Lets steps go on without a verdict, marks them so, and counts them."""

    def __init__(self, transport: Transport, *, observe: bool, fail_open: bool) -> None:
        self.observe = observe
        self.fail_open = fail_open
        self.backlog = Backlog(transport)
        self._steps = 0
        self._emitted: dict[Future[None], list[Event]] = {}
        """Under `fail_open`, the events of each delivery that is under way, oldest first."""
        self._lock = threading.RLock()

    @property
    def skips_gate(self) -> bool:
        return self.observe or self.backlog.is_outage

    def let_through(self, events: Sequence[Event]) -> Verdict:
        """The last event is the step that would have waited."""
        *earlier, step = events
        if isinstance(step, Attempt):
            step = replace(step, let_through="observed" if self.observe else "unreachable")
        self.backlog.add([*earlier, step])
        return self._stand_in(step)

    def let_through_unanswered(self, events: Sequence[Event], step: Attempt) -> Verdict:
        """The ledger may have the step already, and would refuse it with a mark.

        So the mark follows as a note.
        """
        note = Attempt(
            tenant=step.tenant,
            run_id=step.run_id,
            step_id=f"let-through-{digest(step.step_id.encode())[:20]}",
            attempt=step.attempt,
            parent_step_id=step.step_id,
            let_through="unanswered",
        )
        self._begin_outage([*events, note])
        return self._stand_in(step)

    def keep_until_delivered(self, event: Event, delivery: Future[None]) -> None:
        with self._lock:
            is_new = delivery not in self._emitted
            self._emitted.setdefault(delivery, []).append(event)
        if is_new:
            delivery.add_done_callback(self.settle)

    def settle(self, delivery: Future[None]) -> None:
        """Forget the events of a delivery that has ended, or have them sent again."""
        error = delivery.exception()
        with self._lock:
            if error is None or is_final(error):
                self._emitted.pop(delivery, None)
            elif delivery in self._emitted:
                with suppress(LedgerError):  # closed meanwhile
                    self._begin_outage([])

    def _begin_outage(self, events: Sequence[Event]) -> None:
        """What is under way goes first.

        If it went in when its delivery fails, later steps would be ahead of it.
        """
        with self._lock:
            earlier = [event for emitted in self._emitted.values() for event in emitted]
            self._emitted.clear()
            self.backlog.add([*earlier, *events], begins_outage=True)

    def _stand_in(self, step: Event) -> Verdict:
        with self._lock:
            self._steps += 1
        if not isinstance(step, Attempt):
            step = Attempt(tenant=step.tenant, run_id="", step_id="")
        return stand_in_verdict(step)

    def counts(self) -> LetThrough:
        return LetThrough(
            observed=self._steps if self.observe else 0,
            unreachable=0 if self.observe else self._steps,
            waiting=len(self.backlog),
            dropped=self.backlog.dropped,
        )


def stand_in_verdict(step: Attempt) -> Verdict:
    """For the caller alone. The ledger records the verdict that the step really gets."""
    return Verdict(
        tenant=step.tenant,
        run_id=step.run_id,
        step_id=step.step_id,
        attempt=step.attempt,
        verdict="unchecked",
        reasons=[LET_THROUGH],
    )
