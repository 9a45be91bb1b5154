"""Invariant 2: whatever is sent again, in whatever packets, each item is taken once and in order."""

from hypothesis import given
from hypothesis import strategies as st

from evidence_ledger.checks.stages.items import Awaited, encode_item
from evidence_ledger.streams.packets import SequenceTracker, decode_packet

COUNT = 30


def packets(start, end):
    items = [("gate", 0, encode_item(Awaited(number, b""))) for number in range(start, end)]
    return [decode_packet(packet) for _, _, packet in SequenceTracker(sent={"gate0": start}).pack("weigh0", items)]


@given(st.lists(st.tuples(st.integers(0, COUNT), st.integers(0, COUNT))))
def test_repeats_and_strays_change_nothing(strays):
    receiver = SequenceTracker()
    sent = [packet for start, end in [*strays, (0, COUNT), *strays] for packet in packets(start, end)]
    assert [item.at for packet in sent for item in receiver.unpack(packet)] == list(range(COUNT))
