"""What the grounds have and lack of one statement."""

import re
from functools import cached_property
from itertools import pairwise

from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.grounding.sentences.excerpts import ROOT_LETTERS, Excerpt, Excerpts
from evidence_ledger.checks.text.grounding.sentences.fields import Mentioned
from evidence_ledger.checks.text.grounding.sentences.statements import Statement
from evidence_ledger.checks.text.grounding.sentences.timetables import Timetable, days_and_times
from evidence_ledger.checks.text.grounding.sentences.words import FILLER
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.support import assess_support
from evidence_ledger.checks.text.language.terms import TERMS, terms_of
from evidence_ledger.checks.text.language.text import Text

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][^\W\d_]++(?: [A-Z][^\W\d_]++)*+")
_MOST_EXCERPTS = 5
_MOST_TIMETABLES = 20
_PASSAGE_WORDS = 90


class Comparison:
    """One statement beside the grounds."""

    def __init__(self, statement: Statement, excerpts: Excerpts) -> None:
        self.statement = statement
        self.excerpts = excerpts
        self.terms = terms_of(statement.words)
        self.content = [term for term in self.terms if term not in FILLER and not _has_digit(term)]
        self.names = set(terms_of(split_words(" ".join(_NAME.findall(statement.text))))) - FILLER
        self.switches: list[Mentioned] = list(excerpts.fields.mentioned(statement.words))
        self.missing = self._missing()
        self.cover = excerpts.covering([term for term in self.terms if term not in FILLER], _MOST_EXCERPTS)

    def _missing(self) -> list[str]:
        """The terms that no ground has, in any spelling.

        Those of a traced value are the tracer's affair.
        """
        excerpts = self.excerpts
        known = {term for pair in pairwise(self.terms) if "".join(pair) in excerpts.places for term in pair}
        known.update(term for each in self.switches for term in terms_of(each.words))
        for value in self.statement.values:
            if value.outcome == "traced":
                known.update(terms_of(split_words(value.written)))
        return [
            term
            for term in dict.fromkeys(self.content)
            if not (term in excerpts.places or term in known or term in excerpts.compounds)
        ]

    @cached_property
    def unrelated(self) -> list[str]:
        """The missing terms that do not even start like a term of the grounds."""
        return [term for term in self.missing if term[:ROOT_LETTERS] not in self.excerpts.roots]

    @property
    def missing_words(self) -> list[str]:
        missing = set(self.missing)
        return list(dict.fromkeys(word for word in self.statement.words if TERMS[word] in missing))

    @property
    def closest(self) -> Excerpt | None:
        return self.excerpts.all[self.cover[0][0]] if self.cover else None

    @property
    def wrong_values(self) -> list[Stated]:
        return [value for value in self.statement.values if value.outcome in ("missing", "misplaced")]

    @cached_property
    def departures(self) -> list[Mentioned]:
        """The fields that say otherwise or nothing.

        One whose name is in the prose too may be meant as it is there.
        """
        return [
            each
            for each in self.switches
            if each.said != each.switch.answer
            and not (each.said == "yes" and all(map(self.excerpts.in_prose, terms_of(each.words))))
        ]

    @cached_property
    def other_timetable(self) -> Timetable | None:
        """A timetable that says otherwise, if none agrees with the statement."""
        timetables = self.excerpts.fields.timetables[-_MOST_TIMETABLES:]
        said = days_and_times(self.statement.text) if timetables else {}
        if not said or any(each.agrees(said) for each in timetables):
            return None
        return timetables[-1]

    @cached_property
    def is_refuted(self) -> bool:
        """A result or a source has its own words with another answer (T6), and nothing as close says otherwise."""
        closest = self.closest
        if closest is None or closest.ground.role not in ("tool", "source"):
            return False
        shared = [term for term in self.terms if term in closest.terms]
        if 3 * len(shared) < 2 * len(self.terms):
            return False
        if shared != [term for term in terms_of(closest.words) if term in shared]:  # who buys from a seller
            return False
        statement = read_statement(self.statement.text, None, None, None)
        return all(
            not excerpt.is_record and assess_support(statement, Text(excerpt.text)).stance == "refutes"
            for excerpt in [closest, *self.excerpts.with_all(shared)[-_MOST_EXCERPTS:]]
        )

    @property
    def is_decided(self) -> bool:
        """A field, a value or a refutation speaks against it.

        The rules read those better than a model does.
        """
        return bool(self.departures or self.other_timetable or self.wrong_values or self.is_refuted)

    def passage(self) -> str:
        """What a judge reads: the excerpts that cover the statement, then their neighbours, in their own order."""
        excerpts = self.excerpts.all
        wanted = [place for place, _ in self.cover]
        for place in wanted[:2]:
            near = [each for each in (place - 1, place + 1) if 0 <= each < len(excerpts)]
            wanted += [each for each in near if excerpts[each].ground is excerpts[place].ground]
        places: list[int] = []
        room = _PASSAGE_WORDS
        for place in dict.fromkeys(wanted):
            if not places or len(excerpts[place].words) <= room:
                places.append(place)
                room -= len(excerpts[place].words)
        return "\n".join(excerpts[place].text for place in sorted(places))


def _has_digit(term: str) -> bool:
    return not term.isalpha() and any(map(str.isdigit, term))
