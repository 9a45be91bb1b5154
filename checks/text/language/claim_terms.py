"""What a passage has to hold to support a claim: terms, names and quantities."""

import re
from functools import cached_property
from itertools import chain, groupby

from evidence_ledger.checks.identity.morphology import IS_VERB, STEMS, TENSED
from evidence_ledger.checks.identity.quantity import Quantity
from evidence_ledger.checks.identity.scanner import Mention
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.identity.values import BOOLEANS, Value
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.polarity import is_negated
from evidence_ledger.checks.text.language.terms import NEGATION_CUES, TERMS, TOKEN_TERMS, terms_of

_OPENING_NAME = re.compile(
    r"(?:(?:In|On) [^,]{1,20}+,(?: \d{4} ?,)? )?[A-Z][\w'’-]*+(?: (?:of |the )?[A-Z][\w'’.-]*+)*+"
)
_PRESENT = frozenset(["is", "are", "has", "have", "does", "do", "can", "will"])
_ASIDE = re.compile(r"\([^()]*+\)")


class ClaimTerms:
    """A claim, reduced to what is looked for in a passage."""

    required: frozenset[str] = frozenset()  # the terms of a given value
    truth: str | None = None  # a given value that is "true" or "false"
    is_as_written = True  # the claim's own sentence says all that is looked for

    def __init__(
        self,
        raw: str,
        subject: str,
        tokens: list[str],
        mentions: list[Mention],
        quantities: list[Quantity],
        asserted: list[int],
    ) -> None:
        self.raw = raw
        self.words = split_words(raw)
        self.subject = subject
        self.tokens = tokens
        self.mentions = mentions
        self.quantities = quantities  # one for each mention, then those of a given value
        self.asserted = asserted  # places in `quantities`; the others are periods and identifiers
        self.sequence = terms_outside(tokens, mentions)
        self.terms = set(self.sequence)
        self.negated = not NEGATION_CUES.isdisjoint(tokens) and is_negated(raw, self.terms | self.numerals)

    def require(self, written: str, value: Value) -> None:
        """A claim's given value must be in the passage, even if its sentence leaves the value out."""
        if value.quantities:
            if tuple(self.quantities) == value.quantities:
                self.asserted = list(range(len(self.quantities)))
                return
            keys = {quantity.key for quantity in self.quantities}
            self.quantities += [quantity for quantity in value.quantities if quantity.key not in keys]
            self.is_as_written = len(self.quantities) == len(self.mentions)
            keys = {quantity.key for quantity in value.quantities}
            self.asserted = [index for index, quantity in enumerate(self.quantities) if quantity.key in keys]
        elif value.key in BOOLEANS:
            self.truth = value.key
        else:
            words = list(value.words or tokenize(written))
            # "Oslo" will do for "Oslo, Norway".
            if words.count(",") == 1:
                words = words[: words.index(",")]
            self.required = frozenset(terms_outside(words, []))
            self.is_as_written = self.required <= self.terms
            self.terms |= self.required

    @cached_property
    def numerals(self) -> set[str]:
        return set(filter(str.isdigit, self.words))

    @cached_property
    def names(self) -> list[set[str]]:
        """The terms of each run of capitalized words or codes such as Q3, past the first word and asides."""
        runs = name_runs(_ASIDE.sub("", self.raw).split()[1:])
        return [run & self.terms for run in runs if not run.isdisjoint(self.terms)]

    @cached_property
    def name_terms(self) -> set[str]:
        """The terms of all names. A capitalized first word may be one."""
        opening = TOKEN_TERMS[self.tokens[0]] if self.tokens and self.raw[0].isupper() else ()
        return self.terms.intersection(chain(opening, *self.names))

    @cached_property
    def opening_name(self) -> list[str]:
        """The terms of the capitalized words that the claim begins with."""
        name = _OPENING_NAME.match(self.raw)
        if name is None:
            return []
        return [term for term in terms_of(split_words(name[0])) if term in self.terms]

    @cached_property
    def subject_terms(self) -> set[str]:
        """The terms before the verb, and those in brackets, which only say which thing is meant."""
        asides = split_words(" ".join(_ASIDE.findall(self.raw)))
        verb = next((place for place, word in enumerate(self.words[:6]) if place and IS_VERB[word]), 0)
        return {*self.opening_name, *map(TERMS.__getitem__, self.words[:verb] + asides)}

    @cached_property
    def is_past(self) -> bool:
        if not _PRESENT.isdisjoint(self.words):
            return False
        return any(word == "did" or TENSED[word] != STEMS[word] for word in self.words)

    def counted(self, index: int) -> str:
        """The term right after a quantity, which says what it counts."""
        if index >= len(self.mentions):
            return ""
        end = self.mentions[index][2]
        return next((term for token in self.tokens[end : end + 1] for term in TOKEN_TERMS[token]), "")

    def anchor(self, index: int) -> str:
        """The term that says what a quantity counts: the word after it, or else the last one before it."""
        if index >= len(self.mentions):
            return ""
        _, start, end = self.mentions[index]
        near = self.tokens[end : end + 1] + self.tokens[max(start - 6, 0) : start][::-1]
        return next((term for token in near for term in TOKEN_TERMS[token] if term in self.terms), "")


def terms_outside(tokens: list[str], mentions: list[Mention]) -> list[str]:
    """The terms of the tokens that are no part of a quantity, in order."""
    kept = []
    end = 0
    for _, start, stop in mentions:
        kept += tokens[end:start]
        end = stop
    return list(chain.from_iterable(map(TOKEN_TERMS.__getitem__, kept + tokens[end:])))


def name_runs(chunks: list[str]) -> list[set[str]]:
    """The terms of each run of words that have a capital."""
    runs = groupby(chunks, key=lambda chunk: chunk.lower() != chunk)
    return [set(map(TERMS.__getitem__, split_words(" ".join(run)))) for is_name, run in runs if is_name]
