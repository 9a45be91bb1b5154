"""Numbered items between stages, so that redelivery changes nothing (invariant 2).

After a crash a stage makes the same items again, under the same numbers, though perhaps packed differently.
The receiver takes only the number that it expects from each sender.
"""

from collections.abc import Iterator

import msgspec

from evidence_ledger.checks.stages.items import AnyItem, Compact, decode_item

_PACKET_BYTES = 256 * 1024


class Packet(Compact):
    sender: str
    first: int
    items: list[msgspec.Raw]


decode_packet = msgspec.msgpack.Decoder(Packet).decode
_encode = msgspec.msgpack.Encoder().encode


class SequenceTracker(Compact):
    """The next number to give, for each receiver, and the next to take, for each sender."""

    sent: dict[str, int] = {}
    expected: dict[str, int] = {}
    resynchronize: list[str] | None = None
    """After an accepted loss: the senders whose numbers have been taken up anew."""

    def pack(self, sender: str, items: list[tuple[str, int, bytes]]) -> Iterator[tuple[str, int, bytes]]:
        """Stage, partition and encoded packet."""
        by_receiver: dict[tuple[str, int], list[bytes]] = {}
        for stage, partition, item in items:
            by_receiver.setdefault((stage, partition), []).append(item)
        for (stage, partition), encoded in by_receiver.items():
            receiver = f"{stage}{partition}"
            for chunk in _chunks(encoded):
                first = self.sent.get(receiver, 0)
                self.sent[receiver] = first + len(chunk)
                yield stage, partition, _encode(Packet(sender, first, chunk))

    def unpack(self, packet: Packet) -> list[AnyItem]:
        """The items that are new. One that comes too early will come again, behind those that it overtook."""
        expected = self.expected.get(packet.sender, 0)
        if self.resynchronize is not None and packet.sender not in self.resynchronize:
            self.resynchronize.append(packet.sender)
            expected = max(expected, packet.first)
        if packet.first > expected:
            return []
        items = [*map(decode_item, packet.items[expected - packet.first :])]
        self.expected[packet.sender] = expected + len(items)
        return items


def _chunks(items: list[bytes]) -> Iterator[list[msgspec.Raw]]:
    chunk: list[msgspec.Raw] = []
    size = 0
    for item in items:
        if chunk and size + len(item) > _PACKET_BYTES:
            yield chunk
            chunk, size = [], 0
        chunk.append(msgspec.Raw(item))
        size += len(item)
    yield chunk
