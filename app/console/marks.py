"""Cuts a step's output or arguments into plain text and the values that grounding traced or found fault with."""

from typing import NamedTuple

from evidence_ledger.schemas.answers import Finding, Grounding, TracedValue


class Segment(NamedTuple):
    text: str
    mark: Finding | TracedValue | None = None


def marked(text: str, grounding: Grounding, where: str) -> list[Segment]:
    """`where` is `output`, or a call's `arguments`. Where marks overlap, a finding wins over a traced value."""
    spans: list[tuple[int, int, Finding | TracedValue]] = []
    marks: list[Finding | TracedValue] = [*grounding.findings, *grounding.values]
    for mark in marks:
        if not (mark.text and (mark.where == where or mark.where.startswith((f"{where}.", f"{where}[")))):
            continue
        start, end = _locate(text, mark, where)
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


def _locate(text: str, mark: Finding | TracedValue, where: str) -> tuple[int, int]:
    """A mark inside JSON counts its characters within one field, so it is sought after that field's name."""
    if mark.where == where and text.startswith(mark.text, mark.start):
        return mark.start, mark.end
    field = mark.where.rpartition(".")[2].partition("[")[0]
    start = text.find(mark.text, max(0, text.find(f'"{field}"')))
    return start, start + len(mark.text)
