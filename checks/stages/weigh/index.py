"""A map from 8-byte hashes to 5-byte values, several to a hash, with one key of the state for each hash.

Nearly every hash is new, so a bloom filter answers its look-up and a few bytes record it. The first release kept the
entries in pages, of which an old claim had to read and rewrite a different one for each hash. Those are still read.
"""

import msgspec

from evidence_ledger.checks.stages.state import State

_HASH_BYTES = 8
_VALUE_BYTES = 5
_ENTRY_BYTES = _HASH_BYTES + _VALUE_BYTES
_ENTRIES_A_PAGE = 24

_bytes = msgspec.msgpack.Decoder(bytes)


class Index:
    """One claim's index. `paged_entries` is how many the first release stored."""

    def __init__(self, state: State, prefix: bytes, paged_entries: int) -> None:
        self._state = state
        self._prefix = prefix
        self._pages = 0
        if paged_entries:
            self._pages = paged_entries // _ENTRIES_A_PAGE + 1

    def claim(self, hashes: list[bytes], value: bytes, room: int) -> list[bytes]:
        """Returns the values that the hashes had, and gives `value` to those with fewer than `room`."""
        found = b""
        for hashed in hashes:
            key = self._prefix + hashed
            held = self._state.get(key, _bytes) or b""
            if self._pages and not held:
                held = self._in_pages(hashed)
            found += held
            if len(held) < room * _VALUE_BYTES:
                self._state.put(key, held + value)
        return [found[at : at + _VALUE_BYTES] for at in range(0, len(found), _VALUE_BYTES)]

    def delete(self) -> None:
        for key in self._state.keys(self._prefix):
            self._state.delete(key)

    def _in_pages(self, hashed: bytes) -> bytes:
        """They grew by linear hashing: the low bits of a hash name its page, less one bit if that is not there yet."""
        mask = (1 << (self._pages - 1).bit_length()) - 1
        number = int.from_bytes(hashed) & mask
        if number >= self._pages:
            number &= mask >> 1
        page = self._state.get(self._prefix + number.to_bytes(4), _bytes) or b""
        if hashed not in page:
            return b""
        entries = (page[at : at + _ENTRY_BYTES] for at in range(0, len(page), _ENTRY_BYTES))
        return b"".join(entry[_HASH_BYTES:] for entry in entries if entry.startswith(hashed))
