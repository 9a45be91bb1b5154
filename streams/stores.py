"""The local copies of the changelogs. They are only a cache: any of them can be deleted."""

import asyncio
import time
from pathlib import Path

from evidence_ledger.checks.stages.state import Changes
from evidence_ledger.streams import disk
from evidence_ledger.streams.faust_internals import OFFSET_KEY, ChangelogStore

_PURGED = b"@purged"
UNOWNED_SECONDS = 600
"""How long the copy of a partition that went elsewhere is kept in case it comes back. Erasures do not reach it."""


class LocalStore:
    """One changelog partition in RocksDB, as a task's `Store`."""

    def __init__(self, table: ChangelogStore, partition: int) -> None:
        self._database = table.database(partition)
        self.disk = disk.RocksDisk(self._database)
        self.path = table.partition_path(partition)
        self._purged = int(self._database.get(_PURGED) or 0)

    def write(self, changes: Changes, changelog_offset: int) -> None:
        disk.write(self._database, {**changes, OFFSET_KEY: b"%d" % changelog_offset})

    async def purge_after(self, erasures: int) -> None:
        if erasures != self._purged:
            await asyncio.to_thread(disk.purge, self._database)
            self._database.put(_PURGED, b"%d" % erasures)
            self._purged = erasures

    def size(self) -> int:
        sizes = ("rocksdb.total-sst-files-size", "rocksdb.cur-size-all-mem-tables")
        return sum(self._database.property_int_value(name) or 0 for name in sizes)

    def mark_in_use(self) -> None:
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
