"""The independent sources of one claim: groups of pieces that are one source, directly or through others (C1 to C5).

Whether two pieces are joined depends on those two alone, so order and repeats do not change the count.
"""

from collections.abc import Sequence

import msgspec

from evidence_ledger.checks.stages.state import State
from evidence_ledger.checks.stages.weigh.spill import Spill
from evidence_ledger.checks.text import SAME_DOCUMENT, Link, Piece, links_among

INLINE_PIECES = 12
_INLINE_BYTES = 4096


class Joined(msgspec.Struct, gc=False):
    group: int
    """Equal for the pieces of one call that are one source."""
    reasons: list[str]
    """Why the piece is one source with pieces that came before it."""


class Groups(msgspec.Struct, array_like=True):
    """Changes in place: the record that holds it must be `put` again. `prefix` must be this claim's alone."""

    count: int = 0
    inline: list[Piece] = []
    labels: list[int] = []
    spilled: int = 0
    paged_entries: int = 0
    """How many entries the first release put in its index."""

    def add(self, state: State, prefix: bytes, pieces: Sequence[Piece]) -> list[Joined]:
        if not self.spilled and self._has_room(pieces):
            joined = [self._add_inline(piece) for piece in pieces]
            for each in joined:
                each.group = self.labels[each.group]
            return joined
        return self._add_spilled(self._spill(state, prefix), pieces)

    def remove(self, state: State, prefix: bytes, document: str) -> None:
        """Forget a document's pieces, and every join that went through them."""
        pieces = self.inline + list(map(self._spill(state, prefix).piece, range(self.spilled)))
        kept = [piece for piece in pieces if piece.document != document]
        if len(kept) < len(pieces):
            self.clear(state, prefix)
            self.add(state, prefix, kept)

    def clear(self, state: State, prefix: bytes) -> None:
        if self.spilled:
            self._spill(state, prefix).delete()
        self.count = self.spilled = self.paged_entries = 0
        self.inline = []
        self.labels = []

    def _spill(self, state: State, prefix: bytes) -> Spill:
        return Spill(state, prefix, self.spilled, self.paged_entries)

    def _has_room(self, pieces: Sequence[Piece]) -> bool:
        count = len(self.inline)
        size = 0
        for piece in pieces:
            if piece not in self.inline:
                count += 1
                size += len(piece.sketch) + 10 * len(piece.origins)
        if size:
            for piece in self.inline:
                size += len(piece.sketch) + 10 * len(piece.origins)
        return count <= INLINE_PIECES and size <= _INLINE_BYTES

    def _add_inline(self, piece: Piece) -> Joined:
        if piece in self.inline:
            return Joined(self.inline.index(piece), [SAME_DOCUMENT])
        number = len(self.inline)
        links = links_among(piece, self.inline) if number else []
        self.inline.append(piece)
        self.labels.append(number)
        self.count += 1
        if not links:
            return Joined(number, [])
        merged = {number, *(self.labels[other] for other, _ in links)}
        self.labels = [min(merged) if label in merged else label for label in self.labels]
        self.count -= len(merged) - 1
        return Joined(number, _reasons(links))

    def _add_spilled(self, spill: Spill, pieces: Sequence[Piece]) -> list[Joined]:
        if self.inline:
            earlier = self.inline
            self.inline = []
            self.labels = []
            self.count = 0
            for piece in earlier:
                self._insert(spill, piece)
        joined = [self._insert(spill, piece) for piece in pieces]
        for each in joined:
            each.group = spill.root(each.group)
        self.spilled = spill.pieces
        return joined

    def _insert(self, spill: Spill, piece: Piece) -> Joined:
        number, links = spill.insert(piece)
        if links is None:
            return Joined(number, [SAME_DOCUMENT])
        self.count += 1
        for other, _ in links:
            self.count -= spill.unite(number, other)
        return Joined(number, _reasons(links) if links else [])


def _reasons(links: list[Link]) -> list[str]:
    """One page is of course on one domain and has one text: that goes without saying."""
    same_page = {number for number, why in links if why == SAME_DOCUMENT}
    return sorted({why for number, why in links if why == SAME_DOCUMENT or number not in same_page})
