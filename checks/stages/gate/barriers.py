"""Tells a lost result from a slow one, so that no event waits for ever (invariant 9).

Items are lost only when an operator accepts that Kafka deleted them. Age alone proves nothing: in a backlog, log time
jumps by days between two items. So when an event has waited long, the gate sends a barrier along the paths that its
sub-requests took, through CLASSIFY and directly to WEIGH. Each path keeps its order. What is still missing when all
the barriers are back will never come.
"""

import msgspec

from evidence_ledger.checks.stages.gate.pending import Pending, PendingEvents
from evidence_ledger.checks.stages.items import Barrier, BarrierPassed, Compact, RequestStart
from evidence_ledger.checks.stages.keys import GateKeys
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas.commands import KINDS, Route
from evidence_ledger.schemas.times import DAY, SECOND

PATIENCE = 600 * SECOND
_MOST_EXAMINED = 2_000
# A policy or an erasure passes other partitions' CLASSIFY and GATE, where no barrier follows it.
_BROADCAST_PATIENCE = DAY
_BROADCAST_BARRIERS = 3


class _Outstanding(Compact):
    """The barrier that is under way."""

    sent_at: int
    replies_missing: int
    waiting_for_judge: list[bytes] = []


_outstanding = msgspec.msgpack.Decoder(_Outstanding)


class Barriers:
    """One gate's barriers. At most one is under way."""

    def __init__(self, stage: Stage, events: PendingEvents) -> None:
        self._stage = stage
        self._events = events

    def send_if_overdue(self, now: int) -> None:
        stage = self._stage
        outstanding = stage.state.get(GateKeys.BARRIER, _outstanding)
        if outstanding and outstanding.sent_at > now - PATIENCE:  # an older one may itself be lost
            return
        if not self._incomplete_since(now - PATIENCE):
            return
        barrier = Barrier(at=now, gate=stage.partition, sent_at=now)
        stage.send("classify", stage.partition, barrier)
        for partition in range(stage.partitions):
            stage.send("weigh", partition, barrier)
        stage.state.put(GateKeys.BARRIER, _Outstanding(sent_at=now, replies_missing=1 + 2 * stage.partitions))

    def receive(self, reply: BarrierPassed) -> list[Pending]:
        """Returns the events of which a part is lost."""
        state = self._stage.state
        outstanding = state.get(GateKeys.BARRIER, _outstanding)
        if outstanding is None or outstanding.sent_at != reply.sent_at:
            return []
        outstanding.replies_missing -= 1
        outstanding.waiting_for_judge += reply.waiting_for_judge
        if outstanding.replies_missing:
            state.put(GateKeys.BARRIER, outstanding)
            return []
        state.delete(GateKeys.BARRIER)
        waiting_for_judge = set(outstanding.waiting_for_judge)
        lost = []
        for pending in self._incomplete_since(outstanding.sent_at - PATIENCE):
            if pending.event_key not in waiting_for_judge:
                pending.overdue += 1
                self._events.save(pending)
                if not self._may_still_come(pending):
                    lost.append(pending)
        return lost

    def _incomplete_since(self, time: int) -> list[Pending]:
        examined = filter(None, map(self._events.load, self._events.event_keys(limit=_MOST_EXAMINED)))
        return [pending for pending in examined if pending.progressed_at < time and not pending.has_all_results]

    def _may_still_come(self, pending: Pending) -> bool:
        start = pending.start()
        if not isinstance(start, RequestStart) or KINDS[start.request.kind].route is not Route.EVERY_CLASSIFY:
            return False
        return pending.overdue < _BROADCAST_BARRIERS or pending.progressed_at > self._stage.now - _BROADCAST_PATIENCE
