"""Under `runs.horizon_days` an idle run shrinks to a marker, and nothing that comes late gets a verdict."""

import pytest

from evidence_ledger.checks.stages.classify import horizon
from evidence_ledger.checks.stages.gate import archive
from evidence_ledger.checks.stages.policy import InvalidPolicy, Policy
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.times import DAY
from tests.support.events import attempt, claim, evidence, unique
from tests.support.stages import Stages, request

PAGE = {"url": "https://news.example/harbour", "content": "The harbour had 40917 ships.", "label": "1"}


def set_horizon(stages, days, tenant="default"):
    text = f"[runs]\nhorizon_days = {days}" if days else ""
    assert not stages.send(request("policy", text=text, tenant=tenant)).refused


def with_horizon(days, partitions=2):
    stages = Stages(partitions, checkpoints=True)
    set_horizon(stages, days)
    return stages


def wait(stages, days, rounds=3):
    """Log time moves only with items, so every partition gets a few."""
    stages.now += int(days * DAY)
    for _ in range(rounds):
        stages.send(request("erase_run", target="never sent", tenant="clock", request_id=unique()))


def state_bytes(stages):
    """Without the stages' bookkeeping, and what `wait` leaves."""
    items = [item for disk in stages.disks.values() for item in disk.items.items()]
    return sum(len(key) + len(value) for key, value in items if key[:1] not in b"ht" and b"clock" not in key)


def tool_step(run_id, step_id="fetch", **fields):
    tool = {"kind": "tool", "name": "fetch"}
    return attempt(run_id=run_id, step_id=step_id, producer=tool, output="Parcel PX-40917.", sources=[PAGE], **fields)


@pytest.mark.parametrize("steps", [1, 12])
def test_a_run_without_claims_leaves_one_small_marker(steps, monkeypatch):
    monkeypatch.setattr(horizon, "KEYS_AT_A_TIME", 5)
    monkeypatch.setattr(archive, "KEYS_AT_A_TIME", 5)
    stages = with_horizon(3)
    for run in range(10):
        for step in range(steps):
            stages.send(tool_step(f"{run} {'a long name ' * 15}", input=f"page {step}", renumber=True))
    assert state_bytes(stages) > 10_000
    wait(stages, 3.1)
    assert state_bytes(stages) == 10 * 22


@pytest.mark.parametrize("is_swept", [False, True])
@pytest.mark.parametrize("late", [{}, {"input": "other content"}, {"step_id": "next"}, {"input": "", "renumber": True}])
def test_a_late_attempt_is_rejected_by_name(late, is_swept):
    stages = with_horizon(3, partitions=1)
    stages.send(tool_step("r1"))
    stages.now += 4 * DAY
    if not is_swept:
        stages.pipeline.stages["classify", 0].meta.next_sweep = 2**62
    rejection = stages.send(tool_step("r1", **late))
    assert rejection.code == "run_closed"
    assert "r1" in rejection.message
    assert len([topic for topic, *_ in stages.outbox.records if topic is topics.VERDICTS]) == 1


def test_a_run_stays_open_while_attempts_come():
    stages = with_horizon(3)
    first = stages.send(tool_step("r1"))
    for step in range(4):
        wait(stages, 2)
        verdict = stages.send(tool_step("r1", f"step-{step}", inputs_from=[{"step_id": "fetch"}]))
        assert verdict.may_proceed
    assert stages.send(tool_step("r1")) == first


def test_without_a_horizon_a_verdict_is_kept_for_ever():
    stages = with_horizon(3)
    first = stages.send(tool_step("r1", tenant="other"))
    wait(stages, 10_000)
    assert stages.send(tool_step("r1", tenant="other")) == first


def test_lifting_the_horizon_spares_open_runs_and_opens_no_closed_one():
    stages = with_horizon(3)
    stages.send(tool_step("old"))
    wait(stages, 4)
    first = stages.send(tool_step("young"))
    set_horizon(stages, None)
    wait(stages, 100)
    assert stages.send(tool_step("old")).code == "run_closed"
    assert stages.send(tool_step("young")) == first


def test_an_attempt_counts_while_the_horizon_is_lifted():
    stages = with_horizon(3)
    first = stages.send(tool_step("r1"))
    set_horizon(stages, None)
    wait(stages, 2)
    stages.send(tool_step("r1", "next"))
    set_horizon(stages, 3)
    wait(stages, 2)
    assert stages.send(tool_step("r1")) == first


@pytest.mark.parametrize("before", [None, 1_000])
@pytest.mark.parametrize("tenant", ["default", "*"])
def test_a_new_horizon_reaches_the_runs_that_are_there(tenant, before, monkeypatch):
    monkeypatch.setattr(horizon, "KEYS_AT_A_TIME", 5)
    stages = Stages(2, checkpoints=True)
    set_horizon(stages, before, tenant)
    steps = [tool_step(f"r{run}", f"step-{step}") for run in range(12) for step in range(run)]
    verdicts = list(map(stages.send, steps))
    set_horizon(stages, 8, tenant)
    wait(stages, 7.5, rounds=8)
    assert list(map(stages.send, steps)) == verdicts
    wait(stages, 8.5)
    assert {stages.send(step).code for step in steps} == {"run_closed"}
    assert not any(b"step-" in key for disk in stages.disks.values() for key in disk.items)


def test_an_attempt_that_waits_in_a_backlog_keeps_its_inputs():
    stages = with_horizon(3, partitions=1)
    stages.send(tool_step("r1"))
    waiting = stages.enter(attempt(claim(), run_id="r1", inputs_from=[{"step_id": "fetch"}]))
    stages.now += 4 * DAY
    stages.enter(tool_step("r2"))
    stages.deliver(lambda stage, *_: stage == "gate")
    stages.deliver()
    assert stages.answer(waiting).verdict == "flagged"
    wait(stages, 1)
    assert not any(b"r1\0fetch" in key for key in stages.disks["gate", 0].items)


def test_a_closed_run_is_erased_from_memory_as_an_open_one_is():
    def memory_after_erasure(days):
        stages = with_horizon(days)
        text = "Acme has 12 mills."
        shared = claim(text, evidence(text, "https://one.example/"))
        verdict = stages.send(attempt(claim(), shared, run_id="r1"))
        stages.send(attempt(shared, run_id="r1", step_id="again", checks=[{"verifier": "tests", "result": "fail"}]))
        stages.send(attempt(claim(text, evidence(text, "https://two.example/")), run_id="r2"))
        wait(stages, 4)
        claim_ids = [each.claim_id for each in verdict.claims]
        assert stages.withheld(*claim_ids) == [None, None]
        for _ in range(2):
            assert not stages.send(request("erase_run", target="r1")).refused
        assert not any(b"revenue" in value for disk in stages.disks.values() for value in disk.items.values())
        return stages.send(request("context", claims=claim_ids)).standings

    only_its_own, shared = memory_after_erasure(3)
    assert only_its_own.withheld
    assert shared.independent_sources == 1
    assert [only_its_own, shared] == memory_after_erasure(None)


@pytest.mark.parametrize(("kind", "target"), [("erase_run", "r1"), ("erase_source", PAGE["url"])])
def test_a_late_attempt_brings_no_erased_text_into_its_rejection(kind, target):
    stages = with_horizon(3)
    stages.send(tool_step("r1"))
    wait(stages, 4)
    stages.send(request(kind, target=target))
    stages.send(tool_step("r1"))
    *_, (_, _, rejection, _) = stages.outbox.records
    assert (rejection.code, rejection.original) == ("erased", b"")


@pytest.mark.parametrize("days", ["0", "-1", "nan", '"30"'])
def test_a_horizon_must_be_a_positive_number(days):
    with pytest.raises(InvalidPolicy, match=r"line 2: runs\.horizon_days"):
        Policy(f"[runs]\nhorizon_days = {days}")


def test_a_finding_can_still_be_marked_when_its_run_is_closed():
    stages = with_horizon(3)
    stages.send(attempt(claim("It rains.", {"kind": "recall"}), run_id="r"))
    mark = {"run_id": "r", "step_id": "research", "result": "right", "reason": "invented"}
    assert stages.send(request("report", target="ungrounded_value:1", **mark)).refused == "missing"
    wait(stages, 3.1)
    assert not stages.send(request("report", target="ungrounded_value:1", **mark)).refused


def test_a_quiet_partition_counts_a_new_horizon_from_when_it_was_set():
    stages = Stages()
    stages.send(tool_step("r1"))
    set_horizon(stages, 3)
    stages.now += 4 * DAY
    assert stages.send(tool_step("r1", "late")).code == "run_closed"


def test_lifting_a_horizon_opens_no_run_that_passed_it_on_a_quiet_partition():
    stages = Stages()
    stages.send(tool_step("r1"))
    set_horizon(stages, 3)
    stages.now += 4 * DAY
    set_horizon(stages, None)
    assert stages.send(tool_step("r1", "late")).code == "run_closed"
