"""What a fleet needs while it comes to trust the gate: to only observe, or to go on when the ledger is down."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from evidence_ledger.client.backlog import Backlog
from evidence_ledger.client.transport import Transport
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.events import Attempt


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
    """Events that it will never get, as the buffer was full or the connection was closed."""


class Rollout:
    """Lets steps go on without a verdict, marks them so, and counts them."""

    def __init__(self, transport: Transport, *, observe: bool, fail_open: bool) -> None:
        self.observe = observe
        self.fail_open = fail_open
        self.backlog = Backlog(transport)
        self._steps = 0
        self._lock = threading.Lock()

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
        """The ledger may have the step already, and would refuse it with a mark. So the mark follows as a note."""
        note = Attempt(
            tenant=step.tenant,
            run_id=step.run_id,
            step_id=f"let-through-{digest(step.step_id.encode())[:20]}",
            attempt=step.attempt,
            parent_step_id=step.step_id,
            let_through="unanswered",
        )
        self.backlog.add([*events, note], begins_outage=True)
        return self._stand_in(step)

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


LET_THROUGH = "let_through"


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
