"""Invariant 2: whatever is sent again, in whatever packets, each item is taken once and in order."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from evidence_ledger.checks.stages.items import Awaited, encode_item
from evidence_ledger.streams.packets import SequenceTracker, decode_packet
from evidence_ledger.streams.redo import RedoDiffers

COUNT = 30


def packets(start, end, changed=None):
    """As a sender makes them that has sent the items before `start`."""
    items = [("gate", 0, encode_item(Awaited(number, b"?" if number == changed else b""))) for number in range(COUNT)]
    sender = SequenceTracker()
    list(sender.pack("weigh0", items[:start]))
    return [decode_packet(packet) for _, _, packet in sender.pack("weigh0", items[start:end])]


@given(st.lists(st.tuples(st.integers(0, COUNT), st.integers(0, COUNT))))
def test_repeats_and_strays_change_nothing(strays):
    receiver = SequenceTracker()
    sent = [packet for start, end in [*strays, (0, COUNT), *strays] for packet in packets(start, end)]
    assert [item.at for packet in sent for item in receiver.unpack(packet)] == list(range(COUNT))


@given(st.integers(1, COUNT), st.integers(0, COUNT - 1), st.sets(st.integers(0, COUNT)))
def test_a_repeat_that_differs_is_noticed_before_any_new_item_is_taken(taken, changed, cuts):
    receiver = SequenceTracker()
    for packet in packets(0, taken):
        receiver.unpack(packet)
    changed %= taken
    bounds = sorted({0, COUNT} | cuts)
    again = [packet for start, end in pairwise(bounds) for packet in packets(start, end, changed)]
    with pytest.raises(RedoDiffers):
        assert not any(receiver.unpack(packet) for packet in again)


def test_numbers_go_on_from_packets_of_the_first_release():
    receiver = SequenceTracker()
    old = [replace(packet, checksum=None) for packet in packets(0, 10)]
    sender = SequenceTracker(sent={"gate0": 5})
    items = [("gate", 0, encode_item(Awaited(number, b""))) for number in range(5, COUNT)]
    new = [decode_packet(packet) for item in items for _, _, packet in sender.pack("weigh0", [item])]
    assert [item.at for packet in old + new + new for item in receiver.unpack(packet)] == list(range(COUNT))


def test_after_an_accepted_loss_a_mere_repeat_does_not_hide_the_gap():
    receiver = SequenceTracker(expected={"weigh0": 5}, resynchronize=[])
    assert [item.at for packet in packets(0, 3) + packets(8, 10) for item in receiver.unpack(packet)] == [8, 9]


def test_an_accepted_loss_covers_a_difference_until_the_sender_has_sent_something_new():
    receiver = SequenceTracker()
    receiver.unpack(*packets(0, 5))
    receiver.resynchronize = []
    assert [item.at for item in receiver.unpack(*packets(0, 6, changed=2))] == [5]
    with pytest.raises(RedoDiffers):
        receiver.unpack(*packets(0, 7))


def test_new_items_are_no_repeats_although_the_packet_that_restarted_the_numbers_was_lost():
    receiver = SequenceTracker(expected={"weigh0": 9}, resynchronize=[])
    sender = SequenceTracker(sent={"gate0": 5})  # its redo made four items fewer
    sender.reserve_epoch()
    sender.restart("weigh0", "gate0")
    [(_, _, packet)] = sender.pack("weigh0", [("gate", 0, encode_item(Awaited(77, b"")))])
    taken = [item.at for _ in range(2) for item in receiver.unpack(decode_packet(packet))]
    assert taken == [77]
