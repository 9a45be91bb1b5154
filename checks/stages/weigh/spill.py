"""The pieces of a much-cited claim, kept in the state: a union-find forest, and an index into it."""

import msgspec
from xxhash import xxh3_64_digest

from evidence_ledger.checks.stages.state import State
from evidence_ledger.checks.stages.weigh.index import Index
from evidence_ledger.checks.text import COPIED_PASSAGE, DOCUMENT, Link, Piece, anchors, overlapping, reason

PASSAGES_AN_ANCHOR = 8
"""A stock phrase leads only to the first passages that had it, which bounds the work of a call."""

_SPREAD = 0x9E3779B1  # anchors are minima, so their bits are uneven
_encode = msgspec.msgpack.Encoder().encode


class _Node(msgspec.Struct, array_like=True, gc=False):
    piece: Piece
    parent: int
    size: int = 1


_NODE = msgspec.msgpack.Decoder(_Node)


class Spill:
    """The pieces of one claim, numbered from 0."""

    def __init__(self, state: State, prefix: bytes, pieces: int, paged_entries: int) -> None:
        self._state = state
        self._nodes = prefix + b"n"
        self._index = Index(state, prefix + b"i", paged_entries)
        self.pieces = pieces

    def insert(self, piece: Piece) -> tuple[int, list[Link] | None]:
        """The piece's number, and its links; None for those if the very same piece is there already."""
        number = self.pieces
        value = DOCUMENT + number.to_bytes(4)
        known = self._index.claim([xxh3_64_digest(b"\0piece" + _encode(piece))], value, 1)
        if known:
            return int.from_bytes(known[0][1:]), None
        self.pieces += 1
        self._put(number, _Node(piece, number))
        links = self._shared_origins(piece, value)
        if piece.sketch:
            links += self._copies(piece, value)
        return number, links

    def _shared_origins(self, piece: Piece, value: bytes) -> list[Link]:
        why = {key[1:] if len(key) == 9 else xxh3_64_digest(key[1:]): key[:1] for key in piece.origins}
        why[xxh3_64_digest(b"\0document" + piece.document.encode())] = DOCUMENT
        return [
            (int.from_bytes(held[1:]), reason(held[:1], first))
            for hashed, first in why.items()
            for held in self._index.claim([hashed], first + value[1:], 1)
        ]

    def _copies(self, piece: Piece, value: bytes) -> list[Link]:
        sketch = piece.sketch
        same = self._index.claim([xxh3_64_digest(b"\0sketch" + sketch)], value, 1)
        if same:
            return [(int.from_bytes(same[0][1:]), COPIED_PASSAGE)]
        hashes = [(anchor * _SPREAD).to_bytes(8) for anchor in sorted(anchors(sketch))]
        found = self._index.claim(hashes, value, PASSAGES_AN_ANCHOR)
        if not found:
            return []
        numbers = [int.from_bytes(held[1:]) for held in sorted(set(found))]
        candidates = ((number, self.piece(number)) for number in numbers)
        return [(number, COPIED_PASSAGE) for number in overlapping(piece, candidates)]

    def root(self, number: int) -> int:
        while (parent := self._get(number).parent) != number:
            number = parent
        return number

    def unite(self, one: int, other: int) -> bool:
        """Whether they were apart. The smaller tree goes under the larger, which keeps trees shallow."""
        roots = [self.root(one), self.root(other)]
        if roots[0] == roots[1]:
            return False
        small, large = sorted(roots, key=lambda number: self._get(number).size)
        child = self._get(small)
        parent = self._get(large)
        child.parent = large
        parent.size += child.size
        self._put(small, child)
        self._put(large, parent)
        return True

    def piece(self, number: int) -> Piece:
        return self._get(number).piece

    def delete(self) -> None:
        for number in range(self.pieces):
            self._state.delete(self._nodes + number.to_bytes(4))
        self._index.delete()

    def _get(self, number: int) -> _Node:
        node = self._state.get(self._nodes + number.to_bytes(4), _NODE)
        if node is None:
            raise LookupError(f"the state has lost piece {number} under {self._nodes!r}")
        return node

    def _put(self, number: int, node: _Node) -> None:
        self._state.put(self._nodes + number.to_bytes(4), node)
