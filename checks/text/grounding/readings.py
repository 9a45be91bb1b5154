"""The figures of a run's recent results, as operands: each alone, and summed down their columns."""

from collections.abc import Iterable
from functools import lru_cache

from evidence_ledger.checks.text.grounding.arithmetic import Readings, Results, sum_working
from evidence_ledger.checks.text.grounding.grounds import Ground, unescaped
from evidence_ledger.checks.text.grounding.lexicon import name_words, word_set
from evidence_ledger.checks.text.grounding.values.scan import find_values, only_value
from evidence_ledger.checks.text.grounding.values.value import FIGURES, UNIT
from evidence_ledger.checks.text.records import Record, read_document

SMALL_COUNT = 12 * UNIT
_COUNT_FIELDS = word_set("records", "counts")
_IDENTIFIERS = word_set("arguments", "identifiers")
_MOST_GROUNDS = 6
_MOST_FIGURES = 24
_MOST_COUNTS = 4
_MOST_TOTALS = 24
_LONGEST_WORKING = 12


def read_operands(grounds: Iterable[Ground]) -> Readings:
    """Takes the grounds newest first."""
    merged = Readings({}, [], [])
    with_figures = (each for ground in grounds if (each := _read(ground.text)).figures or each.counts)
    for _, readings in zip(range(_MOST_GROUNDS), with_figures, strict=False):
        merged.totals |= readings.totals
        merged.figures += readings.figures
        merged.counts += readings.counts
    return Readings(
        totals=dict(list(merged.totals.items())[:_MOST_TOTALS]),
        figures=list(dict.fromkeys(merged.figures))[:_MOST_FIGURES],
        counts=list(dict.fromkeys(merged.counts))[:_MOST_COUNTS],
    )


@lru_cache(maxsize=256)
def _read(text: str) -> Readings:
    document = read_document(text)
    readings = Readings({}, [], [])
    for mention in find_values(unescaped(document.prose)):
        value = mention.value
        if value.kind == "figure" and UNIT < value.amount <= SMALL_COUNT and value.step == UNIT:
            readings.counts.append(value.amount)
        elif value.kind in ("money", "figure") and value.amount:
            readings.figures.append(value.amount)
    tables: dict[tuple[Record | None, str], list[Record]] = {}
    for record in document.records:
        tables.setdefault((record.parent, record.name if record.is_row else ""), []).append(record)
    for rows in tables.values():
        _add_table(rows, readings)
    return readings


def _add_table(rows: list[Record], readings: Readings) -> None:
    if len(rows) > 1 and rows[0].is_row:
        readings.counts.append(len(rows) * UNIT)
    columns: dict[str, list[tuple[int, int]]] = {}
    for row in rows:
        count, amounts = _figures_of(row)
        if count > UNIT:
            readings.counts.append(count)
        for name, amount in amounts:
            readings.figures.append(amount)
            columns.setdefault(name, []).append((count, amount))
    for column in columns.values():
        readings.totals |= _totals(column)


def _figures_of(row: Record) -> tuple[int, list[tuple[str, int]]]:
    """The row's count, and its other figures with their fields' names."""
    count = UNIT
    amounts = []
    for field in row.fields:
        value = only_value(field.value)
        if value is None or value.kind not in FIGURES or not value.amount:
            continue
        words = name_words(field.name)
        if not _COUNT_FIELDS.isdisjoint(words):
            count = value.amount
            amounts.append((field.name, value.amount))
        elif _IDENTIFIERS.isdisjoint(words):
            amounts.append((field.name, value.amount))
    return count, amounts


def _totals(column: list[tuple[int, int]]) -> Results:
    amounts = [amount for _, amount in column]
    total = sum(amounts)
    results: Results = {}
    if len(column) > _LONGEST_WORKING:
        results[total] = (f"the sum of {len(column)} rows", ())
    elif len(column) > 1:
        results[total] = sum_working(amounts)
    if len(column) > 2 and (mean := total // len(column)) % (UNIT // 100):
        results[mean] = (f"{{}} / {len(column)} rows", (total,))
    if any(count not in (UNIT, amount) for count, amount in column):
        priced = sum(count * amount for count, amount in column) // UNIT
        results[priced] = (f"the sum of count × amount over {len(column)} rows", ())
        if len(column) <= _LONGEST_WORKING:
            results[priced] = (" + ".join(["{} × {}"] * len(column)), tuple(each for pair in column for each in pair))
    return results
