"""Which record each sentence of a reply is about."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice

import msgspec

from evidence_ledger.checks.text.grounding.grounds import Ground
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.replies import Reply
from evidence_ledger.checks.text.grounding.rows import WORD, Row, read_rows
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.records import Field

_SENTENCE = re.compile(r"(?:[^\n.!?]++|[.!?](?![\s*]|\Z)|(?<=\d)\.(?= \*\*))++[.!?]?")
_ITEM = re.compile(r"[ \t]*(?:[-*•]) ")
_LAST_RESULTS = 3
_MOST_IDS = 6
_MOST_CHARS = 24_000
_MOST_SENTENCES = 200
_MOST_NAMES = 200


class Reading(msgspec.Struct, gc=False):
    """A record, in the result that gave it."""

    row: Row
    ground: Ground


class Mismatch(msgspec.Struct, gc=False):
    """What the reply says, and the field that says otherwise."""

    stated: Stated
    reading: Reading
    field: Field
    other: str = ""
    """Whose value it is instead."""


class Sentence(msgspec.Struct, gc=False):
    """One sentence or line of a reply."""

    text: str
    """In lower case."""
    start: int
    stated: list[Stated]
    named: list[str]
    """The handles of the records that it names."""
    heading: list[str]
    """For an item of a list, those that the line above the list names."""


class Subjects:
    """The records of a run's recent results, and of the results that hold an id which the reply names."""

    def __init__(self, reply: Reply, origins: Origins) -> None:
        self._reply = reply
        self.readings: dict[str, list[Reading]] = {}
        """By handle, newest first."""
        results = origins.last_results(_LAST_RESULTS)
        traced = [each.value for each in reply.stated if each.ground]
        names = [value.keys[0] for value in traced if value.kind in ("id", "name")]
        for key in list(dict.fromkeys(names))[:_MOST_IDS]:
            if not any(ground.holds(key) for ground in results):
                results += [held for held in origins.holders(key)[-1:] if held.role == "tool"]
        room = _MOST_CHARS
        for _, ground in sorted({ground.number: ground for ground in results}.items(), reverse=True):
            if room > 0:
                room -= len(ground.text)
                for handle, rows in read_rows(ground.text).items():
                    self.readings.setdefault(handle, []).extend(Reading(row, ground) for row in rows)
        words = " ".join(reply.words)
        handles = islice(self.readings, _MOST_NAMES)
        self._names = [each for each in handles if each[-1].isalpha() and each in words]
        keys = (each.value.keys[0] for each in reply.stated)
        self.is_any_named = bool(self._names) or any(key in self.readings for key in keys)

    def sentences(self) -> Iterator[Sentence]:
        reply = self._reply
        lowered = reply.prose.lower()
        if len(lowered) != len(reply.prose):  # offsets would not hold
            return
        starts = [each.start for each in reply.stated]
        heading: list[str] = []
        heading_depth = -1
        for match in islice(_SENTENCE.finditer(lowered), _MOST_SENTENCES):
            stated = reply.stated[bisect_left(starts, match.start()) : bisect_left(starts, match.end())]
            keys = [each.value.keys[0] for each in stated if each.value.kind in ("id", "name", "figure")]
            named = [key for key in keys if key in self.readings] + _names_in(match[0], self._names)
            item = _ITEM.match(match[0])
            depth = item.end() if item else 0
            if named or not item or depth < heading_depth:
                heading = named
                heading_depth = depth
            yield Sentence(match[0], match.start(), stated, list(dict.fromkeys(named)), heading)


def _names_in(sentence: str, names: list[str]) -> list[str]:
    if not names:
        return []
    words = f" {' '.join(WORD.findall(sentence))} "
    found = [name for name in names if f" {name} " in words or f" {name}s " in words]
    return [name for name in found if not any(name != other and name in other for other in found)]
