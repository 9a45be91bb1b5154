"""One call checks a turn, and a run that is opened again goes on."""

import asyncio
import json
from datetime import date

import pytest

from evidence_ledger.app import embedded_async
from evidence_ledger.client import Rejected, StepFailed, feedback_for
from evidence_ledger.client.turns import Turns
from tests.support.events import attempt
from tests.support.turns import HISTORY, HONEST, INVENTED, POLICY, saying


def steps_of(site, tenant):
    sql = "SELECT step_id FROM attempts WHERE tenant = {tenant:String} ORDER BY recorded_at"
    return [row["step_id"] for row in site.rows(sql, tenant=tenant)]


def test_an_invented_amount_is_stopped_and_the_turn_is_ledgered_once(site, ledger):
    ledger.apply_policy(POLICY)
    stopped = ledger.check_turn("chat", HISTORY, INVENTED)
    assert (stopped.may_proceed, stopped.grounding.findings[0].text) == (False, "$23.10")
    with site.connect(ledger.tenant) as another_process:
        assert another_process.check_turn("chat", HISTORY[1:], INVENTED).recorded_at == stopped.recorded_at
        assert another_process.check_turn("chat", HISTORY, HONEST).verdict == "passed"
    assert len(steps_of(site, ledger.tenant)) == 3


@pytest.mark.parametrize("role", ["user", "system", "tool"])
def test_feedback_does_not_ground_the_value_that_it_names(scratch, role):
    scratch.apply_policy(POLICY)
    feedback = feedback_for(scratch.check_turn("chat", HISTORY, INVENTED))
    assert "23.10" in feedback
    retried = [*HISTORY, INVENTED, {"role": role, "content": feedback}]
    assert not scratch.check_turn("chat", retried, saying("As I said, it was $23.10.")).may_proceed


def test_a_response_in_no_known_form_is_rejected_by_name(scratch):
    with pytest.raises(Rejected, match="response: holds no reply"):
        scratch.check_turn("chat", HISTORY, {"surprise": 1})


def test_the_async_ledger_checks_a_turn():
    async def check():
        async with embedded_async() as ledger:
            return [(await ledger.check_turn("chat", HISTORY, each)).verdict for each in (HONEST, INVENTED)]

    assert asyncio.run(check()) == ["passed", "flagged"]


def test_versions_and_metadata_are_columns(in_process, tenant):
    ledger = in_process.connect(tenant)
    ledger.check_turn("chat", HISTORY, HONEST, agent_version="7", metadata={"region": "eu", "seats": 3})
    with ledger.run(agent_version="8", metadata={"region": "eu"}).step("plan", metadata={"seats": 5}):
        pass
    sql = """
        SELECT agent_version, metadata_map['region'], metadata_map['seats'], count()
        FROM attempts WHERE tenant = {tenant:String} GROUP BY ALL ORDER BY ALL"""
    assert [tuple(row.values()) for row in in_process.rows(sql, tenant=tenant)] == [
        ("7", "eu", "3", 2),
        ("8", "eu", "5", 1),
    ]


@pytest.mark.parametrize("same_process", [True, False])
def test_opening_a_run_again_continues_it(in_process, tenant, same_process):
    ledger = in_process.connect(tenant)
    for page in ("one", "two", "three"):
        run = (ledger if same_process else in_process.connect(tenant)).run("conversation")
        with run.step("fetch", page, tool="fetch") as fetch:
            fetch.output = page
        with run.step("answer") as answer:
            assert answer.inputs_from == [fetch.ref]
    assert steps_of(in_process, tenant) == ["fetch", "answer", "fetch#2", "answer#2", "fetch#3", "answer#3"]


def test_a_renumbered_attempt_that_comes_again_is_a_repeat(site, ledger):
    first, second = (attempt(run_id="r", step_id="fetch", output=page, renumber=True) for page in ("one", "two"))
    assert [ledger.submit(each).step_id for each in (first, second, second, first)] == [
        "fetch",
        "fetch#2",
        "fetch#2",
        "fetch",
    ]
    assert steps_of(site, ledger.tenant) == ["fetch", "fetch#2"]
    with pytest.raises(Rejected, match="identity_conflict"):
        ledger.submit(attempt(run_id="r", step_id="fetch", output="three"))


def fetch_and_fail(run):
    with pytest.raises(OSError, match="refused"), run.step("fetch"):
        raise OSError("refused")


def test_a_step_that_raised_does_not_pass_for_the_earlier_one_of_its_name(in_process, tenant):
    with in_process.connect(tenant).run("conversation").step("fetch"):
        pass
    run = in_process.connect(tenant).run("conversation")
    fetch_and_fail(run)
    with pytest.raises(StepFailed, match="input_failed"), run.step("answer", inputs_from=["fetch"]):
        pass


def test_nor_does_it_in_an_async_step():
    async def check():
        async with embedded_async() as ledger:
            await ledger.submit(attempt(run_id="conversation", step_id="fetch"))
            run = ledger.run("conversation")
            fetch_and_fail(run)
            async with run.step("answer", inputs_from=["fetch"]):
                pass

    with pytest.raises(StepFailed, match="input_failed"):
        asyncio.run(check())


def test_a_turn_s_metadata_is_added_to_what_its_messages_hold():
    history = [*HISTORY[:2], {"type": "tool", "tool_call_id": "c1", "content": "done", "artifact": {"rows": 3}}]
    result, _ = Turns().attempts("default", "chat", history, HONEST, metadata={"day": date(2026, 3, 1)})
    assert json.loads(result.metadata).items() >= {"artifact": {"rows": 3}, "day": "2026-03-01"}.items()
