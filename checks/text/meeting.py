"""The key by which claims meet (X1). Unlike a claim's id, it may improve.

Wherever it can, a key is that of the id of the plainest way to say the same: "The team now has 15 members" meets
under the key of "The team has 15 members". Most claims then meet on the partition that stores them.
"""

import msgspec

from evidence_ledger.checks.identity.claims import SENTENCE_MARK
from evidence_ledger.checks.identity.frames import read_frame
from evidence_ledger.checks.identity.ids import slot_id, subject_prefix
from evidence_ledger.checks.identity.morphology import IS_VERB, NEGATIONS, STEMS
from evidence_ledger.checks.identity.scanner import find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.identity.values import Value, sentence_value
from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.checks.text.language.lexicon import word_set
from evidence_ledger.checks.text.language.statements import Statement, read_statement

MEETING_VERSION = 1
"""Raise it with any change that gives some claim another key. Stored claims are then keyed anew, in the background.

In version 0, every claim met under the key of its id.
"""

_ADVERBS = word_set("meeting", "adverbs")
_ADJECTIVES_TOO = word_set("meeting", "adjectives_too")
_MORE_VERBS = frozenset(STEMS[verb] for verb in word_set("frame", "verbs"))


class MeetingKey(msgspec.Struct, frozen=True, gc=False):
    """Claims with the same slot are compared by their values."""

    subject_prefix: str
    """It names the partition that holds the slot, as the start of a claim's id does."""
    slot: str
    value: Value


def meeting_key(text: str, subject: str | None, predicate: str | None, value: str | None) -> MeetingKey:
    return key_of_statement(read_statement(text, subject, predicate, value), subject)


def key_of_statement(statement: Statement, given_subject: str | None) -> MeetingKey:
    is_sentence = statement.slot.startswith(SENTENCE_MARK)
    if is_sentence and not _ADVERBS.isdisjoint(statement.text.words):
        tokens = _without_adverbs(tokenize(statement.text.raw))
        frame = read_frame(tokens, find_quantities(tokens))
        if frame.key:
            asserted = tuple(frame.quantities[place] for place in frame.asserted)
            subject = name_key(given_subject or "") or frame.subject
            return _key(subject, SENTENCE_MARK + frame.key, sentence_value(asserted, frame.negated))
    return _key(statement.subject, statement.slot, statement.value)


def _key(subject: str, slot: str, value: Value) -> MeetingKey:
    return MeetingKey(subject_prefix(subject), slot_id(subject, slot), value)


def _without_adverbs(tokens: list[str]) -> list[str]:
    kept = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_adverb = token in _ADVERBS
        if token in _ADJECTIVES_TOO:  # "still water"
            is_adverb = _is_verb(after) or before in ("is", "are") or after in NEGATIONS
        if not is_adverb:
            kept.append(token)
    return kept


def _is_verb(word: str) -> bool:
    return IS_VERB[word] or STEMS[word] in _MORE_VERBS
