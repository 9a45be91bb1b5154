"""Words and figures that a sentence mentions without asserting them: what used to be, or what was not chosen."""

import re
from typing import NamedTuple

from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.agreement import establishes
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.figures import Figures
from evidence_ledger.checks.text.language.lexicon import entries
from evidence_ledger.checks.text.language.terms import TERMS


class Frame(NamedTuple):
    """A way of setting something aside."""

    reason: str
    cues: frozenset[str]
    """The sentence has one of these words."""
    span: re.Pattern[str]
    """Its group `aside` is what the sentence does not assert."""
    shared: frozenset[str]
    """A claim with one of these words speaks in the same frame."""
    needs: frozenset[str]
    """Where the cues are common words, the sentence has one of these too."""
    is_clause: bool
    """The span may hold the subject too, so only the claim's figure or last term counts."""


def _frame(
    *,
    reason: str,
    cues: str,
    span: str,
    shared: str = "",
    needs: str = "",
    is_clause: bool = False,
) -> Frame:
    return Frame(
        reason=reason,
        cues=frozenset(cues.split()),
        span=re.compile(span, re.IGNORECASE | re.VERBOSE),
        shared=frozenset((shared or cues).split()),
        needs=frozenset((needs or cues).split()),
        is_clause=is_clause,
    )


_CHARACTER = r"(?:[^,;:()]|(?<=\d)[,:](?=\d))"
_NEXT_PHRASE = "but|and|now|because|so|which|while|when|before|after|is|are|was|has|will|for|to"
_PHRASE_END = rf"(?=[,;:()](?!\d)|\ (?:{_NEXT_PHRASE})\ |$)"
_PHRASE = rf"(?P<aside>{_CHARACTER}{{1,80}}?){_PHRASE_END}"
_CLAUSE = r"(?P<aside>[^;()]{1,200}?)(?=[;()]|,\ (?:and|is|has|it|this|which)\ |\ (?:but|now|today|before)\b|$)"
_CHANGES = " ".join(entries("support", "changes"))
_CHANGE = _CHANGES.replace(" ", "|")
_FORECASTS = "expected forecast predicted projected target goal"
_FORECAST = _FORECASTS.replace(" ", "|")
_PAST = "was were had did used formerly previously originally initially once former until"
_FORMER = "former_state"
_MOST_QUANTITIES = 8

_FRAMES = [
    # "$8 instead of $5"
    _frame(
        reason="set_aside",
        cues="instead rather unlike opposed except excluding versus vs compared replaces replacing supersedes",
        span=rf"""\b(?: instead\ of | rather\ than | unlike | as\ opposed\ to | except(?:\ for)? | excluding | versus
                      | vs\.? | compared\ (?:with|to) | replaces | replacing | supersedes )\ {_PHRASE}""",
        shared="instead rather unlike opposed except excluding versus vs compared than replaces replaced supersedes",
    ),
    # "60 litres, not 80"
    _frame(
        reason="set_aside",
        cues="not",
        span=rf"(?:,|\ and|\ but|\()\ ?not\ (?!only){_PHRASE}",
        shared="not no never t",
    ),
    # "had expected a profit of $9 million"
    _frame(
        reason="set_aside",
        cues=_FORECASTS,
        span=rf"\b(?:{_FORECAST})\ (?=(?:an?|of|was|is)\ |\W?\d){_PHRASE}",
        shared=f"{_FORECASTS} will expect expects",
    ),
    # "Of the 480 patients, 36 ..."
    _frame(reason="set_aside", cues="of", span=r"^(?:out\ )?of\ (?:the\ )?(?P<aside>\d[\d,]*+)"),
    # "fell by 2%"
    _frame(
        reason="other_quantity",
        cues="by",
        span=rf"\b(?:{_CHANGE})\b[^;,]{{0,40}}?\bby\ (?P<aside>\D?\d[\d.,]*+)",
        shared=f"by {_CHANGES}",
        needs=_CHANGES,
    ),
    # "changed from 8080 to 9090"
    _frame(
        reason=_FORMER,
        cues="from",
        span=rf"\b(?:{_CHANGE})\b[^;]{{0,80}}?\bfrom\ (?P<aside>{_CHARACTER}{{1,50}}?)(?=\ to\ |[,;()](?!\d)|\.?$)",
        shared="from previously formerly originally earlier before",
        needs=_CHANGES,
        is_clause=True,
    ),
    # "the former director"
    _frame(
        reason=_FORMER,
        cues="former ex old previous",
        span=r"\b(?:former|ex|the\ old|previous)[\ -](?P<aside>\w++)",
        shared=f"{_PAST} ex old previous",
    ),
    # "used to cost $20", but not "is used to sign"
    _frame(
        reason=_FORMER,
        cues="used formerly previously originally initially once",
        span=rf"""\b(?: (?<!is\ |be\ |ly\ |en\ )(?<!are\ |was\ |ere\ )used\ to
                      | formerly | previously | originally | initially
                      | (?<=was\ |ere\ )once | once(?=\ (?:\w+ed|had|cost)\b) )\b{_CLAUSE}""",
        shared=_PAST,
        is_clause=True,
    ),
    # "was $5 but is now $8"
    _frame(
        reason=_FORMER,
        cues="now today currently until",
        span=r"""\b(?:was|were|had|cost|\w++(?<=ed))\ (?P<aside>[^;]{1,80}?)
                 (?= (?:[,;]|\ but|\ and)\ (?:\w++\ ){0,3}(?:now|today|currently)\b(?!.{0,3}\ also)
                   | \ until\ (?:\d{4}|last|recently) )""",
        shared=_PAST,
        is_clause=True,
    ),
]
_CUES = frozenset[str]().union(*[frame.cues for frame in _FRAMES])


def set_aside(
    claim_terms: ClaimTerms,
    sentence: str,
    words: list[str],
    shared: set[str],
) -> str | None:
    """The reason, if something that the claim asserts is in the sentence only as such a mention."""
    cues = _CUES.intersection(words)
    if not cues:
        return None
    for frame in _FRAMES:
        if frame.cues.isdisjoint(cues) or frame.needs.isdisjoint(words) or _is_in_frame(claim_terms, frame):
            continue
        asserted = frame.span.sub(_without_aside, sentence)
        if asserted != sentence and _loses(claim_terms, sentence, asserted, shared, frame):
            return frame.reason
    return None


def _is_in_frame(claim_terms: ClaimTerms, frame: Frame) -> bool:
    if not frame.shared.isdisjoint(claim_terms.words):
        return True
    if frame.reason != _FORMER:
        return False
    # A claim that names its period, or tells of the past, may well be about the earlier state.
    has_period = len(claim_terms.asserted) < len(claim_terms.quantities)
    return claim_terms.is_past and (has_period or "from" not in frame.cues)


def _without_aside(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start("aside")] + ";"


def _loses(
    claim_terms: ClaimTerms,
    sentence: str,
    asserted: str,
    shared: set[str],
    frame: Frame,
) -> bool:
    if claim_terms.quantities:
        before = Figures(sentence).mentions
        after = Figures(asserted).mentions
        for claimed in claim_terms.quantities[:_MOST_QUANTITIES]:
            was_there = any(establishes(found, claimed) for found, _, _ in before)
            if was_there and not any(establishes(found, claimed) for found, _, _ in after):
                return True
    lost = shared.difference(map(TERMS.__getitem__, split_words(asserted)))
    if frame.is_clause:
        return not claim_terms.asserted and not lost.isdisjoint(claim_terms.sequence[-1:])
    return not lost.issubset(map(claim_terms.counted, claim_terms.asserted))
