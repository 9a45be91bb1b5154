"""The one reading of records and tables, by row and field, for support (T6) and for grounding (N4).

It reads JSON, JSON lines, Python reprs, YAML, `key: value` and `key=value` lines, CSV, aligned
columns, and Markdown and HTML tables: alone, fenced, in prose or inside a JSON string. It never
raises, and its work is linear in the text.
"""

from evidence_ledger.checks.text.records.model import Document, Field, Record
from evidence_ledger.checks.text.records.reader import may_hold_records, read_document

__all__ = ["Document", "Field", "Record", "may_hold_records", "read_document"]
