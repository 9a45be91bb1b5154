"""Closes the runs that have been idle for longer than their policy's horizon, so that state stays bounded.

A closed run leaves one marker of a fixed size. The marker is all that keeps a late attempt from getting a second
verdict, so it is written before anything is deleted, and it stays whatever the policy says later.
"""

import msgspec

from evidence_ledger.checks.stages.classify import recorded
from evidence_ledger.checks.stages.classify.grounds import RunGrounds
from evidence_ledger.checks.stages.classify.tenants import Tenants
from evidence_ledger.checks.stages.items import CloseRun, Compact
from evidence_ledger.checks.stages.keys import ClassifyKeys, hashed_run_key, run_key, run_of
from evidence_ledger.checks.stages.stage import KEYS_AT_A_TIME, Stage
from evidence_ledger.schemas.requests import ALL_TENANTS

_KEPT_FOR_EACH_ATTEMPT = (ClassifyKeys.CONTENT_HASH, ClassifyKeys.RENUMBERED, ClassifyKeys.LAST_NUMBER)


class _OpenRun(Compact):
    """A run that may yet be closed."""

    active_at: int
    next_review: int = 0
    """The time of its one expiry that counts. A change of policy may have left others."""


_CLOSED = True
_run: msgspec.msgpack.Decoder[_OpenRun | bool] = msgspec.msgpack.Decoder(_OpenRun | bool)


class Horizon:
    """The open and the closed runs of one partition."""

    def __init__(self, stage: Stage, tenants: Tenants) -> None:
        self._stage = stage
        self._state = stage.state
        self._tenants = tenants

    def is_closed(self, run: bytes) -> bool:
        """By log time as well as by the marker, so that the answer does not depend on how far the sweep has come."""
        known = self._state.get(_key(run), _run)
        if not isinstance(known, _OpenRun):
            return known is _CLOSED
        horizon = self._horizon_of(run)
        return horizon is not None and self._is_past(known, horizon)

    def note_activity(self, run: bytes) -> None:
        """The run's idle time starts again."""
        key = _key(run)
        known = self._state.get(key, _run)
        if isinstance(known, _OpenRun):  # also while no horizon is set, as one may be set again
            known.active_at = self._stage.now
            self._state.put(key, known)
        else:
            self._adopt(run, self._stage.now)

    def _is_past(self, known: _OpenRun, horizon: int) -> bool:
        return known.active_at + horizon < self._stage.now

    def _schedule(self, run: bytes, known: _OpenRun, horizon: int) -> None:
        known.next_review = known.active_at + horizon
        self._state.put(_key(run), known)
        self._stage.expire_at(known.next_review, ClassifyKeys.RUN_REVIEW + run)

    def _horizon_of(self, run: bytes) -> int | None:
        tenant, _ = run_of(run)
        return self._tenants.policy(tenant).runs.horizon

    def review(self, run: bytes) -> None:
        """Close the run if it has been idle, or go on clearing it if it is closed."""
        known = self._state.get(_key(run), _run)
        if known is _CLOSED:
            self._clear(run)
        if not isinstance(known, _OpenRun) or known.next_review >= self._stage.now:
            return
        horizon = self._horizon_of(run)
        if horizon:
            self._close_or_schedule(run, known, horizon)
        else:
            self._state.delete(_key(run))

    def _close_or_schedule(self, run: bytes, known: _OpenRun, horizon: int) -> None:
        if self._is_past(known, horizon):
            self._close(run)
        else:
            self._schedule(run, known, horizon)

    def _close(self, run: bytes) -> None:
        stage = self._stage
        self._state.put(_key(run), _CLOSED)
        # It follows the run's last repeat to the gate, which can therefore still answer that.
        stage.send("gate", stage.partition, CloseRun(stage.now, run))
        recorded.forget_run(stage, run)
        RunGrounds(stage, run).forget()
        self._clear(run)

    def _clear(self, run: bytes) -> None:
        for prefix in _KEPT_FOR_EACH_ATTEMPT:
            keys = self._state.keys(prefix + run, KEYS_AT_A_TIME)
            for key in keys:
                self._state.delete(key)
            if len(keys) == KEYS_AT_A_TIME:
                self._stage.continue_soon(ClassifyKeys.RUN_REVIEW + run)

    def start_walk(self, tenant: str) -> None:
        """Have a new horizon reach the runs that are there already."""
        self._stage.continue_soon(ClassifyKeys.RUN_WALK + tenant.encode() + b"\0")

    def walk(self, progress: bytes) -> None:
        """Schedule the next few runs. One that had no horizon before counts as active when it got one."""
        tenant, _, start = progress.partition(b"\0")
        prefix = ClassifyKeys.CONTENT_HASH
        if tenant != ALL_TENANTS.encode():
            prefix += tenant + b"\0"
        keys = self._state.keys(prefix, KEYS_AT_A_TIME, start=ClassifyKeys.CONTENT_HASH + start)
        names = dict.fromkeys(run_of(key.removeprefix(ClassifyKeys.CONTENT_HASH)) for key in keys)
        for owner, run_id in names:
            if run_id:  # a request has none
                self._adopt(run_key(owner, run_id), self._tenants.policy_set_at(owner))
        if len(keys) == KEYS_AT_A_TIME:
            after_last_run = run_key(*list(names)[-1]) + b"\xff"  # UTF-8 has no such byte
            self._stage.continue_soon(ClassifyKeys.RUN_WALK + tenant + b"\0" + after_last_run)

    def _adopt(self, run: bytes, active_at: int) -> None:
        horizon = self._horizon_of(run)
        if not horizon:
            return
        known = self._state.get(_key(run), _run) or _OpenRun(active_at)
        if isinstance(known, _OpenRun):
            self._close_or_schedule(run, known, horizon)


def _key(run: bytes) -> bytes:
    return ClassifyKeys.RUN_MARKER + hashed_run_key(run)
