"""Which tasks are saved when."""

import time
from dataclasses import dataclass

import pytest

from evidence_ledger.streams.checkpoints import CheckpointScheduler


@dataclass(eq=False)
class Unsaved:
    unsaved_since: float | None
    last_input_at: float
    unsaved_bytes: int = 1_000
    uncommitted_seconds: float = 0


def due(tasks, now):
    return CheckpointScheduler(lambda: tasks, spawn=None).due(now)


def test_a_task_that_has_gone_quiet_is_saved_after_a_second():
    tasks = [Unsaved(100, 100.1), Unsaved(100, 100.2), Unsaved(None, 90)]
    assert due(tasks, 100.9) == []
    assert due(tasks, 101.1) == tasks[:2]


def test_busy_tasks_wait_longer_and_take_turns_but_none_waits_past_five_seconds():
    tasks = [Unsaved(100, 106) for _ in range(12)]
    assert [len(due(tasks, now)) for now in (102.9, 103.1, 105.1)] == [0, 1, 12]


def test_all_are_saved_at_once_when_their_changes_take_much_memory():
    tasks = [Unsaved(100, 100, unsaved_bytes=2**23) for _ in range(4)]
    assert due(tasks, 100) == tasks


@pytest.mark.parametrize(("work_seconds", "pauses"), [(0.1, False), (1.5, True)])
def test_work_goes_on_beside_a_slow_checkpoint_only_while_little_of_it_is_uncommitted(work_seconds, pauses):
    tasks = [Unsaved(100, 100, uncommitted_seconds=work_seconds) for _ in range(4)]
    scheduler = CheckpointScheduler(lambda: tasks, spawn=None)
    scheduler._began[tasks[0]] = time.monotonic() - 10
    assert scheduler.are_late is pauses
