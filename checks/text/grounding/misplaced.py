"""A value that the run holds, but for another row or from an earlier reading of this one (N4)."""

import re
from collections.abc import Iterator

from evidence_ledger.checks.text.grounding.lexicon import name_words, word_set
from evidence_ledger.checks.text.grounding.rows import WORD, Row, read_records
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.subjects import Mismatch, Reading, Sentence, Subjects
from evidence_ledger.checks.text.grounding.values.scan import only_value
from evidence_ledger.checks.text.records import Field

_COUNTED = re.compile(r"\b(?:two|three|four|five|six|[2-9])\b(?![.)])")
_MOST_READINGS = 12
_FIELD_KINDS = ("money", "percent", "figure", "date", "time", "email")
_COMPARING = word_set("records", "comparing")


def may_be_misplaced(stated: Stated) -> bool:
    return stated.ground is not None and stated.value.kind in _FIELD_KINDS


def misplaced_values(sentence: Sentence, subjects: Subjects) -> Iterator[Mismatch]:
    handles = sentence.named or sentence.heading
    readings = [reading for handle in handles for reading in subjects.readings[handle][:_MOST_READINGS]]
    if not readings:
        return
    strays = [
        stated
        for stated in filter(may_be_misplaced, sentence.stated)
        if stated.value.keys[0] not in handles and not _is_own_value(stated, readings[0])
    ]
    if not strays or len(handles) > _MOST_READINGS:
        return
    innermost = [each for each in readings if not any(other.row.owner is each.row for other in readings)]
    words = set(WORD.findall(sentence.text))
    if len({each.row.handles[0] for each in innermost}) != 1 or not _COMPARING.isdisjoint(words):
        return
    for stated in strays[:_MOST_READINGS]:
        mismatch = _of_another_row(stated, innermost, subjects)
        if mismatch and _speaks_of_both(mismatch, words):
            continue
        if words.isdisjoint(("was", "were", "had")):
            mismatch = _stale(stated, innermost) or mismatch
        if mismatch and (sentence.named or not words.isdisjoint(_singular(mismatch.field.name))):
            yield mismatch


def _is_own_value(stated: Stated, reading: Reading) -> bool:
    is_only_row = len(read_records(reading.ground.text).records) == 1
    if is_only_row and reading.ground.holds(stated.value.keys[0]):
        return True
    return _field_with(reading.row, stated) is not None


def _speaks_of_both(mismatch: Mismatch, words: set[str]) -> bool:
    """A part of a name counts: "the bottle" is the Water Bottle, unless the sentence's own row is a bottle too."""
    theirs = set(name_words(mismatch.other)) - set(name_words(mismatch.reading.row.label))
    return not theirs.isdisjoint(words)


def _singular(name: str) -> list[str]:
    return [word.removesuffix("s") for word in name_words(name)]


def _field_with(row: Row | None, stated: Stated) -> Field | None:
    """In the row, or in one that it is part of."""
    while row:
        for key in stated.value.keys:
            field = row.field_with(key)
            if field:
                return field
        row = row.owner
    return None


def _same_field(row: Row, other: Field) -> Field | None:
    same = [field for field in row.fields if field.name == other.name]
    return same[0] if len(same) == 1 and only_value(same[0].value) else None


def _stale(stated: Stated, readings: list[Reading]) -> Mismatch | None:
    """Rows of a list are left out: two searches may return one product at two prices."""
    latest = readings[0]
    if len(readings) < 2 or latest.row.record.is_row or _field_with(latest.row, stated):
        return None
    if any(latest.ground.holds(key) for key in stated.value.keys):
        return None
    for earlier in readings[1:]:
        was = _field_with(earlier.row, stated)
        if was is None or earlier.row.record.is_row:
            continue
        now = _same_field(latest.row, was)
        if now:
            return Mismatch(stated, latest, now, "an earlier reading")
    return None


def _of_another_row(stated: Stated, readings: list[Reading], subjects: Subjects) -> Mismatch | None:
    if any(_field_with(reading.row, stated) for reading in readings):
        return None
    own = readings[0]
    for others in subjects.readings.values():
        other = others[0].row
        is_sibling = other.noun == own.row.noun and other.handles[0] != own.row.handles[0]
        theirs = is_sibling and _field_with(other, stated)
        if not theirs:
            continue
        field = _same_field(own.row, theirs)
        if field and not _is_multiple(stated, field):
            return Mismatch(stated, own, field, other.label)
    return None


def _is_multiple(stated: Stated, field: Field) -> bool:
    """The price of two of these may be that of one of those."""
    value = only_value(field.value)
    is_counted = _COUNTED.search(stated.before) is not None
    return is_counted and value is not None and value.amount > 0 and stated.value.amount % value.amount == 0
