"""What a step could have worked a figure out from, nearest first (N3)."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from evidence_ledger.checks.identity.numbers import NUMBER_WORDS
from evidence_ledger.checks.text.grounding import arithmetic
from evidence_ledger.checks.text.grounding.arithmetic import Results, distinct
from evidence_ledger.checks.text.grounding.columns import Figures, read_figures
from evidence_ledger.checks.text.grounding.grounds import Ground
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.rows import Row, read_rows
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.values.scan import find_values, only_value
from evidence_ledger.checks.text.grounding.values.value import FIGURES, UNIT, is_small_count

_PERCENT = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{1,3})? ?%")
_COUNTS = {word: number for word, number in NUMBER_WORDS.items() if 1 < number <= 12}
_COUNTS |= {str(number): number for number in _COUNTS.values()}
_COUNTS |= {"both": 2, "twice": 2, "double": 2, "triple": 3}
_COUNT = re.compile(rf"(?<![\w$.,:/-])({'|'.join(_COUNTS)})(?=\Z| ?[x×*]| [a-z(]|[,)\n])")
_YEARLY = re.compile(r"year|annual")
_REACH = 40
_MOST_RESULTS = 6
_MOST_AMOUNTS = 24
_MOST_COUNTS = 4
_MOST_ROWS = 6
_FEW = 4


def counts_in(text: str) -> list[int]:
    """The small counts of a text in lower case, in digits or in words."""
    return [_COUNTS[word] * UNIT for word in _COUNT.findall(text)]


def _beside(before: list[int], after: list[int], counts: list[int]) -> Results:
    """What follows from the figures that stand next to one."""
    if not before and not after:
        return {}
    return (
        arithmetic.pairs(distinct(before, 3))
        | arithmetic.pairs(after[:2])
        | arithmetic.running_sums(before)
        | arithmetic.running_sums(after[::-1])
        | arithmetic.multiples(before[-2:] + after[:1], counts)
        | arithmetic.multiples(before[-1:], before[-2:-1])
    )


class Operands:
    """Those of one figure. Each kind is gathered only if a round of the search gets to it."""

    def __init__(
        self, figure: Stated, stated: list[Stated], origins: Origins, *, spoken: list[int], counts: list[int]
    ) -> None:
        self._figure = figure
        self._is_money = figure.value.kind == "money"
        self._origins = origins
        self._spoken = spoken
        place = stated.index(figure)
        self._before = list(filter(self._is_usable, stated[max(place - _REACH, 0) : place]))
        self._after = list(filter(self._is_usable, stated[place + 1 : place + _REACH]))
        if _YEARLY.search(figure.after[:12]):
            counts = [*counts, 12 * UNIT]
        self._small_counts = distinct([count for count in counts if count > UNIT], _MOST_COUNTS)

    def _is_usable(self, other: Stated) -> bool:
        is_same = other.value.keys[0] == self._figure.value.keys[0]
        return other.outcome == "traced" and not is_same and (other.is_trusted or not self._figure.act)

    def _terms(self, stated: list[Stated]) -> list[int]:
        kinds = ("money",) if self._is_money else FIGURES
        return [each.value.amount for each in stated if each.value.kind in kinds]

    def rounds(self) -> Iterator[Results]:
        if self._figure.value.kind == "percent":
            return self._percent_rounds()
        return self._rounds()

    def _rounds(self) -> Iterator[Results]:
        before = self._terms(self._before)
        after = self._terms(self._after)
        counts = self._counts()
        yield _beside(before, after, counts)
        columns = self._named_columns()
        named: Results = {}
        for amounts in columns:
            named |= arithmetic.running_sums(amounts) | arithmetic.pairs(amounts[-2:])
        named |= arithmetic.multiples([amounts[-1] for amounts in columns], self._small_counts[-1:])
        read = self._read
        counts = distinct(read.counts[::-1] + counts, _MOST_COUNTS)
        shown = distinct(after[:4][::-1] + before, 8)
        latest = distinct(self._spoken[-_FEW:] + self._latest_few(), 6)
        count_terms = [] if self._is_money else self._small_counts
        if not (shown or latest or named or read.amounts or read.totals or self._standing):
            yield arithmetic.pairs(count_terms)  # all that the rounds below could give
            return
        yield named | arithmetic.remainders(latest, shown[-3:]) | arithmetic.shares(shown[-3:], self._percents)
        yield arithmetic.net_changes(before)
        if not self._is_money:
            tallies = [count for each in self._results[:2] for count in each.tallies][:2]
            yield {a + b: ("{} + {}", (a, b)) for a in shown[-1:] for b in tallies}
        standing = self._standing
        yield arithmetic.across(shown[-3:], standing) | arithmetic.multiples(standing, self._small_counts[-2:])
        yield read.totals | arithmetic.pairs(latest[-_FEW:]) | arithmetic.priced(shown[-2:], counts[-2:])
        totals = [*named, *read.totals][:8]
        yield arithmetic.multiples(distinct(latest + shown, 6) + totals[:_FEW], counts)
        yield arithmetic.pairs(shown + count_terms)
        yield arithmetic.remainders(totals, shown[-2:]) | arithmetic.shares(totals + latest, self._percents)
        known = distinct(self._spoken + latest + shown, 12)
        yield arithmetic.pairs(known) | arithmetic.multiples(known, counts)
        yield arithmetic.multiples_of_pairs(known[-5:], counts) | arithmetic.across(known, totals)
        quotients = arithmetic.quotients(known[-6:] + totals[:_FEW], counts)
        yield arithmetic.priced(shown[-_FEW:], counts) | quotients
        yield arithmetic.multiples(read.amounts, counts) | arithmetic.across(known[-6:], read.amounts)
        yield arithmetic.pairs(read.amounts) | arithmetic.shares(read.amounts, self._percents)
        yield arithmetic.across(totals[:_FEW], read.amounts)
        yield arithmetic.triples(known[-8:]) | arithmetic.triples(read.amounts[:10])
        yield arithmetic.priced(read.amounts[:6], counts)

    def _percent_rounds(self) -> Iterator[Results]:
        near = [each.value for each in self._after[:2] + self._before]
        shown = distinct([value.amount for value in near if value.kind in ("money", "figure")], 5)
        rest: Results = {100 * UNIT - each: ("100 − {}", (each,)) for each in self._percents}
        yield arithmetic.ratios(shown[-2:]) | arithmetic.pairs(self._percents) | rest
        yield self._read.shares | arithmetic.ratios(shown[-1:] + self._latest_few()[-3:])
        yield arithmetic.ratios(shown + self._small_counts)
        yield arithmetic.ratios(self._spoken[-_FEW:] + shown + list(self._read.totals)[:2])
        yield arithmetic.ratios(self._read.amounts[:8] + self._read.counts)

    def _counts(self) -> list[int]:
        """Beside the small ones, "40 units" multiplies a price."""
        near = [each.value for each in self._before[-3:] + self._after[:2]]
        if not self._is_money:
            return self._small_counts
        return self._small_counts + [each.amount for each in near if each.kind == "figure"][-2:]

    @cached_property
    def _grounds(self) -> list[Ground]:
        return [each for each in self._origins.recent if each.trust == "own" or not self._figure.act]

    @cached_property
    def _percents(self) -> list[int]:
        shown = [each.value.amount for each in self._before + self._after if each.value.kind == "percent"]
        if shown:
            return distinct(shown, 3)
        texts = (ground.text for ground in self._grounds if "%" in ground.text)
        written = (each for text in texts for each in _PERCENT.finditer(text))
        return [each.value.amount for each in find_values(" ; ".join(match[0] for match in islice(written, 3)))]

    @cached_property
    def _results(self) -> list[Figures]:
        texts = (each.text for each in self._grounds if each.role != "system" and each.keys.strip())
        return [read_figures(text, money=self._is_money) for text in islice(texts, _MOST_RESULTS)]

    @cached_property
    def _standing(self) -> list[int]:
        """The prices and fees in the system's instructions, if they are few."""
        instructions = [each.text for each in self._grounds if each.role == "system"][-1:]
        amounts = [amount for text in instructions for amount in read_figures(text, money=True).amounts]
        return amounts if len(amounts) <= _FEW else []

    def _latest_few(self) -> list[int]:
        """A short result or message, such as an error that names the right total, is all about its figures."""
        short = [each for each in self._results[:2] if len(each.amounts) <= _FEW]
        return [amount for each in reversed(short) for amount in each.amounts]

    @cached_property
    def _read(self) -> Figures:
        merged = Figures()
        for figures in self._results:
            merged.amounts += figures.amounts[:_MOST_AMOUNTS]
            merged.counts += figures.counts
            merged.totals |= dict(islice(figures.totals.items(), _MOST_AMOUNTS - len(merged.totals)))
            merged.shares |= dict(islice(figures.shares.items(), _MOST_AMOUNTS - len(merged.shares)))
        merged.amounts = list(dict.fromkeys(merged.amounts))[:_MOST_AMOUNTS]
        merged.counts = list(dict.fromkeys(merged.counts))[:_MOST_COUNTS]
        return merged

    def _named_columns(self) -> list[list[int]]:
        """The figures of each field, over the last records that the step names."""
        columns: dict[str, list[int]] = {}
        for row in self._named_rows():
            for field in row.fields:
                value = only_value(field.value)
                if value is None or value.kind not in FIGURES:
                    continue
                if not is_small_count(value) and value.keys[0] not in row.handles:
                    columns.setdefault(field.name, []).append(value.amount)
        return list(columns.values())[:8]

    def _named_rows(self) -> list[Row]:
        names = [each for each in self._before if each.ground and each.value.kind in ("id", "name", "figure")]
        rows = []
        for key in list(dict.fromkeys(each.value.keys[0] for each in names))[-2 * _MOST_ROWS :]:
            holders = (each for each in self._grounds if each.role == "tool" and each.holds(key))
            holder = next(holders, None)
            if holder:
                rows += read_rows(holder.text).get(key, [])[:1]
        return rows[-_MOST_ROWS:]
