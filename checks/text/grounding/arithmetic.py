"""Figures that follow from grounded ones by plain arithmetic (N3).

With enough operands any figure can be reached. So the search widens in rounds, from what the step itself shows to
what the run read, and a result counts only while few of the figures around it could be reached as well.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, combinations, permutations

import msgspec

from evidence_ledger.checks.text.grounding.values.value import UNIT, Value, amount_key

CENT = UNIT // 100
CHANCE = 12
"""In percent: how many of a figure's neighbours the search may reach before it proves nothing."""
_LONGEST_SUM = 12
_MOST_TERMS = 16

# A way to write a working, and the amounts that fill its gaps.
Working = tuple[str, tuple[int, ...]]
Results = dict[int, Working]


class Operands(msgspec.Struct, gc=False):
    """What a step could have worked with. All are amounts, counts too."""

    shown: list[int]
    """The grounded figures of the step itself, in their order."""
    counts: list[int]
    percents: list[int]
    spoken: list[int]
    """Those of the last few turns."""


class Readings(msgspec.Struct, gc=False):
    """What recent results hold."""

    totals: Results
    figures: list[int]
    counts: list[int]


def find_working(value: Value, operands: Operands, readings: Callable[[], Readings]) -> str | None:
    """How the figure follows, such as "2 × 48 + 7.5". `readings` is called only if the step's own figures fail."""
    target = value.amount
    step = UNIT if target % UNIT == 0 and value.step >= CENT else value.step
    reach = max(target // 4, 10 * step)
    neighbours = 2 * reach // step
    reached: set[int] = set()
    rounds = _percent_rounds(operands, readings) if value.kind == "percent" else _rounds(operands, readings)
    for number, results in enumerate(rounds):
        near = [each for each in results if -reach <= each - target <= reach]
        reached.update((each + step // 2) // step for each in near if _could_be_written(each, step, value))
        if number and (len(reached) - 1) * 100 > CHANCE * neighbours:
            return None
        for each in near:
            if each == target or (2 * abs(each - target) <= value.step and each % CENT):
                form, amounts = results[each]
                return form.format(*map(amount_key, amounts))
    return None


def _could_be_written(result: int, step: int, value: Value) -> bool:
    return result % step == 0 or result % CENT != 0


def _rounds(operands: Operands, read: Callable[[], Readings]) -> Iterator[Results]:
    shown = _distinct(operands.shown)
    counts = operands.counts
    yield _pairs(shown[-3:]) | _running_sums(operands.shown) | _multiples(shown[-3:], counts)
    yield _pairs(shown) | _multiples(shown, counts) | _shares(shown, operands.percents) | _priced(shown[-4:], counts)
    readings = read()
    counts = _distinct(readings.counts + counts)
    yield readings.totals
    known = _distinct(operands.spoken + shown)
    yield _pairs(known) | _multiples(known, counts) | _shares(known, operands.percents)
    totals = list(readings.totals)[:_MOST_TERMS]
    yield _multiples(totals, counts) | _shares(totals, operands.percents) | _across(known, totals)
    yield _multiples_of_pairs(known[-6:], counts) | _triples(known[-8:]) | _quotients(known, counts)
    yield _multiples(readings.figures, counts) | _across(known[-6:], readings.figures)
    yield _pairs(readings.figures) | _shares(readings.figures, operands.percents)
    yield _triples(readings.figures[:10]) | _priced(readings.figures[:6], counts)


def _percent_rounds(operands: Operands, read: Callable[[], Readings]) -> Iterator[Results]:
    shown = _distinct(operands.shown)
    rest = {100 * UNIT - each: ("100 − {}", (each,)) for each in operands.percents}
    yield _ratios(shown[-2:]) | _pairs(operands.percents) | rest
    yield _ratios(shown[-5:] + operands.counts)
    readings = read()
    yield _ratios(_distinct(operands.spoken + shown)[-6:] + list(readings.totals)[:2])
    yield _ratios(readings.figures[:8] + readings.counts)


def _distinct(amounts: Sequence[int]) -> list[int]:
    """The last few, each once."""
    return list(dict.fromkeys(reversed(amounts)))[:_MOST_TERMS][::-1]


def _pairs(amounts: Sequence[int]) -> Results:
    pairs = list(combinations(sorted(amounts, reverse=True), 2))
    sums: Results = {a + b: ("{} + {}", (a, b)) for a, b in pairs}
    return sums | {a - b: ("{} − {}", (a, b)) for a, b in pairs}


def _across(some: Sequence[int], others: Sequence[int]) -> Results:
    sums: Results = {a + b: ("{} + {}", (a, b)) for a in some for b in others}
    return sums | {abs(a - b): ("{} − {}", (max(a, b), min(a, b))) for a in some for b in others}


def _running_sums(amounts: Sequence[int]) -> Results:
    """A total follows its list."""
    last = amounts[: -_LONGEST_SUM - 1 : -1]
    sums = enumerate(accumulate(last), 1)
    return {total: sum_working(last[:terms][::-1]) for terms, total in sums if terms > 1}


def sum_working(amounts: Sequence[int]) -> Working:
    return " + ".join(["{}"] * len(amounts)), tuple(amounts)


def _multiples(amounts: Sequence[int], counts: Sequence[int]) -> Results:
    return {count * a // UNIT: ("{} × {}", (count, a)) for a in amounts for count in counts}


def _quotients(amounts: Sequence[int], counts: Sequence[int]) -> Results:
    return {a * UNIT // count: ("{} / {}", (a, count)) for a in amounts for count in counts if count}


def _priced(amounts: Sequence[int], counts: Sequence[int]) -> Results:
    """Sums of two products."""
    results: Results = {}
    for a, b in permutations(amounts, 2):
        for m in counts:
            results[m * a // UNIT + b] = ("{} × {} + {}", (m, a, b))
            for n in counts:
                results[(m * a + n * b) // UNIT] = ("{} × {} + {} × {}", (m, a, n, b))
    return results


def _multiples_of_pairs(amounts: Sequence[int], counts: Sequence[int]) -> Results:
    pairs = _pairs(amounts).items()
    return {n * each // UNIT: (f"{{}} × ({form})", (n, *terms)) for each, (form, terms) in pairs for n in counts}


def _triples(amounts: Sequence[int]) -> Results:
    results: Results = {}
    for a, b, c in combinations(sorted(amounts, reverse=True), 3):
        results[a + b + c] = ("{} + {} + {}", (a, b, c))
        results[abs(a - b - c)] = ("|{} − {} − {}|", (a, b, c))
        results[a + b - c] = ("{} + {} − {}", (a, b, c))
        results[a - b + c] = ("{} − {} + {}", (a, b, c))
    return results


def _shares(amounts: Sequence[int], percents: Sequence[int]) -> Results:
    results: Results = {}
    for a in amounts:
        for percent in percents:
            share = a * percent // (100 * UNIT)
            results[share] = ("{}% of {}", (percent, a))
            results[a + share] = ("{} + {}%", (a, percent))
            results[a - share] = ("{} − {}%", (a, percent))
    return results


def _ratios(amounts: Sequence[int]) -> Results:
    results: Results = {}
    for a, b in permutations(filter(None, amounts), 2):
        results[abs(a - b) * 100 * UNIT // b] = ("the change from {} to {}", (b, a))
        results[a * 100 * UNIT // b] = ("{} / {}", (a, b))
    return results
