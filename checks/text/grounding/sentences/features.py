"""The whole numbers that the scorer reads. They say where a statement's words stand in the grounds.

A share is in percent. A count is damped to 100 times its square root, as the first slip says more
than the fifth.
"""

import re
from itertools import groupby, pairwise
from math import isqrt

from evidence_ledger.checks.identity.numbers import NUMBER_WORDS
from evidence_ledger.checks.text.grounding.sentences.comparison import Comparison
from evidence_ledger.checks.text.grounding.sentences.words import FILLER, GENERAL, NEGATIONS
from evidence_ledger.checks.text.language.terms import TERMS

Features = dict[str, int]

_LISTED = re.compile(r"(?:,| and| or| such as| including| like) (?:\w++ )?(\w++)(?=[,.]|\Z| and | or )")
# Past these, more of the same says nothing, and the scorer has seen no such case.
_MOST_TERMS = 400
_MOST_STATEMENTS = 20
# A reply must put records into words of its own, so these say something only where the grounds are prose.
_OF_PROSE = ("missing_names", "figures_apart", "excerpts_needed", "counts_missing", "neighbours_missing_share")
_FEW_RECORDS = 10
# Each statement also gets the reply's mean of these.
_AVERAGED = (
    "missing_run",
    "specific_share",
    "new_pairs_share",
    "new_triples_share",
    "figures_apart",
    "values_missing",
    "counts_missing",
    "fields_named",
    "fields_contradicted",
)
_SHORT_ALLOWANCE = 2  # one new word in three is less than four in twelve


def read_features(comparisons: list[Comparison]) -> list[Features]:
    """Of each statement of one step.

    What one statement makes up says something of those around it.
    """
    rows = [_wording(each) | _copying(each) | _placement(each) | _facts(each) for each in comparisons]
    shares = [_share(len(each.missing), len(set(each.content))) for each in comparisons]
    for at, row in enumerate(rows):
        row["neighbours_missing_share"] = max(shares[max(at - 1, 0) : at] + shares[at + 1 : at + 2], default=0)
        row["statements"] = _damped(min(len(rows), _MOST_STATEMENTS))
        if row["record_share"] >= _FEW_RECORDS:
            row.update(dict.fromkeys(_OF_PROSE, 0))
    means = {f"mean_{name}": sum(row[name] for row in rows) // len(rows) for name in _AVERAGED}
    return [row | means for row in rows]


def _share(part: int, whole: int) -> int:
    return 100 * part // max(whole, 1)


def _damped(count: int) -> int:
    return isqrt(10_000 * count)


def _longest_run(marks: list[bool]) -> int:
    return max((len(list(run)) for is_marked, run in groupby(marks) if is_marked), default=0)


def _wording(comparison: Comparison) -> Features:
    """The terms that no ground has."""
    statement = comparison.statement
    content = len(set(comparison.content))
    missing = set(comparison.missing)
    specific = set(comparison.unrelated) - GENERAL
    listed = {TERMS[word] for word in _LISTED.findall(statement.text.lower())}
    return {
        "content": _damped(content),
        "missing_run": _damped(_longest_run([term in missing for term in comparison.content])),
        "missing_names": _damped(len(missing & comparison.names)),
        "specific_share": _share(len(specific), content + _SHORT_ALLOWANCE),
        "specific_listed": _damped(len(specific & listed)),
        "is_negated": _damped(not NEGATIONS.isdisjoint(statement.words)),
        "ground_terms": _damped(min(len(comparison.excerpts.places), _MOST_TERMS)),
    }


def _copying(comparison: Comparison) -> Features:
    """How much of the statement the grounds have in the same order."""
    excerpts = comparison.excerpts
    words = comparison.statement.words
    pairs = [pair not in excerpts.term_pairs for pair in pairwise(comparison.terms)]
    triples = [triple not in excerpts.word_triples for triple in zip(words, words[1:], words[2:], strict=False)]
    return {
        "new_pairs_share": _share(sum(pairs), len(pairs)),
        "new_triples_share": _share(sum(triples), len(triples)),
    }


def _placement(comparison: Comparison) -> Features:
    """Whether the terms that the grounds have stand together there."""
    excerpts = comparison.excerpts
    terms = [term for term in comparison.terms if term not in FILLER]
    found = [term for term in terms if term in excerpts.places]
    apart = [pair for pair in pairwise(found) if not excerpts.with_all(pair)]
    in_two = sum(count for _, count in comparison.cover[:2])
    closest = comparison.closest
    names_outside = comparison.names
    if closest:
        names_outside = names_outside - closest.terms
    return {
        "outside_two_share": 100 - _share(in_two, len(set(terms))),
        "excerpts_needed": _damped(len(comparison.cover)),
        "names_outside_closest": _damped(len(names_outside)),
        "figures_apart": _damped(sum(one.isdigit() or other.isdigit() for one, other in apart)),
        "record_share": _share(excerpts.records, len(excerpts.all)),
    }


def _facts(comparison: Comparison) -> Features:
    """Its values, and the fields that it names."""
    statement = comparison.statement
    places = comparison.excerpts.places
    traced = " ".join(value.written for value in statement.values if value.outcome == "traced")
    numerals = [term for term in comparison.terms if term.isdigit() and term.strip("0") and term not in traced]
    spelled = [word for word in statement.words if NUMBER_WORDS.get(word, 0) > 1]
    counts_missing = sum(numeral not in places for numeral in numerals)
    for word in spelled:
        counts_missing += TERMS[word] not in places and str(NUMBER_WORDS[word]) not in places
    departures = comparison.departures
    unknown = [each for each in departures if each.switch.answer == "unknown"]
    return {
        "values_missing": _damped(len(comparison.wrong_values)),
        "counts_missing": _damped(counts_missing),
        "fields_named": _damped(len(comparison.switches)),
        "fields_contradicted": _damped(len(departures) - len(unknown)),
        "fields_unknown": _damped(len(unknown)),
        "is_refuted": _damped(comparison.is_refuted),
        "other_timetable": _damped(comparison.other_timetable is not None),
    }
