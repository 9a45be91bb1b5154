"""The local copies of the changelogs. They are only a cache: any of them can be deleted."""

import asyncio
import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from evidence_ledger.checks.stages.state import Changes
from evidence_ledger.streams import disk
from evidence_ledger.streams.faust_internals import OFFSET_KEY, ChangelogStore

_PURGED = b"@purged"
UNOWNED_SECONDS = 600
"""How long the copy of a partition that went elsewhere is kept in case it comes back. Erasures do not reach it."""
_FLUSH_SECONDS = 600
_PURGE_PATIENCE_SECONDS = 10
_purges = ThreadPoolExecutor(1, "purge")
"""One at a time, as each needs room for a second copy of its partition."""


class LocalStore:
    """One changelog partition in RocksDB, as a task's `Store`."""

    def __init__(self, table: ChangelogStore, partition: int) -> None:
        self._database = table.database(partition)
        self.disk = disk.RocksDisk(self._database)
        self.path = table.partition_path(partition)
        self._erasures = self._purged()
        self._purge: Future[None] | None = None
        self._flushed_at = -math.inf

    def write(self, changes: Changes, changelog_offset: int) -> None:
        disk.write(self._database, {**changes, OFFSET_KEY: b"%d" % changelog_offset})

    def purge_after(self, erasures: int) -> None:
        """In the background, since rewriting an old partition takes longer than a checkpoint may."""
        if erasures == self._erasures:
            return
        self._erasures = erasures
        if self._purge:
            self._purge.cancel()  # if it has not begun, one purge serves both
        self._purge = _purges.submit(self._purge_now, erasures)

    def _purge_now(self, erasures: int) -> None:
        disk.purge(self._database)
        self._database.put(_PURGED, b"%d" % erasures)
        self._database.flush()

    def _purged(self) -> int:
        """How many erasures the files have been rewritten for."""
        return int(self._database.get(_PURGED) or 0)

    async def finish_purge(self) -> None:
        """One that takes too long is left to the next task on this copy."""
        if self._purge:
            await asyncio.wait([asyncio.wrap_future(self._purge)], timeout=_PURGE_PATIENCE_SECONDS)
            self._purge.cancel()

    def size(self) -> int:
        sizes = ("rocksdb.total-sst-files-size", "rocksdb.total-blob-file-size", "rocksdb.cur-size-all-mem-tables")
        return sum(self._database.property_int_value(name) or 0 for name in sizes)

    def maintain(self) -> None:
        """Call it every second or so. It raises what a purge has raised."""
        if self._purge and self._purge.done():
            self._purge.result()
        # The stamp says how recent the copy is, and a crash takes the copy back to its last flush.
        if time.monotonic() > self._flushed_at + _FLUSH_SECONDS:
            self._database.flush(wait=False)
            self._flushed_at = time.monotonic()
        _stamp(self.path).touch()


def _stamp(path: Path) -> Path:
    return path / "IN_USE"


def _idle_seconds(path: Path) -> float:
    stamp = _stamp(path)
    return time.time() - (stamp if stamp.exists() else path).stat().st_mtime


def discard_outdated(table: ChangelogStore, partitions: int, tombstone_seconds: float) -> None:
    """At the start, drop copies so old that the changelog may have forgotten deletions that they have not seen."""
    discard_stale(table, partitions, set(), longest_idle=0.85 * tombstone_seconds)


def discard_stale(
    table: ChangelogStore, partitions: int, owned: set[int], longest_idle: float = UNOWNED_SECONDS
) -> None:
    for partition in set(range(partitions)) - owned:
        path = table.partition_path(partition)
        if path.exists() and _idle_seconds(path) > longest_idle:
            table.discard(partition)
