"""Whether a passage supports a claim (T6), and whether it does so only with a hedge (T9).

The score says how much of the claim's wording is there. A passage that scores well can still fail on a
name, a quantity or its polarity. It refutes only when it says the same thing with the other answer.
"""

from typing import Literal

import msgspec

from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.comparison import Comparison
from evidence_ledger.checks.text.language.figures import unmet
from evidence_ledger.checks.text.language.passages import Passage, covering
from evidence_ledger.checks.text.language.statements import Statement
from evidence_ledger.checks.text.language.terms import HEDGE_CUES, NEGATION_CUES, hedge_places
from evidence_ledger.checks.text.language.text import Text

DEFAULT_THRESHOLD = 0.55
_TERSE_SCORE = 0.8
_MOST_TRIED = 3
_LONGEST_TAIL = 400


class Support(msgspec.Struct, frozen=True, gc=False):
    stance: Literal["supports", "refutes", "unconfirmed"]
    reason: str | None  # why it does not support
    hedged: bool
    score: float


_UNRELATED = Support("unconfirmed", "unrelated", False, 0.0)
_RESTATED = Support("supports", None, False, 1.0)


def assess_support(statement: Statement, passage: Text, threshold: float = DEFAULT_THRESHOLD) -> Support:
    claim_terms = statement.claim_terms
    if claim_terms.is_as_written and not statement.hedged and _restates(claim_terms.raw, passage.raw):
        return _RESTATED
    page = passage.view(Passage)
    ranked = page.ranked(claim_terms.terms)
    if not ranked:
        return _judge_bare_value(claim_terms, page, threshold)
    best = _judge_sentence(Comparison(claim_terms, page, ranked, ranked[0]), threshold)
    for match in ranked[1:_MOST_TRIED]:
        if (best.stance == "supports" and not best.hedged) or len(match[1]) < len(ranked[0][1]):
            break
        other = _judge_sentence(Comparison(claim_terms, page, ranked, match), threshold)
        if other.stance == "supports":
            best = other
    return best


def _restates(claim: str, passage: str) -> bool:
    """The common case, which needs no parsing: a sentence opens with the claim and does not take it back."""
    claim = claim.removesuffix(".")
    start = passage.find(claim)
    if start < 0 or not claim[:1].isalnum() or (start and not passage.endswith((". ", "\n"), 0, start)):
        return False
    end = start + len(claim)
    if passage[end : end + 2] in ("", ".", ". ", ".\n"):
        return True
    tail = passage[end : end + _LONGEST_TAIL].partition(". ")[0]
    if not tail.startswith((", ", " ")) or "?" in tail or not claim[-1].isalpha() or not tail.isascii():
        return False
    words = split_words(tail)
    return NEGATION_CUES.isdisjoint(words) and (HEDGE_CUES.isdisjoint(words) or not hedge_places(words))


def _judge_sentence(reading: Comparison, threshold: float) -> Support:
    score = reading.score()
    if score < threshold <= _TERSE_SCORE and reading.is_terse():
        score = _TERSE_SCORE
    if score < threshold:
        return Support("unconfirmed", "unrelated", False, score)
    hedged, (reason, is_rival) = reading.is_hedged(), reading.objection()
    if reason is None:
        return Support("supports", None, hedged, score)
    return Support("refutes" if is_rival and not hedged else "unconfirmed", reason, hedged, score)


def _judge_bare_value(claim_terms: ClaimTerms, page: Passage, threshold: float) -> Support:
    """A command may print nothing but the answer."""
    if (
        len(page.words) != 1
        or not claim_terms.asserted
        or claim_terms.negated
        or claim_terms.required
        or len(page.words[0]) > 8
    ):
        return _UNRELATED
    figures = page.figures(0)
    if len(figures.all) != 1 or figures.all[0].context or threshold > _TERSE_SCORE:
        return _UNRELATED
    if set(claim_terms.asserted).isdisjoint(unmet(claim_terms, figures, [])):
        return Support("supports", None, False, _TERSE_SCORE)
    return Support("unconfirmed", "other_quantity", False, 0.0)


def bearing_sentences(statement: Statement, recorded: Text, limit: int = 3) -> list[str]:
    """The sentences of a page that bear most on the claim, verbatim and in page order."""
    page = recorded.view(Passage)
    ranked = page.ranked(statement.claim_terms.terms | statement.claim_terms.numerals)
    return [page.sentences[place] for place in sorted(covering(ranked)[: max(limit, 1)])] or page.sentences[:1]
