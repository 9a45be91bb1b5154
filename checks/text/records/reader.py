"""Finds the records of a text, whichever formats it mixes."""

import re
from collections.abc import Callable

from evidence_ledger.checks.text.records.html import find_html_tables, without_unseen
from evidence_ledger.checks.text.records.model import Document, Field, Record, table_records
from evidence_ledger.checks.text.records.objects import find_objects, read_json
from evidence_ledger.checks.text.records.pairs import pairs_end, read_pairs
from evidence_ledger.checks.text.records.tables import is_rule, read_table

_JSON_START = re.compile(r"\s*+[\[{]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*+[A-Za-z]")
_TABLE_TAG = re.compile(r"<table[\s>]", re.IGNORECASE)
_OBJECT_HINT = re.compile(r"\{|\":|\(\w{1,60}+=")
_TABLE_HINT = re.compile(r"[|\t,;│┃║]|\S  ")
_LONGEST_LINE_OF_HEADINGS = 2000
_LONGEST_CAPTION = 120
_SHORTEST_EMBEDDED = 8
_MOST_EMBEDDINGS = 3


def read_document(text: str) -> Document:
    """Divides a text into records and prose."""
    return _read(text, _MOST_EMBEDDINGS)


def _read(text: str, embeddings: int) -> Document:
    if not may_hold_records(text):
        return Document([], text)
    records = read_json(text) if _JSON_START.match(text) else None
    document = _read_mixed(text) if records is None else Document(records, "")
    if not document.records:
        return Document([], text)
    if embeddings and ("\\" in text or "'" in text):
        for record in list(document.records):
            document.records += _read_embedded(record, embeddings - 1)
    return document


def may_hold_records(text: str) -> bool:
    """A line of prose is turned away at the cost of a few searches."""
    return "\n" in text or ":" in text or "=" in text or "</" in text or text.startswith("[")


def _read_embedded(record: Record, embeddings: int) -> list[Record]:
    """Tools wrap JSON and tables in JSON strings. Such a field keeps only its prose."""
    found = []
    for place, field in enumerate(record.fields):
        if len(field.value) < _SHORTEST_EMBEDDED or not ("\n" in field.value or "{" in field.value):
            continue
        inner = _read(field.value, embeddings)
        for child in inner.records:
            if child.parent is None:
                child.parent = record
                child.name = child.name or field.name
        if inner.records:
            record.fields[place] = Field(field.name, inner.prose.strip())
            found += inner.records
    return found


def _read_mixed(text: str) -> Document:
    records: list[Record] = []
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if "<" in text:
        text = without_unseen(text)
    readers: list[Callable[[str], Document]] = []
    if _TABLE_TAG.search(text):
        readers.append(find_html_tables)
    if _OBJECT_HINT.search(text):
        readers.append(find_objects)
    readers.append(_find_blocks)
    for reader in readers:
        document = reader(text)
        records += document.records
        text = document.prose
    return Document(records, text)


def _find_blocks(text: str) -> Document:
    """The tables and the runs of pairs among the lines."""
    lines = [line.rstrip() for line in text.split("\n")]
    records: list[Record] = []
    prose: list[str] = []
    caption = ""
    start = 0
    no_table_before = 0
    while start < len(lines):
        line = lines[start]
        found: list[Record] = []
        end = pairs_end(lines, start)
        if end > start:
            found = read_pairs(lines[start:end], caption)
        elif start >= no_table_before and _may_head_a_table(line):
            rows, no_table_before = read_table(lines, start)
            if rows:
                found = table_records(caption, rows[0], rows[1:])
                end = no_table_before
        end = max(end, start + 1)
        if found:
            records += found
            prose.append("")
        else:
            prose += lines[start:end]
            if line and not line.startswith("```") and not is_rule(line):
                caption = line.strip("#*: ") if len(line) <= _LONGEST_CAPTION else ""
        start = end
    return Document(records, "\n".join(prose))


def _may_head_a_table(line: str) -> bool:
    return len(line) <= _LONGEST_LINE_OF_HEADINGS and _TABLE_HINT.search(line) is not None and not is_rule(line)
