"""Claims meet by a key that is not their id, across partitions and releases too (X1, V1)."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ledger.checks.identity.ids import owner_of
from evidence_ledger.checks.stages import stage
from evidence_ledger.checks.stages.classify import stage as classify
from evidence_ledger.checks.stages.weigh import assertions, guests
from evidence_ledger.checks.stages.weigh.timeline import SPANS_PER_LEVEL
from evidence_ledger.checks.text import attempts, meeting, meeting_key
from tests.release.first_release import unpack_data_folder
from tests.support import commands
from tests.support.events import attempt, claim, evidence, observed
from tests.support.memory import memory_of
from tests.support.sites import InProcess
from tests.support.stages import Stages, request

PLAIN = "The night team has 12 members."
REWORDED = "The night team now has 15 members."
"""Its id has the subject "night", and the other's "night team"."""
PARTITIONS = 7


def said(stages, text, *pieces, **fields):
    return stages.send(attempt(claim(text, *pieces), **fields)).claims[0]


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        (PLAIN, REWORDED, True),
        (PLAIN, "Currently, the night team has 15 members.", True),
        (PLAIN, "The night team still has 15 members.", True),
        ("The shop is open.", "The shop is still not open.", True),
        ("Water costs $2.", "Still water costs $3.", False),
        (PLAIN, "The club now has 15 members.", False),
    ],
)
def test_which_sentences_share_a_slot(one, other, meet):
    assert (meeting_key(one, None, None, None).slot == meeting_key(other, None, None, None).slot) == meet


@pytest.mark.parametrize("texts", [(PLAIN, REWORDED), (REWORDED, PLAIN)])
@pytest.mark.parametrize("correction", ["retract", "erase_claim", "resolve"])
def test_claims_on_two_partitions_contest_until_one_is_taken_back(texts, correction):
    stages = Stages(PARTITIONS)
    kept, dropped = (said(stages, text) for text in texts)
    assert owner_of(kept.claim_id, PARTITIONS) != owner_of(dropped.claim_id, PARTITIONS)
    assert (dropped.rivals, "contested" in dropped.flags) == ([kept.claim_id], True)
    assert stages.withheld(kept.claim_id, dropped.claim_id) == ["contested", "contested"]
    target = kept if correction == "resolve" else dropped
    assert not stages.send(request(correction, target=target.claim_id, reason="counted again")).refused
    assert stages.withheld(kept.claim_id) == [None]
    assert stages.withheld(dropped.claim_id) == ["missing" if correction == "erase_claim" else "retracted"]


def deliver_in_any_order(stages, rng):
    while stages.queue:
        chosen = rng.choice(stages.queue)
        stages.deliver(lambda *sent, chosen=chosen: sent[2] is chosen[2])


@pytest.mark.parametrize("seed", range(12))
def test_of_opposite_resolutions_that_race_exactly_one_stands(seed):
    rng = random.Random(seed)
    stages = Stages(PARTITIONS)
    texts = rng.sample([PLAIN, REWORDED, "The night team still has 18 members."], k=rng.choice([2, 3]))
    claim_ids = [said(stages, text).claim_id for text in texts]
    asked = [stages.enter(request("resolve", target=each, reason="counted")) for each in claim_ids]
    deliver_in_any_order(stages, rng)
    outcomes = [stages.answer(each) for each in asked]
    [accepted] = [outcome for outcome in outcomes if not outcome.refused]
    assert stages.withheld(*claim_ids) == [outcome.refused for outcome in outcomes]
    assert {standing.id for standing in accepted.standings} == set(claim_ids) - {accepted.id}

    loser = accepted.standings[0].id
    stages.send(request("report", target=loser, result="reinstated", reason="miscounted"))
    assert stages.withheld(accepted.id, loser) == ["contested", "contested"]
    stages.send(request("resolve", target=loser, reason="counted again"))
    assert stages.withheld(accepted.id, loser) == ["retracted", None]


def test_one_resolution_reaches_more_rivals_than_a_slot_holds():
    stages = Stages(PARTITIONS)
    rivals = [said(stages, f"The night team now has {count} members.").claim_id for count in range(21, 41)]
    kept = said(stages, PLAIN).claim_id
    stages.send(request("resolve", target=kept, reason="counted"))
    assert stages.withheld(kept, *rivals) == [None] + ["retracted"] * len(rivals)


@pytest.mark.parametrize("texts", [(PLAIN, REWORDED), (REWORDED, PLAIN)])
@pytest.mark.parametrize("validity", [{"valid_to": "2020-01-01"}, {"valid_from": "2099-01-01"}])
def test_a_rival_that_does_not_hold_now_withholds_nothing(texts, validity):
    stages = Stages(PARTITIONS)
    standing = said(stages, texts[0], observed(texts[0]), finished_at="2019-01-01")
    [rival] = stages.send(attempt(claim(texts[1], **validity))).claims
    assert rival.rivals == [standing.claim_id]
    assert stages.withheld(standing.claim_id) == [None]


@pytest.mark.parametrize("texts", [(PLAIN, REWORDED), (REWORDED, PLAIN)])
def test_a_new_reading_succeeds_the_last_in_other_words(texts):
    stages = Stages(PARTITIONS)
    first, second = (said(stages, text, observed(text)) for text in texts)
    assert "supersedes" in second.flags
    assert stages.withheld(first.claim_id, second.claim_id) == ["superseded", None]


def test_a_claim_without_evidence_names_its_rival_and_contests_nothing():
    stages = Stages(PARTITIONS)
    stored = said(stages, PLAIN)
    assert said(stages, REWORDED, {"kind": "recall"}).rivals == [stored.claim_id]
    assert stages.withheld(stored.claim_id) == [None]


def said_from(stages, text, year):
    return stages.send(attempt(claim(text, valid_from=f"{year}-01-01"))).claims[0].claim_id


@pytest.mark.parametrize("asked_by", ["claims", "subject"])
def test_a_new_value_succeeds_claims_that_had_to_make_room_on_another_partition(asked_by):
    stages = Stages(PARTITIONS)
    years = range(2000, 2002 + SPANS_PER_LEVEL)
    claim_ids = [said_from(stages, REWORDED, year) for year in years]
    assert set(stages.withheld(*claim_ids)) == {None}
    said_from(stages, PLAIN, 2025)
    asked = {"claims": claim_ids, "subject": "night"}
    standings = stages.send(request("context", **{asked_by: asked[asked_by]})).standings
    assert [standing.withheld for standing in standings] == ["superseded"] * len(years)


@given(st.integers())
@settings(max_examples=15)
def test_memory_ends_the_same_on_many_partitions_in_any_order_of_delivery(seed):
    rng = random.Random(seed)
    events = []
    for _ in range(rng.choice([4, 30])):
        text = f"The night team {rng.choice(['', 'now', 'still'])} has {rng.randrange(10, 25)} members."
        piece = rng.choice([observed(text), evidence(text)])
        events.append(attempt(claim(text, piece), finished_at=f"{rng.randrange(2000, 2020)}-01-01"))
    one = Stages()
    claim_ids = sorted({one.send(event).claims[0].claim_id for event in events})
    many = Stages(PARTITIONS)
    for event in events:
        many.enter(event)
    deliver_in_any_order(many, rng)
    assert many.withheld(*claim_ids) == one.withheld(*claim_ids)


def test_a_new_version_of_the_key_reaches_every_stored_claim(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(meeting, "plainest", list)
        for module in (stage, classify, assertions, attempts):
            earlier.setattr(module, "MEETING_VERSION", 0)
        stages = Stages(3)
        texts = [f"Night team{n} {says} members." for n in range(10) for says in ("has 12", "now has 15")]
        claim_ids = [said(stages, text).claim_id for text in texts]
        assert set(stages.withheld(*claim_ids)) == {None}
    monkeypatch.setattr(guests, "CLAIMS_A_ROUND", 2)
    stages.checkpoint()
    stages.restart()
    stages.send(attempt())
    assert set(stages.withheld(*claim_ids)) == {"contested"}


def test_the_view_follows_claims_that_meet_on_another_partition(site, tenant):
    with site.connect(tenant) as ledger:
        claim_ids = [ledger.submit(attempt(claim(text))).claims[0].claim_id for text in (REWORDED, PLAIN)]
        assert set(ledger.context(claim_ids).withheld.values()) == {"contested"}
    about = "claim_status_at(subject = 'night team', at = '2200-01-01', known_at = '2200-01-01')"
    rows = site.rows(f"SELECT claim_id, status FROM {about} WHERE tenant = {{tenant:String}}", tenant=tenant)
    assert {row["claim_id"]: row["status"] for row in rows} == dict.fromkeys(claim_ids, "contested")


def test_a_claim_of_the_first_release_meets_a_new_one_in_the_verdict_and_the_view(tmp_path):
    story = unpack_data_folder("embedded", tmp_path)
    [old] = [claim_id for text, claim_id in story["sentences"].items() if text.startswith("The team now has 15")]
    [folder] = [path.parent for path in tmp_path.rglob("state") if path.is_dir()]
    with InProcess(folder) as site:
        [new] = site.connect().submit(attempt(claim("The team has 12 members."))).claims
        assert new.rivals == [old]
        rows = {row["claim_id"]: row for row in memory_of(site, "default")}
        assert (rows[old]["status"], rows[old]["rivals"]) == ("contested", [new.claim_id])
        about_the_team = "SELECT claim_id FROM memory_at(subject = 'team', at = '2200-01-01', known_at = '2200-01-01')"
        assert {row["claim_id"] for row in site.rows(about_the_team)} == {old, new.claim_id}
    commands.evidence("integrity", "check", "--data-dir", folder)
