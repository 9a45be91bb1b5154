"""A verdict in words for the model that is to try again."""

from collections.abc import Iterator

from evidence_ledger.schemas.answers import ClaimVerdict, Verdict
from evidence_ledger.schemas.reasons import ADVICE, ADVICE_MARK

_MOST_LINES = 20
_LONGEST_QUOTE = 300
_OPENING = "Your last response was stopped: it was not shown, and its tool calls did not run. Mend this and try again."
_CITATION_FAULTS = {
    "unsupported": "The cited source does not say this. Say what it says, or leave it out",
    "wrong_figure": "The cited source gives another figure for this. Use its figure",
    "no_evidence": "This cites something that was not read, or cannot be trusted. Cite only what a tool returned",
}
_SAID_OTHERWISE = ("flagged_not_allowed", "ungrounded_value", "ungrounded_sentence", "untrusted_argument")


def feedback_for(verdict: Verdict) -> str:
    """What is wrong with a step, to hand back to its model.

    Every line begins with a mark by which the ledger knows its own words, so a value that they name
    stays ungrounded.
    """
    lines = list(dict.fromkeys(_faults(verdict)))[:_MOST_LINES]
    if not verdict.may_proceed:
        lines.insert(0, _OPENING)
    return "\n".join(f"{ADVICE_MARK} {' '.join(line.split())}" for line in lines)


def _faults(verdict: Verdict) -> Iterator[str]:
    for finding in verdict.grounding.findings if verdict.grounding else ():
        yield finding.advice.removeprefix(ADVICE_MARK)
    explained = set(_SAID_OTHERWISE)
    for claim in verdict.claims:
        fault = _citation_fault(claim)
        if fault and claim.text:
            explained.add(fault)
            yield f'{_CITATION_FAULTS[fault]}: "{claim.text[:_LONGEST_QUOTE]}"'
    for reason in verdict.reasons:
        if reason in ADVICE and reason not in explained:
            yield ADVICE[reason]


def _citation_fault(claim: ClaimVerdict) -> str | None:
    if claim.level == "D":
        return "no_evidence"
    if "wrong_figure" in claim.flags:
        return "wrong_figure"
    return "unsupported" if "unsupported" in claim.flags else None
