"""The schemas that ship, in all their versions.

A version only ever adds fields at the end of the top-level record. Avro writes fields back to back,
so a record's body is that of the version before, followed by the added fields.
"""

import json
from functools import cache, cached_property
from importlib import resources
from types import SimpleNamespace
from typing import Any, NamedTuple

import msgspec
from fastavro import parse_schema
from fastavro.schema import fingerprint, to_parsing_canonical_form

from evidence_ledger.schemas.answers import Admission, ClaimChange, Outcome, Rejection, Verdict
from evidence_ledger.schemas.compiled import Read, Write, compile_schema
from evidence_ledger.schemas.events import Attempt, Record, Unreadable
from evidence_ledger.schemas.requests import Request

KINDS: dict[str, type[Record]] = {
    "attempt": Attempt,
    "request": Request,
    "unreadable": Unreadable,
    "verdict": Verdict,
    "outcome": Outcome,
    "rejection": Rejection,
    "change": ClaimChange,
    "admission": Admission,
}
SINGLE_OBJECT = b"\xc3\x01"
HEADER_BYTES = 10


class Writer(NamedTuple):
    """A schema that bytes were written with, and the record that they are read as."""

    kind: type[Record]
    schema: Any
    header: bytes


def writer_for(kind: type[Record], schema: Any) -> Writer:
    parsed = parse_schema(schema)
    header = SINGLE_OBJECT + bytes.fromhex(fingerprint(to_parsing_canonical_form(parsed), "CRC-64-AVRO"))
    return Writer(kind, parsed, header)


class Version:
    """One version of one schema. Its code is compiled on first use."""

    def __init__(self, kind: type[Record], text: str, earlier_fields: int) -> None:
        self._text = text
        self._earlier_fields = earlier_fields
        self.writer = writer_for(kind, json.loads(text))
        self.header = self.writer.header

    @cached_property
    def _compiled(self) -> tuple[Write, Read]:
        return compile_schema(self.writer.kind, json.loads(self._text), self._earlier_fields)

    @cached_property
    def write_added(self) -> Write:
        """Writes the fields that this version added. The first added all of its own."""
        return self._compiled[0]

    @cached_property
    def read(self) -> Read:
        """Reads a whole body."""
        return self._compiled[1]

    @cached_property
    def added_defaults(self) -> bytes:
        """The added fields, each at its default."""
        defaults = {}
        for field in msgspec.structs.fields(self.writer.kind):
            if field.default_factory is msgspec.NODEFAULT:
                defaults[field.name] = field.default
            else:
                defaults[field.name] = field.default_factory()
        return self.write_added(SimpleNamespace(**defaults))


def schema_texts(name: str) -> list[str]:
    """Every version of a schema, oldest first."""
    folder = resources.files("evidence_ledger.schemas") / "avro"
    files = {int(f.name.split(".")[1][1:]): f for f in folder.iterdir() if f.name.startswith(f"{name}.v")}
    return [files[number].read_text(encoding="utf-8") for number in sorted(files)]


@cache
def versions_of(kind: type[Record]) -> list[Version]:
    """Oldest first."""
    name = next(name for name in KINDS if KINDS[name] is kind)
    versions = []
    earlier_fields = 0
    for text in schema_texts(name):
        versions.append(Version(kind, text, earlier_fields))
        earlier_fields = len(versions[-1].writer.schema["fields"])
    return versions


@cache
def by_header() -> dict[bytes, Version]:
    return {version.header: version for kind in KINDS.values() for version in versions_of(kind)}
