"""Tells a quantity that a sentence asserts from one that says which thing or period is meant (X1)."""

from itertools import compress, count

from evidence_ledger.checks.identity.lexicon import word_set
from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS, IS_VERB, NEGATIONS, STEMS
from evidence_ledger.checks.identity.quantity import Quantity, as_version, as_year
from evidence_ledger.checks.identity.scanner import Mention

_LABELS = word_set("labels") | {"#"}
_EVENTS = word_set("events")
_EVENTS_AT_A_DISTANCE = word_set("events_at_a_distance")
_TIME_PREPOSITIONS = word_set("time_prepositions")
_NO_NAMES = FUNCTION_WORDS | NEGATIONS | word_set("fillers")
_COPULAS = frozenset(["is", "are", "was", "were", "be", ":", "="])
_CONDITIONS = frozenset(["for", "per", "at", "with", "every", "on", "when", "if", "after"])
_SETTING_VERBS = frozenset(STEMS[verb] for verb in ("be", "run", "use", "listen"))
_VERSION_WORDS = frozenset(["version", "release", "v"])


class Roles:
    """Reads what part each quantity plays in one sentence."""

    __slots__ = ("_about_version", "_last", "_only", "_tokens", "_verb")

    def __init__(self, tokens: list[str], mentions: list[Mention]) -> None:
        self._tokens = [*tokens, "", ""]
        self._last = mentions[-1]
        self._only = len(mentions) == 1
        self._verb = next(compress(count(1), map(IS_VERB.__getitem__, tokens[1:])), -1)
        self._about_version = not _VERSION_WORDS.isdisjoint(tokens)

    def read(self, mention: Mention, follows_assertion: bool) -> tuple[Quantity, bool]:
        """The quantity as this sentence means it, and whether it is asserted."""
        quantity, start, end = mention
        moment = self._as_moment(mention)
        if moment:
            return moment, self._dates_an_event(start)
        if quantity.parts:
            is_identifier = self._is_identifier(mention)
            if quantity.kind == "number" and (is_identifier or (self._about_version and self._ends_phrase(end))):
                quantity = as_version(quantity.parts[0])
            if is_identifier:
                return quantity, False
        elif ".." in quantity.key and not quantity.unit and 1800 <= quantity.low < quantity.high <= 2100:
            return quantity, False
        if start < self._verb < self._last[1] and not self._as_moment(self._last):
            return quantity, False
        return quantity, not (follows_assertion and self._tokens[start - 1] in _CONDITIONS)

    def _as_moment(self, mention: Mention) -> Quantity | None:
        """The date, time or year that this is, if any."""
        quantity, start, end = mention
        if quantity.kind in ("date", "time"):
            return quantity
        year = as_year(quantity)
        before = self._tokens[start - 1]
        if year is None or before in ("in", "since", "during", "until", "year"):
            return year
        if before in _TIME_PREPOSITIONS:
            return year if self._ends_phrase(end) and year.key >= "1800" else None
        return year if "1900" <= year.key <= "2099" and before not in _COPULAS and not IS_VERB[before] else None

    def _ends_phrase(self, end: int) -> bool:
        after = self._tokens[end]
        return not after.isalpha() or after in FUNCTION_WORDS or IS_VERB[after]

    def _dates_an_event(self, start: int) -> bool:
        tokens = self._tokens
        at = start - 1
        if tokens[at] in _TIME_PREPOSITIONS:
            at -= 1
        if at < 0:
            return tokens[-3] in _EVENTS
        if tokens[at] in _EVENTS:
            return True
        if tokens[at] == "not":
            at -= 1
        if tokens[at] in _COPULAS:
            return self._as_moment(self._last) is not None
        clause = tokens[max(start - 8, 0) : start]
        is_one_thing = self._only and "a" not in clause and "an" not in clause
        return is_one_thing and not _EVENTS_AT_A_DISTANCE.isdisjoint(clause)

    def _is_identifier(self, mention: Mention) -> bool:
        quantity, start, end = mention
        before = self._tokens[start - 1]
        verb = self._verb
        if before in ("version", "port", "v") and 0 <= verb < start - 1:
            return STEMS[self._tokens[verb]] not in _SETTING_VERBS
        if before in _LABELS and (start - 1 != verb or self._ends_phrase(end)):
            return True
        if quantity.kind == "version":
            return before not in _COPULAS and STEMS[before] not in _SETTING_VERBS and before != "not"
        if before in _NO_NAMES or not before[:1].isalpha() or (IS_VERB[before] and start > 1):
            return False
        if verb < 0:
            return start == 1 and before.isascii() and bool(self._tokens[end])
        return start < verb or self._ends_phrase(end)
