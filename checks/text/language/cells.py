"""Records as support reads them: rows of cells, each with the terms of its label and of its value."""

import re
from collections import Counter
from functools import cached_property

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.identity.quantity import Quantity
from evidence_ledger.checks.identity.scanner import find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.claim_terms import terms_outside
from evidence_ledger.checks.text.language.lexicon import entries, word_set
from evidence_ledger.checks.text.language.terms import TERMS, terms_of
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.records import Field, Record, may_hold_records, read_document

_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID\b)")
_TRUTHS = dict.fromkeys(entries("records", "true"), True) | dict.fromkeys(entries("records", "false"), False)
_IDENTIFYING = word_set("records", "identifying")
_GENERIC = word_set("records", "generic")
_UNITS = dict(entry.split(":") for entry in entries("records", "units"))
_CURRENCY_FIELDS = ("currency", "currency_code", "unit", "units")
# As `df` and Kubernetes print sizes.
_SIZE = re.compile(r"[\d.]++(?:[GT]|[KMGT]i)")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SCALE_OF_A_TABLE = re.compile(r"(?:\bin|[$€£]|USD|EUR) ?(thousand|million|billion)s?\b")
_LONGEST_LABEL = 200
_LONGEST_VALUE = 200
_SHORTEST_PROSE = 5
_MOST_ROWS = 32
_MOST_CELLS = 200
_MOST_CONTEXT = 2000


def keys_of(words: list[str]) -> list[str]:
    """Terms, but small words count too: they tell grade A from grade B, and "paid" from "not paid"."""
    return [TERMS[word] or word for word in words]


def has_layout(text: Text) -> bool:
    """As a view, so that a long page is searched once however many claims cite it."""
    return may_hold_records(text.raw)


def _label_words(name: str) -> list[str]:
    return split_words(_CAMEL_HUMP.sub(" ", name[:_LONGEST_LABEL]))


def _terms(words: list[str]) -> set[str]:
    return set(terms_of(words))


class Cell:
    """One field of a row."""

    def __init__(
        self,
        field: Field,
        record: Record,
        row: "Row",
        *,
        path: list[str],
        unit: str,
    ) -> None:
        charge_text(prices.CELL, " ".join([*path, field.name[:_LONGEST_LABEL], field.value[:_LONGEST_VALUE]]))
        self.row = row
        self.label_words = _label_words(field.name)
        self.label = _terms(self.label_words)
        self.path = _terms(path)  # the keys that enclose it
        heading = tokenize(" ".join([*path, ",", *self.label_words]))
        self.periods = [mention[0] for mention in find_quantities(heading)]
        value = field.value[:_LONGEST_VALUE].strip()
        self.words = split_words(value)
        self.value = keys_of(self.words)
        self.truth = _TRUTHS.get(value.lower().strip("\ufe0f"))
        self.is_generic = _GENERIC.issuperset(self.label_words)
        tokens = tokenize(_with_unit(value, self.label_words, field.name, unit))
        mentions = find_quantities(tokens)
        self.quantities: list[Quantity] = [mention[0] for mention in mentions]
        self.qualifiers: set[str] = set()  # the words beside its figures
        if mentions:
            self.qualifiers.update(terms_outside(tokens, mentions))
        is_first = field is record.fields[0] and len(record.fields) > 1
        may_name = is_first and not self.is_generic and self.truth is None
        is_measure = any(quantity.unit for quantity in self.quantities) and not self.qualifiers
        leads = may_name and not is_measure and (record.is_row or not self.quantities)
        self.is_identity = leads or not _IDENTIFYING.isdisjoint(self.label_words[-1:])


def _with_unit(value: str, label_words: list[str], label: str, unit: str) -> str:
    """A bare number takes its unit from the label, as in `timeout_ms`, or from a `currency` field beside it."""
    if _SIZE.fullmatch(value):
        return value + "B"
    if not value.replace(".", "").replace(",", "").removeprefix("-").isdigit():
        return value
    units = [_UNITS[word] for word in label_words[1:] if word in _UNITS]
    if "$" in label and "m" in label_words:
        units.insert(0, "million")
    units += [sign for sign in "$€£%" if sign in label]
    if not units and not (unit in _UNITS.values() and _YEAR.fullmatch(value)):
        units.append(unit)
    return " ".join([value, *units])


class Row:
    """One thing that a text describes: a record, with the named parts of it."""

    def __init__(self, record: Record, parent: "Row | None") -> None:
        self.record = record
        self.parent = parent
        self.parts: list[Record] = []

    @cached_property
    def cells(self) -> list[Cell]:
        cells = []
        for part in self.parts:
            path = [word for record in part.lineage() for word in _label_words(record.name)][:_LONGEST_LABEL]
            units = [field.value[:12] for field in part.fields if field.name.lower() in _CURRENCY_FIELDS]
            units += _SCALE_OF_A_TABLE.findall(part.name[:_LONGEST_LABEL])
            cells += [Cell(field, part, self, path=path, unit="".join(units[:1])) for field in part.fields]
        return cells

    def cells_for(self, keys: set[str]) -> list[Cell]:
        """Its cells and those of the rows around it.

        Of a very wide row, only those that share a key.
        """
        cells: list[Cell] = []
        row: Row | None = self
        while row is not None and len(cells) < _MOST_CELLS:
            if len(row.cells) <= _MOST_CELLS:
                cells += row.cells
            else:
                sharing = [cell for key in sorted(keys) for cell in row._cells_by_key.get(key, [])[:_MOST_ROWS]]
                cells += list(dict.fromkeys(sharing))[:_MOST_CELLS]
            row = row.parent
        return cells

    @cached_property
    def _cells_by_key(self) -> dict[str, list[Cell]]:
        index: dict[str, list[Cell]] = {}
        for cell in self.cells:
            for key in cell.label.union(cell.value):
                index.setdefault(key, []).append(cell)
        return index


class Rows:
    """The rows of a text, and its prose."""

    def __init__(self, text: Text) -> None:
        charge_text(prices.RECORDS, text.raw)
        document = read_document(text.raw)
        self._raw = text.raw
        self.rows = _rows(document.records) if document.records else []
        self._around = document.prose
        self._records = document.records

    @cached_property
    def prose(self) -> Text:
        """What stands around the records, and their values that are sentences."""
        values = (field.value for record in self._records for field in record.fields)
        return Text("\n\n".join([self._around, *[value for value in values if _is_prose(value)]]).strip())

    @cached_property
    def context(self) -> set[str]:
        """The terms of the prose around the records, which may say whose they are."""
        return _terms(split_words(self._around[:_MOST_CONTEXT]))

    @cached_property
    def names(self) -> set[str]:
        """The terms by which one row may be told from another."""
        charge_text(prices.ROW_INDEX, self._raw)
        words = [word for row in self.rows for word in _label_words(row.record.name)]
        for row in self.rows:
            for field in row.record.fields[:1]:
                words += split_words(field.value[:_LONGEST_LABEL])
        return _terms(words)

    @cached_property
    def index(self) -> dict[str, list[int]]:
        """The rows whose labels or values hold each key."""
        charge_text(prices.ROW_INDEX, self._raw)
        index: dict[str, list[int]] = {}
        for place, row in enumerate(self.rows):
            words = []
            for part in row.parts:
                words += _label_words(part.name)
                for field in part.fields:
                    words += _label_words(field.name)
                    if not _is_prose(field.value):
                        words += split_words(field.value[:_LONGEST_VALUE])
            for key in _terms(words):
                index.setdefault(key, []).append(place)
        return index

    def candidates(self, keys: set[str]) -> list[Row]:
        """The rows that share most with a claim, found by its rarest keys."""
        postings = sorted((self.index[key] for key in sorted(keys) if key in self.index), key=len)
        votes: Counter[int] = Counter()
        for places in postings[:_MOST_ROWS]:
            if votes and len(places) > _MOST_CELLS:
                break
            charge(prices.VOTE, min(len(places), _MOST_CELLS))
            votes.update(places[:_MOST_CELLS])
        return [self.rows[place] for place, _ in votes.most_common(_MOST_ROWS)]


def _is_prose(value: str) -> bool:
    return value.count(" ") >= _SHORTEST_PROSE - 1 or (value.endswith((".", "。")) and " " in value)


def _rows(records: list[Record]) -> list[Row]:
    """Objects of one shape under one parent are rows too, as when a mapping is keyed by id."""
    shapes = Counter((record.parent, _shape(record)) for record in records if not record.is_row)
    rows = []
    row_of: dict[Record, Row] = {}
    for record in records:
        row = row_of[record.parent] if record.parent else None
        if row is None or record.is_row or shapes[record.parent, _shape(record)] > 1:
            row = Row(record, row)
            rows.append(row)
        row.parts.append(record)
        row_of[record] = row
    return rows


def _shape(record: Record) -> str:
    return min((field.name for field in record.fields), default="")
