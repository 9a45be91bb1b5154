"""Figures that follow from grounded ones by plain arithmetic (N3).

With enough operands any figure can be reached. So the search widens in rounds, from what the step
itself shows to what the run read, and a result counts only while few of the figures around it could
be reached as well.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations, permutations

from evidence_ledger.checks.text.grounding.values.value import UNIT, Value, amount_key

CENT = UNIT // 100
_ALWAYS_FEW = 3
_LONGEST_SUM = 12

# A way to write a working, and the amounts that fill its gaps.
Working = tuple[str, tuple[int, ...]]
Results = dict[int, Working]


def find_working(value: Value, rounds: Iterable[Results], *, chance: int) -> str:
    """How the figure follows, such as "2 × 48 + 7.5"; empty if it does not.

    After the first round, the search ends once it reaches more than `chance` percent of the
    figure's neighbours.
    """
    target = value.amount
    step = max(value.step, 1)
    if target % UNIT == 0 and CENT <= value.step < UNIT:
        step = UNIT
    reach = max(target // 4, 10 * step)
    neighbours = 2 * reach // step
    lowest = target - reach
    highest = target + reach
    reached: set[int] = set()
    for number, results in enumerate(rounds):
        near = [each for each in results if lowest <= each <= highest]
        if not near:
            continue
        # A whole number of cents is never rounded to less than the figure shows, or 47.60 would pass for 48.
        near = [each for each in near if each % step == 0 or each % CENT or value.step > UNIT]
        reached.update((each + step // 2) // step for each in near)
        if number and len(reached) > max(chance * neighbours // 100 + 1, _ALWAYS_FEW):
            break
        for each in near:
            if 2 * abs(each - target) <= value.step:
                form, amounts = results[each]
                return form.format(*map(amount_key, amounts))
    return ""


def distinct(amounts: Sequence[int], most: int) -> list[int]:
    """The last few, each once."""
    return list(dict.fromkeys(reversed(amounts)))[:most][::-1]


def remainders(wholes: Sequence[int], parts: Sequence[int]) -> Results:
    """What is left of a whole, or comes to it, with one of the parts or with all."""
    results = across(wholes, parts)
    if len(parts) > 1:
        form = " − ".join(["{}"] * (len(parts) + 1))
        results |= {whole - sum(parts): (form, (whole, *parts)) for whole in wholes}
    return results


def pairs(amounts: Sequence[int]) -> Results:
    both = list(combinations(sorted(amounts, reverse=True), 2))
    sums: Results = {a + b: ("{} + {}", (a, b)) for a, b in both}
    return sums | {a - b: ("{} − {}", (a, b)) for a, b in both}


def across(some: Sequence[int], others: Sequence[int]) -> Results:
    sums: Results = {a + b: ("{} + {}", (a, b)) for a in some for b in others}
    return sums | {abs(a - b): ("{} − {}", (max(a, b), min(a, b))) for a in some for b in others}


def running_sums(amounts: Sequence[int]) -> Results:
    """A total follows its list."""
    last = amounts[: -_LONGEST_SUM - 1 : -1]
    sums = enumerate(accumulate(last), 1)
    return {total: sum_working(last[:terms][::-1]) for terms, total in sums if terms > 1}


def net_changes(amounts: Sequence[int]) -> Results:
    """Old and new figures, in pairs or in two lists, and what the change comes to."""
    results: Results = {}
    for count in range(2, min(len(amounts), _LONGEST_SUM) // 2 + 1):
        last = amounts[-2 * count :]
        side = " + ".join(["{}"] * count)
        for sides in ((last[::2], last[1::2]), (last[:count], last[count:])):
            less, more = sorted(sides, key=sum)
            results[sum(more) - sum(less)] = (f"({side}) − ({side})", (*more, *less))
    return results


def sum_working(amounts: Sequence[int]) -> Working:
    return " + ".join(["{}"] * len(amounts)), tuple(amounts)


def multiples(amounts: Sequence[int], counts: Sequence[int]) -> Results:
    return {count * a // UNIT: ("{} × {}", (count, a)) for a in amounts for count in counts}


def quotients(amounts: Sequence[int], counts: Sequence[int]) -> Results:
    return {a * UNIT // count: ("{} / {}", (a, count)) for a in amounts for count in counts if count}


def priced(amounts: Sequence[int], counts: Sequence[int]) -> Results:
    """Sums of two products."""
    results: Results = {}
    for a, b in permutations(amounts, 2):
        for m in counts:
            results[m * a // UNIT + b] = ("{} × {} + {}", (m, a, b))
            for n in counts:
                results[(m * a + n * b) // UNIT] = ("{} × {} + {} × {}", (m, a, n, b))
    return results


def multiples_of_pairs(amounts: Sequence[int], counts: Sequence[int]) -> Results:
    both = pairs(amounts).items()
    return {n * each // UNIT: (f"{{}} × ({form})", (n, *terms)) for each, (form, terms) in both for n in counts}


def triples(amounts: Sequence[int]) -> Results:
    results: Results = {}
    for a, b, c in combinations(sorted(amounts, reverse=True), 3):
        results[a + b + c] = ("{} + {} + {}", (a, b, c))
        results[abs(a - b - c)] = ("|{} − {} − {}|", (a, b, c))
        results[a + b - c] = ("{} + {} − {}", (a, b, c))
        results[a - b + c] = ("{} − {} + {}", (a, b, c))
    return results


def shares(amounts: Sequence[int], percents: Sequence[int]) -> Results:
    results: Results = {}
    for a in amounts:
        for percent in percents:
            share = a * percent // (100 * UNIT)
            results[share] = ("{}% of {}", (percent, a))
            results[a + share] = ("{} + {}%", (a, percent))
            results[a - share] = ("{} − {}%", (a, percent))
    return results


def ratios(amounts: Sequence[int]) -> Results:
    results: Results = {}
    for a, b in permutations(filter(None, amounts), 2):
        results[abs(a - b) * 100 * UNIT // b] = ("the change from {} to {}", (b, a))
        results[a * 100 * UNIT // b] = ("{} / {}", (a, b))
    return results
