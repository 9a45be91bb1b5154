"""Puts cases through the pipeline with a given scorer, and notes what the scorer and the judge saw."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from unittest.mock import patch

from benchmarks.quality.sentences.cases import Case
from evidence_ledger.app import embedded
from evidence_ledger.checks.judging import Judge
from evidence_ledger.checks.text import Judged, Review
from evidence_ledger.checks.text.grounding.sentences import review
from evidence_ledger.checks.text.grounding.sentences.comparison import Comparison
from evidence_ledger.checks.text.grounding.sentences.features import Features, read_features
from evidence_ledger.checks.text.grounding.sentences.scorer import Scorer
from evidence_ledger.schemas.answers import Grounding

_POLICY = "[grounding]\nsentences = true\n"
_WITH_JUDGE = _POLICY + "[semantic]\nenabled = true\ntimeout_seconds = 3600\n"
_settle = Review.grounding


@dataclass
class Outcome:
    """One reply: its label, its statements and its verdict."""

    case: Case
    spans: list[tuple[int, int]]
    features: list[Features] = field(default_factory=list)
    labels: list[bool] = field(default_factory=list)
    judged: Mapping[int, Judged] = field(default_factory=dict)
    grounding: Grounding = field(default_factory=Grounding)

    @property
    def is_faulty(self) -> bool:
        return bool(self.spans)

    @property
    def is_flagged(self) -> bool:
        return any(finding.reason == "ungrounded_sentence" for finding in self.grounding.findings)

    def note_features(self, comparisons: list[Comparison]) -> list[Features]:
        self.features = read_features(comparisons)
        statements = [comparison.statement for comparison in comparisons]
        self.labels = [any(start < each.end and each.start < end for start, end in self.spans) for each in statements]
        return self.features


def run_cases(cases: Iterable[Case], scorer: Scorer, judge: Judge | None = None) -> Iterator[Outcome]:
    outcome: Outcome

    def note_judged(self: Review, judged: Mapping[int, Judged]) -> Grounding:
        outcome.judged = judged
        return _settle(self, judged)

    with (
        patch.object(review, "shipped", lambda: scorer),
        patch.object(review, "read_features", lambda comparisons: outcome.note_features(comparisons)),
        patch.object(Review, "grounding", note_judged),
        embedded(judge=judge) as ledger,
    ):
        ledger.apply_policy(_WITH_JUDGE if judge else _POLICY)
        for case in cases:
            for attempt in case.attempts:
                outcome = Outcome(case, case.faults.get(attempt.step_id, []))
                outcome.grounding = ledger.submit(attempt).grounding or Grounding()
                if attempt.step_id in case.faults:
                    yield outcome
