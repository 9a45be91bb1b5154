"""Tells a lost result from a slow one, so that no event waits for ever (invariant 9).

Items are lost only when an operator accepts that Kafka deleted them. Age alone proves nothing: in a backlog, log time
jumps by days between two items. So when an event has waited long, the gate sends a barrier along the paths that its
sub-requests took, both directly and through its own CLASSIFY: to WEIGH, and through every CLASSIFY to that one's gate,
as an erasure goes. Each path keeps its order. What is still missing when all the barriers are back will never come.
"""

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.gate.pending import Pending, PendingEvents
from evidence_ledger.checks.stages.items import Barrier, BarrierPassed, Compact
from evidence_ledger.checks.stages.keys import SHARE, GateKeys
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas.times import SECOND

PATIENCE = 600 * SECOND
_MOST_EXAMINED = 2_000


class _Outstanding(Compact):
    """The barrier that is under way."""

    sent_at: int
    replies_missing: int
    under_way: list[bytes] = []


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
        if not self._stalled_since(now - PATIENCE):
            return
        barrier = Barrier(at=now, gate=stage.partition, sent_at=now)
        stage.send("classify", stage.partition, barrier)
        for partition in range(stage.partitions):
            stage.send("weigh", partition, barrier)
            stage.send("classify", partition, replace(barrier, is_broadcast=True))
        replies = 1 + 6 * stage.partitions  # this CLASSIFY; then each WEIGH, each CLASSIFY and each gate twice
        stage.state.put(GateKeys.BARRIER, _Outstanding(sent_at=now, replies_missing=replies))

    def let_pass(self, barrier: Barrier) -> None:
        """Tell the gate that sent it which erasures will yet get a result from here."""
        shares = [event_key for event_key in self._events.event_keys() if event_key.endswith(SHARE)]
        erasures = [share.removesuffix(SHARE) for share in shares]
        self._stage.send("gate", barrier.gate, BarrierPassed(self._stage.now, barrier.sent_at, erasures))

    def receive(self, reply: BarrierPassed) -> list[Pending]:
        """Returns the events of which a part is lost."""
        state = self._stage.state
        outstanding = state.get(GateKeys.BARRIER, _outstanding)
        if outstanding is None or outstanding.sent_at != reply.sent_at:
            return []
        outstanding.replies_missing -= 1
        outstanding.under_way += reply.under_way
        if outstanding.replies_missing:
            state.put(GateKeys.BARRIER, outstanding)
            return []
        state.delete(GateKeys.BARRIER)
        under_way = set(outstanding.under_way)
        overdue = self._stalled_since(outstanding.sent_at - PATIENCE)
        return [pending for pending in overdue if pending.event_key not in under_way]

    def _stalled_since(self, time: int) -> list[Pending]:
        examined = filter(None, map(self._events.load, self._events.event_keys(limit=_MOST_EXAMINED)))
        return [pending for pending in examined if pending.progressed_at < time and not pending.waits_only_for_others]
