"""Compares a statement with the fields of records that say yes, no or nothing, and with weekly timetables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS, STEMS
from evidence_ledger.checks.text.grounding.grounds import Ground
from evidence_ledger.checks.text.grounding.lexicon import name_words
from evidence_ledger.checks.text.grounding.sentences.timetables import WEEKDAYS, Timetable
from evidence_ledger.checks.text.grounding.sentences.words import CONTRASTS, NEGATIONS
from evidence_ledger.checks.text.records import Field, Record

Answer = Literal["yes", "no", "unknown"]

_ANSWERS: dict[str, Answer] = {"true": "yes", "yes": "yes", "false": "no", "no": "no", "none": "no", "null": "unknown"}
_LONGEST_NAME = 5
_REACH_BACK = 14
_REACH_AHEAD = 7
_LINKING_VERBS = frozenset(["is", "are", "was", "were", "isn", "aren", "wasn", "weren"])
_NOT_OF_A_NAME = _LINKING_VERBS | NEGATIONS
_SUBJECTS = frozenset(["it", "they", "he", "she", "we", "you", "there"])
_NEW_CLAUSE = FUNCTION_WORDS - {"a", "an", "any", "for", "to", "of"}


class Switch(NamedTuple):
    """A field that says whether something is so."""

    field: Field
    answer: Answer
    ground: Ground


class Mentioned(NamedTuple):
    """A switch that a statement names, and what the statement says of it."""

    switch: Switch
    said: Answer
    words: list[str]


class Fields:
    """The switches and timetables of the grounds' records."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, ...], dict[Answer, Switch]] = {}
        self._first_words: set[tuple[str, ...]] = set()
        self.timetables: list[Timetable] = []

    def add(self, records: list[Record], ground: Ground) -> None:
        for record in records:
            for field in record.fields:
                if field.value.isalpha() and (name := name_words(field.name)):
                    # Any other word, as in `heating: gas`, says that there is such a thing.
                    answer = _ANSWERS.get(field.value.lower(), "yes")
                    self._names.setdefault(name, {})[answer] = Switch(field, answer, ground)
            if sum(field.name.lower() in WEEKDAYS for field in record.fields) > 1:
                self.timetables.append(Timetable(record, ground))
        self._first_words.update(name_words(each.name)[:2] for record in records for each in record.fields)

    @cached_property
    def _by_spelling(self) -> dict[str, dict[Answer, Switch]]:
        """Under the whole name, and without what only leads up to it: `is`, or a word that starts several names."""
        prefixes = Counter(words[0] for words in self._first_words if len(words) > 1)
        spellings: dict[str, dict[Answer, Switch]] = {}
        for name, answers in self._names.items():
            if not NEGATIONS.isdisjoint(name):  # `no_smoking: true` would be read the wrong way round
                continue
            forms = [name]
            if len(name) > 1 and (prefixes[name[0]] > 1 or name[0] in FUNCTION_WORDS):
                forms.append(name[1:])
            if len(name) > 2 and name[-2] in FUNCTION_WORDS:
                forms.append(name[-1:])
            for form in forms:
                spellings.setdefault(_spelling(form), {}).update(answers)
        return spellings

    def mentioned(self, words: list[str]) -> Iterator[Mentioned]:
        """Where rows differ, the one that agrees with the statement."""
        start = 0
        while self._by_spelling and start < len(words):
            end = self._end_of_name(words, start)
            if end > start:
                answers = self._by_spelling[_spelling(words[start:end])]
                said: Answer = "no" if _is_denied(words, start, end) else "yes"
                yield Mentioned(answers.get(said) or next(iter(answers.values())), said, words[start:end])
            start = max(end, start + 1)

    def _end_of_name(self, words: list[str], start: int) -> int:
        """Of the longest that starts there; `start` if none does."""
        if words[start] not in _NOT_OF_A_NAME:
            for end in range(min(start + _LONGEST_NAME, len(words)), start, -1):
                if words[end - 1] not in _NOT_OF_A_NAME and _spelling(words[start:end]) in self._by_spelling:
                    return end
        return start


def _spelling(words: Sequence[str]) -> str:
    """One for "check-in" and "checkins", and one for `depositRequired` and "deposit is not required"."""
    return STEMS["".join(word for word in words if word not in _NOT_OF_A_NAME)]


def _is_denied(words: list[str], start: int, end: int) -> bool:
    if not NEGATIONS.isdisjoint(words[start:end]) or words[end:] in (["no"], ["none"], ["false"]):
        return True
    return _follows_negation(words, start) or _leads_to_negation(words[end : end + _REACH_AHEAD])


def _follows_negation(words: list[str], start: int) -> bool:
    """Within its clause: "has no garden, cellar or garage"."""
    for at in reversed(range(max(start - _REACH_BACK, 0), start)):
        word = words[at]
        after = words[at + 1]
        if word in NEGATIONS and after != "only":
            return True
        if word in CONTRASTS or word in _SUBJECTS or (word == "and" and after in _NEW_CLAUSE):
            break
    return False


def _leads_to_negation(words: list[str]) -> bool:
    """As in "a cellar and a garage are not included"."""
    for word, after in pairwise(words):
        if word in _LINKING_VERBS:
            return after in NEGATIONS
        if word in ("and", "or"):
            if after in _LINKING_VERBS:
                break
        elif word in CONTRASTS or word in _NEW_CLAUSE:
            break
    return False
