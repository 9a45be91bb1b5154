"""Grounds in worker state: bounded, the same after a restart, expired, and erased with their origin."""

import pytest

from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas.digests import chain_hash, without_text
from evidence_ledger.schemas.times import DAY
from tests.support.events import claim, observed
from tests.support.grounding import ORDER, after, found
from tests.support.stages import request

URL = "https://clinic.example/record"
SECRET = "The patient number of Ilse Quandt is PN-55120934 at this clinic."


def parcels(turn):
    return [{"id": f"P-{turn:03}{row:02}", "fee": turn + row / 4} for row in range(20)]


def test_a_turn_reads_and_writes_no_more_in_a_long_run(monkeypatch):
    chat = after(ORDER)
    touched = []
    get = State.get
    monkeypatch.setattr(State, "get", lambda self, key, decoder: touched.append(key) or get(self, key, decoder))
    reads = []
    for turn in range(200):
        touched.clear()
        chat.tool(parcels(turn))
        assert chat.reply(f"Parcel P-{turn:03}07 goes with A-1742.").verdict == "passed"
        reads.append(len(touched))
    assert max(reads[150:]) <= max(reads[30:80])
    chat.stages.checkpoint()
    chat.stages.restart()
    assert found(chat.reply("P-00003 and P-10011 go with P-10021.")) == ["P-10021"]


def test_a_large_result_is_stored_in_bounded_pieces():
    chat = after("\n".join(f"row {row} of the export holds parcel Q-{row:06}" for row in range(5_000)))
    assert found(chat.reply("Q-000001, Q-004999 and Q-005001.")) == ["Q-005001"]
    chat.stages.checkpoint()
    assert max(len(value) for disk in chat.stages.disks.values() for value in disk.items.values()) < 100_000


def test_grounds_expire_and_the_run_is_not_blamed_for_it():
    chat = after(ORDER)
    chat.stages.now += 8 * DAY
    chat.stages.send({"run_id": "other", "step_id": "tick"})
    assert b"card_7781" not in chat.state()
    chat.user("And now?").call("get_time")
    chat.tool("It is late.")
    assert chat.reply("It goes to card_7781.").verdict == "unchecked"


@pytest.mark.parametrize("kind", ["erase_source", "erase_claim", "erase_run"])
def test_grounds_and_quotes_go_with_their_origin(kind):
    chat = after(ORDER)
    if kind == "erase_claim":
        target = chat.tool(SECRET, "lookup", claims=[claim(SECRET, observed(SECRET))]).claims[0].claim_id
    else:
        chat.tool({"page": SECRET}, "lookup", sources=[{"url": URL, "content": SECRET}])
        target = URL if kind == "erase_source" else chat.run_id
    verdict = chat.user(f"Context: {SECRET}").reply("It is PN-55120934, or PN-55120935.")
    assert (verdict.grounding.values[0].text, found(verdict)) == ("PN-55120934", ["PN-55120935"])
    assert not chat.stages.send(request(kind, target=target)).refused
    state = chat.state()
    assert b"5512093" not in state
    assert b"Quandt" not in state
    assert (b"card_7781" in state) == (kind != "erase_run")


def test_what_a_finding_quotes_lies_outside_the_chain():
    verdict = after(ORDER).reply("Three at $7.50 are $22.50, on card_1234.")
    bare = without_text(verdict)
    assert not any(text in repr(bare.grounding) for text in ("card_", "7.5"))
    assert chain_hash("", bare) == chain_hash("", verdict)
