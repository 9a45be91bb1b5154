"""Attempts from an Avro container, written with any version of the schema."""

import io
from collections.abc import Iterator
from itertools import count
from typing import Any

import fastavro

from evidence_ledger.app.files.opening import signature
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.json_form import tenant_named, unreadable
from evidence_ledger.schemas.limits import InvalidEvent, check_event, check_size
from evidence_ledger.schemas.owners import NOBODY
from evidence_ledger.schemas.writers import foreign_writer

_AVRO = b"Obj\x01"
_FRAME = bytes(5)
"""Confluent framing with id 0, so that a container's records are read just as those of a topic."""


def is_container(content: io.BufferedReader) -> bool:
    return signature(content).startswith(_AVRO)


def read_container(content: io.BufferedReader, name: str, tenant: str) -> Iterator[Sourced]:
    numbers = count(1)
    try:
        blocks = fastavro.block_reader(_Exact(content))  # type: ignore[arg-type]
        records = _Records(foreign_writer(blocks.writer_schema, [Attempt]), tenant)
        for block in blocks:
            for event in records.read(block.bytes_.read(), block.num_records):  # type: ignore[attr-defined]
                yield f"{name}, record {next(numbers)}", event
    except InvalidEvent as error:
        raise LedgerError(f"{name}: {error}; write it with the schema that `evidence schema` prints") from None
    except Exception as error:  # fastavro and its codecs report damage as exceptions of many kinds
        cause = f"{type(error).__name__}: {error}"[:200].rstrip(": ")
        raise LedgerError(f"{name}: the Avro container is damaged or cut off ({cause})") from None


class _Records:
    """Decodes a container's blocks into attempts."""

    def __init__(self, writer: codec.Writer, tenant: str) -> None:
        self._writer = writer
        self._tenant = tenant
        self._names_tenant = any(field["name"] == "tenant" for field in writer.schema["fields"])
        self._owner_of_damaged = NOBODY if self._names_tenant else tenant
        self._no_fields = fastavro.parse_schema({"type": "record", "name": writer.schema["name"], "fields": []})

    def read(self, block: bytes, records: int) -> Iterator[Attempt | Unreadable]:
        """Each record's end is found first, so that one that does not fit our schema is the only one lost."""
        stream: Any = _Exact(io.BytesIO(block))
        for left in range(records, 0, -1):
            start = stream.tell()
            try:
                fastavro.schemaless_reader(stream, self._writer.schema, self._no_fields)
            except Exception:
                cause = f"the record is damaged, with the {left - 1:,} after it in its block"
                yield unreadable(InvalidEvent("invalid_avro", cause), block[start:], self._owner_of_damaged)
                return
            yield self._event(block[start : stream.tell()])

    def _event(self, original: bytes) -> Attempt | Unreadable:
        tenant = self._owner_of_damaged
        try:
            check_size(len(original))
            attempt = codec.decode(_FRAME + original, {0: self._writer})
            assert isinstance(attempt, Attempt)
            if not self._names_tenant:
                attempt.tenant = self._tenant
            tenant = tenant_named({"tenant": attempt.tenant}, self._tenant)
            check_event(attempt)
        except InvalidEvent as error:
            return unreadable(error, original, tenant)
        return attempt


class _Exact:
    """fastavro asks for a position, which a pipe cannot tell, and skips past the end of a stream unawares."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self._position = 0
        self._ended = False

    def read(self, size: int) -> bytes:
        if self._ended or size < 0:
            raise ValueError("a length points outside the data")
        data = self._stream.read(size)
        self._position += size
        self._ended = len(data) < size
        return data

    def tell(self) -> int:
        return self._position
