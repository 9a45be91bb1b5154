"""Logistic regression on the labels of statements and of whole replies at once, rounded to whole numbers."""

import math

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.quality.sentences.cases import TASKS
from benchmarks.quality.sentences.outcomes import Outcome
from evidence_ledger.checks.text.grounding.sentences.scorer import (
    BIT,
    CERTAIN,
    JudgeWeights,
    Scorer,
    chance_of_any,
    suspected,
)

_NAT = BIT / math.log(2)
_RIDGE = 60
_WEIGHT_OF_REPLY = 4
_UNSEEN_FAULTS = 0.02
# The few short runs stand for most of what agents do.
_WEIGHT_OF_KIND = {"short": 3, "planted": 3}
# A feature whose name starts otherwise is a sign of a fault, and may not lower a score.
_EITHER_SIGN = ("content", "is_negated", "ground_terms", "record_share", "mean_", "statements")


def fit_rules(outcomes: list[Outcome]) -> Scorer:
    replies = [each for each in outcomes if each.features]
    names = list(replies[0].features[0])
    table = np.array([[row[name] for name in names] for each in replies for row in each.features], float)
    mean = table.mean(axis=0)
    spread = table.std(axis=0) + 1e-9
    bounds = [(None if name.startswith(_EITHER_SIGN) else 0, None) for name in names]
    inputs = np.c_[(table - mean) / spread, np.ones(len(table))]
    fitted = _fit(replies, inputs, np.zeros(len(table)), [*bounds, (None, None)], _RIDGE)
    weights = np.round(fitted[:-1] / spread * _NAT)
    scorer = Scorer(
        bias=round(fitted[-1] * _NAT - weights @ mean),
        weights={name: int(weight) for name, weight in zip(names, weights, strict=True)},
        threshold=0,
    )
    answers = [each for each in outcomes if each.case.kind in TASKS]
    scores = [list(map(scorer.score, each.features)) for each in answers]
    chances = [chance_of_any([each[at] for at in suspected(each)]) for each in scores]
    return replace(scorer, threshold=_best_threshold(chances, [each.is_faulty for each in answers]))


def fit_judge(scorer: Scorer, outcomes: list[Outcome]) -> Scorer:
    """How far the judge's support moves the rules' score."""
    replies = [each for each in outcomes if each.features]
    scores = np.array([scorer.score(row) / _NAT for each in replies for row in each.features])
    answers = [each.judged.get(at + 1) for each in replies for at in range(len(each.features))]
    inputs = np.zeros((len(scores), 3))
    for at, answer in enumerate(answers):
        if answer:
            inputs[at] = [answer.support / CERTAIN, scores[at], 1]
    support, rules, bias = _fit(replies, inputs, scores, [(None, 0), (-1, 0), (None, None)], 1)
    judge = JudgeWeights(
        bias=round(bias * _NAT), rules=round(100 + 100 * rules), support=round(support * _NAT / CERTAIN)
    )
    return replace(scorer, judge=judge)


def _fit(replies: list[Outcome], inputs: np.ndarray, offsets: np.ndarray, bounds: list, ridge: float) -> np.ndarray:
    """The last column of the inputs is the bias. A reply is faulty if any one of its statements is."""
    labels = np.array([label for each in replies for label in each.labels])
    reply_of = np.repeat(range(len(replies)), [len(each.labels) for each in replies])
    is_faulty = np.array([each.is_faulty for each in replies])
    worth = np.array([_WEIGHT_OF_KIND.get(each.case.kind, 1) for each in replies])
    penalty = np.append(np.full(inputs.shape[1] - 1, ridge), 0)

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = inputs @ weights + offsets
        surprise = np.logaddexp(0, odds)
        total = np.bincount(reply_of, surprise) + _UNSEEN_FAULTS
        of_replies = np.where(is_faulty, -np.log(-np.expm1(-total)), total)
        loss = worth[reply_of] @ (surprise - labels * odds) + _WEIGHT_OF_REPLY * worth @ of_replies
        pull = np.where(is_faulty, np.exp(-total) / np.expm1(-total), 1)[reply_of]
        slope = inputs.T @ (worth[reply_of] * (expit(odds) * (1 + _WEIGHT_OF_REPLY * pull) - labels))
        return loss + penalty @ weights**2 / 2, slope + penalty * weights

    return minimize(loss_and_slope, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds).x


def _best_threshold(chances: list[int], labels: list[bool]) -> int:
    """The middle of those whose F1 is within a hundredth of the best, as the very best is mostly luck."""
    thresholds = np.arange(10, CERTAIN, 10)
    flagged = np.array(chances) >= thresholds[:, None]
    f1 = 2 * (flagged & labels).sum(axis=1) / (flagged.sum(axis=1) + sum(labels))
    return int(np.median(thresholds[f1 >= f1.max() - 0.01]))
