"""Cuts a step's output or arguments into plain text and the values that grounding traced or found fault with."""

import re
from typing import NamedTuple

from evidence_ledger.app.console.texts import value_spans
from evidence_ledger.schemas.answers import Finding, Grounding, TracedValue

Mark = Finding | TracedValue


class Segment(NamedTuple):
    """A stretch of the text, and what grounding said of it."""

    text: str
    mark: Mark | None = None


def marked(text: str, grounding: Grounding, where: str) -> list[Segment]:
    """`where` is `output`, or a call's `arguments`. Where marks overlap, a finding wins over a traced value."""
    marks: list[Mark] = [*grounding.findings, *grounding.values]
    marks = [mark for mark in marks if mark.text and re.match(rf"{re.escape(where)}($|[.\[])", mark.where)]
    fields = value_spans(text, where) if any(mark.where != where for mark in marks) else {}
    spans: list[tuple[int, int, Mark]] = []
    for mark in marks:
        start = _locate(text, mark, *fields.get(mark.where, (0, len(text))))
        end = start + len(mark.text)
        if start >= 0 and all(end <= other_start or other_end <= start for other_start, other_end, _ in spans):
            spans.append((start, end, mark))
    segments = []
    done = 0
    for start, end, mark in sorted(spans, key=lambda span: span[0]):
        segments += [Segment(text[done:start]), Segment(text[start:end], mark)]
        done = end
    return [*segments, Segment(text[done:])]


def split_at(segments: list[Segment], limit: int) -> tuple[list[Segment], list[Segment]]:
    """The first `limit` characters and the rest. A mark is never split."""
    room = limit
    for index, segment in enumerate(segments):
        if len(segment.text) > room and segment.mark is None:
            head = Segment(segment.text[:room])
            tail = Segment(segment.text[room:])
            return [*segments[:index], head], [tail, *segments[index + 1 :]]
        room = max(0, room - len(segment.text))
    return segments, []


def _locate(text: str, mark: Mark, field_start: int, field_end: int) -> int:
    """A mark counts its characters within its field. Escapes there can only have moved it to the right."""
    start = text.find(mark.text, field_start + mark.start, field_end)
    if start < 0:
        return text.find(mark.text, field_start, field_end)
    return start
