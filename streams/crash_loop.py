"""Finds a record that kills the process outright, as a crash in native code or the kernel's OOM killer does."""

import mmap
from pathlib import Path

STRIKES = 3
_HANDLING, _SUSPECT, _COUNT = range(3)


class CrashLoopGuard:
    """Counts how often the process has died on one record.

    A mapped file names the record being handled. The page outlives the process, and costs no system call.
    """

    def __init__(self, path: Path) -> None:
        with path.open("a+b") as file:
            file.truncate(3 * 8)
            self._slots = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        slots = self._slots
        died_on = slots[_HANDLING]
        if died_on:
            if died_on != slots[_SUSPECT]:
                slots[_COUNT] = 0
            slots[_COUNT] += 1
            slots[_SUSPECT] = died_on
            slots[_HANDLING] = 0
        self.guilty = slots[_SUSPECT] - 1 if slots[_COUNT] >= STRIKES else None
        """The offset on which the process has died too often."""

    def handling(self, offset: int) -> None:
        self._slots[_HANDLING] = offset + 1

    def done(self) -> None:
        self._slots[_HANDLING] = 0
