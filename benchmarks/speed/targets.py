"""Each target, and whether the results meet it."""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from math import inf
from operator import getitem
from statistics import median
from typing import NamedTuple

from benchmarks.speed.estimates import Estimate, estimate
from benchmarks.speed.names import FAUST_HOP, MORE_PARTITIONS, MORE_WORKERS, OLD, ON_FAUST, ON_QUIX, OURS, SMALL, YOUNG

MET, MISSED, UNCLEAR = "met", "**missed**", "within the noise"
Figure = Callable[[dict], Estimate]
"""Takes the results. Raises KeyError when a section that it needs was not run."""


class Target(NamedTuple):
    """A figure, and the bounds that it should keep."""

    name: str
    figure: Figure
    least: float = -inf
    most: float = inf

    def result(self, measured: Estimate) -> str:
        if self.least <= measured.low and measured.high <= self.most:
            return MET
        if measured.high < self.least or self.most < measured.low:
            return MISSED
        return UNCLEAR

    def __str__(self) -> str:
        if self.most == inf:
            return f"at least {self.least:g}"
        if self.least == -inf:
            return f"at most {self.most:g}"
        return f"{self.least:g} to {self.most:g}"


def middle(turns: list[dict], figure: str) -> float:
    return median(turn[figure] for turn in turns)


def are_clear(results: dict) -> bool:
    """Whether no target that these results bear on is within the noise."""
    for target in TARGETS:
        with suppress(KeyError):
            if target.result(target.figure(results)) == UNCLEAR:
                return False
    return True


def _ratio(above: tuple[str, ...], below: tuple[str, ...]) -> Figure:
    """Of two figures, each named by its path in the results. It is taken repeat by repeat, so that drift cancels."""

    def repeats(results: dict, path: tuple[str, ...]) -> list[float]:
        return [turn[path[-1]] for turn in reduce(getitem, path[:-1], results)]

    def figure(results: dict) -> Estimate:
        pairs = zip(repeats(results, above), repeats(results, below), strict=False)
        return estimate([one / other for one, other in pairs])

    return figure


def _against(peer: str, section: str, workload: str, figure: str) -> Figure:
    return _ratio((section, workload, OURS, figure), (section, workload, peer, figure))


def _of_one_run(figure: Callable[[dict], float]) -> Figure:
    """For the endurance run, which is too long to repeat."""

    def as_measured(results: dict) -> Estimate:
        value = figure(results)
        return Estimate(value, low=value, high=value, repeats=1)

    return as_measured


def _peak_megabytes(results: dict) -> float:
    return results["endurance"]["megabytes"]


def _kilobytes_written(results: dict) -> float:
    """Over a long stretch, since one turn may or may not meet a large merge."""
    return results["endurance"]["since_day_eight"]["written"] / 1000


_TYPICAL = ("throughput", "typical", OURS)
_SMALL = ("scaling", SMALL, "cpu")

# fmt: off
TARGETS = (
    Target("Median time to a verdict, against Quix Streams: turns",
           _against(ON_QUIX, "latency", "turns", "median"), most=0.8),
    Target("The same: typical", _against(ON_QUIX, "latency", "typical", "median"), most=0.8),
    Target("99th percentile, against Quix Streams: turns", _against(ON_QUIX, "latency", "turns", "p99"), most=1),
    Target("The same: typical", _against(ON_QUIX, "latency", "typical", "p99"), most=1),
    Target("Median for a step without claims, against one Faust hop",
           _against(FAUST_HOP, "latency", "turns", "claimless"), most=1.5),
    Target("Rate, against Quix Streams: turns", _against(ON_QUIX, "throughput", "turns", "rate"), least=2),
    Target("The same: typical", _against(ON_QUIX, "throughput", "typical", "rate"), least=2.2),
    Target("The same: Factcheck", _against(ON_QUIX, "throughput", "Factcheck", "rate"), least=1.6),
    Target("The same: pages", _against(ON_QUIX, "throughput", "pages", "rate"), least=1.6),
    Target("CPU, against the Faust agent that only forwards: turns",
           _against(FAUST_HOP, "throughput", "turns", "cpu"), most=1),
    Target("The same: typical", _against(FAUST_HOP, "throughput", "typical", "cpu"), most=1.8),
    Target("The sink's CPU, against the stages'", _ratio((*_TYPICAL, "sink"), (*_TYPICAL, "cpu")), most=0.25),
    Target("Rate, against plain Faust", _against(ON_FAUST, "throughput", "typical", "rate"), least=5),
    Target("MB at the peak of the endurance run", _of_one_run(_peak_megabytes), most=400),
    Target("Rate after a million attempts and past day eight, against a young ledger",
           _ratio(("endurance", "turns", OLD, "rate"), ("endurance", "turns", YOUNG, "rate")), least=0.9),
    Target("KB written for an attempt, by then", _of_one_run(_kilobytes_written), most=15),
    Target("Rate on one hot claim, against typical",
           _ratio(("throughput", "hot claim", OURS, "rate"), (*_TYPICAL, "rate")), least=0.8),
    Target("CPU at 4 workers, against 1", _ratio(("scaling", MORE_WORKERS, "cpu"), _SMALL), 0.85, 1.15),
    Target("CPU at 48 partitions, against 4", _ratio(("scaling", MORE_PARTITIONS, "cpu"), _SMALL), 0.85, 1.15),
    Target("CPU of `emit`, against a bare encode and send",
           _ratio(("clients", OURS, "emit"), ("clients", OURS, "bare")), most=2),
    Target("Rate of `evidence verify`, against the worker",
           _ratio(("clients", OURS, "verify"), (*_TYPICAL, "rate")), least=1),
)
# fmt: on
