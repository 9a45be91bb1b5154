"""`replay` tells a verdict of other rules from one that was tampered with (V2)."""

import shutil

import pytest

from evidence_ledger.schemas import topics
from evidence_ledger.schemas.digests import chain_hash
from evidence_ledger.sinks import records
from tests.audit.conftest import Folder
from tests.release.first_release import unpack_data_folder
from tests.release.later_release import LaterRelease
from tests.support.commands import evidence as run_evidence
from tests.support.commands import json_lines
from tests.support.events import attempt, claim, evidence

SAID = "Cinder Works opened a foundry in Turku."


def results(lines):
    return {each["run_id"]: each["result"] for each in lines[:-1]}


@pytest.fixture
def first(tmp_path):
    unpack_data_folder("embedded", tmp_path / "first")
    return Folder(tmp_path / "first")


def test_the_first_releases_folder_passes_under_later_rules_that_decide_otherwise(first, tmp_path):
    later = LaterRelease(tmp_path / "later")
    later.edit("text/sources/data/publishers.toml", "primary = [", 'primary = ["paper0.example",')
    done = run_evidence("replay", "--check", "--json", "--data-dir", first.path, variables=later.variables)
    *comparisons, summary = json_lines(done)
    [changed] = [each for each in comparisons if each["run_id"] == "report-0"]
    assert (changed["result"], changed["recorded"]["rules"]) == ("other_rules", "1")
    assert {"field": "claims[0].level", "recorded": "C", "recomputed": "B"} in changed["differences"]
    assert (summary["differs"], summary["erased"], summary["same"] + summary["other_rules"]) == (0, 3, 21)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """Other rules, by which two papers were two sources, gave the verdicts of `old`; today's gave the rest."""
    other = LaterRelease(tmp_path_factory.mktemp("other"))
    other.edit("text/sources/data/platforms.toml", "platforms = [", 'platforms = ["*.papers.example",')
    folder = Folder(tmp_path_factory.mktemp("upgraded"))

    def report(run_id, paper):
        return attempt(claim(SAID, evidence(SAID, f"https://{paper}.papers.example/")), run_id=run_id)

    old = [report("old-1", "east"), report("old-2", "west"), attempt(run_id="old-failed", status="failed")]
    run_evidence("verify", "-", "--data-dir", folder.path, stdin=old, variables=other.variables)
    with folder.open() as site:
        site.connect().submit(report("on-old-memory", "east"))
        site.connect().submit(attempt(claim("Elm sells 4 kites."), run_id="apart"))
    return folder.path


@pytest.fixture
def folder(upgraded, tmp_path):
    return Folder(shutil.copytree(upgraded, tmp_path / "ledger", symlinks=True))


def test_a_new_verdict_that_rests_on_memory_of_other_rules_is_no_false_alarm(folder):
    assert results(folder.evidence.json("replay", "--check")) == {
        "old-2": "other_rules",
        "on-old-memory": "other_rules",
    }
    printed = folder.evidence("replay", "on-old-memory", "--check").stdout
    assert "claims[0].independent_sources: 2 -> 1" in printed
    assert "0 different, 1 rested on other rules" in printed


def test_another_policy_is_not_blamed_for_what_other_rules_changed(folder, tmp_path):
    (policy := tmp_path / "policy.toml").write_text("[runs]\nidle_days = 30\n")
    assert results(folder.evidence.json("replay", "--policy", policy)) == {}
    policy.write_text("[gate]\nfail_flagged = true\n")
    *changes, summary = folder.evidence.json("replay", "--policy", policy)
    assert summary["moves"] == {"flagged -> failed": 4}
    assert {found["field"] for each in changes for found in each["differences"]} == {"verdict", "reasons"}


def edit(table, run_id, change):
    return f"ALTER TABLE {table} UPDATE {change} WHERE run_id = '{run_id}'"


def faults(lines):
    found = {each["run_id"]: each["differences"][0]["field"] for each in lines[:-1] if each["result"] == "differs"}
    assert lines[-1]["differs"] == len(found)
    return found


def test_an_edited_row_of_the_first_release_fails(first):
    first.tamper(
        edit("verdict_log", "recalled", "verdict = 'passed'"),
        edit("verdict_log", "Bergen", "rules = '2'"),
        edit("verdict_log", "leak", "reasons = ['made up']"),
        edit("verdict_log", "directions", "instructions = [(instructions[1].1, instructions[1].2, ['hello'])]"),
        edit("attempt_log", "Lima", "output = 'made up'"),
    )
    expected = {"recalled": "chain", "Bergen": "chain", "leak": "chain", "directions": "text_hash"}
    assert faults(first.evidence.json("replay", "--check", status=1)) == expected | {"Lima": "content_hash"}
    first.evidence("replay", "sentence-0", "--check")


def test_an_edit_cannot_hide_behind_other_rules(folder):
    folder.tamper(
        edit("verdict_log", "apart", "verdict = 'passed', rules = '1'"),
        edit("verdict_log", "on-old-memory", "verdict = 'failed'"),
        edit("verdict_log", "old-failed", "verdict = 'passed'"),
    )
    with folder.open() as site, site.engine.database() as database:
        _, before, forged, *_ = (row.record for row in records.read(database, topics.VERDICTS.name, "1"))
    folder.tamper(edit("verdict_log", "old-failed", f"chain = '{chain_hash(before.chain, forged)}'"))
    found = faults(folder.evidence.json("replay", "--check", status=1))
    assert found == {"apart": "chain", "on-old-memory": "chain", "old-failed": "own failures"}


def test_a_verdict_whose_predecessor_is_missing_is_not_vouched_for(folder):
    folder.tamper("ALTER TABLE verdict_log DELETE WHERE run_id = 'old-1'")
    assert results(folder.evidence.json("replay", "--check"))["old-2"] == "incomplete"


def test_a_new_verdict_that_meets_an_old_claim_of_another_subject_is_no_false_alarm(first):
    with first.open() as site:
        rival = site.connect().submit(attempt(claim("The clinic employs 11 nurses."), run_id="new"))
    assert rival.claims[0].rivals
    first.evidence("replay", "--check")
    first.evidence("replay", "new", "--check")
