"""A map from 8-byte hashes to 5-byte values, several to a hash, in small pages of the state.

A piece has a dozen or more hashes. With a state key for each, a busy claim would pay for as many reads and writes a
piece; pages are shared by all the pieces of a checkpoint. The table grows by one page at a time (linear hashing),
so neither a page nor the cost of a call grows with it.
"""

import msgspec

from evidence_ledger.checks.stages.state import State

_HASH_BYTES = 8
_ENTRY_BYTES = 13
_ENTRIES_A_PAGE = 24
_PAGE = msgspec.msgpack.Decoder(bytes)


class Index:
    def __init__(self, state: State, prefix: bytes, entries: int) -> None:
        self._state = state
        self._prefix = prefix
        self.entries = entries
        self._resize(entries // _ENTRIES_A_PAGE + 1)

    def claim(self, hashes: list[bytes], value: bytes, room: int) -> list[bytes]:
        """Returns the values that the hashes had, and gives `value` to those with fewer than `room`."""
        found: list[bytes] = []
        get, put = self._state.get, self._state.put
        for hashed in hashes:
            number = int.from_bytes(hashed) & self._mask
            key = self._prefix + (number if number < self._pages else number & self._mask >> 1).to_bytes(4)
            page = get(key, _PAGE) or b""
            if page.find(hashed) >= 0:
                values = _values(page, hashed)
                found += values
                if len(values) >= room:
                    continue
            put(key, page + hashed + value)
            self.entries += 1
        while self.entries >= self._pages * _ENTRIES_A_PAGE:
            self._split()
        return found

    def delete(self) -> None:
        for number in range(self._pages):
            self._state.delete(self._prefix + number.to_bytes(4))

    def _resize(self, pages: int) -> None:
        self._pages = pages
        self._mask = (1 << (pages - 1).bit_length()) - 1

    def _split(self) -> None:
        new = self._pages
        self._resize(new + 1)
        old_key = self._prefix + (new & self._mask >> 1).to_bytes(4)
        page = self._state.get(old_key, _PAGE) or b""
        byte, bit = divmod(new.bit_length() - 1, 8)
        halves: tuple[list[bytes], list[bytes]] = ([], [])
        for at in range(0, len(page), _ENTRY_BYTES):
            halves[page[at + _HASH_BYTES - 1 - byte] >> bit & 1].append(page[at : at + _ENTRY_BYTES])
        self._state.put(old_key, b"".join(halves[0]))
        self._state.put(self._prefix + new.to_bytes(4), b"".join(halves[1]))


def _values(page: bytes, hashed: bytes) -> list[bytes]:
    values = []
    at = page.find(hashed)
    while at >= 0:
        if at % _ENTRY_BYTES == 0:
            values.append(page[at + _HASH_BYTES : at + _ENTRY_BYTES])
        at = page.find(hashed, at + 1)
    return values
