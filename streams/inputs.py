"""From the records of a stage's input topic to the items that it handles."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from hmac import compare_digest
from typing import Any, NamedTuple

import msgspec

from evidence_ledger.checks.stages.items import AnyItem, Entry
from evidence_ledger.connections.batches import Outgoing
from evidence_ledger.connections.control import Secret
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.streams.packets import Packet, decode_packet

_LONGEST_HEADER = 300


class Batch(NamedTuple):
    """What one fetch took from one partition. Offsets without a record belong to transactions."""

    partition: int
    start: int
    end: int
    records: list[Any]
    generation: int

    def split(self, count: int) -> tuple["Batch", "Batch | None"]:
        """The first records, and the rest if there are any."""
        if count >= len(self.records):
            return self, None
        middle = self.records[count].offset
        first = self._replace(end=middle, records=self.records[:count])
        return first, self._replace(start=middle, records=self.records[count:])

    @property
    def went_back(self) -> bool:
        """Whether Kafka gave older records than were asked for, as it does when its log has shrunk."""
        return bool(self.records) and self.records[0].offset < self.start

    def from_offset(self, offset: int) -> "Batch":
        """Without the records that lie before the offset."""
        records = [record for record in self.records if record.offset >= offset]
        return Batch(self.partition, max(self.start, offset), max(self.end, offset), records, self.generation)


class _SentPacket(NamedTuple):
    """As much of a fetched record as WEIGH and GATE read."""

    offset: int
    value: bytes
    serialized_value_size: int


def as_if_fetched(partition: int, start: int, packets: Sequence[Outgoing], generation: int) -> Batch:
    """The packets that Kafka has confirmed at these offsets, as a fetch would bring them."""
    values = [value or b"" for _, value, _ in packets]
    records = [_SentPacket(offset, value, len(value)) for offset, value in enumerate(values, start)]
    return Batch(partition, start, start + len(records), records, generation)


def entry_items(
    record: Any, unpack: Callable[[Packet], list[AnyItem]], secret: Secret, unsigned_until: int = 0
) -> list[AnyItem]:
    """Anyone may write to the entry topic, so nothing about a record is taken for granted.

    Packets below the offset `unsigned_until` may be the first release's, which signed nothing.
    """
    headers = dict(record.headers) if record.headers else {}
    value = record.value or b""
    if topics.PACKET_HEADER in headers:
        if compare_digest(headers[topics.PACKET_HEADER] or b"", secret.sign_packet(record.partition, value)):
            return unpack(decode_packet(value))
        if record.offset < unsigned_until:
            with suppress(msgspec.DecodeError):  # not ours after all: it is rejected like any other bytes
                return unpack(decode_packet(value))
    origin = _text(headers.get(topics.ORIGIN_HEADER)) or f"partition {record.partition}, offset {record.offset}"
    event = public_form.join(value, record.headers or ())
    entry = Entry(record.timestamp * 1000, event, origin, _text(headers.get(topics.REPLY_HEADER)))
    signature = headers.get(topics.SIGNATURE_HEADER)
    if signature:
        entry.is_signed = compare_digest(signature, secret.sign_event(event))
    return [entry]


def _text(header: bytes | None) -> str | None:
    return header[-_LONGEST_HEADER:].decode(errors="replace") if header else None
