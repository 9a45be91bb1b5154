"""Turns signals into probabilities and a stance. `python -m benchmarks.quality.calibrate` fits the figures."""

import math
from pathlib import Path

import msgspec

from evidence_ledger.checks.judging import Score
from evidence_ledger.checks.text.doubt import is_unsure
from evidence_ledger.schemas.answers import Stance

from .signals import Signals

FILE = Path(__file__).with_name("calibration.json")
# The model is not to be believed on these: it reads past a question mark, and often past who did what to whom.
_BARRING_REASONS = ("only_asked", "roles_reversed")
# Below these log odds, no amount of shared wording makes a passage support.
_LEAST_ENTAILMENT = -5


class Curve(msgspec.Struct, frozen=True):
    """A logistic curve over the signals that `weights` names."""

    weights: dict[str, float]
    bias: float
    threshold: float

    def probability(self, signals: Signals) -> float:
        odds = self.bias + sum(weight * getattr(signals, name) for name, weight in self.weights.items())
        return (1 + math.tanh(odds / 2)) / 2


class Curves(msgspec.Struct, frozen=True):
    """One curve for each stance. Below both thresholds the judge abstains."""

    supports: Curve
    refutes: Curve


class Calibration(msgspec.Struct, frozen=True):
    """A brief quote was picked for its claim. A long one is mostly about other things, which misleads the model."""

    model: str
    brief: Curves
    long: Curves

    def score(self, signals: Signals) -> Score:
        curves = self.brief if signals.is_brief else self.long
        supports = curves.supports.probability(signals) if can_support(signals) else 0.0
        refutes = curves.refutes.probability(signals) if can_refute(signals) else 0.0
        stance: Stance = "unconfirmed"
        if refutes >= curves.refutes.threshold or _rules_refute(signals):
            stance = "refutes"
        elif supports >= curves.supports.threshold or _rules_support(signals):
            stance = "supports"
        return Score(stance, round(supports, 4), round(refutes, 4), signals.sentences)


def can_support(signals: Signals) -> bool:
    if signals.lacks_figure or signals.rules.stance == "refutes" or signals.rules.reason in _BARRING_REASONS:
        return False
    return signals.entailment > _LEAST_ENTAILMENT and signals.contradiction < 0


def can_refute(signals: Signals) -> bool:
    return signals.contradiction > 0 and not signals.is_elsewhere and signals.rules.reason != "only_asked"


def _rules_refute(signals: Signals) -> bool:
    """They do so only of the claim's own words with another answer, which the model must not just overlook."""
    return signals.rules.stance == "refutes" and signals.entailment < 0


def _rules_support(signals: Signals) -> bool:
    """The model learnt mostly from English prose. On anything else the rules stand, unless it sees a contradiction.

    Where they are sure, it need only lean their way: some models are lukewarm about a claim's own words.
    """
    if signals.rules.stance != "supports":
        return False
    if not signals.is_prose:
        return signals.contradiction < 0
    return signals.entailment > 0 and not is_unsure(signals.rules)


def shipped() -> dict[str, Calibration]:
    """By the digest of a model's weights. The first is the default model's."""
    return msgspec.json.decode(FILE.read_bytes(), type=dict[str, Calibration])
