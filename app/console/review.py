"""The review queue's page: each finding among the words that it is about, and each contradiction with its sides."""

import re

from evidence_ledger.app.excerpts import excerpt_in, excerpt_of
from evidence_ledger.sinks.console.contradictions import cards_of
from evidence_ledger.sinks.console.names import run_names, step_names
from evidence_ledger.sinks.console.reader import Cursor, Reader, Row
from evidence_ledger.sinks.queries.reviews import ReviewQueue, precision_by_reason, steps_of
from evidence_ledger.sinks.records import Step

ITEMS_A_PAGE = 20
_MARGIN = 240


def queue(reader: Reader, after: Cursor, *, reason: str, marked: bool) -> Row:
    waiting = ReviewQueue(reader.database)
    items = waiting.items(ITEMS_A_PAGE + 1, reason=reason, marked=marked, after=after)
    following = None
    if len(items) > ITEMS_A_PAGE:
        items.pop()
        following = f"{items[-1].gravity}~{items[-1].key}"
    findings = [item.finding for item in items if item.finding]
    for finding, step in zip(findings, steps_of(reader.database, findings), strict=True):
        finding.update(excerpts=[], claim=None, evidence=[], grounding=None)
        if step:
            finding.update(_in_context(finding, step))
        finding["names"] = step_names(reader, finding["run_id"], _steps_named_by(finding))
    cards = cards_of(reader, [item.dispute for item in items if item.dispute])
    return {
        "items": items,
        "cards": {card["dispute"].key: card for card in cards},
        "titles": run_names(reader, {finding["run_id"] for finding in findings}),
        "following": following,
        "marked": marked,
        "precision": precision_by_reason(reader.database),
        "open_disputes": len(waiting.disputes),
    }


def _steps_named_by(finding: Row) -> list[str]:
    step_ids = [finding["step_id"]]
    if finding["grounding"] and finding["grounding"].origin:
        step_ids.append(finding["grounding"].origin.step_id)
    return step_ids


def _in_context(finding: Row, step: Step) -> Row:
    if step.attempt is None or step.verdict is None:
        return {}
    index = finding["position"] - 1
    if finding["claim_id"]:
        claim = step.claims_said[index]
        return {"claim": claim, "evidence": list(zip(claim.evidence, step.verdict.claims[index].evidence, strict=True))}
    if finding["reason"] == "instructions_found":
        text = " ".join(_text_at(step.verdict.instructions[index].where, step).split())
        return {"excerpts": [excerpt_in(text, words, _MARGIN) for words in step.verdict.instructions[index].words]}
    assert step.verdict.grounding
    found = step.verdict.grounding.findings[index]
    return {"grounding": found, "excerpts": [excerpt_of(found, step.attempt, _MARGIN)]}


def _text_at(where: str, step: Step) -> str:
    """`where` is `output`, `sources[1]` or `claims[0].evidence[2]`."""
    assert step.attempt
    indexes = [int(digits) for digits in re.findall(r"\d+", where)]
    if where.startswith("sources"):
        return step.attempt.sources[indexes[0]].content or ""
    if where.startswith("claims"):
        piece = step.claims_said[indexes[0]].evidence[indexes[1]]
        return piece.content or piece.passage or ""
    return step.attempt.output or ""
