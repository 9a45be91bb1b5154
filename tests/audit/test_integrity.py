"""E2: what is done behind the product's back is found and named."""

import json
import shutil
import time
from contextlib import suppress

import pytest

from evidence_ledger.client import Rejected
from evidence_ledger.schemas.times import DAY, SECOND
from tests.audit.stories import NEWS, reorder
from tests.support.events import attempt, claim
from tests.support.sites import Clock

PLAN = "run_id = 'plan'"


@pytest.fixture(scope="module")
def original(module_folder):
    with module_folder.open() as site:
        ledger = site.connect()
        reorder(ledger)
        with suppress(Rejected):
            ledger.submit(attempt(run_id="plan", output="other content"))
    return module_folder


@pytest.fixture
def folder(folder, original):
    shutil.copytree(original.path, folder.path, symlinks=True)
    return folder


def problems(evidence, *options):
    *found, summary = evidence.json("integrity", "check", *options, status=1)
    assert summary["problems"] == len(found)
    return {
        (each["problem"], each.get("table"), *(row.get("run_id") for row in each.get("rows", ()))) for each in found
    }


def test_each_edit_deletion_and_insertion_is_named_and_nothing_else(folder):
    assert "Intact" in folder.evidence("integrity", "check").stdout
    folder.tamper(
        f"ALTER TABLE attempt_log UPDATE output = 'forged' WHERE {PLAN}",
        "ALTER TABLE attempt_log UPDATE status = 'no status' WHERE run_id = 'skimmer'",
        "ALTER TABLE verdict_log UPDATE verdict = 'passed' WHERE run_id = 'buy' AND step_id = 'research'",
        "ALTER TABLE verdict_log DELETE WHERE run_id = 'reader'",
        f"ALTER TABLE change_log UPDATE text = NULL WHERE {PLAN}",
        "ALTER TABLE request_log UPDATE arguments = '{}' WHERE kind = 'prepare'",
        "ALTER TABLE outcome_log UPDATE chain = 'x' WHERE run_id = 'buy' AND kind = 'context'",
        "ALTER TABLE rejection_log UPDATE original = '' WHERE 1",
        f"INSERT INTO verdict_log SELECT * REPLACE ('copy' AS run_id) FROM (SELECT * FROM verdict_log WHERE {PLAN})",
        "INSERT INTO attempt_log (run_id, step_id, status, sequence) VALUES ('new', 's', 'failed', 99)",
    )
    assert problems(folder.evidence) == {
        *(("edited", table, "plan") for table in ("attempt_log", "change_log", "rejection_log")),
        *(("edited", table, "buy") for table in ("verdict_log", "request_log", "outcome_log")),
        ("edited", "attempt_log", "skimmer"),
        ("deleted", "verdict_log", "reader"),
        ("inserted", "verdict_log", "copy"),
        ("inserted", "attempt_log", "new"),
    }
    assert "run_id reader, step_id think" in folder.evidence("integrity", "check", status=1).stdout
    assert "nothing was signed" in folder.evidence("integrity", "checkpoint", status=1).stderr


def test_a_folder_knows_its_own_tail(folder):
    folder.tamper("ALTER TABLE attempt_log DELETE WHERE run_id = 'bystander'", "TRUNCATE TABLE rejection_log")
    assert problems(folder.evidence) == {("cut_off", "attempt_log", "bystander"), ("cut_off", "rejection_log")}


def test_on_a_deployment_a_checkpoint_shows_a_tail_that_was_cut_off(deploy, commands_on, tmp_path):
    deployment, file = deploy(), tmp_path / "checkpoint.json"
    deployment.start_worker()
    with deployment.connect() as ledger:
        reorder(ledger)
    deployment.settle()
    evidence = commands_on(deployment)
    evidence("integrity", "checkpoint", "--output", file)
    evidence("integrity", "check", "--checkpoint", file)
    [last] = deployment.database.rows("SELECT run_id, chain FROM verdict_log ORDER BY recorded_at DESC LIMIT 1")
    cut = "ALTER TABLE verdict_log DELETE WHERE chain = {chain:String} SETTINGS mutations_sync = 2"
    deployment.database.command(cut, last)
    assert problems(evidence, "--checkpoint", file) == {("cut_off", "verdict_log", last["run_id"])}


def test_a_ledger_that_was_written_anew_does_not_match_the_checkpoint(folder, tmp_path):
    (file := tmp_path / "checkpoint.json").write_text(folder.evidence("integrity", "checkpoint").stdout)
    public_key = json.loads(file.read_text())["public_key"]
    shutil.rmtree(folder.path)
    with folder.open() as site:
        reorder(site.connect())
    assert ("rewritten", "attempt_log") in problems(folder.evidence, "--checkpoint", file, "--public-key", public_key)


def test_a_checkpoint_that_was_changed_or_is_not_ours_is_refused(folder, tmp_path):
    [signed], file = folder.evidence.json("integrity", "checkpoint"), tmp_path / "checkpoint.json"
    [foreign] = folder.evidence.json("integrity", "checkpoint", "--key", tmp_path / "other.pem")
    for forged in (signed | {"heads": []}, foreign):
        file.write_text(json.dumps(forged))
        [found] = folder.evidence.json("integrity", "check", "--checkpoint", file, status=1)
        assert found["problem"] == "bad_signature"
    file.write_text("{}")
    assert "not a checkpoint" in folder.evidence("integrity", "check", "--checkpoint", file, status=2).stderr


def test_an_edit_cannot_pass_for_an_erasure(folder, tmp_path):
    folder.evidence("erase", "--source", NEWS, "--yes")
    folder.evidence("integrity", "checkpoint", "-o", file := tmp_path / "checkpoint.json")
    folder.tamper(
        f"INSERT INTO attempt_log SELECT * REPLACE ('[erased]' AS output, 1 AS erased) FROM attempt_log WHERE {PLAN}",
        "OPTIMIZE TABLE attempt_log FINAL",
        "ALTER TABLE attempt_log UPDATE input = 'forged' WHERE run_id = 'skimmer'",
        "INSERT INTO redaction_log SELECT * REPLACE ('forged' AS fingerprint) FROM redaction_log LIMIT 1",
    )
    assert problems(folder.evidence, "--checkpoint", file) == {
        ("edited", "attempt_log", "plan"),
        ("edited", "attempt_log", "skimmer"),
        ("rewritten", "redaction_log"),
    }


@pytest.mark.slow
def test_retention_is_no_tampering_unless_it_goes_against_a_checkpoint(folder, tmp_path):
    shutil.rmtree(folder.path)
    clock = Clock(0)
    with folder.open(clock=clock) as site:
        for age in (90, 80, 40, 2, 1, 0):
            clock.now = time.time() - age * DAY / SECOND
            site.connect().submit(attempt(claim(), run_id=f"age-{age}"))
    folder.evidence("migrate", "--retain-days", 60)
    folder.evidence("integrity", "checkpoint", "-o", file := tmp_path / "checkpoint.json")
    assert folder.evidence.json("integrity", "check", "--checkpoint", file)[0]["expired"] == 4
    folder.evidence("migrate", "--retain-days", 30)
    assert folder.evidence("sql", "SELECT count() FROM attempts").stdout == "3\n"
    folder.evidence("integrity", "check")
    assert {kind for kind, *_ in problems(folder.evidence, "--checkpoint", file)} == {"expired_early"}
    folder.tamper("ALTER TABLE attempt_log DELETE WHERE run_id = 'age-2'")
    assert problems(folder.evidence) == {("deleted", "attempt_log", "age-2")}


def test_a_chain_goes_on_through_the_eras_of_a_repartitioned_ledger(folder):
    shutil.rmtree(folder.path)
    clock = Clock(0)
    with folder.open(clock=clock) as site:
        for era, age in ((0, 90), (1, 80), (1, 2), (2, 1), (2, 0)):
            clock.now = time.time() - age * DAY / SECOND
            for stage in site.engine._pipeline.stages.values():
                stage.meta.era = era
            site.connect().submit(attempt(run_id=f"age-{age}"))
    folder.evidence("migrate", "--retain-days", 60)
    assert folder.evidence.json("integrity", "check")[0]["expired"] == 4
    folder.tamper("ALTER TABLE attempt_log DELETE WHERE run_id = 'age-2'")
    assert problems(folder.evidence) == {("deleted", "attempt_log", "age-2")}
