"""Which grounds of a run hold a value: a hash index that costs one write for most attempts, and two reads a look-up.

New entries gather in the run's own record. When there are enough, they move to a fixed number of buckets.
An entry is four bytes of a key's hash and a ground's number. The ground itself says whether it really holds the key.
"""

from collections.abc import Collection, Iterable

import msgspec
from xxhash import xxh32_digest

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge
from evidence_ledger.checks.stages.keys import ClassifyKeys
from evidence_ledger.checks.stages.state import State

_HASH = 4
_ENTRY = 8
_FRESH_BYTES = 512 * _ENTRY
_BUCKETS = 16
_BUCKET_BYTES = 8_192 * _ENTRY
_FROM_EACH_END = 4

_bytes = msgspec.msgpack.Decoder(bytes)


class IndexHead(msgspec.Struct, array_like=True, gc=False):
    """The part of the index that is stored with the run."""

    fresh: bytes = b""
    has_buckets: bool = False
    overflowed: bool = False
    """The oldest entries have been dropped to make room."""


class GroundIndex:
    """One run's index. The caller stores the head."""

    def __init__(self, state: State, run_key: bytes, head: IndexHead) -> None:
        self._state = state
        self._prefix = ClassifyKeys.GROUND_INDEX + run_key
        self._head = head

    def add(self, keys: Iterable[str], number: int) -> None:
        hashes = [*map(xxh32_digest, map(str.encode, keys)), b""]
        self._head.fresh += number.to_bytes(_ENTRY - _HASH).join(hashes)

    def settle(self) -> None:
        """Call before the head is stored, to keep it small."""
        head = self._head
        if len(head.fresh) < _FRESH_BYTES:
            return
        moving: list[list[bytes]] = [[] for _ in range(_BUCKETS)]
        for entry in _entries(head.fresh):
            moving[entry[0] % _BUCKETS].append(entry)
        for bucket, entries in enumerate(moving):
            joined = self._bucket(bucket) + b"".join(entries)
            head.overflowed |= len(joined) > _BUCKET_BYTES
            self._state.put(self._prefix + bytes([bucket]), joined[-_BUCKET_BYTES:])
        head.fresh = b""
        head.has_buckets = True

    def _bucket(self, bucket: int) -> bytes:
        if not self._head.has_buckets:
            return b""
        return self._state.get(self._prefix + bytes([bucket]), _bytes) or b""

    def numbers(self, key: str) -> list[int]:
        """The first few and the last few, in rising order."""
        hashed = xxh32_digest(key.encode())
        entries = self._bucket(hashed[0] % _BUCKETS) + self._head.fresh
        charge(prices.INDEX_LOOKUP + len(entries) * prices.SEARCHED_CHAR)
        first = entries.find(hashed)
        if first < 0:
            return []
        places: list[int] = []
        while first >= 0 and len(places) < _FROM_EACH_END:
            places.append(first)
            first = entries.find(hashed, first + 1)
        last = len(entries)
        while first >= 0 and len(places) < 2 * _FROM_EACH_END and (last := entries.rfind(hashed, first, last)) >= 0:
            places.insert(_FROM_EACH_END, last)
        return [int.from_bytes(entries[at + _HASH : at + _ENTRY]) for at in places if at % _ENTRY == 0]

    def remove(self, numbers: Collection[int]) -> None:
        """Even a short hash could confirm a guess at an erased value."""

        def without(entries: bytes) -> bytes:
            return b"".join(each for each in _entries(entries) if int.from_bytes(each[_HASH:]) not in numbers)

        self._head.fresh = without(self._head.fresh)
        for bucket in range(_BUCKETS if self._head.has_buckets else 0):
            self._state.put(self._prefix + bytes([bucket]), without(self._bucket(bucket)))

    def delete(self) -> None:
        for bucket in range(_BUCKETS if self._head.has_buckets else 0):
            self._state.delete(self._prefix + bytes([bucket]))


def _entries(joined: bytes) -> list[bytes]:
    return [joined[at : at + _ENTRY] for at in range(0, len(joined), _ENTRY)]
