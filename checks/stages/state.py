"""The key-value store that a stage sees: live objects in memory, in front of bytes on disk.

A stage may change an object that it got in place, but must then `put` it. Objects are serialized only when
the driver takes the changes, so a key that is written a thousand times between two checkpoints costs one write.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Protocol, TypeVar

import msgspec

T = TypeVar("T")
Changes = dict[bytes, bytes | None]
"""Serialized values by key; None deletes the key."""

_encode = msgspec.msgpack.Encoder().encode
_UNKNOWN: Any = object()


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


class State:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._changed: dict[bytes, Any] = {}
        self._read: dict[bytes, Any] = {}
        self._in_flight: Changes = {}

    def get(self, key: bytes, decoder: msgspec.msgpack.Decoder[T]) -> T | None:
        value: T | None = self._changed.get(key, _UNKNOWN)
        if value is _UNKNOWN:
            value = self._read.get(key, _UNKNOWN)
            if value is _UNKNOWN:
                stored = self._in_flight[key] if key in self._in_flight else self._disk.get(key)
                try:
                    value = self._read[key] = None if stored is None else decoder.decode(stored)
                except msgspec.DecodeError as error:
                    raise DiskFailure(f"the state under {key!r} cannot be read: {error}") from error
        return value

    def put(self, key: bytes, value: object) -> None:
        self._changed[key] = value

    def delete(self, key: bytes) -> None:
        if self._read.get(key, _UNKNOWN) is None:  # never stored, so there is nothing to take back
            self._changed.pop(key, None)
        else:
            self._changed[key] = None

    def keys(self, prefix: bytes, limit: int | None = None, start: bytes = b"") -> list[bytes]:
        """The keys that begin with `prefix`, in order. It walks all waiting changes: keep it off the hot path."""
        start = max(prefix, start)
        recent = {
            key: value is not None
            for layer in (self._in_flight, self._changed)
            for key, value in layer.items()
            if key.startswith(prefix) and key >= start
        }
        stored = islice((key for key in self._disk.keys(prefix, start) if key not in recent), limit)
        return sorted([*stored, *(key for key, present in recent.items() if present)])[:limit]

    @property
    def size(self) -> int:
        """How many keys wait in memory."""
        return len(self._changed) + len(self._read)

    def take_changes(self) -> Changes:
        """Set the changes aside. They stay readable until `changes_stored`, so that work can go on."""
        self._in_flight = {key: None if value is None else _encode(value) for key, value in self._changed.items()}
        self._changed, self._read = {}, {}
        return self._in_flight

    def changes_stored(self) -> None:
        self._in_flight = {}
