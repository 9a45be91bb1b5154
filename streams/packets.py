"""Numbered items between stages, so that redelivery changes nothing (invariant 2).

After a crash a stage makes the same items again, under the same numbers, though perhaps packed differently.
The receiver takes only the number that it expects from each sender. Both sides keep a running checksum of all
their items, so the receiver learns whether the repeats were the same without keeping any of them.
"""

import logging
from collections.abc import Iterator
from zlib import crc32

import msgspec

from evidence_ledger.checks.stages.items import AnyItem, Compact, decode_item
from evidence_ledger.streams.redo import RedoDiffers

log = logging.getLogger(__name__)

_PACKET_BYTES = 256 * 1024


class Packet(Compact):
    """One Kafka record: consecutive items from one stage partition to another."""

    sender: str
    first: int
    items: list[msgspec.Raw]
    checksum: int | None = None
    """Of the sender's items before `first`. The first release sent none."""
    restarts: bool = False
    """The sender has ended a redo that was allowed to differ, and goes on from `first` whatever came before."""
    epoch: int = 0
    """It rises with each restart, which tells a receiver that has lost the packet that said so."""


decode_packet = msgspec.msgpack.Decoder(Packet).decode
_encode = msgspec.msgpack.Encoder().encode


class SequenceTracker(Compact):
    """The next number to give, for each receiver, and the next to take, for each sender."""

    sent: dict[str, int] = {}
    expected: dict[str, int] = {}
    resynchronize: list[str] | None = None
    """After an accepted loss: the senders whose numbers have been taken up anew."""
    sent_checksums: dict[str, int] = {}
    taken_checksums: dict[str, int] = {}
    sent_epochs: dict[str, int] = {}
    taken_epochs: dict[str, int] = {}
    reserved_epoch: int = 0

    def pack(self, sender: str, items: list[tuple[str, int, bytes]]) -> Iterator[tuple[str, int, bytes]]:
        """Stage, partition and encoded packet."""
        by_receiver: dict[tuple[str, int], list[bytes]] = {}
        for stage, partition, item in items:
            by_receiver.setdefault((stage, partition), []).append(item)
        for (stage, partition), encoded in by_receiver.items():
            receiver = f"{stage}{partition}"
            epoch = self.sent_epochs.get(receiver, 0)
            for chunk in _chunks(encoded):
                first = self.sent.get(receiver, 0)
                checksum = self.sent_checksums.get(receiver, 0)
                self.sent[receiver] = first + len(chunk)
                self.sent_checksums[receiver] = _extend(checksum, chunk)
                yield stage, partition, _encode(Packet(sender, first, chunk, checksum, epoch=epoch))

    def reserve_epoch(self) -> None:
        """For the next restart. It must be saved before that, or a crash would let two restarts share an epoch."""
        self.reserved_epoch += 1

    def restart(self, sender: str, receiver: str) -> bytes:
        """An empty packet. If a redo made fewer items than before, the next ones would else pass for repeats."""
        first = self.sent.get(receiver, 0)
        checksum = self.sent_checksums.get(receiver, 0)
        self.sent_epochs[receiver] = self.reserved_epoch
        return _encode(Packet(sender, first, [], checksum, restarts=True, epoch=self.reserved_epoch))

    def unpack(self, packet: Packet, *, accept_differences: bool = False) -> list[AnyItem]:
        """The items that are new. One that comes too early will come again, behind those that it overtook.

        Raises RedoDiffers once the repeats have reached the expected number, if they were not what came first.
        """
        if packet.restarts or packet.epoch > self.taken_epochs.get(packet.sender, 0):
            self.taken_epochs[packet.sender] = packet.epoch
            self._go_on_from(packet)
        if self.resynchronize is not None and packet.sender not in self.resynchronize:
            accept_differences = True  # the accepted loss may have taken the packet that restarted the numbers
            self._skip_lost(packet, self.resynchronize)
        repeats = self.expected.get(packet.sender, 0) - packet.first
        if not 0 <= repeats <= len(packet.items):
            return []
        if not self._repeats_agree(packet, repeats):
            difference = f"the items that {packet.sender} sent again after a crash are not those that it sent first"
            if not accept_differences:
                raise RedoDiffers(difference)
            log.error("%s; the first ones stand", difference)
        items = [decode_item(item) for item in packet.items[repeats:]]
        self.expected[packet.sender] = packet.first + len(packet.items)
        if packet.checksum is None:
            self.taken_checksums.pop(packet.sender, None)
        else:
            self.taken_checksums[packet.sender] = _extend(packet.checksum, packet.items)
        return items

    def _skip_lost(self, packet: Packet, resynchronized: list[str]) -> None:
        expected = self.expected.get(packet.sender, 0)
        if packet.first + len(packet.items) > expected:  # a mere repeat does not tell where the gap ends
            resynchronized.append(packet.sender)
        if packet.first > expected:
            self._go_on_from(packet)

    def _go_on_from(self, packet: Packet) -> None:
        self.expected[packet.sender] = packet.first
        self.taken_checksums.pop(packet.sender, None)

    def _repeats_agree(self, packet: Packet, repeats: int) -> bool:
        taken = self.taken_checksums.get(packet.sender)
        if taken is None or packet.checksum is None:
            return True
        return taken == _extend(packet.checksum, packet.items[:repeats])


def _extend(checksum: int, items: list[msgspec.Raw]) -> int:
    for item in items:
        checksum = crc32(item, checksum)
    return checksum


def _chunks(items: list[bytes]) -> Iterator[list[msgspec.Raw]]:
    chunk: list[msgspec.Raw] = []
    size = 0
    for item in items:
        if chunk and size + len(item) > _PACKET_BYTES:
            yield chunk
            chunk = []
            size = 0
        chunk.append(msgspec.Raw(item))
        size += len(item)
    yield chunk
