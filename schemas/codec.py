"""Records to and from Avro bytes, in single-object encoding or Confluent framing."""

import struct
from collections.abc import Mapping
from io import BytesIO

import msgspec
from fastavro import schemaless_reader

from evidence_ledger.schemas.events import Attempt, Record, Unreadable
from evidence_ledger.schemas.json_form import unreadable
from evidence_ledger.schemas.limits import LARGEST_MESSAGE, InvalidEvent, MessageSize, too_large
from evidence_ledger.schemas.requests import Request
from evidence_ledger.schemas.versions import (
    HEADER_BYTES,
    KINDS,
    SINGLE_OBJECT,
    Writer,
    by_header,
    schema_texts,
    versions_of,
    writer_for,
)

__all__ = [
    "HEADER_BYTES",
    "KINDS",
    "Event",
    "Writer",
    "current",
    "current_body",
    "decode",
    "decode_beginning",
    "encode",
    "encode_event",
    "registry_id",
    "schema_texts",
    "writer_for",
]

Event = Attempt | Request | Unreadable

_CONFLUENT_HEADER_BYTES = 5
_SMALL_BYTES = 128 * 1024
_MAX_READS = 3_000_000
_MAX_FOREIGN_READS = 400_000  # each of its values may bring a whole record of our defaults


def current(kind: type[Record]) -> Writer:
    return versions_of(kind)[-1].writer


def encode(record: Record) -> bytes:
    """In the newest version of its schema. For a public topic, use `public_form.split`."""
    versions = versions_of(type(record))
    encoded = versions[-1].header
    for version in versions:
        encoded += version.write_added(record)
    return encoded


def current_body(kind: type[Record], data: bytes) -> bytes:
    """The body of a record that we wrote, as the newest version has it, without decoding.

    Raises InvalidEvent.
    """
    missing = b""
    for version in reversed(versions_of(kind)):
        if data.startswith(version.header):
            return data[HEADER_BYTES:] + missing
        if version is not versions_of(kind)[0]:
            missing = version.added_defaults + missing
    raise _unknown_fingerprint(data)


def registry_id(data: bytes) -> int | None:
    """The schema id of a record in Confluent framing."""
    if len(data) >= _CONFLUENT_HEADER_BYTES and data[0] == 0:
        return int.from_bytes(data[1:_CONFLUENT_HEADER_BYTES])
    return None


def decode(data: bytes, registered: Mapping[int, Writer | str] | None = None) -> Record:
    """Raises InvalidEvent. `registered` holds, by id, a registry's schemas or the reason why one is unusable."""
    version = by_header().get(data[:HEADER_BYTES])
    if version:
        record, end = _read(data, HEADER_BYTES, version.writer)
    else:
        record, end = _read(data, _CONFLUENT_HEADER_BYTES, _foreign_writer(data, registered))
    if end != len(data):
        raise InvalidEvent("invalid_avro", f"{len(data) - end:,} bytes follow the end of the Avro record")
    return record


def decode_beginning(kind: type[Record], data: bytes) -> Record:
    """The fields that we know of a record in a newer version. Raises InvalidEvent."""
    record, _ = _read(data, HEADER_BYTES, current(kind))
    return record


def _unknown_fingerprint(data: bytes) -> InvalidEvent:
    cause = f"no schema has the fingerprint {data[2:HEADER_BYTES].hex()}; is the writer newer than this reader?"
    return InvalidEvent("unknown_schema", cause)


def _foreign_writer(data: bytes, registered: Mapping[int, Writer | str] | None) -> Writer:
    if data.startswith(SINGLE_OBJECT):
        raise _unknown_fingerprint(data)
    schema_id = registry_id(data)
    if schema_id is None:
        raise InvalidEvent("invalid_avro", "the record is in neither single-object encoding nor Confluent framing")
    found = (registered or {}).get(schema_id, "no schema registry is configured")
    if isinstance(found, str):
        raise InvalidEvent("unknown_schema", f"schema id {schema_id}: {found}")
    return found


def _read(data: bytes, start: int, writer: Writer) -> tuple[Record, int]:
    version = by_header().get(writer.header)
    if version and len(data) < _SMALL_BYTES:
        try:
            record, end = version.read(data, start)
            if end == len(data):
                return record, end
        except (ValueError, LookupError, OverflowError, struct.error):
            pass  # damaged, or only unusual: fastavro will tell
    return _read_any(data, start, writer)


def _read_any(data: bytes, start: int, writer: Writer) -> tuple[Record, int]:
    is_ours = writer.header in by_header()
    stream = _Metered(data, _MAX_READS if is_ours else _MAX_FOREIGN_READS)
    stream.seek(start)
    try:
        fields = schemaless_reader(stream, writer.schema, None if is_ours else current(writer.kind).schema)
        return msgspec.convert(fields, writer.kind), stream.tell()
    except (InvalidEvent, MemoryError):
        raise
    except Exception as error:  # fastavro reports damage as EOFError, IndexError, OverflowError and more
        cause = f"{type(error).__name__}: {error}"[:200].rstrip(": ")
        raise InvalidEvent("invalid_avro", f"the Avro record is damaged near byte {stream.tell()} ({cause})") from None


class _Metered(BytesIO):
    """Stops a record that packs millions of empty items into few bytes before they fill the memory."""

    def __init__(self, data: bytes, most_reads: int) -> None:
        super().__init__(data)
        self._reads = 0
        self._most = most_reads

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads += 1
        if self._reads > self._most:
            raise InvalidEvent("limit_exceeded", f"the record holds over {self._most:,} values, which is the limit")
        found = super().read(size)
        if len(found) != size:  # fastavro does not check while it skips a field, and would go on for ever
            raise EOFError("the record ends early")
        return found


def encode_event(event: Event, size: MessageSize = LARGEST_MESSAGE) -> tuple[Event, bytes]:
    """An event's bytes for the entry topic.

    One that is too large travels as the reason why, so it is not lost.
    """
    encoded = encode(event)
    if len(encoded) <= size.event:
        return event, encoded
    if not isinstance(event, Unreadable):
        event = unreadable(too_large(len(encoded), size.event), encoded, event.tenant)
    event = msgspec.structs.replace(event, original=event.original[: size.kept])
    return event, encode(event)
