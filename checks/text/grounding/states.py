"""A state or a choice, such as "delivered" or "gold", that is not the one in the record (N4)."""

from collections.abc import Iterator

from evidence_ledger.checks.text.grounding.lexicon import WORDS, name_words, word_set
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.predicates import Predicate, has_lead_up, read_predicates
from evidence_ledger.checks.text.grounding.replies import Reply
from evidence_ledger.checks.text.grounding.rows import WORD
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.subjects import Mismatch, Reading, Sentence, Subjects
from evidence_ledger.checks.text.grounding.values.value import Value
from evidence_ledger.checks.text.records import Field


def _groups(name: str) -> dict[str, frozenset[str]]:
    """For each word, those that share a group with it."""
    groups = [frozenset(group.split()) for group in WORDS["records"][name]]
    alike: dict[str, frozenset[str]] = {}
    for group in groups:
        for word in group:
            alike[word] = alike.get(word, group) | group
    return alike


_ALIKE = _groups("states")
_RIVALS = _groups("choices")
_WANTED = frozenset([*_ALIKE, *_RIVALS])
_PASSING = word_set("records", "passing")
_VAGUE = word_set("records", "vague")
_ENDED = _ALIKE["cancelled"] | _ALIKE["failed"] | _ALIKE["rejected"] | _ALIKE["expired"]
_UNDONE = _ALIKE["pending"] | _ALIKE["unpaid"]
_STEM = 5


def state_words(reply: Reply) -> list[str]:
    """Those of the reply's words that may state something of a record."""
    words = dict.fromkeys(filter(_WANTED.__contains__, reply.words))
    if not words:
        return []
    lowered = reply.prose.lower()
    return [word for word in words if has_lead_up(lowered, word)]


class StateCheck:
    """Compares what one reply says of records with their latest readings."""

    def __init__(
        self,
        reply: Reply,
        subjects: Subjects,
        origins: Origins,
        named: list[str],
    ) -> None:
        self._reply = reply
        self._subjects = subjects
        self._origins = origins
        self._named = named

    def mismatches(self, sentence: Sentence, words: list[str]) -> Iterator[Mismatch]:
        for predicate in read_predicates(sentence.text, words):
            readings = self._latest(sentence.named or sentence.heading or self._named)
            if predicate.word in _ALIKE:
                found = _wrong_state(predicate, readings, sentence)
            else:
                found = _wrong_choice(predicate, readings, sentence)
            if found and not self._was_said_since(predicate.word, found[0]):
                start = sentence.start + predicate.start
                value = Value("name", (predicate.word,), ())
                end = start + len(predicate.word)
                reply = self._reply
                stated = Stated(value, reply.prose, start, end, reply.where, required=True)
                yield Mismatch(stated, *found)

    def _latest(self, handles: list[str]) -> list[Reading]:
        """Of all records, if the reply names none."""
        readings = self._subjects.readings
        return [
            reading
            for handle in dict.fromkeys(handles or readings)
            for reading in readings[handle]
            if reading.ground is readings[handle][0].ground
        ]

    def _was_said_since(self, word: str, reading: Reading) -> bool:
        """By another field of the record, or by a later result that is not the record, such as "Order cancelled"."""
        if any(word[:_STEM] in f"{field.name} {field.value}".lower() for field in reading.row.fields):
            return True
        stems = [each[:_STEM] for each in _ALIKE.get(word, [word])]
        results = [each for each in self._origins.recent if each.role == "tool"]
        later = [each for each in results if each.number > reading.ground.number]
        return any(stem in f"{ground.tool} {ground.text[:300]}".lower() for ground in later for stem in stems)


def _wrong_state(
    predicate: Predicate,
    readings: list[Reading],
    sentence: Sentence,
) -> tuple[Reading, Field] | None:
    """It must differ from the state of every record that the sentence may be about."""
    ends_clause = not predicate.rest.lstrip("*")[:1].strip(".,")
    if predicate.word in _VAGUE and not (predicate.names_state or (predicate.verb and ends_clause)):
        return None
    states = [(each, each.row.state) for each in readings if each.row.state]
    if not states or not all(_differs(predicate, state, sentence) for _, state in states):
        return None
    return next(((reading, state) for reading, state in states if predicate.is_about(reading.row)), None)


def _differs(predicate: Predicate, state: Field, sentence: Sentence) -> bool:
    word = predicate.word
    actual = WORD.findall(state.value.lower())
    known = [each for each in actual if each in _ALIKE]
    if not known or any(word[:_STEM] == each[:_STEM] or word in _ALIKE.get(each, ()) for each in actual):
        return False
    if any(each in sentence.text for each in known):  # "was shipped and is now delivered"
        return False
    if word in _PASSING and not predicate.is_present:
        is_unsent = word in _ALIKE["shipped"] | _ALIKE["paid"] and known[0] in _UNDONE
        return is_unsent or (known[0] in _ENDED and word not in ("submitted", "requested", "received"))
    return word != "confirmed" or known[0] in _ENDED | _UNDONE


def _wrong_choice(
    predicate: Predicate,
    readings: list[Reading],
    sentence: Sentence,
) -> tuple[Reading, Field] | None:
    """Only where the sentence names the field: "the priority of ticket 71 is high"."""
    if predicate.verb not in ("is", "remains") or "new" in predicate.subject:
        return None
    named = [
        (reading, field)
        for reading in readings
        for field in reading.row.fields
        if not set(name_words(field.name)[-2:]).isdisjoint(predicate.subject[-6:])
        and not _RIVALS[predicate.word].isdisjoint(name_words(field.value))
    ]
    if not named or any(word in sentence.text for _, field in named for word in name_words(field.value)):
        return None
    return named[0]
