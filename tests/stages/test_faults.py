"""A fault in a rule is undone and costs one event, and no event waits for ever (invariants 8 and 9)."""

import pytest

from evidence_ledger.checks.stages.classify import recorded
from evidence_ledger.checks.stages.classify.stage import Classify
from evidence_ledger.checks.stages.gate import archive, outcomes, verdicts
from evidence_ledger.checks.stages.items import Assertion, AttemptStart, Command, SubResult
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.times import DAY
from tests.support.events import REVENUE, attempt, claim, evidence
from tests.support.stages import Stages, request


def cited_by(site, **fields):
    return attempt(claim(REVENUE, evidence(url=f"https://{site}.example/")), **fields)


@pytest.mark.parametrize("checkpoints", [False, True])
def test_what_a_faulty_rule_had_changed_is_undone(monkeypatch, checkpoints):
    stages = Stages(checkpoints=checkpoints)
    [first] = stages.send(cited_by("one")).claims
    with monkeypatch.context() as broken:
        broken.setattr(Memory, "place", None)
        assert stages.send(cited_by("two", run_id="bad")).reasons == ["internal_error"]
    assert stages.outbox.faults == ["rule"]
    assert stages.withheld(first.claim_id) == [None]
    assert stages.send(cited_by("three")).claims[0].independent_sources == 2
    assert not stages.send(request("erase_run", target="bad")).refused
    assert stages.send(cited_by("four")).claims[0].independent_sources == 3


def test_a_record_that_was_undone_leaves_no_gap_in_its_chain(monkeypatch):
    stages = Stages()
    stages.send(attempt())
    keep = archive.Archive.keep_verdict

    def keep_only_failures(self, event_key, verdict, **options):
        assert verdict.verdict == "failed"
        keep(self, event_key, verdict, **options)

    monkeypatch.setattr(archive.Archive, "keep_verdict", keep_only_failures)
    stages.send(attempt())
    given = [
        (record.sequence, record.verdict) for topic, _, record, _ in stages.outbox.records if topic is topics.VERDICTS
    ]
    assert given == [(1, "unchecked"), (2, "failed")]


@pytest.mark.parametrize(
    ("owner", "name", "asked"),
    [
        (outcomes, "chain_of", request("context", subject="Acme")),
        (archive.Archive, "erase_quotes", request("erase_source", target="https://one.example/")),
        (recorded, "forget_run", request("erase_run", target="gone")),
    ],
)
def test_a_fault_refuses_its_own_request(monkeypatch, owner, name, asked):
    stages = Stages(2)
    monkeypatch.setattr(owner, name, None)
    assert stages.send(asked).refused == "internal_error"
    assert stages.send(attempt()).verdict == "unchecked"


def test_an_attempt_gets_its_verdict_though_the_way_to_fail_it_is_faulty_too(monkeypatch):
    stages = Stages()
    stages.send(attempt(run_id="r", step_id="first", status="failed"))
    monkeypatch.setattr(verdicts, "what_it_gave", None)
    verdict = stages.send(cited_by("one", run_id="r", inputs_from=[{"step_id": "first"}]))
    assert (verdict.verdict, verdict.reasons) == ("failed", ["internal_error"])


def test_a_fault_in_the_sweep_costs_no_event_and_is_tried_again(monkeypatch):
    stages = Stages()
    stages.send(attempt(sources=[{"url": "https://one.example/", "content": "Marker"}]))
    state = stages.pipeline.stages["classify", 0].state
    with monkeypatch.context() as broken:
        broken.setattr(recorded, "forget_run", None)
        stages.now += 8 * DAY
        assert stages.send(attempt()).verdict == "unchecked"
    assert stages.outbox.faults == ["rule"]
    assert any(b"Marker" in (value or b"") for value in state._committed.values())
    stages.now += 2 * DAY
    stages.send(attempt())
    assert not any(b"Marker" in (value or b"") for value in state.take_changes().values())


@pytest.mark.parametrize("lost", [Assertion, SubResult, AttemptStart])
def test_an_attempt_of_which_a_part_is_lost_fails_and_holds_up_no_erasure(lost):
    stages = Stages()
    stages.enter(cited_by("one", run_id="unlucky"))
    stages.deliver(lambda _stage, _partition, item: not isinstance(item, lost))
    stages.queue.clear()
    stages.now += DAY
    assert stages.send(request("erase_source", target="https://other.example/")).refused is None
    [verdict] = [record for topic, _, record, _ in stages.outbox.records if topic is topics.VERDICTS]
    assert (verdict.run_id, verdict.reasons, stages.outbox.faults) == ("unlucky", ["internal_error"], ["lost"])


def test_an_attempt_that_is_only_slow_is_not_failed_however_far_log_time_runs_ahead():
    stages = Stages()
    slow = stages.enter(cited_by("one"))
    for _ in range(5):
        stages.now += 30 * DAY
        stages.enter(attempt())
        stages.deliver(lambda stage, _partition, _item: stage != "weigh")
    stages.deliver()
    assert (stages.answer(slow).verdict, stages.outbox.faults) == ("flagged", [])


def test_partitions_agree_on_two_policies_that_reach_them_in_different_orders():
    stages = Stages(2)
    names = {topics.partition_of(f"name{n}", 2): f"name{n}" for n in range(20)}
    stages.enter(request("policy", request_id=names[0], text="[gate]\nfail_unchecked = false"))
    stages.enter(request("policy", request_id=names[1], text="[gate]\nfail_unchecked = true"))
    stages.deliver(lambda _stage, partition, item: isinstance(item, Command) and item.gate == partition)
    stages.deliver()
    assert [stages.send(attempt(run_id=name)).verdict for name in names.values()] == ["failed", "failed"]


def test_a_request_that_is_admitted_again_while_it_is_still_under_way_gets_its_own_results():
    stages = Stages()
    [stored] = stages.send(cited_by("one")).claims
    asked = request("context", claims=[stored.claim_id, "0" * 32])
    first = stages.enter(asked)
    stages.now += 2 * DAY
    again = stages.enter(asked)
    stages.deliver(lambda _stage, _partition, item: getattr(item, "index", 0) == 0)
    stages.deliver()
    for reply_to in (first, again):
        assert [standing.withheld for standing in stages.answer(reply_to).standings] == [None, "missing"]


def test_a_record_does_not_vanish_when_its_rejection_meets_a_fault(monkeypatch):
    stages = Stages()
    reject = Classify.reject

    def reject_only_faults(self, entry, event, code, cause):
        assert code == "internal_error"
        reject(self, entry, event, code, cause)

    monkeypatch.setattr(Classify, "reject", reject_only_faults)
    assert stages.send(request("policy", text="not TOML")).code == "internal_error"


@pytest.mark.parametrize("slow", ["classify", "gate"])
def test_an_erasure_that_another_partition_is_slow_with_is_not_failed(slow):
    stages = Stages(2)
    names = {topics.partition_of(f"name{n}", 2): f"name{n}" for n in range(20)}
    erasure = stages.enter(request("erase_run", target=names[0]))
    for _ in range(6):
        stages.now += 30 * DAY
        stages.enter(request("due", request_id=names[0]))
        stages.deliver(lambda stage, partition, _item: (stage, partition) != (slow, 1))
    stages.deliver()
    assert (stages.answer(erasure).refused, stages.outbox.faults) == (None, [])


def test_a_request_that_came_again_in_time_is_answered_however_far_the_gate_has_run_ahead():
    stages = Stages()
    asked = request("due")
    first = stages.send(asked)
    again = stages.enter(asked)
    stages.pipeline.stages["gate", 0].advance(stages.now + 30 * DAY)
    stages.deliver()
    assert stages.answer(again) == first


@pytest.mark.parametrize("is_slow", [False, True])
def test_an_outcome_is_dropped_once_its_request_is_forgotten(is_slow):
    stages = Stages(checkpoints=True)
    stages.enter(request("due", request_id="short-lived"))
    for day in range(1, 4):
        stages.deliver(lambda stage, _partition, _item, day=day: stage != "weigh" or not is_slow or day > 2)
        stages.now += 2 * DAY
        stages.enter(attempt())
    stages.deliver()
    assert [topic for topic, *_ in stages.outbox.records].count(topics.OUTCOMES) == 1
    assert [key for disk in stages.disks.values() for key in disk.items if b"short-lived" in key] == []
