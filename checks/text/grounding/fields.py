"""A reply that gives a record's field another value than its latest state has, or another row's value (N4)."""

import re
from collections.abc import Iterator

import msgspec

from evidence_ledger.checks.text.grounding.lexicon import WORDS, name_words, word_set
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.replies import Reply
from evidence_ledger.checks.text.grounding.rows import WORD, Row
from evidence_ledger.checks.text.grounding.subjects import Reading, Sentence, Subjects
from evidence_ledger.checks.text.grounding.tracer import Stated
from evidence_ledger.checks.text.grounding.values.scan import only_value
from evidence_ledger.checks.text.grounding.values.value import Value
from evidence_ledger.checks.text.records import Field

_GROUPS = [frozenset(group.split()) for group in WORDS["records"]["states"]]
_ALIKE = {word: frozenset().union(*(each for each in _GROUPS if word in each)) for group in _GROUPS for word in group}
_PASSING = word_set("records", "passing")
_VAGUE = word_set("records", "vague")
_UNREAL = word_set("records", "unreal")
_COMPARING = word_set("records", "comparing")
_ENDED = _ALIKE["cancelled"] | _ALIKE["failed"] | _ALIKE["rejected"] | _ALIKE["expired"]
_PREPOSITIONS = frozenset(["for", "of", "on", "from", "in", "with", "under", "at"])
_DETERMINERS = frozenset(["the", "your", "this", "that", "my", "our", "their", "a", "an"])
_ADVERBS = r"(?:(?:currently|now|still|already|successfully|indeed|just|also|marked|listed|shown|showing|as|in|an?) )*+"
_PREDICATE = re.compile(
    rf"(?:\b(?P<verb>is|are|was|were|been|has|remains|shows|to)|(?P<label>status|state)\W{{0,3}}:|[(–-])[ *_\"'“]*+"
    rf"{_ADVERBS}[ *_\"'“]*+(?P<word>[a-z]++)"
)


class Mismatch(msgspec.Struct, gc=False):
    """What the reply says, and the field that says otherwise."""

    stated: Stated
    reading: Reading
    field: Field
    other: str = ""
    """Whose value it is instead."""


def find_mismatches(reply: Reply, origins: Origins) -> Iterator[Mismatch]:
    has_state = not _ALIKE.keys().isdisjoint(WORD.findall(reply.prose.lower()))
    if not has_state and not any(map(_may_be_misplaced, reply.stated)):
        return
    subjects = Subjects(reply, origins)
    if not subjects.readings:
        return
    sentences = list(subjects.sentences())
    named = [handle for sentence in sentences for handle in sentence.named]
    for sentence in sentences:
        if sentence.text.endswith("?"):
            continue
        if has_state:
            yield from _wrong_states(reply, sentence, subjects, named, origins)
        if sentence.stated:
            yield from _misplaced_values(sentence, subjects)


def _wrong_states(
    reply: Reply, sentence: Sentence, subjects: Subjects, named: list[str], origins: Origins
) -> Iterator[Mismatch]:
    for match in _PREDICATE.finditer(sentence.text):
        word = match["word"]
        if word not in _ALIKE:
            continue
        subject = WORD.findall(sentence.text[max(match.start() - 200, 0) : match.start()])
        names_field = bool(match["label"]) or "status" in subject[-8:] or "status" in sentence.text[match.end() :][:10]
        if not _UNREAL.isdisjoint(subject) or (word in _VAGUE and not names_field):
            continue
        if match["verb"] == "to" and not (names_field and subject[-1:] in (["updated"], ["changed"], ["set"])):
            continue
        if not (match["verb"] or match["label"]) and sentence.text[match.end() :][:1].strip(").*"):
            continue
        reading = _with_state(sentence.named or sentence.heading or named, subjects)
        if reading is None or not (match["label"] or _is_subject(subject, reading.row, match["verb"])):
            continue
        state = reading.row.state
        is_present = names_field or match["verb"] in ("is", "are", "remains", None)
        if (
            state
            and _differs(word, state, sentence, is_present=is_present)
            and not _was_said_since(word, reading, origins)
        ):
            start, end = match.span("word")
            value = Value("name", (word,), ())
            stated = Stated(value, reply.prose, sentence.start + start, sentence.start + end, reply.where, True)
            yield Mismatch(stated, reading, state)


def _with_state(handles: list[str], subjects: Subjects) -> Reading | None:
    """The latest reading of the one record among these that has a state; of all records, if none is named."""
    latest = {}
    for handle in handles or subjects.readings:
        readings = subjects.readings[handle]
        state = readings[0].row.state
        twins = [each for each in readings if each.ground is readings[0].ground]
        if state and any(each.row.state != state for each in twins):
            return None
        if state:
            latest[readings[0].row.handles[0]] = readings[0]
    return next(iter(latest.values())) if len(latest) == 1 else None


def _is_subject(words: list[str], row: Row, verb: str | None) -> bool:
    """Whether the words before a verb name the record itself: "your order", and not "the refund for your order"."""
    if "status" in words[-8:]:
        before = words[: len(words) - words[::-1].index("status") - 1][-1:]
        return not before or before[0] in _DETERMINERS | {row.noun, "its", "s", "current", "and", *row.handles}
    for place in reversed(range(max(len(words) - 10, 0), len(words))):
        rest = "".join(words[place:])
        is_handle = any(rest.startswith(handle.replace(" ", "")) for handle in row.handles)
        if not is_handle and words[place].removesuffix("s") != row.noun:
            continue
        lead = words[:place]
        while lead and lead[-1] in _DETERMINERS | {row.noun, "id", "number", "with", "recent", "latest"}:
            lead.pop()
        if lead and lead[-1] in _PREPOSITIONS and verb and words[-1] != "which":
            return False
        after = words[place + 1 :] if not is_handle else []
        if is_handle:
            length = max(len(each.replace(" ", "")) for each in row.handles if rest.startswith(each.replace(" ", "")))
            return _is_aside(rest[length:], words)
        return not after or after[0] in _PREPOSITIONS | {"has", "have", "which"}
    return words[-1:] == ["it"] or words[-2:] == ["it", "has"]


def _is_aside(between: str, words: list[str]) -> bool:
    """What stands between a record's name and the verb must not be a new subject."""
    is_short = between in ("", "s", "has", "have", "which", "whichhas", "hasalready", "hasnow", "it", "andit")
    return is_short or (between.startswith(tuple(_PREPOSITIONS)) and "and" not in words[-6:])


def _differs(word: str, state: Field, sentence: Sentence, *, is_present: bool) -> bool:
    actual = WORD.findall(state.value.lower())
    known = [each for each in actual if each in _ALIKE]
    if not known or any(word[:5] == each[:5] or word in _ALIKE.get(each, ()) for each in actual):
        return False
    if any(each in sentence.text for each in known):  # "was shipped and is now delivered"
        return False
    if word in _PASSING and not is_present:
        is_unsent = word in _ALIKE["shipped"] | {"paid"} and known[0] in _ALIKE["pending"] | _ALIKE["unpaid"]
        return is_unsent or (known[0] in _ENDED and word not in ("processed", "submitted", "requested", "received"))
    return not (word == "confirmed" and known[0] not in _ENDED | _ALIKE["pending"])


def _was_said_since(word: str, reading: Reading, origins: Origins) -> bool:
    """By another field of the record, or by a later result that is no record, such as "Order cancelled"."""
    stems = [each[:5] for each in _ALIKE[word]]
    if any(word[:5] in f"{field.name} {field.value}".lower() for field in reading.row.fields):
        return True
    later = [ground for ground in origins.recent if ground.number > reading.ground.number and ground.role == "tool"]
    return any(stem in f"{ground.tool} {ground.text[:300]}".lower() for ground in later for stem in stems)


def _may_be_misplaced(stated: Stated) -> bool:
    return stated.ground is not None and stated.value.kind in ("money", "percent", "figure", "date", "time", "email")


def _misplaced_values(sentence: Sentence, subjects: Subjects) -> Iterator[Mismatch]:
    handles = sentence.named or sentence.heading
    if not handles:
        return
    readings = [reading for handle in handles for reading in subjects.readings[handle]]
    innermost = [each for each in readings if not any(other.row.owner is each.row for other in readings)]
    if len({each.row.handles[0] for each in innermost}) != 1:
        return
    words = WORD.findall(sentence.text)
    if not _COMPARING.isdisjoint(words):
        return
    for stated in filter(_may_be_misplaced, sentence.stated):
        if stated.value.keys[0] not in handles:
            mismatch = _stale(stated, innermost) or _of_another_row(stated, innermost, subjects)
            if mismatch and (sentence.named or not set(words).isdisjoint(_singular(mismatch.field.name))):
                yield mismatch


def _singular(name: str) -> list[str]:
    return [word.removesuffix("s") for word in name_words(name)]


def _field_with(row: Row | None, stated: Stated) -> Field | None:
    """In the row, or in one that it is part of."""
    while row:
        for key in stated.value.keys:
            if field := row.field_with(key):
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
        if was and not earlier.row.record.is_row and (now := _same_field(latest.row, was)):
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
        if theirs and (field := _same_field(own.row, theirs)):
            return Mismatch(stated, own, field, other.label)
    return None
