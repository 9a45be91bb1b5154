"""A status comes from progress, never from the size of the backlog."""

import pytest

from evidence_ledger.streams.lag import by_stage
from evidence_ledger.streams.lag.progress import LagSample, Progress, Source

SOURCE = Source("classify", "evidence.attempts", 0)


def sample(committed, end, seconds=60, **fields):
    waiting = end > committed
    return LagSample(committed, end, end - committed, seconds * waiting, **{"owner": "host-1", **fields})


def watch(at, seconds=20):
    """The progress, and the lag of every second, where `at(second)` gives the sample."""
    progress = Progress(SOURCE)
    return progress, [progress.add(second, at(second)) for second in range(seconds + 1)]


def statuses(at, seconds=60):
    return {lag.status for lag in watch(at, seconds)[1]}


@pytest.mark.parametrize("owner", ["host-1", None])
def test_an_idle_topic_is_no_alarm(owner):
    assert statuses(lambda _: sample(70, 70, owner=owner)) == {"ok"}


def test_records_without_an_owner_are_stopped_at_once():
    progress, (lag,) = watch(lambda _: sample(0, 1, owner=None), 0)
    assert (lag.status, progress.conclusive) == ("stopped", True)


def test_a_rebalance_is_not_a_stop_but_can_become_a_stall():
    _, lags = watch(lambda _: sample(0, 5, owner=None, rebalancing=True))
    assert [lag.status for lag in lags] == ["ok"] * 15 + ["stalled"] * 6


def test_a_stall_is_not_known_before_the_window_is_full():
    assert not watch(lambda _: sample(3, 4), 14)[0].conclusive
    progress, lags = watch(lambda _: sample(3, 4), 15)
    assert (progress.conclusive, lags[-1].status, lags[-1].seconds_to_catch_up) == (True, "stalled", None)


def test_the_first_record_after_a_long_quiet_is_no_stall():
    assert statuses(lambda second: sample(9, 9 + (second > 55), seconds=second - 55)) == {"ok"}


def test_a_huge_backlog_that_shrinks_is_ok_and_says_when_it_ends():
    progress, lags = watch(lambda second: sample(1000 * second, 10**6 + 200 * second), 2)
    assert progress.conclusive
    assert (lags[-1].records_per_second, lags[-1].seconds_to_catch_up) == (1000, 1248)
    assert statuses(lambda second: sample(1000 * second, 10**6 + 200 * second)) == {"ok"}


@pytest.mark.parametrize("commit_every", [1, 5])
def test_a_small_backlog_that_grows_is_falling_behind(commit_every):
    _, lags = watch(lambda second: sample(2 * (second - second % commit_every), 20 + 3 * second), 60)
    assert {(lag.status, lag.seconds_to_catch_up) for lag in lags[20:]} == {("falling_behind", None)}


def test_a_reader_that_keeps_up_with_a_rising_load_between_rare_commits_is_ok():
    def at(second):
        return sample((second - second % 5) ** 2, (second + 0.5) ** 2 // 1, seconds=second % 5 + 0.5)

    assert statuses(at) == {"ok"}


def test_a_stall_clears_with_the_first_commit():
    _, lags = watch(lambda second: sample(50 * (second == 20), 100))
    assert [lag.status for lag in lags[-2:]] == ["stalled", "ok"]


def test_offsets_set_back_by_an_operator_start_a_new_history():
    lag = watch(lambda second: sample(100 * (second < 20), 101))[1][-1]
    assert (lag.status, lag.records_per_second) == ("ok", None)


def test_a_stage_is_as_bad_as_its_worst_partition():
    samples = [sample(0, 5, 100, retention_seconds=1000), sample(0, 2, 400, retention_seconds=1000, owner=None)]
    (stage,) = by_stage(Progress(SOURCE).add(0, each) for each in [*samples, sample(4, 4, retention_seconds=1000)])
    assert (stage.status, stage.records_behind) == ("stopped", 7)
    assert (stage.seconds_behind, stage.seconds_until_deletion) == (400, 600)
