"""Recording steps: what reaches the ledger, and what reaches the caller."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

import pytest

from evidence_ledger.client import LedgerError, Rejected, StepFailed, current_step, recorded
from evidence_ledger.schemas import StepRef
from tests.support.events import PRIMARY_URL, REVENUE
from tests.support.gate import why_not
from tests.support.recording import recording

PAGE = f"Results for the quarter. {REVENUE} Costs were flat."


@pytest.fixture
def log():
    with recording() as made:
        yield made


def test_a_step_is_recorded_whole_and_its_claim_is_stored(site, ledger):
    with ledger.run("r1", agent="analyst").step("research", {"about": "Acme"}, tool="search") as step:
        page = step.read(PAGE, url=PRIMARY_URL, published_at=date(2026, 2, 27))
        step.claim(REVENUE, page.quote(REVENUE), consequence="high")
        step.check("schema", True)
        step.decision("budget", "allow", "under 5 USD")
        step.output = {"revenue": 4_200_000_000}
    assert (step.verdict.claims[0].level, why_not(ledger, step.claim_ids[0])) == ("B", None)
    columns = "agent, producer_name, input, output, sources.content, checks.result, policy_decisions.decision"
    [row] = site.rows(f"SELECT {columns} FROM attempts WHERE tenant = {{t:String}}", t=ledger.tenant)
    expected = ["analyst", "search", '{"about":"Acme"}', '{"revenue":4200000000}', [PAGE], ["pass"], ["allow"]]
    assert list(row.values()) == expected


def test_a_later_step_may_quote_what_an_earlier_one_read_but_not_invent(scratch):
    run = scratch.run()
    with run.step("look") as step:
        status = step.read("The disk is 91% full.", locator="df -h", kind="command")
    with run.step("note") as step:
        step.claim("The disk is 91% full.", status)
    assert step.verdict.claims[0].level == "A"
    with pytest.raises(StepFailed, match="Quote it verbatim") as failure, run.step("invent") as step:
        step.claim("The disk is empty.", status.quote("The disk is empty."))
    assert pickle.loads(pickle.dumps(failure.value)).reasons == ["no_evidence"]


@pytest.mark.parametrize(
    ("error", "status"),
    [(KeyError("\ud800"), "failed"), (TimeoutError(), "timed_out"), (KeyboardInterrupt(), "cancelled")],
)
def test_an_exception_is_recorded_and_goes_on_unchanged(log, error, status):
    with pytest.raises(type(error)) as raised, log.ledger.run().step("fetch"):
        raise error
    assert raised.value is error
    assert [(a.status, a.error.split(":")[0]) for a in log.attempts] == [(status, type(error).__name__)]


def test_a_name_means_a_retry_after_a_failure_and_a_new_step_otherwise(log):
    @recorded
    def divide(by):
        return 6 / by

    with log.ledger.run():
        with pytest.raises(ZeroDivisionError):
            divide(0)
        assert (divide(2), divide(by=3)) == (3, 2)
    assert log.links() == {"divide/1": [], "divide/2": [], "divide#2/1": ["divide/2"]}
    assert [attempt.input for attempt in log.attempts] == ['{"by":0}', '{"by":2}', '{"by":3}']


def test_an_output_that_fails_the_gate_is_retried_with_the_cause_and_never_returned(log):
    causes = []

    @recorded("write", model="writer-1", retries=1, checks={"short": lambda text: (len(text) < 6, "too long")})
    def write(*drafts):
        causes.append(current_step().last_error)
        return drafts[current_step().attempt - 1]

    with log.ledger.run():
        assert write("far too long", "brief") == "brief"
        with pytest.raises(StepFailed, match="short: fail") as failure:
            write("far too long", "longer still")
    assert (causes[0], causes[1].failed_checks[0].detail) == (None, "too long")
    assert "longer still" not in str(failure.value)
    assert list(log.links()) == ["write/1", "write/2", "write#2/1", "write#2/2"]


def asserts(output):
    assert output == "other"


async def needs_a_loop(_):
    return True


@pytest.mark.parametrize(
    ("verifier", "reason"),
    [(lambda _: None, "check_failed"), (asserts, "check_failed"), (int, "check_error"), (needs_a_loop, "check_error")],
)
def test_a_verifier_that_does_not_say_yes_fails_the_step(scratch, verifier, reason):
    with pytest.raises(StepFailed) as failure, scratch.run().step("write", checks=[verifier]) as step:
        step.output = "text"
    assert failure.value.reasons == [reason]


def test_steps_link_in_a_chain_a_fan_out_and_a_nest(log):
    run = log.ledger.run()
    with run.step("plan"):
        pass
    with ThreadPoolExecutor(1) as left, ThreadPoolExecutor(1) as right:
        branches = [left.submit(run.step("a").begin).result(), right.submit(run.step("b").begin).result()]
    for branch in branches:
        branch.end()
    with run.step("join"), run.step("inner"):
        pass
    assert log.links() == {
        "plan/1": [],
        "a/1": ["plan/1"],
        "b/1": ["plan/1"],
        "inner/1": ["a/1", "b/1"],
        "join/1": ["a/1", "b/1", "inner/1"],
    }
    assert {a.step_id: a.parent_step_id for a in log.attempts if a.parent_step_id} == {"inner": "join"}


def test_a_failed_step_may_be_compensated_but_not_built_on(log):
    run = log.ledger.run()
    with pytest.raises(StepFailed), run.step("charge") as charge:
        charge.check("receipt", False)
    with pytest.raises(StepFailed, match="input_failed"), run.step("ship", inputs_from=[charge]):
        pass
    with run.step("refund", compensates="charge", inputs_from=["charge"]):
        pass
    assert log.attempts[-1].compensates == StepRef(step_id="charge", attempt=1)


def test_another_process_goes_on_with_a_run_by_naming_the_attempts(scratch):
    with scratch.run("r1").step("plan"):
        pass
    with pytest.raises(Rejected, match="identity_conflict"), scratch.run("r1").step("plan", attempt=1):
        pass
    with scratch.run("r1").step("plan", attempt=2, inputs_from=[StepRef(step_id="plan")]) as step:
        pass
    assert step.verdict.may_proceed


def test_any_python_value_is_recorded_as_it_was_at_the_start(log):
    @dataclass
    class Order:
        lines: list

    order, cycle = Order([1]), []
    cycle.append(cycle)
    with log.ledger.run().step("order", {"order": order, 7: range(2)}) as step:
        order.lines.append(2)
        step.output = cycle
    assert (log.attempts[0].input, log.attempts[0].output) == ('{"order":{"lines":[1]},"7":"range(0, 2)"}', "[[...]]")


def test_work_that_the_ledger_rejects_is_neither_returned_nor_done_again(scratch):
    calls = []

    @recorded(retries=3)
    def fetch():
        calls.append(current_step().read("text", url=PRIMARY_URL, published_at="the other day"))

    with scratch.run(), pytest.raises(Rejected, match=r"sources\[0\].published_at"):
        fetch()
    assert len(calls) == 1


def test_misuse_is_named_before_any_work_is_done(scratch):
    with scratch.run() as run, run.step("done") as done:
        pass
    mistakes = {
        r"inside `with ledger.run": recorded(lambda: pytest.fail("it ran")),
        "runs in no step": current_step,
        "has ended": lambda: done.check("late", False),
        "has begun before": done.begin,
        "no step named 'dome'": run.step("next", inputs_from=["dome"]).begin,
        "run_id": lambda: scratch.run(" "),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(LedgerError, match=message):
            mistake()
    with pytest.raises(TypeError, match="no option 'check'"):
        run.step("next", check=[bool])
    with pytest.raises(TypeError, match="generator"):
        recorded(lambda: (yield))
