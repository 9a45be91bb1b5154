"""The key by which claims meet (X1). Unlike a claim's id, it may improve.

Wherever it can, a key is that of the id of the plainest way to say the same: "The team now has 15
members" meets under the key of "The team has 15 members". Most claims then meet on the partition
that stores them.
"""

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.identity.claims import SENTENCE_MARK
from evidence_ledger.checks.identity.frames import read_frame
from evidence_ledger.checks.identity.ids import slot_id, subject_prefix
from evidence_ledger.checks.identity.scanner import find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.identity.values import Value, sentence_value
from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.checks.text.language.languages import ENGLISH, in_english_style, language_of
from evidence_ledger.checks.text.language.opposites import in_positive_terms
from evidence_ledger.checks.text.language.rewording import plainest
from evidence_ledger.checks.text.language.statements import Statement, read_statement
from evidence_ledger.checks.text.language.varieties import is_about_some, may_name_a_variety, says_which_one
from evidence_ledger.schemas.digests import digest

MEETING_VERSION = 1
"""Raise it with any change that gives some claim another key.

Stored claims are then keyed anew, in the background. Keys depend on `rewording`, `opposites`,
`varieties` and `languages` in `language/`, and on their word lists.

In version 0, every claim met under the key of its id.
"""

_LONGEST_VALUE = 600
_MOST_QUANTITIES = 32


class MeetingKey(msgspec.Struct, frozen=True, gc=False):
    """Claims with the same slot are compared by their values."""

    subject_prefix: str
    """It names the partition that holds the slot, as the start of a claim's id does."""
    slot: str
    value: Value


def meeting_key(
    text: str,
    subject: str | None,
    predicate: str | None,
    value: str | None,
) -> MeetingKey:
    return key_of_statement(read_statement(text, subject, predicate, value), subject)


def key_of_statement(statement: Statement, given_subject: str | None) -> MeetingKey:
    if statement.slot.startswith(SENTENCE_MARK):
        key = _key_of_sentence(statement, given_subject)
        if key:
            return key
    return _key(statement.subject, statement.slot, statement.value)


def _key_of_sentence(statement: Statement, given_subject: str | None) -> MeetingKey | None:
    """None if the sentence is plain already, and meets under the key of its id."""
    as_written = tokenize(statement.text.raw)
    tokens = as_written
    language = ENGLISH
    if statement.value.quantities:
        language = language_of(statement.text.words)
    if language != ENGLISH:
        tokens = tokenize(in_english_style(statement.text.raw, language))
    tokens, pole = in_positive_terms(plainest(tokens))
    may_say_which = bool(statement.value.quantities) and may_name_a_variety(tokens)
    if tokens == as_written and not may_say_which and not is_about_some(tokens):
        return None
    mentions = find_quantities(tokens)
    frame = read_frame(tokens, mentions)
    if not frame.key:
        return None

    slot = SENTENCE_MARK + frame.key
    asserted = []
    for place in frame.asserted:
        if says_which_one(tokens, mentions[place]):
            slot += f"\0{frame.quantities[place].key}"
        else:
            asserted.append(frame.quantities[place])
    value = sentence_value(tuple(asserted), frame.negated)
    if pole:
        value = replace(value, key=f"{pole} {value.key}")
    if is_about_some(tokens):
        slot += f"\0{value.key}"
    return _key(name_key(given_subject or "") or frame.subject, slot, value)


def _key(subject: str, slot: str, value: Value) -> MeetingKey:
    return MeetingKey(subject_prefix(subject), slot_id(subject, slot), _bounded(value))


def _bounded(value: Value) -> Value:
    """A slot holds dozens of values, so one as long as a page is known by its hash, and agrees only with itself."""
    if len(value.key) <= _LONGEST_VALUE and len(value.quantities) <= _MOST_QUANTITIES:
        return value
    hashed = digest(value.key.encode())
    return Value(hashed, negated=value.negated, words=(hashed,))
