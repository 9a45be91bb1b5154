"""Scores the statements of a step, picks those for the semantic judge, and settles the findings and the risk."""

from collections.abc import Mapping
from itertools import chain, islice

import msgspec

from evidence_ledger.checks.text.grounding.grounds import Ground, GroundStore
from evidence_ledger.checks.text.grounding.replies import Reply
from evidence_ledger.checks.text.grounding.report import MOST_FINDINGS
from evidence_ledger.checks.text.grounding.sentences.comparison import Comparison
from evidence_ledger.checks.text.grounding.sentences.excerpts import Excerpts
from evidence_ledger.checks.text.grounding.sentences.features import read_features
from evidence_ledger.checks.text.grounding.sentences.findings import finding_for
from evidence_ledger.checks.text.grounding.sentences.scorer import CERTAIN, Judged, chance_of_any, shipped, suspected
from evidence_ledger.checks.text.grounding.sentences.statements import read_statements
from evidence_ledger.schemas.answers import Finding, Grounding

MOST_STATEMENTS = 200
MOST_GROUNDS = 400
MOST_GROUND_CHARS = 200_000


class Suspect(msgspec.Struct, array_like=True, gc=False):
    """A statement that may become a finding. It is stored: add fields only at the end."""

    position: int
    """Among the step's statements, from 1."""
    finding: Finding
    statement: str
    passage: str
    """What the judge should read. Empty if there is nothing to ask."""


class Review(msgspec.Struct, array_like=True, gc=False):
    """A step's statements as the rules scored them. It is stored while the judge is asked."""

    of_values: Grounding | None
    scores: list[int]
    suspects: list[Suspect]

    def doubts(self) -> list[Suspect]:
        return [suspect for suspect in self.suspects if suspect.passage]

    def grounding(self, judged: Mapping[int, Judged]) -> Grounding:
        """`judged` goes by position. A statement that is not in it keeps the rules' score."""
        scorer = shipped()
        scores = list(self.scores)
        uncleared = {}
        for suspect in self.suspects:
            at = suspect.position - 1
            answer = judged.get(suspect.position) if suspect.passage else None
            if answer:
                scores[at] = scorer.rescore(scores[at], answer)
            if answer is None or answer.stance != "supports":
                uncleared[suspect.position] = scores[at]
        found = scorer.findings_among(uncleared)
        findings = [suspect.finding for suspect in self.suspects if suspect.position in found]
        of_values = self.of_values or Grounding()
        risk = chance_of_any(scores)
        if of_values.findings:
            risk += (CERTAIN - risk) * round(of_values.risk * CERTAIN) // CERTAIN
        # Values leave room for one, so that the step has the reason.
        findings = findings[: max(MOST_FINDINGS - len(of_values.findings), 1)]
        findings = of_values.findings[: MOST_FINDINGS - len(findings)] + findings
        return msgspec.structs.replace(of_values, risk=risk / CERTAIN, findings=findings)


def review_statements(
    replies: list[Reply],
    store: GroundStore,
    of_values: Grounding | None,
) -> Review | None:
    """None if the replies state nothing, or if the run holds more than one step may read."""
    statements = list(islice(chain.from_iterable(map(read_statements, replies)), MOST_STATEMENTS))
    grounds = _all_grounds(store) if statements else []
    if not grounds:
        return None
    excerpts = Excerpts(grounds)
    comparisons = [Comparison(statement, excerpts) for statement in statements]
    scores = list(map(shipped().score, read_features(comparisons)))
    return Review(of_values, scores, [_suspect(at + 1, comparisons[at]) for at in suspected(scores)])


def _all_grounds(store: GroundStore) -> list[Ground]:
    """Oldest first. None of them if they are too many, as a statement could rest on one that was not read (N2)."""
    newest = store.recent(1)
    if not newest or newest[0].number >= MOST_GROUNDS:
        return []
    grounds = []
    room = MOST_GROUND_CHARS
    for ground in map(store.get, range(newest[0].number + 1)):
        if ground and ground.role != "model":
            grounds.append(ground)
            room -= len(ground.text)
            if room < 0:
                return []
    return grounds


def _suspect(position: int, comparison: Comparison) -> Suspect:
    passage = "" if comparison.is_decided else comparison.passage()
    return Suspect(position, finding_for(comparison), comparison.statement.text, passage)
