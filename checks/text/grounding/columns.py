"""The figures of a result as operands: each alone, and summed down its column."""

import msgspec

from evidence_ledger.checks.text.caches import text_cache
from evidence_ledger.checks.text.grounding.arithmetic import Results, sum_working
from evidence_ledger.checks.text.grounding.grounds import unescaped
from evidence_ledger.checks.text.grounding.lexicon import name_words, word_set
from evidence_ledger.checks.text.grounding.rows import read_records
from evidence_ledger.checks.text.grounding.values.scan import find_values, only_value
from evidence_ledger.checks.text.grounding.values.value import FIGURES, UNIT, Value, is_small_count
from evidence_ledger.checks.text.records import Record

_COUNT_FIELDS = word_set("records", "counts")
_AMOUNT_FIELDS = word_set("arguments", "amounts")
_IDENTIFIERS = word_set("arguments", "identifiers")
_LONGEST_WORKING = 12
_PROSE_CHARS = 4_000


class Figures(msgspec.Struct, gc=False):
    """What one or more results hold."""

    amounts: list[int] = []
    counts: list[int] = []
    tallies: list[int] = []
    """The small counts in prose, 1 among them, as in "1 failed, 213 passed"."""
    totals: Results = {}
    shares: Results = {}
    """Of each row in its column's total, in percent."""


@text_cache(256)
def read_figures(text: str, *, money: bool) -> Figures:
    """With `money`, only the amounts that may be money, if the text tells them from its other figures."""
    document = read_records(text)
    figures = Figures()
    for mention in find_values(unescaped(document.prose[:_PROSE_CHARS])):
        if is_small_count(mention.value):
            figures.counts.append(mention.value.amount)
            figures.tallies.append(mention.value.amount)
        elif mention.value.kind in ("money", "figure"):
            figures.amounts.append(mention.value.amount)
    columns = _columns(document.records, figures.counts)
    if money and any(_is_money(name, cells) for (_, name), cells in columns.items()):
        columns = {
            (table, name): cells
            for (table, name), cells in columns.items()
            if _is_money(name, cells) or _is_large(cells)
        }
    for cells in columns.values():
        figures.amounts += [value.amount for _, value in cells if not is_small_count(value)]
        _add_totals([(count, value.amount) for count, value in cells], figures)
    figures.counts = [count for count in figures.counts if count > UNIT]
    return figures


def _is_money(name: str, cells: list[tuple[int, Value]]) -> bool:
    is_named = any(word.removesuffix("s") in _AMOUNT_FIELDS for word in name_words(name))
    return is_named or any(value.kind == "money" or value.step == UNIT // 100 for _, value in cells)


def _is_large(cells: list[tuple[int, Value]]) -> bool:
    return any(value.amount >= 100 * UNIT for _, value in cells)


def _columns(records: list[Record], counts: list[int]) -> dict[tuple[object, str], list[tuple[int, Value]]]:
    """The figures of each field of each list, with their rows' counts.

    `counts` gets those and the lists' lengths.
    """
    columns: dict[tuple[object, str], list[tuple[int, Value]]] = {}
    lengths: dict[object, int] = {}
    for record in records:
        table = (record.parent, record.name if record.is_row else "")
        if record.is_row:
            lengths[table] = lengths.get(table, 0) + UNIT
        cells = []
        for field in record.fields:
            value = only_value(field.value)
            if value and value.kind in FIGURES and value.amount:
                cells.append((field.name, value))
        counted = (value for name, value in cells if not _COUNT_FIELDS.isdisjoint(name_words(name)))
        count = next((value.amount for value in counted), UNIT)
        counts.append(count)
        for name, value in cells:
            if _IDENTIFIERS.isdisjoint(name_words(name)):
                is_part = not record.is_row and record.name.isalpha()
                if is_part:
                    name = f"{record.name}.{name}"
                columns.setdefault((table, name), []).append((count, value))
    counts += reversed(lengths.values())
    return columns


def _add_totals(column: list[tuple[int, int]], figures: Figures) -> None:
    amounts = [amount for _, amount in column]
    total = sum(amounts)
    is_long = len(column) > _LONGEST_WORKING
    if len(column) > 1:
        if is_long:
            figures.totals[total] = (f"the sum of {len(column)} rows", ())
        else:
            figures.totals[total] = sum_working(amounts)
        figures.shares |= {
            100 * UNIT * each // total: ("{} / {}", (each, total)) for each in amounts[:_LONGEST_WORKING]
        }
    if len(column) > 2 and (total // len(column)) % (UNIT // 100):
        figures.totals[total // len(column)] = (f"{{}} / {len(column)} rows", (total,))
    if any(count not in (UNIT, amount) for count, amount in column):
        priced = sum(count * amount for count, amount in column) // UNIT
        figures.totals[priced] = (f"the sum of count × amount over {len(column)} rows", ())
        if not is_long:
            form = " + ".join(["{} × {}"] * len(column))
            figures.totals[priced] = (form, tuple(factor for row in column for factor in row))
