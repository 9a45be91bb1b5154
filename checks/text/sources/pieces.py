"""A piece of evidence as corroboration sees it, and why two pieces are one source (C2)."""

from collections.abc import Iterable, Iterator

import msgspec

from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.copies import COPY_THRESHOLD, anchors, content_words, pair_voices, sketch
from evidence_ledger.checks.text.sources.keys import REMARK, origin_key, reason
from evidence_ledger.checks.text.sources.overlap import Sketched, overlap
from evidence_ledger.checks.text.sources.remarks import remark_rested_on

SAME_DOCUMENT = "same_document"
COPIED_PASSAGE = "copied_passage"

_WORDS_THAT_NAME_A_REMARK = 8

Link = tuple[int, str]
"""The number of an earlier piece that is the same source, and the reason."""


class Piece(msgspec.Struct, array_like=True, gc=False):
    """What is stored of a supporting piece of evidence: hashes, and no text.

    Add fields only at the end.
    """

    document: str
    origins: list[bytes]
    sketch: bytes
    voices: bytes | None = None
    """Whose words each pair of the sketch is. The first release did not note this."""


def make_piece(
    document: str, origins: list[bytes], passage: Text, claim: Text, threshold: float = COPY_THRESHOLD
) -> Piece:
    return Piece(
        document=document,
        origins=origins + _remark_keys(passage, claim),
        sketch=sketch(passage, claim, threshold),
        voices=pair_voices(passage, claim),
    )


def _remark_keys(passage: Text, claim: Text) -> list[bytes]:
    """Reports cut a remark in different places, so it is known by its beginning and by its end."""
    words = remark_rested_on(passage, claim.view(content_words))
    if len(words) < _WORDS_THAT_NAME_A_REMARK:
        return []
    ends = (words[:_WORDS_THAT_NAME_A_REMARK], words[-_WORDS_THAT_NAME_A_REMARK:])
    return list(dict.fromkeys(origin_key(REMARK, f"remark {' '.join(end)}") for end in ends))


def links_among(piece: Piece, earlier: list[Piece]) -> list[Link]:
    links: list[Link] = []
    mine = {key[1:]: key for key in piece.origins}
    for number, other in enumerate(earlier):
        if other.document == piece.document:
            links.append((number, SAME_DOCUMENT))
        for key in other.origins:
            if key[1:] in mine:
                links.append((number, reason(key[:1], mine[key[1:]][:1])))
    for number in overlapping(piece, enumerate(earlier)):
        other = earlier[number]
        # An index finds copies by their anchors. Asking for one here too gives the same groups with or without it.
        if piece.sketch == other.sketch or not anchors(piece.sketch).isdisjoint(anchors(other.sketch)):
            links.append((number, COPIED_PASSAGE))
    return links


def overlapping(piece: Piece, numbered: Iterable[tuple[int, Piece]]) -> Iterator[int]:
    """The numbers of those whose passages have enough in common with this piece's."""
    if not piece.sketch:
        return
    ours = Sketched(piece.sketch, piece.voices)
    for number, other in numbered:
        if ours.may_overlap(other.sketch) and overlap(ours, Sketched(other.sketch, other.voices)):
            yield number
