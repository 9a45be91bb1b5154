"""A partition's status, judged from its progress over a window, after the rules of LinkedIn's Burrow. No I/O."""

from collections import deque
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

Status = Literal["ok", "falling_behind", "stalled", "stopped"]
STATUSES: tuple[Status, ...] = ("ok", "falling_behind", "stalled", "stopped")
"""From best to worst."""

WINDOW_SECONDS = 15.0
_COMMIT_SECONDS = 6.0
"""A reader that keeps up still seems this far behind, as it commits only every one to five seconds."""
_FORGET_SECONDS = 600.0


class Source(NamedTuple):
    """One partition of one stage's input."""

    stage: str
    topic: str
    partition: int


class LagSample(NamedTuple):
    """What the broker says of a source at one moment."""

    committed: int
    end: int
    records: int = 0
    seconds: float = 0.0
    """How long the oldest unread record has waited."""
    owner: str | None = None
    rebalancing: bool = False
    retention_seconds: float | None = None
    lost: int = 0


class PartitionLag(msgspec.Struct, kw_only=True, frozen=True):
    """How far one stage is behind on one partition: a row of `evidence lag`."""

    stage: str
    topic: str
    partition: int
    status: Status
    records_behind: int
    seconds_behind: float
    records_per_second: float | None
    """None in a monitor's first sample."""
    seconds_to_catch_up: float | None
    """None while the backlog does not shrink."""
    owner: str | None
    seconds_until_deletion: float | None
    """Before Kafka may delete the oldest unread record. None with nothing unread, or without a time limit."""
    records_lost: int
    """Kafka deleted them unread."""


class Progress:
    """One source's recent samples: those within the window, and the last one before it."""

    def __init__(self, source: Source, window_seconds: float = WINDOW_SECONDS) -> None:
        self._source = source
        self._window = window_seconds
        self._times: deque[float] = deque()
        self._samples: deque[LagSample] = deque()

    def add(self, now: float, sample: LagSample) -> PartitionLag:
        if self._is_outdated(now, sample):
            self._times.clear()
            self._samples.clear()
        self._times.append(now)
        self._samples.append(sample)
        while len(self._times) > 2 and now - self._times[1] >= self._window:
            self._times.popleft()
            self._samples.popleft()
        return PartitionLag(
            **self._source._asdict(),
            status=self._status(),
            records_behind=sample.records,
            seconds_behind=round(sample.seconds, 3),
            records_per_second=_rounded(self._rate()),
            seconds_to_catch_up=_rounded(self._time_to_catch_up()),
            owner=sample.owner,
            seconds_until_deletion=_rounded(_time_until_deletion(sample)),
            records_lost=sample.lost,
        )

    def _is_outdated(self, now: float, sample: LagSample) -> bool:
        """After a long pause, or a reset of the group's offsets, the earlier samples say nothing."""
        if not self._samples:
            return False
        return now - self._times[-1] > _FORGET_SECONDS or sample.committed < self._samples[-1].committed

    @property
    def conclusive(self) -> bool:
        """Whether the status is known already. Else it is `ok` only because the window is not full yet."""
        first = self._samples[0]
        last = self._samples[-1]
        gains = last.committed > first.committed and (last.records < first.records or last.seconds <= _COMMIT_SECONDS)
        return gains or self._was_empty or self._span >= self._window or self._status() != "ok"

    @property
    def _span(self) -> float:
        return self._times[-1] - self._times[0]

    @property
    def _was_empty(self) -> bool:
        return not all(sample.records for sample in self._samples)

    def _status(self) -> Status:
        first = self._samples[0]
        last = self._samples[-1]
        if last.lost or (last.records and last.owner is None and not last.rebalancing):
            return "stopped"
        if self._was_empty or self._span < self._window:
            return "ok"
        if last.committed == first.committed:
            return "stalled"
        if last.seconds > _COMMIT_SECONDS and self._backlog_grows():
            return "falling_behind"
        return "ok"

    def _backlog_grows(self) -> bool:
        """A backlog rises between commits and drops at each, so only its low points are compared."""
        backlog = [sample.records for sample in self._samples]
        half = len(backlog) // 2
        return min(backlog[half:]) > min(backlog[:half])

    def _rate(self) -> float | None:
        if not self._span:
            return None
        return (self._samples[-1].committed - self._samples[0].committed) / self._span

    def _time_to_catch_up(self) -> float | None:
        first = self._samples[0]
        last = self._samples[-1]
        rate = self._rate()
        if not last.records:
            return 0.0
        if not rate or self._status() == "stopped":
            return None
        gain = rate
        if last.seconds > _COMMIT_SECONDS:
            gain -= (last.end - first.end) / self._span
        if gain <= 0:
            return None
        return last.records / gain


def _time_until_deletion(sample: LagSample) -> float | None:
    if sample.lost:
        return 0.0
    if not sample.records or sample.retention_seconds is None:
        return None
    return max(0.0, sample.retention_seconds - sample.seconds)


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 1)


class StageLag(msgspec.Struct, kw_only=True, frozen=True):
    """Counts and rates are sums over the stage's partitions; the rest is that of the worst."""

    stage: str
    status: Status
    records_behind: int
    seconds_behind: float
    records_per_second: float
    seconds_until_deletion: float | None
    records_lost: int


def by_stage(partitions: Iterable[PartitionLag]) -> list[StageLag]:
    stages: dict[str, list[PartitionLag]] = {}
    for lag in partitions:
        stages.setdefault(lag.stage, []).append(lag)
    return [
        StageLag(
            stage=stage,
            status=max((lag.status for lag in lags), key=STATUSES.index),
            records_behind=sum(lag.records_behind for lag in lags),
            seconds_behind=max(lag.seconds_behind for lag in lags),
            records_per_second=round(sum(lag.records_per_second or 0.0 for lag in lags), 1),
            seconds_until_deletion=min(
                (lag.seconds_until_deletion for lag in lags if lag.seconds_until_deletion is not None), default=None
            ),
            records_lost=sum(lag.records_lost for lag in lags),
        )
        for stage, lags in stages.items()
    ]
