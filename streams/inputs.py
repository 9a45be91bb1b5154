"""From the records of a stage's input topic to the items that it handles."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from evidence_ledger.checks.stages.items import AnyItem, Entry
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


def entry_items(record: Any, unpack: Callable[[Packet], list[AnyItem]]) -> list[AnyItem]:
    """Anyone may write to the entry topic, so nothing about a record is taken for granted."""
    headers = dict(record.headers) if record.headers else {}
    value = record.value or b""
    if topics.PACKET_HEADER in headers:
        try:
            return unpack(decode_packet(value))
        except msgspec.DecodeError:
            pass  # not ours after all: it is rejected like any other bytes
    origin = _text(headers.get(topics.ORIGIN_HEADER)) or f"partition {record.partition}, offset {record.offset}"
    event = public_form.join(value, record.headers or ())
    return [Entry(record.timestamp * 1000, event, origin, _text(headers.get(topics.REPLY_HEADER)))]


def _text(header: bytes | None) -> str | None:
    return header[-_LONGEST_HEADER:].decode(errors="replace") if header else None
