"""A data folder of each engine, as the first release left it, opens whole and goes on (V1, V2)."""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from evidence_ledger.checks.stages.gate.plans import PLAN_MEMORY
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.client import ActionRefused, Plan, Rejected, connect
from evidence_ledger.schemas.printing import answer_json
from tests.audit.conftest import Commands
from tests.operations.test_up import up
from tests.release.first_release import unpack_data_folder
from tests.release.test_formats import as_json, holds
from tests.support.events import attempt, claim, evidence, fact
from tests.support.sites import Clock, InProcess
from tests.support.waiting import eventually


def check_rows(command, story):
    for view, rows in story["rows"].items():
        found = command.json("sql", f"SELECT * FROM {view}")
        assert len(found) == len(rows) > 0
        assert all(any(holds(each, row) for each in found) for row in rows), view
    assert command.json("sql", "SELECT DISTINCT rules FROM verdicts") == [{"rules": "1"}]


def check_proofs(command, story, folder):
    (file := folder / "checkpoint.json").write_text(json.dumps(story["checkpoint"]))
    command("integrity", "check", "--checkpoint", file, "--public-key", story["checkpoint"]["public_key"])
    *_, summary = command.json("replay", "--check")
    assert summary["verdicts"] >= len(story["rows"]["verdicts"])


def go_on(ledger, story, now):
    again = [answer_json(ledger.submit(each)) for each in story["attempts"]]
    assert holds(as_json(again), story["verdicts"])
    assert {verdict["rules"] for verdict in again} == {"1"}
    _erased_stays_refused(ledger, story)
    _withheld_stays_withheld(ledger, story)
    _plan_stays_spent(ledger, story, now)
    said = "Cinder Works opened a foundry in Turku."
    quote = claim(said, {"url": "https://news.example/cinder", "passage": said})
    primary = claim("Elm has 2 mills.", evidence("Elm has 2 mills.", "https://docs.acme.example/elm"))
    verdict = ledger.submit(attempt(quote, primary, fact("Borealis", "seat", "Cork"), run_id="prose", step_id="on"))
    cited, listed, rival = verdict.claims
    assert (verdict.rules, verdict.policy, listed.level) == (str(RULES_VERSION), story["policy"], "B")
    assert (cited.evidence[0].quote_checked, cited.independent_sources) == (True, 4)
    assert set(rival.rivals) == set(story["rivals"])


def _erased_stays_refused(ledger, story):
    for what, event in story["erased"].items():
        elsewhere = {"step_id": "again"} if what == "run" else {"run_id": "again"}
        with pytest.raises(Rejected) as rejected:
            ledger.submit(event | elsewhere)
        assert rejected.value.code == "erased"


def _withheld_stays_withheld(ledger, story):
    made = [each for each in story["attempts"] if each["run_id"] in ("retracted", "unchecked", "changed")]
    retracted, *_ = (ledger.submit(each | {"step_id": "again"}).claims[0] for each in made)
    assert (retracted.claim_id, retracted.decision) == (story["retracted"], "do_not_store")
    reasons = {"retracted": "retracted", "unchecked": "needs_check", "changed": "source_changed"}
    usable = [story["confirmed"], story["skill"]]
    context = ledger.context([*usable, *(story[name] for name in reasons)])
    assert context.eligible == usable
    assert context.withheld == {story[name]: reason for name, reason in reasons.items()}


def _plan_stays_spent(ledger, story, now):
    plan = Plan.from_json(story["spent_plan"])
    with pytest.raises(ActionRefused) as refused:
        ledger.execute_action(plan, lambda *_: pytest.fail("the plan ran again"))
    is_remembered = now < plan.expires_at + timedelta(microseconds=PLAN_MEMORY)
    assert refused.value.reason == ("replayed" if is_remembered else "expired")


@pytest.mark.slow
def test_the_in_process_folder_opens_whole_and_goes_on(tmp_path):
    story = unpack_data_folder("embedded", tmp_path)
    command = Commands("--data-dir", tmp_path)
    check_rows(command, story)
    check_proofs(command, story, tmp_path)
    while_the_plan_lives = Plan.from_json(story["spent_plan"]).expires_at - timedelta(seconds=30)
    with InProcess(tmp_path, clock=Clock(while_the_plan_lives.timestamp())) as site:
        go_on(site.connect(), story, while_the_plan_lives)
        site.connect().erase(source="https://news.example/cinder")  # rewrites rows of both releases
    check_proofs(command, story, tmp_path)
    assert json.loads((tmp_path / "ledger.json").read_bytes())["format"] > 1, "the first release must now refuse it"


@contextmanager
def connected(folder, log):
    with (
        up(folder, log, partitions=3),
        connect(re.search(r"kafka://[\d.:]+", log.read_text())[0], timeout=120) as ledger,
    ):
        yield ledger


def test_the_folder_of_evidence_up_opens_whole_and_goes_on(java, tmp_path):
    folder = tmp_path / "evidence-data"
    story = unpack_data_folder("up", folder)
    command = Commands("--data-dir", folder)
    with connected(folder, tmp_path / "up.log") as ledger:
        check_rows(command, story)
        go_on(ledger, story, datetime.now(UTC))
        eventually(lambda: command.json("sql", "SELECT step_id FROM claims WHERE step_id = 'on' AND text != ''"))
        check_proofs(command, story, folder)
