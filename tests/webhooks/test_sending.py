"""`evidence webhooks` against real Kafka and ClickHouse, and a receiver on loopback."""

import json
from contextlib import contextmanager

import pytest

from evidence_ledger.app.local.stack import WebhooksChild
from evidence_ledger.schemas import topics
from tests.operations.helpers import command, scrape
from tests.support.events import REVENUE, attempt, claim, evidence, unique
from tests.support.gate import echo, planned, refusal_to_run, stored, trial
from tests.support.waiting import eventually
from tests.webhooks.receiver import HANG_UP, SECRET

CHANGES = ["contested", "retracted", "erased"]
WEBHOOKS = {
    "verdicts": {"reasons": ["attempt_failed", "single_source"]},
    "actions": {"dependencies": CHANGES},
    "worded": {"reasons": ["single_source"], "dependencies": CHANGES, "text": True},
    "slack": {"reasons": ["attempt_failed"], "format": "slack", "secret": None},
    "flaky": {"reasons": ["attempt_failed"]},
    "erasing": {"reasons": ["single_source"], "text": True},
}


@contextmanager
def sending(deployment, file, *options):
    sender = WebhooksChild(file.parent, deployment.variables, file, *options)
    try:
        sender.start()
        sender.wait_until(sender.is_ready)
        yield sender
    finally:
        sender.kill()


@pytest.fixture(scope="module")
def tenants():
    """One for each webhook."""
    return {name: unique() for name in WEBHOOKS}


@pytest.fixture(scope="module")
def sender(deployment, receiver, tenants, tmp_path_factory):
    with deployment.connect(tenants["verdicts"]) as ledger:
        ledger.submit(attempt(run_id="before the webhook", status="failed"))
    webhooks = {name: given | {"tenants": [tenants[name]]} for name, given in WEBHOOKS.items()}
    file = receiver.write_file(tmp_path_factory.mktemp("webhooks") / "webhooks.toml", **webhooks)
    with sending(deployment, file) as running:
        yield running


@pytest.fixture
def fleet_of(deployment, tenants, sender):
    return lambda name: deployment.connect(tenants[name])


def act(ledger, *depends_on, **options):
    plan = planned(ledger, *depends_on, **options)
    ledger.execute_action(plan, echo)
    return plan


def test_a_chosen_reason_is_told_once_with_ids_and_a_signature_and_no_text(fleet_of, deployment, receiver, tenant):
    flagged = attempt(claim(), run_id="rün <1>")
    with fleet_of("verdicts") as ledger, deployment.connect(tenant) as other:
        other.submit({**flagged, "step_id": "of another tenant"})
        ledger.submit(attempt(run_id="rün <1>", step_id="nothing wrong"))
        verdict = ledger.submit(flagged)
        ledger.submit(flagged)
        ledger.submit(attempt(run_id="rün <1>", step_id="last", status="failed", error="private words"))
    receiver.wait_for("verdicts", step_id="last")
    first, last = receiver.received["verdicts"]
    assert first.json == {
        "type": "verdict",
        "id": first.headers["webhook-id"],
        "time": verdict.recorded_at.isoformat().replace("+00:00", "Z"),
        "tenant": verdict.tenant,
        "run_id": "rün <1>",
        "step_id": "research",
        "attempt": 1,
        "verdict": "flagged",
        "reasons": verdict.claims[0].flags,
        "claim_ids": [verdict.claims[0].claim_id],
    }
    assert (last.json["reasons"], b"private words" in last.body) == (["attempt_failed"], False)
    assert first.is_signed
    assert last.is_signed


def test_a_change_is_told_only_if_an_action_that_ran_relied_on_it(fleet_of, receiver):
    with fleet_of("actions") as ledger:
        unused, only_planned, refused = (stored(ledger, name) for name in ("Idle", "Planned", "Refused"))
        planned(ledger, only_planned)
        spoilt = planned(ledger, refused)
        for each in (unused, only_planned, refused):
            ledger.retract(each, reason="wrong")
        assert refusal_to_run(ledger, spoilt) == "dependency_changed"

        price = stored(ledger, "Acme", "$12")
        derived = stored(ledger, "Basket", "$24", depends_on=[price])
        plans = [act(ledger, price, run_id="r1", step_id="order"), act(ledger, derived)]
        rival = stored(ledger, "Acme", "$14")
        ledger.retract(price, reason="private words")

        banned = stored(ledger, "Globex")
        act(ledger, banned)
        ledger.erase(claim=banned)
        read = stored(ledger, "Initech", url="https://docs.python.org/initech")
        act(ledger, read)
        ledger.erase(source="https://docs.python.org/initech")

        skill = ledger.propose_skill("Retry with backoff.", depends_on=[stored(ledger, "Hooli")])
        trial(ledger, skill)
        act(ledger, skill)
        ledger.retract(skill, reason="wrong")

    expected = {(price, "contested"), (price, "retracted"), (banned, "erased"), (read, "erased"), (skill, "retracted")}
    for dependency, reason in expected:
        receiver.wait_for("actions", dependency=dependency, reasons=[reason])
    assert len(receiver.taken("actions")) == len(expected)
    contested = receiver.wait_for("actions", dependency=price, reasons=["contested"])
    assert (contested["rivals"], contested["action_count"]) == ([rival], 2)
    assert [action["plan_id"] for action in contested["actions"]] == [plans[1].id, plans[0].id]
    assert contested["actions"][1] == {"plan_id": plans[0].id, "run_id": "r1", "step_id": "order"}
    assert not any(word in json.dumps(receiver.taken("actions")) for word in ("Acme", "private", "sku"))


def test_text_is_sent_on_request(fleet_of, receiver):
    with fleet_of("worded") as ledger:
        ledger.submit(attempt(claim(), run_id="worded"))
        act(ledger, stored(ledger, "Globex", "$12"))
        stored(ledger, "Globex", "$14")
    assert receiver.wait_for("worded", run_id="worded")["text"] == [REVENUE]
    ours, rival = receiver.wait_for("worded", type="dependency")["text"]
    assert ("$12" in ours, "$14" in rival) == (True, True)


def test_text_that_is_erased_while_the_receiver_is_down_is_not_sent(fleet_of, receiver, deployment):
    receiver.status["erasing"] = 503
    with fleet_of("erasing") as ledger:
        ledger.submit(attempt(claim(REVENUE, evidence()), run_id="erased"))
        assert eventually(lambda: receiver.received["erasing"])[0].json["text"] == [REVENUE]
        ledger.erase(run="erased")
    eventually(lambda: receiver.received["erasing"][-1].json["text"] == [])
    receiver.status["erasing"] = 200


def test_slack_gets_plain_text(fleet_of, receiver):
    with fleet_of("slack") as ledger:
        ledger.submit(attempt(run_id="<!channel> & co", status="failed"))
    body = receiver.wait_for("slack")
    assert body["text"].endswith("has the verdict failed: attempt_failed")
    assert "Run &lt;!channel&gt; &amp; co, step research" in body["blocks"][0]["text"]["text"]


def test_a_refused_message_is_tried_again_and_holds_up_no_verdict(fleet_of, receiver, sender):
    receiver.first["flaky"] += [429, HANG_UP, 307]
    with fleet_of("flaky") as ledger:
        for step in ("first", "second"):
            assert ledger.submit(attempt(run_id="r", step_id=step, status="failed")).verdict == "failed"
    receiver.wait_for("flaky", step_id="second")
    *tries, second = receiver.received["flaky"]
    assert [each.status for each in tries] == [429, HANG_UP, 307, 200]
    assert len({each.body for each in tries}) == 1
    assert tries[1].at - tries[0].at >= 2
    assert second.json["id"] != tries[0].json["id"]
    assert not receiver.received["redirected"]
    assert 'evidence_webhook_retries_total{type="verdict",webhook="flaky"} 3.0' in scrape(sender.port)
    log = sender.log.read_text()
    assert "status 429" in log
    assert "private-path" not in log
    assert SECRET not in log


def test_nothing_is_lost_through_a_crash_added_partitions_or_a_sink_that_is_behind(deploy, receiver, tmp_path):
    deployment = deploy(partitions=1)
    kept = {"reasons": ["attempt_failed"], "dependencies": CHANGES}
    file = receiver.write_file(tmp_path / "webhooks.toml", kept=kept)
    with sending(deployment, file):
        pass
    command("repartition", "--partitions", 2, variables=deployment.variables | {"EVIDENCE_STATE_DIR": str(tmp_path)})
    deployment.use_partitions(2)
    deployment.start_worker("--stages", "classify,weigh,gate")
    run = next(name for name in "abcdefgh" if topics.partition_of(name, 2) == 1)
    receiver.first["kept"].append(200)
    receiver.status["kept"] = 500
    with deployment.connect() as ledger:
        for step in ("taken", "never taken", "waiting"):
            ledger.submit(attempt(run_id=run, step_id=step, status="failed"))
        with sending(deployment, file):
            price = stored(ledger)
            act(ledger, price)
            ledger.retract(price, reason="wrong")
            stuck = eventually(lambda: receiver.received["kept"][1:])[0].json
        ledger.submit(attempt(run_id=run, step_id="while it was dead", status="failed"))
    receiver.status["kept"] = 200
    with sending(deployment, file, "--skip", stuck["id"]) as sender:
        receiver.wait_for("kept", step_id="while it was dead")
        assert [each["step_id"] for each in receiver.taken("kept")] == ["taken", "waiting", "while it was dead"]
        deployment.start_worker("--stages", "sink")
        assert receiver.wait_for("kept", type="dependency")["dependency"] == price
        sender.stop()
        assert sender.process.returncode == 0
