"""`replay --check` and `replay --policy`."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from evidence_ledger.schemas.times import DAY, SECOND
from tests.audit.stories import NEWS, dispute, race, reorder
from tests.support.events import attempt, claim, evidence, fact
from tests.support.judge import OPENED, OPPOSITE, PARAPHRASE, ScriptedJudge
from tests.support.sites import Clock


def tally(lines):
    *_, summary = lines
    return {name: count for name, count in summary.items() if count and name not in ("type", "verdicts", "moves")}


def results(lines):
    return {(each["run_id"], each["step_id"]): each["result"] for each in lines[:-1]}


def test_runs_that_raced_over_several_partitions_are_recomputed_exactly(deployment, commands_on, tenant):
    with deployment.connect(tenant) as ledger, ThreadPoolExecutor() as pool:
        list(pool.map(lambda seed: race(ledger, seed, runs=25), range(4)))
    [overtaken] = deployment.rows(
        "SELECT countIf(earlier > received_at) AS count FROM (SELECT received_at, lagInFrame(received_at) OVER"
        " (PARTITION BY substring(c.claim_id, 1, 12) ORDER BY c.place) AS earlier FROM verdict_log ARRAY JOIN claims"
        " AS c WHERE tenant = {tenant:String})",
        tenant=tenant,
    )
    assert overtaken["count"], "no attempt overtook another, so the order of arrival would have done"
    command = commands_on(deployment)
    assert tally(command.json("replay", "--check", "--tenant", tenant)) == {"same": 300}
    assert tally(command.json("replay", "race-2-20", "--check", "--tenant", tenant)) == {"same": 3}

    with deployment.connect(tenant) as ledger, ThreadPoolExecutor() as pool:
        racing = pool.submit(race, ledger, 4, runs=10)
        command("erase", "--run", "race-0-3", "--yes", "--tenant", tenant)
        racing.result()
    deployment.settle()
    assert tally(command.json("replay", "--check", "--tenant", tenant)).keys() == {"same", "erased"}


def test_a_verdict_that_was_changed_is_reported_with_its_fields(folder):
    with folder.open() as site:
        reorder(site.connect())
    assert tally(folder.evidence.json("replay", "--check")) == {"same": 8}
    folder.tamper("ALTER TABLE verdict_log UPDATE verdict = 'passed' WHERE run_id = 'buy' AND step_id = 'research'")
    found, _ = folder.evidence.json("replay", "--check", status=1)
    assert found["differences"] == [{"field": "verdict", "recorded": "passed", "recomputed": "flagged"}]
    assert 'verdict: "passed" -> "flagged"' in folder.evidence("replay", "buy", "--check", status=1).stdout
    folder.evidence("replay", "bystander", "--check")


def test_each_attempt_is_judged_under_the_policy_of_its_time_and_a_range_picks_some(folder):
    clock = Clock(datetime(2026, 3, 1, tzinfo=UTC).timestamp())
    with folder.open(clock=clock) as site:
        ledger = site.connect("acme")
        for policy in ("[gate]\nfail_flagged = true", "", f'[[sources.primary]]\nurl = "{NEWS}"'):
            ledger.apply_policy(policy)
            ledger.submit(attempt(claim()))
            clock.now += DAY / SECOND
    assert tally(folder.evidence.json("replay", "--check")) == {"same": 3}
    between = ("--since", "2026-03-02", "--until", "2026-03-03")
    assert tally(folder.evidence.json("replay", "--check", *between)) == {"same": 1}


def test_another_policy_shows_what_would_change_and_writes_nothing(folder, tmp_path):
    with folder.open() as site:
        reorder(site.connect())
    (policy := tmp_path / "strict.toml").write_text("[gate]\nfail_flagged = true\n")
    before = folder.evidence.json("integrity", "check")
    *changes, summary = folder.evidence.json("replay", "buy", "--policy", policy)
    assert [(each["step_id"], each["recomputed"]["reasons"]) for each in changes] == [
        ("research", ["flagged_not_allowed"]),
        ("order", ["attempt_failed", "input_failed"]),
        ("order", ["input_failed"]),
    ]
    assert summary["moves"] == {"flagged -> failed": 1, "unchecked -> failed": 1}
    assert "3 would change" in folder.evidence("replay", "buy", "--policy", policy).stdout
    assert folder.evidence.json("integrity", "check") == before


def test_a_policy_that_reads_citations_finds_claims_that_were_never_made(folder, tmp_path):
    page = {"url": NEWS, "content": OPENED, "label": "1"}
    with folder.open() as site:
        site.connect().submit(attempt(producer={"kind": "model"}, output=f"{OPENED[:-1]} [1].", sources=[page]))
    (policy := tmp_path / "prose.toml").write_text("[claims]\nfrom_citations = true\n")
    change, _ = folder.evidence.json("replay", "--policy", policy)
    assert {"field": "claims.length", "recorded": 0, "recomputed": 1} in change["differences"]


def test_what_rested_on_erased_text_is_no_difference(folder):
    with folder.open() as site:
        ledger = site.connect()
        reorder(ledger)
        dispute(ledger)
        ledger.erase(source=NEWS)
    found = results(folder.evidence.json("replay", "--check"))
    assert found == dict.fromkeys([("buy", "research"), ("skimmer", "research"), ("later", "research")], "erased")


def test_what_rested_on_expired_attempts_is_no_difference(folder):
    clock = Clock(time.time() - 40 * DAY / SECOND)
    with folder.open(clock=clock) as site:
        ledger = site.connect()
        ledger.submit(attempt(fact("Acme", "chief", "Ada Brook"), run_id="old"))
        clock.now = time.time()
        ledger.submit(attempt(fact("Acme", "chief", "Cy Dunn"), run_id="rival"))
        ledger.submit(attempt(run_id="old", step_id="next", inputs_from=[{"step_id": "research"}]))
        ledger.submit(attempt(claim(), run_id="apart"))
    folder.evidence("migrate", "--retain-days", 30)
    lines = folder.evidence.json("replay", "--check")
    assert results(lines) == {("rival", "research"): "expired", ("old", "next"): "expired"}
    assert tally(lines) == {"same": 1, "expired": 2}


def test_recorded_scores_stand_in_for_the_model(folder, tmp_path):
    with folder.open(judge=ScriptedJudge()) as site:
        ledger = site.connect()
        ledger.submit(attempt(claim(OPENED, evidence(PARAPHRASE), consequence="high"), run_id="before"))
        ledger.apply_policy(policy := "[semantic]\nenabled = true\n")
        judged = ledger.submit(attempt(claim(OPENED, evidence(PARAPHRASE), consequence="high")))
        for number, text in enumerate((PARAPHRASE, OPPOSITE)):
            ledger.submit(attempt(claim(text, evidence(text, f"https://paper{number}.example/"))))
    assert judged.claims[0].evidence[0].reasons == ["judged_by_model"]
    assert tally(folder.evidence.json("replay", "--check")) == {"same": 4}
    (file := tmp_path / "semantic.toml").write_text(policy)
    assert "model_unavailable" in folder.evidence("replay", "before", "--policy", file).stdout


def test_recorded_scores_of_statements_stand_in_for_the_model(folder):
    read = {"step_id": "read", "producer": {"kind": "tool"}, "output": f"{PARAPHRASE} Acme has a plant."}
    answer = {"step_id": "answer", "producer": {"kind": "model"}, "input": "What is new?", "output": OPENED}
    with folder.open(judge=ScriptedJudge()) as site:
        ledger = site.connect()
        verdicts = []
        for run_id, semantic in (("rules", "false"), ("judged", "true")):
            ledger.apply_policy(f"[grounding]\nsentences = true\n[semantic]\nenabled = {semantic}\n")
            ledger.submit({"run_id": run_id, **read})
            verdicts.append(ledger.submit({"run_id": run_id, **answer}).verdict)
    assert verdicts == ["flagged", "passed"]
    assert tally(folder.evidence.json("replay", "--check")) == {"same": 4}
    assert tally(folder.evidence.json("replay", "judged", "--check")) == {"same": 2}
