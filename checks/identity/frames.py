"""Splits a sentence into what it is about, its frame, and what it says: polarity and quantities (X1)."""

from itertools import filterfalse

import msgspec

from evidence_ledger.checks.identity.lexicon import word_set
from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS, IS_VERB, NEGATIONS, TENSED, past_of
from evidence_ledger.checks.identity.quantity import Quantity
from evidence_ledger.checks.identity.roles import Roles
from evidence_ledger.checks.identity.scanner import Mention
from evidence_ledger.checks.identity.tokens import SIGNS
from evidence_ledger.checks.identity.words import join_key

_DROPPED = word_set("fillers") | SIGNS | NEGATIONS
_TURNS = NEGATIONS | {"did"}
_LONGEST_SUBJECT = 8


class Frame(msgspec.Struct, gc=False):
    """A sentence without what it asserts. Two claims meet when their frames have one key."""

    subject: str
    key: str
    negated: bool
    quantities: list[Quantity]  # one for each mention
    asserted: list[int]  # the others are periods, identifiers and conditions, and part of the key


def read_frame(tokens: list[str], mentions: list[Mention]) -> Frame:
    words, quantities, asserted = without_assertions(tokens, mentions)
    negated = False
    if not _TURNS.isdisjoint(words):
        words, negated = _affirmative(words)
    words = list(filterfalse(_DROPPED.__contains__, words))
    if words and words[0] == "the":
        del words[0]
    forms = list(map(TENSED.__getitem__, words))
    key = join_key(forms) if len(asserted) < len(mentions) else "".join(forms)
    start, end = _subject_span(words)
    # "3 servers are", "1 server is" and "no server is" have one subject.
    is_counted = (0 in asserted and mentions[0][1] == 0) or (negated and tokens[0] == "no")
    subject = forms[start:end] if is_counted else words[start:end]
    return Frame(subject=join_key(subject), key=key, negated=negated, quantities=quantities, asserted=asserted)


def without_assertions(tokens: list[str], mentions: list[Mention]) -> tuple[list[str], list[Quantity], list[int]]:
    """The tokens without what they assert, each quantity as it is meant, and which of those are asserted."""
    if not mentions:
        return tokens, [], []
    roles = Roles(tokens, mentions)
    end = 0
    words: list[str] = []
    quantities: list[Quantity] = []
    asserted: list[int] = []
    for mention in mentions:
        quantity, is_asserted = roles.read(mention, bool(asserted))
        words += tokens[end : mention[1]]
        if is_asserted:
            asserted.append(len(quantities))
        else:
            words.append(tokens[mention[1]] if quantity.kind == "version" else quantity.key)
        quantities.append(quantity)
        end = mention[2]
    return words + tokens[end:], quantities, asserted


def _affirmative(words: list[str]) -> tuple[list[str], bool]:
    """The words with "did not own" as "owned", and whether they were negated."""
    kept: list[str] = []
    negations = []
    past = False
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in NEGATIONS:
            if after != "only" and word != "nor" and not (word == "no" and after[:1].isdigit()):
                negations.append(len(kept))
        elif word == "did":
            past = True
        elif word not in _DROPPED and (before, word) != ("no", "longer"):
            kept.append(past_of(word) if past else word)
            past = False
    # A second negation is part of what the sentence is about.
    return kept + [f"not{place}" for place in negations[1:]], bool(negations)


def _subject_span(words: list[str]) -> tuple[int, int]:
    """The words before the first verb, or else the first word. "The revenue of Acme is" is about Acme."""
    opens_with_period = len(words) > 2 and words[0] in FUNCTION_WORDS and words[1][0].isdigit()
    first = 0
    if opens_with_period:
        first = 3 if words[2] == "the" else 2
    start = first
    for at, word in enumerate(words[first + 1 : _LONGEST_SUBJECT], first + 1):
        if word == "of" or (word == "the" and at == start):
            start = at + 1
        elif at > start and IS_VERB[word]:
            return start, at
        elif word in FUNCTION_WORDS:
            break
    return first, first + 1
