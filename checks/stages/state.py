"""The key-value store that a stage sees: live objects in memory, in front of bytes on disk.

A stage may change an object that it got in place, but must then `put` it. What it puts is serialized by `commit`, or
undone by `rollback`. Only a key's last value goes to disk, however often it was written between two checkpoints.
"""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import Any, Protocol, TypeVar

import msgspec

from evidence_ledger.schemas.limits import over_limit

T = TypeVar("T")
Changes = dict[bytes, bytes | None]
"""Serialized values by key; None deletes the key."""

_encode = msgspec.msgpack.Encoder().encode
_UNKNOWN: Any = object()
_INSERTED_ONE_BY_ONE = 200


class DiskFailure(Exception):
    """The store itself broke. Unlike a fault in a rule, this must end the process."""


FATAL = (DiskFailure, MemoryError)
"""Failures that would not come again on the same log, and so must never turn into an answer."""


class Disk(Protocol):
    """What has been made durable. Raises DiskFailure."""

    def get(self, key: bytes) -> bytes | None: ...

    def keys(self, prefix: bytes, start: bytes) -> Iterator[bytes]:
        """The keys that begin with `prefix`, in order, from `start` on."""


class MemoryDisk:
    """A `Disk` that lasts as long as the process."""

    def __init__(self) -> None:
        self.items: dict[bytes, bytes] = {}

    def get(self, key: bytes) -> bytes | None:
        return self.items.get(key)

    def keys(self, prefix: bytes, start: bytes) -> Iterator[bytes]:
        return iter(sorted(key for key in self.items if key.startswith(prefix) and key >= start))

    def write(self, changes: Changes) -> None:
        for key, value in changes.items():
            if value is None:
                self.items.pop(key, None)
            else:
                self.items[key] = value


class _SortedKeys:
    """Sorted only when it is searched, as most keys go to disk before anybody lists them."""

    def __init__(self) -> None:
        self._sorted: list[bytes] = []
        self._added: list[bytes] = []

    def add(self, keys: Iterable[bytes]) -> None:
        self._added += keys

    def beginning(self, prefix: bytes, start: bytes) -> Iterator[bytes]:
        if len(self._added) > _INSERTED_ONE_BY_ONE:
            self._sorted = sorted(self._sorted + self._added)
        else:
            for key in self._added:
                insort(self._sorted, key)
        self._added = []
        for place in range(bisect_left(self._sorted, start), len(self._sorted)):
            if not self._sorted[place].startswith(prefix):
                return
            yield self._sorted[place]


class State:
    """One stage's keys on one partition. Reads go through these layers, newest first, and then to the disk."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._uncommitted: dict[bytes, Any] = {}
        self._committed: Changes = {}
        self._in_flight: Changes = {}
        self._decoded: dict[bytes, Any] = {}
        """A cache of the objects that have been got or put since the last checkpoint."""
        self._never_stored: set[bytes] = set()
        self.writes = 0
        self._waiting = _SortedKeys()
        """At least the keys that are committed or in flight."""

    def get(self, key: bytes, decoder: msgspec.msgpack.Decoder[T]) -> T | None:
        value: T | None = self._decoded.get(key, _UNKNOWN)
        if value is _UNKNOWN:
            stored = self._stored(key)
            try:
                value = None if stored is None else decoder.decode(stored)
            except msgspec.DecodeError as error:
                raise DiskFailure(f"the state under {key!r} cannot be read: {error}") from error
            self._decoded[key] = value
        return value

    def _stored(self, key: bytes) -> bytes | None:
        if key in self._committed:
            return self._committed[key]
        stored = self._in_flight[key] if key in self._in_flight else self._disk.get(key)
        if stored is None:
            self._never_stored.add(key)
        return stored

    def put(self, key: bytes, value: object) -> None:
        self._uncommitted[key] = self._decoded[key] = value
        self.writes += 1

    def delete(self, key: bytes) -> None:
        self.put(key, None)

    def keys(self, prefix: bytes, limit: int | None = None, start: bytes = b"", end: bytes = b"\xff") -> list[bytes]:
        """The keys that begin with `prefix`, in order, from `start` to before `end`."""
        start = max(prefix, start)
        recent = {}
        for key in takewhile(end.__gt__, self._waiting.beginning(prefix, start)):
            if key in self._committed:
                recent[key] = self._committed[key] is not None
            elif key in self._in_flight:
                recent[key] = self._in_flight[key] is not None
        for key, value in self._uncommitted.items():
            if key.startswith(prefix) and start <= key < end:
                recent[key] = value is not None
        on_disk = takewhile(end.__gt__, self._disk.keys(prefix, start))
        stored = islice((key for key in on_disk if key not in recent), limit)
        return sorted([*stored, *(key for key, present in recent.items() if present)])[:limit]

    def commit(self, largest_value: int | None = None) -> None:
        """Keep what was put since the last commit. It raises and keeps nothing if a value cannot be stored."""
        if not self._uncommitted:
            return
        encoded = {key: None if value is None else _encode(value) for key, value in self._uncommitted.items()}
        size = max(map(len, filter(None, encoded.values())), default=0)
        if largest_value is not None and size > largest_value:
            raise over_limit("a value that the event would store", size, largest_value, "bytes")
        self._uncommitted = {}
        self._waiting.add([key for key in encoded if key not in self._committed])
        for key, value in encoded.items():
            if value is None and key in self._never_stored:
                self._committed.pop(key, None)
            else:
                self._committed[key] = value

    def rollback(self) -> None:
        """Undo all since the last commit. Any cached object may have been changed in place, so they all go."""
        self._uncommitted = {}
        self._decoded = {}

    @property
    def size(self) -> int:
        """About how many keys wait in memory."""
        return max(len(self._decoded), len(self._committed))

    def take_changes(self) -> Changes:
        """Set the changes aside. They stay readable until `changes_stored`, so that work can go on."""
        self.commit()
        self._in_flight = self._committed
        self._committed = {}
        self._decoded = {}
        self._never_stored = set()
        return self._in_flight

    def changes_stored(self) -> None:
        self._in_flight = {}
        self._waiting = _SortedKeys()
        self._waiting.add(self._committed)
