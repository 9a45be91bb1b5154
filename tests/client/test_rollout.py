"""Observing, going on without the ledger, and redacting."""

import re

import pytest

from evidence_ledger.app.local.child import free_port
from evidence_ledger.client import ActionRefused, Ledger, LedgerError, LetThrough, NoAnswer, backlog, connect
from evidence_ledger.client.connection import Connection
from evidence_ledger.client.redaction import redacted
from evidence_ledger.schemas.json_form import read_attempt
from tests.support.events import REVENUE, attempt, claim, evidence, observed
from tests.support.served import Served
from tests.support.turns import HISTORY, HONEST, INVENTED, POLICY, calling

LET_THROUGH = """
SELECT cause, verdict FROM let_through JOIN verdicts USING (tenant, run_id, step_id, attempt)
WHERE tenant = {tenant:String} ORDER BY verdicts.recorded_at
"""


def ledger_on(site, tenant, **options):
    return Ledger(Connection(site.connect(tenant)._connection.transport, tenant, 30, **options))


def let_through(site, tenant):
    return [tuple(row.values()) for row in site.rows(LET_THROUGH, tenant=tenant)]


def test_observing_stops_nothing_and_ledgers_the_verdict_that_each_step_would_get(in_process, tenant):
    with ledger_on(in_process, tenant, observe=True) as ledger:
        ledger.apply_policy(POLICY)
        assert ledger.check_turn("chat", HISTORY, INVENTED).may_proceed
        assert ledger.check_turn("chat", HISTORY, {"surprise": 1}).may_proceed
        with ledger.run().step("guess") as step:
            step.claim(REVENUE)
        assert step.verdict.reasons == ["let_through"]
        with pytest.raises(ActionRefused, match="untrusted"):
            ledger.prepare_action("buy", {}, depends_on=step.claim_ids, complete=True)
        ledger.flush()
        assert ledger.let_through() == LetThrough(observed=3, unreachable=0, waiting=0, dropped=0)
    assert let_through(in_process, tenant) == [("observed", "failed")] * 2


def test_steps_go_on_while_no_worker_answers_but_plans_do_not(deploy, tenant):
    deployment = deploy()
    with deployment.connect(tenant, timeout=0.5) as strict, pytest.raises(NoAnswer):
        strict.submit(attempt())
    with deployment.connect(tenant, timeout=2, fail_open=True) as ledger:
        for response in (HONEST, INVENTED):
            assert ledger.check_turn("chat", HISTORY, response).reasons == ["let_through"]
        with pytest.raises(NoAnswer):
            ledger.prepare_action("buy", {}, depends_on=[], complete=True)
        deployment.start_worker()
        ledger._connection.timeout = 90
        ledger.flush()
        assert ledger.check_turn("later", HISTORY, INVENTED).verdict == "flagged"
        assert ledger.let_through() == LetThrough(observed=0, unreachable=2, waiting=0, dropped=0)
    assert let_through(deployment, tenant) == [("unreachable", "passed"), ("unreachable", "flagged")]


def test_a_host_can_start_before_the_server_and_sends_later(deployment, tenant):
    served = Served(deployment)
    token = served.token(tenant)
    with pytest.raises(LedgerError, match="cannot reach"):
        connect(served.url, token=token)
    ledger = connect(served.url, token=token, fail_open=True, timeout=90)
    assert ledger.check_turn("chat", HISTORY, INVENTED).may_proceed
    with served, ledger:
        ledger.flush()
    assert let_through(deployment, tenant) == [("unreachable", "flagged")]


def test_the_buffer_is_bounded_and_counts_what_it_drops(monkeypatch):
    monkeypatch.setattr(backlog, "MOST_BYTES", 3_500)
    monkeypatch.setattr("evidence_ledger.client.http._CONNECT_SECONDS", 0)
    with connect(f"http://127.0.0.1:{free_port()}", token="none", observe=True, timeout=0.1) as ledger:
        for _ in range(5):
            ledger.submit(attempt(output="x" * 1_000))
        assert ledger.let_through() == LetThrough(observed=5, unreachable=0, waiting=3, dropped=2)
    assert ledger.let_through().dropped == 5


def hide(text):
    return re.sub(r"kim@mail\.example|4111111111111111", "[hidden]", text)


def test_no_text_leaves_the_process_unredacted_and_values_are_still_traced(in_process, tenant):
    secret = "kim@mail.example"
    said = f"The owner is {secret}."
    page = evidence(said, f"https://news.example/?to={secret}", publisher=secret)
    escaped = '{"to": "kim\\u0040mail.example", "card": 4111111111111111}'
    with ledger_on(in_process, tenant, redact=hide) as ledger:
        mail = calling("send_mail", "c2", to=secret, parcel="PX-40917")
        assert ledger.check_turn("chat", HISTORY, mail, metadata={"user": secret}).verdict == "passed"
        checks = [{"verifier": "v", "result": "pass", "detail": secret}]
        made = attempt(claim(said, observed(said), page), input=escaped, error=secret, checks=checks)
        [fact] = ledger.submit(made | {"sources": [{"content": said, "locator": secret}]}).claims
        with pytest.raises(LedgerError):
            ledger.submit({"run_id": "r", "step_id": "s", "status": secret})
        plan = ledger.prepare_action("mail", {"to": secret}, depends_on=[fact.claim_id], complete=True)
        assert ledger.execute_action(plan, lambda _, arguments: arguments) == {"to": secret}
        ledger.propose_skill(f"Write to {secret}.")
        ledger.retract(fact.claim_id, reason=secret)
    for table in ("attempt_log", "request_log", "rejection_log", "change_log", "verdict_log", "outcome_log"):
        sql = f"SELECT toString(tuple(*)) AS row FROM {table} WHERE tenant = {{tenant:String}}"
        rows = in_process.rows(sql, tenant=tenant)
        assert rows
        assert not re.search("mail.example|411111111111", str(rows)), table


def test_a_plan_stays_bound_to_the_arguments_that_were_redacted(in_process, tenant):
    with ledger_on(in_process, tenant, redact=hide) as ledger:
        plan = ledger.prepare_action("pay", {"to": "kim@mail.example"}, depends_on=[], complete=True)
        plan.arguments["to"] = "4111111111111111"
        with pytest.raises(ActionRefused, match="tampered"):
            ledger.execute_action(plan, lambda *_: None)


@pytest.mark.parametrize("renumber", [False, True])
@pytest.mark.parametrize("causes", [("unreachable", None), (None, "observed"), ("observed", "unreachable")])
def test_the_same_attempt_is_a_repeat_whether_or_not_it_was_let_through(scratch, causes, renumber):
    made = attempt(renumber=renumber)
    first, second = (scratch.submit(made | {"let_through": cause}) for cause in causes)
    assert first == second


@pytest.mark.parametrize(
    "fields",
    [
        {"output": '{"to": "kim@mail.example", "to": "nobody"}'},
        {"output": {"body": '[{"to": "kim\\u0040mail.example", "to": "nobody"}]'}},
        {"sources": [{"content": "Hello.", "label": "kim@mail.example"}]},
    ],
)
def test_text_in_odd_places_is_redacted(fields):
    assert "mail.example" not in repr(redacted(read_attempt(attempt(**fields)), hide))


def test_a_number_has_the_same_replacement_wherever_it_stands():
    card = "4111111111111111"
    made = attempt(claim("A card.", subject="Kim", predicate="card", value=card), input=int(card), output=[card])
    hidden = redacted(read_attempt(made), hide)
    assert (hidden.claims[0].value, hidden.input, hidden.output) == ("[hidden]", '"[hidden]"', '["[hidden]"]')
