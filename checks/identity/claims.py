"""Reads from a claim the three things that make its id: subject, slot and value."""

import msgspec

from evidence_ledger.checks.identity.frames import read_frame, without_assertions
from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.identity.quantity import Quantity
from evidence_ledger.checks.identity.scanner import Mention, find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.identity.values import Value, read_value, sentence_value
from evidence_ledger.checks.identity.words import name_key, split_words

SENTENCE_MARK = "~"
"""Begins the slot of a claim that is only a sentence, which keeps it apart from any predicate."""

_NAME_KEYS = WordCache(name_key)
_PREDICATES = WordCache(lambda predicate: (name_key(predicate), split_words(predicate)))
_VALUES = WordCache(read_value)
_VERSION_PREDICATES = frozenset(["version", "release", "ver", "firmware", "sdk", "runtime"])


class ParsedClaim(msgspec.Struct, gc=False):
    """What makes a claim's id, and the parse that it came from, so that nobody need parse the claim again."""

    subject: str
    slot: str
    value: Value
    tokens: list[str]
    mentions: list[Mention]
    quantities: list[Quantity]
    """One for each mention, as it is meant."""
    asserted: list[int]
    """Which of those the claim asserts. The others are periods, identifiers and conditions."""
    predicate_words: list[str]
    is_sentence: bool
    """False when the claim gives its subject, predicate and value."""


def parse_claim(text: str, subject: str | None, predicate: str | None, value: str | None) -> ParsedClaim:
    tokens = tokenize(text)
    mentions = find_quantities(tokens)
    subject_key = _NAME_KEYS[subject] if subject else ""
    slot, predicate_words = _PREDICATES[predicate or ""]
    if subject_key and slot and value and not value.isspace():
        is_sentence = False
        parsed_value = _given_value(value, predicate_words)
        _, quantities, asserted = without_assertions(tokens, mentions)
    else:
        is_sentence = True
        frame = read_frame(tokens, mentions)
        subject_key = subject_key or frame.subject
        slot = SENTENCE_MARK + (frame.key or name_key(text))
        quantities = frame.quantities
        asserted = frame.asserted
        parsed_value = sentence_value(tuple(quantities[place] for place in asserted), frame.negated)
    return ParsedClaim(
        subject=subject_key,
        slot=slot,
        value=parsed_value,
        tokens=tokens,
        mentions=mentions,
        quantities=quantities,
        asserted=asserted,
        predicate_words=predicate_words,
        is_sentence=is_sentence,
    )


def _given_value(value: str, predicate_words: list[str]) -> Value:
    if _VERSION_PREDICATES.isdisjoint(predicate_words):
        return _VALUES[value]
    return read_value(value, is_version=True)
