"""A record as it lies on a public topic, where readers of every release must be able to read it.

The Kafka value is always in the schema's first version. Fields added since go in one Kafka header,
which older readers never look at: the ten bytes that name the later version, then the fields. It is
left out if they are all defaults.
"""

from collections.abc import Sequence

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.events import Record
from evidence_ledger.schemas.limits import LARGEST_MESSAGE, MessageSize
from evidence_ledger.schemas.topics import ADDED_FIELDS_HEADER
from evidence_ledger.schemas.versions import HEADER_BYTES, SINGLE_OBJECT, by_header, versions_of

Headers = Sequence[tuple[str, bytes]]


def split(record: Record) -> tuple[bytes, Headers]:
    """The value and the headers of a Kafka record."""
    first, *later = versions_of(type(record))
    value = first.header + first.write_added(record)
    added = [version.write_added(record) for version in later]
    while later and added[-1] == later[-1].added_defaults:
        later.pop()
        added.pop()
    if not later:
        return value, ()
    return value, [(ADDED_FIELDS_HEADER, b"".join([later[-1].header, *added]))]


def split_event(event: codec.Event, size: MessageSize = LARGEST_MESSAGE) -> tuple[codec.Event, bytes, Headers]:
    """As `codec.encode_event`, with the value and headers for the entry topic."""
    value, headers = split(event)
    if len(join(value, headers)) > size.event:
        event, _ = codec.encode_event(event, size)
        value, headers = split(event)
    return event, value, headers


def join(value: bytes, headers: Headers) -> bytes:
    """The whole record in single-object encoding.

    If its writer is newer than we are, `codec.decode` refuses it.
    """
    added = _added_fields(value, headers)
    if not added:
        return value
    fingerprint = added[len(SINGLE_OBJECT) : HEADER_BYTES]
    return b"".join([SINGLE_OBJECT, fingerprint, value[HEADER_BYTES:], added[HEADER_BYTES:]])


def read_known_fields(value: bytes, headers: Headers) -> Record:
    """For a reader that may do without the fields of a newer writer. The ledger itself may not."""
    whole = join(value, headers)
    first = by_header().get(value[:HEADER_BYTES])
    if first is None or whole[:HEADER_BYTES] in by_header():
        return codec.decode(whole)
    return codec.decode_beginning(first.writer.kind, whole)


def _added_fields(value: bytes, headers: Headers) -> bytes | None:
    for name, added in headers:
        # A producer may copy a record's headers to one that it has written anew, and whole.
        if name == ADDED_FIELDS_HEADER and _is_first_version(value):
            return added
    return None


def _is_first_version(value: bytes) -> bool:
    version = by_header().get(value[:HEADER_BYTES])
    return version is not None and version is versions_of(version.writer.kind)[0]
