"""What the model and the fast rules each make of a pair, before any threshold is applied."""

from typing import Protocol

import msgspec
import numpy as np

from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS
from evidence_ledger.checks.judging import Pair
from evidence_ledger.checks.text.language import support
from evidence_ledger.checks.text.language.cells import Rows
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms, name_runs
from evidence_ledger.checks.text.language.figures import rivals, unmet
from evidence_ledger.checks.text.language.passages import Passage
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.terms import NEGATION_CUES
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.records import may_hold_records

from . import excerpts
from .model_files import ModelFiles
from .network import Logits

_BRIEF_WORDS = 40
# A long passage that holds less of the claim's wording than this is about something else.
_LEAST_SHARE = 0.2
# English prose has about four such words in ten. Records, tables and other languages have hardly any.
_LEAST_FUNCTION_WORDS = 0.1
_NO_SUBJECT = FUNCTION_WORDS - {"the"}


class Reader(Protocol):
    """A `Network`, or something that stands in for one."""

    files: ModelFiles

    def infer(self, premise: str, hypothesis: str) -> Logits | None: ...


class Signals(msgspec.Struct, frozen=True, kw_only=True):
    """What is known of one pair. A calibration's curves name these fields."""

    entailment: float
    contradiction: float
    """The model's log odds."""
    wording: float
    """The fast rules' score."""
    objection: bool
    """The fast rules found another name, term, figure or polarity."""
    names: float
    """The share of the claim's names that the passage has."""
    lacks_figure: bool
    is_elsewhere: bool
    """The passage speaks of another thing or period, so it cannot contradict."""
    is_brief: bool
    """One sentence, or a few short ones."""
    is_prose: bool
    rules: support.Support
    sentences: list[str]


def read_signals(reader: Reader, pair: Pair) -> Signals | None:
    """None if the model has nothing to say: the passage is empty or irrelevant, or the claim is too long."""
    restyled = excerpts.with_english_numbers(pair)
    statement = read_statement(restyled.claim, None, None, None)
    claim_terms = statement.claim_terms
    original = Text(pair.passage)
    text = original if restyled.passage == pair.passage else Text(restyled.passage)
    page = text.view(Passage)
    terms = claim_terms.terms | claim_terms.numerals
    ranked = page.ranked(terms)
    shared = set[str]().union(*[found for _, found in ranked])
    length = sum(map(len, page.words))
    is_brief = length <= _BRIEF_WORDS or len(page.words) == 1
    is_irrelevant = not is_brief and len(shared) < _LEAST_SHARE * len(terms)
    if not length or not statement.text.words or is_irrelevant:
        return None
    places = excerpts.in_context(page, ranked)
    closest = excerpts.closest(page, ranked)
    odds = _log_odds(reader, claim_terms, page, places)
    if odds is None:
        return None
    entailment, contradiction = odds
    # Most false contradictions come from a sentence that is beside the point, so the closest must show it too.
    if contradiction > 0 and closest != places:
        _, in_closest = _log_odds(reader, claim_terms, page, closest) or odds
        contradiction = min(contradiction, in_closest)
    rules = support.assess_support(read_statement(pair.claim, None, None, None), original)
    best = ranked[0][0] if ranked else 0
    lacking = unmet(claim_terms, page.figures(best), [page.figures(place) for place in places])
    words = [word for place in closest for word in page.words[place]]
    is_elsewhere = (
        not shared
        or _has_other_case(claim_terms, page, best, lacking)
        or _has_other_subject(claim_terms, page.bare[best], shared)
    )
    return Signals(
        entailment=entailment,
        contradiction=contradiction,
        wording=rules.score,
        objection=rules.reason not in (None, "unrelated"),
        names=_share_of_names(claim_terms, shared),
        lacks_figure=(bool(lacking) and rules.stance != "supports") or _has_other_cell(rules, text),
        is_elsewhere=is_elsewhere,
        is_brief=is_brief,
        is_prose=sum(word in FUNCTION_WORDS for word in words) >= _LEAST_FUNCTION_WORDS * len(words),
        rules=rules,
        sentences=_as_written(original.view(Passage), page, places),
    )


def _as_written(original: Passage, restyled: Passage, places: list[int]) -> list[str]:
    """The record finds sentences by their spelling. Restyling seldom moves the end of one."""
    page = original if len(original.sentences) == len(restyled.sentences) else restyled
    return [page.sentences[place] for place in places]


def _has_other_cell(rules: support.Support, text: Text) -> bool:
    """A table may hold the claim's figure, but not in the claim's row and column. The model does not see columns."""
    return rules.reason == "other_quantity" and may_hold_records(text.raw) and bool(text.view(Rows).rows)


def _share_of_names(claim_terms: ClaimTerms, shared: set[str]) -> float:
    if not claim_terms.name_terms:
        return 1.0
    return len(claim_terms.name_terms & shared) / len(claim_terms.name_terms)


def _log_odds(reader: Reader, claim_terms: ClaimTerms, page: Passage, places: list[int]) -> tuple[float, float] | None:
    """Of entailment and of contradiction, each against the other two classes."""
    premise = excerpts.premise(page, places, claim_terms)
    claim = excerpts.tidy(claim_terms.raw)
    logits = reader.infer(premise, claim) or reader.infer(excerpts.clipped(premise, claim_terms), claim)
    if logits is None:
        return None
    entailment, neutral, contradiction = logits
    return (
        entailment - float(np.logaddexp(neutral, contradiction)),
        contradiction - float(np.logaddexp(neutral, entailment)),
    )


def _has_other_case(claim_terms: ClaimTerms, page: Passage, place: int, lacking: list[int]) -> bool:
    """A figure or a denial is given for 2019 or order 123 in the claim, and for 2024 or order 124 in the sentence."""
    if not (claim_terms.asserted or claim_terms.negated or not NEGATION_CUES.isdisjoint(page.words[place])):
        return False
    cases = [claim_terms.quantities[index] for index in lacking if index not in claim_terms.asserted]
    return any(rivals(claim_terms, case, page.figures(place)) for case in cases)


def _has_other_subject(claim_terms: ClaimTerms, sentence: str, shared: set[str]) -> bool:
    """The claim opens with a name that is nowhere in the passage, and the sentence with one that is not the claim's."""
    ours = _opening_name(claim_terms.raw)
    theirs = _opening_name(sentence)
    return bool(ours and theirs) and ours.isdisjoint(shared) and theirs.isdisjoint(claim_terms.terms)


def _opening_name(sentence: str) -> set[str]:
    """The terms of the capitalized words at the start. "She" and "The" have none, and "Founded in" is no name."""
    words = sentence.split(maxsplit=4)[:4]
    if not sentence[:1].isupper() or words[0].endswith("ed") or words[0].lower() in _NO_SUBJECT:
        return set()
    return name_runs(words)[0] - {""}
