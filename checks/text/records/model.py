"""What every format is read into."""

from collections.abc import Iterator, Sequence

import msgspec

MAX_DEPTH = 100


class Field(msgspec.Struct, frozen=True, gc=False):
    """A key or column, and its value as text.

    Numbers keep the digits that they were written with.
    """

    name: str
    value: str


class Record(msgspec.Struct, eq=False, gc=False):
    """One object, mapping or table row.

    A list of plain values gives one field for each, under the same name.
    """

    name: str = ""
    """The key that it, or its list, stands under; for a row, the table's caption or the line above the table."""
    parent: "Record | None" = None
    is_row: bool = False
    """It is one of a list or table, and not a named part of its parent."""
    fields: list[Field] = []

    def lineage(self) -> Iterator["Record"]:
        """This record, then those that enclose it."""
        record: Record | None = self
        while record is not None:
            yield record
            record = record.parent


class Document(msgspec.Struct, gc=False):
    """A text, divided into its records and the rest."""

    records: list[Record]
    """A parent comes before its children."""
    prose: str
    """What is in no record: the whole text, if there is none."""


def table_records(
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
) -> list[Record]:
    """One record for each row. Empty cells give no field."""
    records = []
    for row in rows:
        fields = [Field(name, cell) for name, cell in zip(header, row, strict=False) if cell]
        records.append(Record(name=caption, is_row=True, fields=fields))
    return records


class TreeBuilder:
    """Makes records from the events of a parser of nested data."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.key: str | None = None  # awaits its value
        # For each open container: the nearest record, and a list's name (None for a mapping).
        self._open: list[tuple[Record | None, str | None]] = []

    @property
    def depth(self) -> int:
        return len(self._open)

    @property
    def in_mapping(self) -> bool:
        return bool(self._open) and self._open[-1][1] is None

    def open_mapping(self) -> None:
        is_row = bool(self._open) and not self.in_mapping
        record = Record(name=self._take_name(), parent=self._nearest(), is_row=is_row)
        self.records.append(record)
        self._open.append((record, None))

    def open_list(self) -> None:
        self._open.append((self._nearest(), self._take_name()))

    def close(self) -> None:
        self.key = None
        self._open.pop()

    def add_value(self, value: str) -> None:
        name = self._take_name()
        record = self._nearest()
        if record is not None:
            record.fields.append(Field(name, value))

    def _nearest(self) -> Record | None:
        return self._open[-1][0] if self._open else None

    def _take_name(self) -> str:
        name = self.key
        self.key = None
        if name is None and self._open:
            name = self._open[-1][1]
        return name or ""
