"""Finds an item that kills the process outright, as a crash in native code or the kernel's OOM killer does."""

import mmap
from pathlib import Path
from typing import NamedTuple

STRIKES = 3
_OFFSET, _SUSPECT_OFFSET, _COUNT, _ITEM, _SUSPECT_ITEM = _SLOTS = range(5)


class Suspect(NamedTuple):
    """Where the process last died, and how often in a row it has died there."""

    offset: int
    item: int | None
    """None while the record was being unpacked."""
    strikes: int


class CrashLoopGuard:
    """Counts how often the process has died on one item.

    A mapped file names the item being handled. The page outlives the process, and costs no system call.
    Offsets and items are stored from 1, so that 0 means none.
    """

    def __init__(self, path: Path) -> None:
        with path.open("a+b") as file:
            file.truncate(len(_SLOTS) * 8)
            self._slots = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        slots = self._slots
        if slots[_OFFSET]:
            if (slots[_OFFSET], slots[_ITEM]) != (slots[_SUSPECT_OFFSET], slots[_SUSPECT_ITEM]):
                slots[_COUNT] = 0
            slots[_COUNT] += 1
            slots[_SUSPECT_OFFSET] = slots[_OFFSET]
            slots[_SUSPECT_ITEM] = slots[_ITEM]
            self.done()
        item = slots[_SUSPECT_ITEM] - 1 if slots[_SUSPECT_ITEM] else None
        self.suspect = Suspect(slots[_SUSPECT_OFFSET] - 1, item, slots[_COUNT])

    def unpacking(self, offset: int) -> None:
        self._slots[_ITEM] = 0
        self._slots[_OFFSET] = offset + 1

    def handling(self, item: int) -> None:
        self._slots[_ITEM] = item + 1

    def done(self) -> None:
        self._slots[_OFFSET] = 0
