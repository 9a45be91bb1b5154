"""How far a repeated measurement can be trusted, with no assumption about the shape of its noise."""

from collections.abc import Sequence
from itertools import accumulate
from math import comb, inf
from statistics import median
from typing import NamedTuple

FEWEST_REPEATS = 6
"""With fewer, even repeats that all fall on one side of a target may do so by chance."""
_CHANCE_ON_EACH_SIDE = 0.025


class Estimate(NamedTuple):
    """The median of the repeats, and an interval that holds the true median at least 95 times in 100."""

    value: float
    low: float
    high: float
    repeats: int


def estimate(values: Sequence[float]) -> Estimate:
    """By the sign test: each repeat falls below the true median as a coin falls heads."""
    count = len(values)
    chances = accumulate(comb(count, below) / 2**count for below in range(count))
    outside = sum(chance <= _CHANCE_ON_EACH_SIDE for chance in chances)
    ordered = [-inf, *sorted(values), inf]
    return Estimate(median(values), ordered[outside], ordered[-1 - outside], count)
