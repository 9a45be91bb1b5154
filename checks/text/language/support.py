"""Whether a passage supports a claim (T6), and whether it does so only with a hedge (T9).

Records are judged by row and field, and prose by its best sentence. A sentence that has enough of
the claim's wording can still fail on a name, a quantity, its polarity or one changed word. It
refutes only when it says the same thing with the other answer.
"""

import re

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.text.language.cells import Rows, has_layout
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.comparison import Comparison
from evidence_ledger.checks.text.language.figures import unmet
from evidence_ledger.checks.text.language.languages import ENGLISH, in_english_style, language_of
from evidence_ledger.checks.text.language.passages import Passage, covering
from evidence_ledger.checks.text.language.record_support import judge_rows
from evidence_ledger.checks.text.language.respacing import SqueezedPage
from evidence_ledger.checks.text.language.scope import takes_back
from evidence_ledger.checks.text.language.sentences import split_sentences
from evidence_ledger.checks.text.language.stance import UNRELATED, Support, unconfirmed
from evidence_ledger.checks.text.language.statements import Statement, read_statement
from evidence_ledger.checks.text.language.text import Text

__all__ = ["DEFAULT_THRESHOLD", "Support", "assess_support", "bearing_sentences"]

DEFAULT_THRESHOLD = 0.55
_TERSE_SCORE = 0.8
_MOST_TRIED = 3
_MOST_CLAIM_SENTENCES = 8
_MOST_BARE_WORDS = 8
_LONGEST_SEARCHED = 20_000
_NEXT_SENTENCE = 200
_SENTENCE_BREAK = re.compile(r"[.!?]\s++[^a-z\d]|[。！？].|\n")


def assess_support(
    statement: Statement,
    passage: Text,
    threshold: float = DEFAULT_THRESHOLD,
) -> Support:
    """`threshold` is the share of the claim's wording that a sentence must hold."""
    claim_terms = statement.claim_terms
    if claim_terms.is_as_written and _restates(claim_terms.raw, passage.raw):
        return Support("supports", None, hedged=statement.hedged, score=1.0)
    if claim_terms.is_as_written and _SENTENCE_BREAK.search(claim_terms.raw):
        sentences = split_sentences(claim_terms.raw)
        if 1 < len(sentences) <= _MOST_CLAIM_SENTENCES:
            return _judge_each(sentences, passage, threshold)
    return _judge(claim_terms, passage, threshold)


def _restates(claim: str, passage: str) -> bool:
    """The passage has the claim as whole sentences, and does not go on to take it back."""
    if claim == passage:
        return any(map(str.isalnum, claim))
    claim = claim.removesuffix(".")
    start = passage.find(claim, 0, _LONGEST_SEARCHED)
    if start < 0 or not claim[:1].isupper():
        return False
    if start and not passage.endswith((". ", ".\n", "\n\n"), 0, start):
        return False
    end = start + len(claim)
    if passage[end : end + 2] not in ("", ".", ". ", ".\n") or "<" in passage[:start]:
        return False
    return not takes_back(passage[end + 2 : end + _NEXT_SENTENCE].partition(". ")[0])


def _judge_each(sentences: list[str], passage: Text, threshold: float) -> Support:
    """A claim of several sentences is supported when each of them is."""
    claims = [read_statement(sentence, None, None, None).claim_terms for sentence in sentences]
    answers = [_judge(claim, passage, threshold) for claim in claims if claim.terms or claim.quantities]
    for answer in answers:
        if answer.stance != "supports":
            return answer
    if not answers:
        return UNRELATED
    hedged = any(answer.hedged for answer in answers)
    return Support("supports", None, hedged, score=min(answer.score for answer in answers))


def _judge(claim_terms: ClaimTerms, passage: Text, threshold: float) -> Support:
    charge_text(prices.SUPPORT, claim_terms.raw)
    if not passage.view(has_layout) or not passage.view(Rows).rows:
        return _judge_prose(claim_terms, passage, threshold)
    rows = passage.view(Rows)
    by_rows = judge_rows(claim_terms, rows)
    if by_rows.stance != "unconfirmed" or not rows.prose.raw:
        return by_rows
    by_prose = _judge_prose(claim_terms, rows.prose, threshold)
    if by_rows is UNRELATED or (by_prose.stance == "supports" and by_prose.score >= by_rows.score):
        return by_prose
    return by_rows


def _judge_prose(claim_terms: ClaimTerms, passage: Text, threshold: float) -> Support:
    answer = _judge_sentences(claim_terms, passage.view(Passage), threshold)
    if answer.stance == "supports":
        return answer
    respaced = passage.view(SqueezedPage).respaced(claim_terms.raw, claim_terms.words)
    if respaced is None:
        return answer
    return _judge_sentences(claim_terms, Passage(Text(respaced)), threshold)


def _judge_sentences(claim_terms: ClaimTerms, page: Passage, threshold: float) -> Support:
    ranked = page.ranked(claim_terms.terms)
    if not ranked:
        return _judge_bare_value(claim_terms, page, threshold)
    best = None
    for match in ranked[:_MOST_TRIED]:
        if best and len(match[1]) < len(ranked[0][1]):
            break
        answer = _judge_sentence(Comparison(claim_terms, page, ranked, match), threshold)
        if answer.stance == "supports" and not answer.hedged:
            return answer
        if best is None or answer.stance == "supports":
            best = answer
    return best or UNRELATED


def _judge_sentence(comparison: Comparison, threshold: float) -> Support:
    language = language_of(comparison.claim_terms.words + comparison.words)
    if language != ENGLISH:
        comparison = _restyled(comparison, language)
    score = comparison.score()
    if score < threshold <= _TERSE_SCORE and comparison.is_terse():
        score = _TERSE_SCORE
    if score < threshold:
        return unconfirmed("unrelated", score)
    hedged = comparison.is_hedged()
    reason, is_rival = comparison.objection(language)
    if reason is None:
        return Support("supports", None, hedged, score)
    if is_rival and not hedged:
        return Support("refutes", reason, hedged, score)
    return Support("unconfirmed", reason, hedged, score)


def _restyled(comparison: Comparison, language: str) -> Comparison:
    """The same claim and sentence, with the numbers of both in English style."""
    claim_terms = comparison.claim_terms
    claim = in_english_style(claim_terms.raw, language)
    sentence = in_english_style(comparison.sentence, language)
    if claim == claim_terms.raw and sentence == comparison.sentence:
        return comparison
    if claim != claim_terms.raw and claim_terms.is_as_written:
        claim_terms = read_statement(claim, None, None, None).claim_terms
    page = Passage(Text(sentence))
    ranked = page.ranked(claim_terms.terms)
    if ranked:
        return Comparison(claim_terms, page, ranked, ranked[0])
    return comparison


def _judge_bare_value(claim_terms: ClaimTerms, page: Passage, threshold: float) -> Support:
    """A command may print nothing but the answer."""
    if len(page.words) != 1 or len(page.words[0]) > _MOST_BARE_WORDS or threshold > _TERSE_SCORE:
        return UNRELATED
    if not claim_terms.asserted or claim_terms.negated or claim_terms.required:
        return UNRELATED
    figures = page.figures(0)
    if len(figures.all) != 1 or figures.all[0].context:
        return UNRELATED
    if set(claim_terms.asserted).isdisjoint(unmet(claim_terms, figures, [])):
        return Support("supports", None, hedged=False, score=_TERSE_SCORE)
    return unconfirmed("other_quantity")


def bearing_sentences(statement: Statement, recorded: Text, limit: int = 3) -> list[str]:
    """The sentences of a page that bear most on the claim, in page order."""
    claim_terms = statement.claim_terms
    page = recorded.view(Passage)
    charge_text(prices.SUPPORT, claim_terms.raw)
    ranked = page.ranked(claim_terms.terms | claim_terms.numerals)
    places = sorted(covering(ranked)[: max(limit, 1)])
    if not ranked or not claim_terms.terms <= ranked[0][1]:
        spelling = recorded.view(SqueezedPage).places(claim_terms.words)
        if spelling:
            return [" ".join(page.sentences[place] for place in spelling)]
    return [page.sentences[place] for place in places] or page.sentences[:1]
