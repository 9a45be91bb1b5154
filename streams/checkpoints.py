"""When a worker's tasks are saved. `Task.checkpoint` says how."""

import asyncio
import time
from collections.abc import Callable, Collection, Coroutine
from contextlib import suppress
from typing import Any

from evidence_ledger.streams.task import Task

Job = Coroutine[Any, Any, None]

_MOST_UNSAVED_BYTES = 24 * 2**20
_MOST_UNCOMMITTED_SECONDS = 5
_CHECKPOINTS_A_SECOND = 12
_QUIET_SECONDS = 0.25
_BUSY_SECONDS = 3
_LONGEST_SECONDS = 5
_PATIENCE_SECONDS = 0.25
_LONGEST_COURTESY_SECONDS = 2


class CheckpointScheduler:
    """Starts a checkpoint for each task whose changes have waited long enough, or take too much memory."""

    def __init__(self, owned: Callable[[], Collection[Task]], spawn: Callable[[Job], None]) -> None:
        self._owned = owned
        self._spawn = spawn
        self._began: dict[Task, float] = {}
        self._ended = asyncio.Event()

    @property
    def longest_seconds(self) -> float:
        """Of those that are under way."""
        now = time.monotonic()
        return now - min(self._began.values(), default=now)

    @property
    def are_late(self) -> bool:
        """Whether work should pause for them. One that waits for Kafka holds up no verdict while little is at stake."""
        longest = self.longest_seconds
        if longest > _LONGEST_COURTESY_SECONDS:
            return self._is_much_at_stake()
        return longest > _PATIENCE_SECONDS

    def _is_much_at_stake(self) -> bool:
        """In a backlog it is the work itself that slows a checkpoint, and going on would make each next one larger."""
        tasks = self._owned()
        has_much_input = sum(task.unsaved_bytes for task in tasks) > _MOST_UNSAVED_BYTES
        return has_much_input or sum(task.uncommitted_seconds for task in tasks) > _MOST_UNCOMMITTED_SECONDS

    async def catch_up(self) -> None:
        """In a backlog each of a checkpoint's requests would wait behind a batch, while changes pile up in memory."""
        while self.are_late:
            self._ended.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), _PATIENCE_SECONDS)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(0.05)
            for task in self.due(time.monotonic()):
                self._began[task] = time.monotonic()
                self._spawn(self._save(task))

    def due(self, now: float) -> list[Task]:
        """A transaction has a fixed cost, so tasks that are many, or busy, are saved less often.

        Busy tasks also take turns, since a dozen transactions at once would hold up the verdicts under way.
        """
        tasks = self._owned()
        ages = {task: now - task.unsaved_since for task in tasks if task.unsaved_since and task not in self._began}
        if sum(task.unsaved_bytes for task in ages) > _MOST_UNSAVED_BYTES:
            return list(ages)
        least_age = max(1, len(tasks) / _CHECKPOINTS_A_SECOND)
        quiet = [task for task in ages if ages[task] > least_age and now - task.last_input_at > _QUIET_SECONDS]
        overdue = [task for task in ages if ages[task] > _LONGEST_SECONDS]
        busy = [task for task in ages if ages[task] > max(least_age, _BUSY_SECONDS)]
        return list(dict.fromkeys(quiet + overdue)) or busy[:1]

    async def _save(self, task: Task) -> None:
        if task in self._owned():
            await task.checkpoint()
        del self._began[task]
        self._ended.set()
