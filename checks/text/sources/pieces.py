"""A piece of evidence as corroboration sees it, and why two pieces are one source (C2)."""

import msgspec

from evidence_ledger.checks.text.sources.copies import anchors, overlap, word_pairs
from evidence_ledger.checks.text.sources.keys import reason

SAME_DOCUMENT = "same_document"
COPIED_PASSAGE = "copied_passage"

Link = tuple[int, str]
"""The number of an earlier piece that is the same source, and the reason."""


class Piece(msgspec.Struct, array_like=True, gc=False):
    document: str
    origins: list[bytes]
    sketch: bytes


def links_among(piece: Piece, earlier: list[Piece]) -> list[Link]:
    links: list[Link] = []
    mine = {key[1:]: key for key in piece.origins}
    pairs = set(word_pairs(piece.sketch))
    for number, other in enumerate(earlier):
        if other.document == piece.document:
            links.append((number, SAME_DOCUMENT))
        for key in other.origins:
            if key[1:] in mine:
                links.append((number, reason(key[:1], mine[key[1:]][:1])))
        if pairs and other.sketch and _is_copy(piece.sketch, pairs, other.sketch):
            links.append((number, COPIED_PASSAGE))
    return links


def _is_copy(one: bytes, pairs_of_one: set[int], other: bytes) -> bool:
    # An index finds copies by their anchors. Asking for one here too gives the same groups with or without it.
    return one == other or (overlap(one, pairs_of_one, other) and not anchors(one).isdisjoint(anchors(other)))
