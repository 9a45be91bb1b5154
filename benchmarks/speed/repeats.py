"""Has the contenders take turns, for as long as it takes to tell them apart."""

import itertools
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from benchmarks.speed.targets import are_clear

T = TypeVar("T")


class Repeats(NamedTuple):
    """How often a measurement is made: at least `fewest` times, and again only while it has lasted under `seconds`."""

    fewest: int
    seconds: float


def in_turns(
    repeats: Repeats, place: tuple[str, ...], contenders: dict[str, T], measure: Callable[[T], object]
) -> dict[str, list]:
    """Repeats until the targets are clear of the noise, or time is up. `place` is where the results will lie.

    Each repeat begins with another contender, so that a drift of the machine falls on all alike.
    """
    names = list(contenders)
    turns: dict[str, list] = {name: [] for name in names}
    results: dict = turns
    for key in reversed(place):
        results = {key: results}
    deadline = time.monotonic() + repeats.seconds
    for repeat in itertools.count():
        if repeat >= repeats.fewest and (are_clear(results) or time.monotonic() > deadline):
            break
        first = repeat % len(names)
        for name in names[first:] + names[:first]:
            turns[name].append(measure(contenders[name]))
    return turns
