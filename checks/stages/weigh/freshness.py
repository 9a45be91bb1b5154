"""Watches, source checks and reports from use (F1 to F3, F6). None of them changes a level."""

from datetime import datetime

import msgspec

from evidence_ledger.checks.stages.items import NEVER, Compact, Usability
from evidence_ledger.checks.stages.keys import WeighKeys
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.schemas.commands import RecordCheck, Report, Watch
from evidence_ledger.schemas.times import SECOND, to_micros

_LOG_TIME_STEP = 1_000  # log time is cut to milliseconds, the host's time is not
_BLOCKS = {"changed": "source_changed", "unavailable": "source_unavailable"}


class Guard(Compact):
    """The watch on one claim or skill, its latest check, and whether it proved wrong."""

    max_age: int | None = None
    watched_at: int = NEVER
    verifier: str | None = None
    result: str | None = None
    checked_at: int = NEVER
    proved_wrong_at: int | None = None
    revision: int = 0
    """Rises with whatever blocks, so that a later confirmation does not revive a plan made before (A3)."""

    @property
    def confirmed(self) -> bool:
        return self.result == "confirmed" and self.checked_at >= self.watched_at

    @property
    def due_at(self) -> int | None:
        if self.max_age is None:
            return None
        return self.checked_at + self.max_age if self.confirmed else max(self.checked_at, self.watched_at)

    def withheld(self, now: int) -> str | None:
        if self.proved_wrong_at is not None:
            return "failed"
        if self.result in _BLOCKS and self.checked_at >= self.watched_at:
            return _BLOCKS[self.result]
        if self.due_at is None:
            return None
        if not self.confirmed:
            return "needs_check"
        return "stale" if now >= self.due_at else None

    def apply(self, command: Watch | RecordCheck | Report, now: int) -> None:
        at = _time_of(command.observed_at, self, now)
        match command:
            case Watch():
                _watch(self, command, at)
            case RecordCheck():
                _check(self, command.result, at)
            case Report():
                _report(self, command.result, at)


_guard = msgspec.msgpack.Decoder(Guard)
_text = msgspec.msgpack.Decoder(str)


def add_guard(memory: Memory, usability: Usability) -> None:
    guard = memory.state.get(memory.key(WeighKeys.GUARD, usability.id), _guard)
    if guard is None:
        return
    usability.withheld_by_guard = guard.withheld(memory.stage.now)
    usability.withheld = usability.withheld or usability.withheld_by_guard
    usability.revision = guard.revision
    usability.verifier = guard.verifier
    due_at = guard.due_at
    if due_at is not None:
        usability.watched = True
        usability.good_until = min(due_at, usability.good_until or due_at)


def update_guard(memory: Memory, command: Watch | RecordCheck | Report) -> None:
    guard = _load(memory, command.target)
    if guard.due_at is not None:
        memory.state.delete(_due_key(memory, guard.due_at, command.target))
    guard.apply(command, memory.stage.now)
    _save(memory, command.target, guard)


def resume_guard(memory: Memory, claim_id: str) -> None:
    """After a reinstatement: the watch falls due again, and a plan from before the retraction stays spoilt (A3)."""
    guard = _load(memory, claim_id)
    guard.revision += 1
    _save(memory, claim_id, guard)


def _load(memory: Memory, target: str) -> Guard:
    return memory.state.get(memory.key(WeighKeys.GUARD, target), _guard) or Guard()


def _save(memory: Memory, target: str, guard: Guard) -> None:
    if guard.due_at is not None:
        memory.state.put(_due_key(memory, guard.due_at, target), target)
    memory.state.put(memory.key(WeighKeys.GUARD, target), guard)


def _time_of(observed_at: datetime | None, guard: Guard, now: int) -> int:
    """No host can date a request in the future. An undated one is newer than all that came before it."""
    if observed_at is None:
        return max(now, guard.checked_at + 1, guard.watched_at, guard.proved_wrong_at or 0)
    return max(0, min(to_micros(observed_at), now + _LOG_TIME_STEP))


def _watch(guard: Guard, watch: Watch, at: int) -> None:
    guard.max_age = round(watch.seconds * SECOND)
    guard.verifier = watch.verifier
    guard.watched_at = max(at, guard.watched_at)
    if guard.checked_at >= guard.watched_at:  # clocks differ, but a check from before the watch must not count
        guard.result = None
    guard.revision += 1


def _check(guard: Guard, result: str, at: int) -> None:
    if at < guard.checked_at or (at == guard.checked_at and guard.result in _BLOCKS):
        return
    guard.result = result
    guard.checked_at = at
    if result in _BLOCKS:
        guard.revision += 1
    elif guard.proved_wrong_at is not None and at >= guard.proved_wrong_at:
        guard.proved_wrong_at = None


def _report(guard: Guard, result: str, at: int) -> None:
    if result == "failed":
        guard.proved_wrong_at = max(at, guard.proved_wrong_at or 0)
        guard.revision += 1


def _due_key(memory: Memory, due_at: int, target: str) -> bytes:
    return memory.key(WeighKeys.DUE, "") + due_at.to_bytes(8) + target.encode()


def due(memory: Memory, limit: int) -> list[tuple[bytes, str]]:
    """The watches that need a check, longest overdue first, each with the key that ends its listing."""
    horizon = _due_key(memory, memory.stage.now + _LOG_TIME_STEP, "")
    keys = [key for key in memory.state.keys(memory.key(WeighKeys.DUE, ""), limit) if key < horizon]
    return [(key, memory.state.get(key, _text) or "") for key in keys]
