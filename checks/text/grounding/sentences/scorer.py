"""A linear scorer in whole numbers. `python -m benchmarks.quality.sentences` fits its weights.

A score is the binary logarithm of the odds that a statement is not borne out, in units of 1/BIT.
"""

from functools import cache
from importlib.resources import files

import msgspec

from evidence_ledger.checks.text.grounding.sentences.features import Features

BIT = 10_000
CERTAIN = 1_000
"""Chances are in thousandths."""

_ONE = 10**9
_MOST_BITS = 24
_LEAST_DOUBT = -11 * BIT // 2
_FEW_SUSPECTS = 5
_MOST_SUSPECTS = 20
# These are findings however much of the wording the grounds have.
_CONTRADICTIONS = ("fields_contradicted", "other_timetable", "is_refuted")
_LEAST_IF_CONTRADICTED = BIT // 2


class Judged(msgspec.Struct, frozen=True):
    """What the semantic judge made of a statement."""

    stance: str
    support: int
    """The chance that the grounds bear it out."""

    @classmethod
    def of(cls, stance: str, supports: float) -> "Judged":
        """A judge need give no figure with its stance."""
        if stance == "supports" and not supports:
            return cls(stance, CERTAIN)
        return cls(stance, round(max(0.0, min(supports, 1.0)) * CERTAIN))


class JudgeWeights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a judged statement's score is made from the rules' score and the judge's."""

    bias: int = 0
    rules: int = 100
    """In percent."""
    support: int = 0
    """For each thousandth."""


class Scorer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of `data/scorer.json`."""

    bias: int
    weights: dict[str, int]
    threshold: int
    """From this chance that one of its suspects is not borne out, a step has findings."""
    judge: JudgeWeights = JudgeWeights()

    def score(self, features: Features) -> int:
        score = self.bias + sum(weight * features[name] for name, weight in self.weights.items())
        if any(features[name] for name in _CONTRADICTIONS):
            return max(score, _LEAST_IF_CONTRADICTED)
        return score

    def rescore(self, score: int, judged: Judged) -> int:
        score = self.judge.bias + self.judge.rules * score // 100 + self.judge.support * judged.support
        if judged.stance == "refutes":
            return max(score, _LEAST_IF_CONTRADICTED)
        return score

    def findings_among(self, suspects: dict[int, int]) -> list[int]:
        """Of scores by position: those that reach the threshold alone, or the worst if they do so together."""
        if chance_of_any(list(suspects.values())) < self.threshold:
            return []
        worst = max(suspects.values())
        return [
            position
            for position, score in suspects.items()
            if score > worst - BIT // 2 or chance_of_any([score]) >= self.threshold
        ]


@cache
def shipped() -> Scorer:
    return msgspec.json.decode((files(__package__) / "data" / "scorer.json").read_bytes(), type=Scorer)


def suspected(scores: list[int]) -> list[int]:
    """The places of the worst few scores, and of all that are likely faults.

    Many slight doubts make no finding.
    """
    worst_first = sorted(range(len(scores)), key=lambda at: -scores[at])
    few = [at for at in worst_first[:_FEW_SUSPECTS] if scores[at] >= _LEAST_DOUBT]
    likely = [at for at in worst_first[_FEW_SUSPECTS:_MOST_SUSPECTS] if scores[at] >= -BIT]
    return sorted(few + likely)


def chance_of_any(scores: list[int]) -> int:
    """That at least one of the statements is not borne out."""
    none = _ONE
    for score in scores:
        none = none * _ONE // (_ONE + _odds(score))
    return (_ONE - none) * CERTAIN // _ONE


def _odds(score: int) -> int:
    """In billionths. Between two whole bits, a straight line stands in for the power."""
    bits, rest = divmod(max(-_MOST_BITS * BIT, min(score, _MOST_BITS * BIT)), BIT)
    return (_ONE * (BIT + rest) << (bits + _MOST_BITS)) // (BIT << _MOST_BITS)
