"""Reads "the order is pending" and its kin: a word that a sentence says of something, and of what."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from evidence_ledger.checks.text.grounding.lexicon import word_set
from evidence_ledger.checks.text.grounding.rows import WORD, Row

_UNREAL = word_set("records", "unreal")
_MODALS = word_set("records", "modals")
_PREPOSITIONS = frozenset(["for", "of", "on", "from", "in", "with", "under", "at"])
_DETERMINERS = frozenset(["the", "your", "this", "that", "these", "my", "our", "their", "a", "an"])
_LEAD_INS = _DETERMINERS | {"id", "number", "with", "recent", "latest", "following"}
_AUXILIARIES = frozenset(["s", "has", "have", "which", "already", "now", "it", "and"])
_ADVERBS = (
    r"(?:(?:currently|now|still|already|successfully|indeed|just|also|marked|listed|shown|showing|as|in|on|an?) )*+"
)
_LEAD_UP = re.compile(
    r"(?:\b(?P<verb>is|are|was|were|been|has|remains|shows|to|your|the)\b|(?P<label>status|state)\W{0,3}:|[(–|-])"
    rf"[ *_\"'“]*+{_ADVERBS}[ *_\"'“]*+\Z"
)
_LEAD_UP_CHARS = 40
_MOST_PLACES = 20
_REACH = 200
_SUBJECT_WORDS = 12


class Predicate(msgspec.Struct, gc=False):
    """A word, at its place in its sentence."""

    word: str
    start: int
    verb: str
    """Empty for a word in brackets, in a cell or after a label."""
    subject: list[str]
    """The words before the verb."""
    rest: str
    is_labelled: bool

    @property
    def names_state(self) -> bool:
        return self.is_labelled or "status" in self.subject[-8:] or "status" in self.rest[:10]

    @property
    def is_present(self) -> bool:
        return self.names_state or self.verb in ("is", "are", "remains", "")

    def is_about(self, row: Row) -> bool:
        """Whether it is said of the record itself: of "your order", and not of "the refund for your order"."""
        if self.is_labelled:
            return True
        if self.verb in ("your", "the"):  # "your pending order 1742"
            rest = "".join(WORD.findall(self.rest[:60])).removeprefix(row.noun)
            has_noun = bool(row.noun) and row.noun in self.rest[: len(row.noun) + 2]
            return has_noun and rest.startswith(row.handles[0])
        words = self.subject[-_SUBJECT_WORDS:]
        if "status" in words[-8:]:
            owner = words[: words.index("status")][-1:]
            own_words = {row.noun, "its", "s", "current", "and", *row.handles}
            return not owner or owner[0] in _DETERMINERS | own_words
        for start in reversed(range(len(words))):
            end = _end_of_name(words, start, row)
            if end:
                return self._is_head(words[:start], row) and _adds_no_subject(words[end:])
        return "it" in words[-2:]

    def _is_head(self, before: list[str], row: Row) -> bool:
        rest = [word for word in before if word not in _LEAD_INS and word != row.noun]
        return not (self.verb and rest and rest[-1] in _PREPOSITIONS and "which" not in self.subject[-2:])


def read_predicates(sentence: str, words: Iterable[str]) -> Iterator[Predicate]:
    """The places at which one of the words says how things are, as against how they would be or once were."""
    for word, start in _places(sentence, words):
        match = _LEAD_UP.search(sentence, max(start - _LEAD_UP_CHARS, 0), start)
        if match is None:
            continue
        predicate = Predicate(
            word=word,
            start=start,
            verb=match["verb"] or "",
            subject=WORD.findall(sentence[max(match.start() - _REACH, 0) : match.start()]),
            rest=sentence[start + len(word) : start + _REACH],
            is_labelled=bool(match["label"]),
        )
        if predicate.verb == "to":
            is_changed = predicate.subject[-1:] in (["updated"], ["changed"], ["set"])
            is_stated = is_changed and "been" in predicate.subject
        else:
            ends_its_cell = not predicate.rest.lstrip(" ")[:1].strip(").*|")
            is_stated = bool(match["verb"] or match["label"]) or ends_its_cell
        if is_stated and _UNREAL.isdisjoint(predicate.subject) and _MODALS.isdisjoint(predicate.subject[-2:]):
            yield predicate


def has_lead_up(text: str, word: str) -> bool:
    """A quick test of a whole reply."""
    starts = (start for _, start in _places(text, [word]))
    matches = (_LEAD_UP.search(text, max(start - _LEAD_UP_CHARS, 0), start) for start in starts)
    return any(matches)


def _places(text: str, words: Iterable[str]) -> Iterator[tuple[str, int]]:
    for word in words:
        start = text.find(word)
        for _ in range(_MOST_PLACES):
            if start < 0:
                break
            end = start + len(word)
            if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum():
                yield word, start
            start = text.find(word, start + 1)


def _end_of_name(words: list[str], start: int, row: Row) -> int:
    """Where the record's id, name or noun ends, if one starts here; else 0."""
    handles = [handle.replace(" ", "") for handle in row.handles]
    for end in range(start + 1, min(start + 6, len(words)) + 1):
        if "".join(words[start:end]) in handles:
            return end
    return start + 1 if words[start].removesuffix("s") == row.noun else 0


def _adds_no_subject(between: list[str]) -> bool:
    if _AUXILIARIES.issuperset(between):
        return True
    is_aside = between[0] in _PREPOSITIONS or between[0] in ("containing", "placed") or "to" in between[:2]
    return is_aside and "and" not in between
