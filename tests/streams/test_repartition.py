"""`evidence repartition` on a real broker, held against a ledger in process that never moved."""

import asyncio
import signal
from unittest.mock import patch

import pytest

from evidence_ledger.app import embedded
from evidence_ledger.client import ActionRefused, Rejected
from evidence_ledger.connections.batches import produce
from evidence_ledger.streams.repartition import kafka, move
from tests.audit.conftest import Commands
from tests.simulator.repartitioning import comparable
from tests.support.events import WORDS, attempt, claim, evidence, fact

ERASED_URL = "https://gone.example/page"


class Killed(Exception):
    """Ends a run as a kill would, with its transaction open."""


def steps(step_id, value, **fields):
    """One run for each subject. The second claim meets its rivals under another subject than its own."""
    made = []
    for word in WORDS:
        said = f"The {word} team now has {value} members."
        claims = [fact(word, "depth", f"{value} m"), claim(said, evidence(said, f"https://{step_id}.example/{word}"))]
        made.append(attempt(*claims, run_id=word, step_id=step_id, finished_at="2026-03-01T09:00:00Z", **fields))
    return made


def before_the_move(ledger):
    ledger.apply_policy("[gate]\nfail_unchecked = true")
    verdicts = [ledger.submit(step) for step in steps("first", 12)]
    ledger.retract(verdicts[0].claims[0].claim_id, reason="wrong")
    ledger.erase(source=ERASED_URL)
    plans = [
        ledger.prepare_action("order", {}, depends_on=[each.claims[0].claim_id], complete=True, ttl=60)
        for each in verdicts[1:]
    ]
    for plan in plans:
        ledger.execute_action(plan, lambda *_: None)
    return verdicts, plans


def after_the_move(ledger, verdicts, plans):
    assert [ledger.submit(step) for step in steps("first", 12)] == verdicts
    for word in WORDS:
        with pytest.raises(Rejected, match="erased"):
            ledger.submit(attempt(run_id=word, step_id="late", sources=[{"url": ERASED_URL, "content": "Gone."}]))
    for plan in plans:
        with pytest.raises(ActionRefused, match="dispatched before"):
            ledger.execute_action(plan, lambda *_: pytest.fail("the plan ran again"))
    later = steps("second", 15, inputs_from=[{"step_id": "first"}]) + steps("third", 12)
    later += [attempt(run_id=word, step_id="empty") for word in WORDS]
    return [comparable(ledger.submit(step)) for step in later]


def stop(worker):
    worker.signal(signal.SIGTERM)
    worker.wait_or_kill()


def kill_in_transaction(monkeypatch, number):
    transactions = iter(range(number))

    async def produce_and_die(producer, records):
        await produce(producer, records)
        if next(transactions, None) is None:
            raise Killed

    monkeypatch.setattr(move, "TRANSACTION_BYTES", 2_000)
    monkeypatch.setattr(kafka, "produce", produce_and_die)


@pytest.mark.long
def test_a_deployment_that_is_moved_in_two_runs_goes_on_as_one_that_never_moved(deploy, tmp_path, monkeypatch):
    deployment = deploy()
    settings = {"EVIDENCE_CHECKPOINT_KEY": str(tmp_path / "key.pem"), "EVIDENCE_STATE_DIR": str(tmp_path)}
    command = Commands(variables=deployment.variables | settings)
    worker = deployment.start_worker()
    with deployment.connect() as ledger:  # it stays connected, and so goes on sending to two partitions
        past = before_the_move(ledger)
        deployment.settle()
        command("integrity", "checkpoint", "--output", tmp_path / "signed.json")
        with patch.object(kafka, "SESSIONS_TO_WAIT", 0):
            assert "workers are running" in command("repartition", "--partitions", 5, status=2).output
        stop(worker)

        with monkeypatch.context() as patched, pytest.raises(Killed):  # noqa: PT012
            kill_in_transaction(patched, 4)
            asyncio.run(kafka.Repartitioning(deployment.streams, 5, tmp_path / "scratch", print).run())
        assert "evidence repartition" in command("migrate", status=2).output
        assert "a move to 5 partitions has begun" in command("repartition", "--partitions", 6, status=2).output
        (done,) = command.json("repartition", "--partitions", 5)
        assert done["moved_keys"] > 0
        assert command.json("repartition", "--partitions", 5) == [done | {"moved_keys": 0}]
        assert "cannot take any away" in command("repartition", "--partitions", 2, status=2).output
        assert not (tmp_path / "repartition").exists()

        deployment.use_partitions(5)
        worker.variables |= {"EVIDENCE_PARTITIONS": "5"}
        worker.start()  # on its copies of the old partitions
        worker.wait_until(worker.is_ready)
        found = after_the_move(ledger, *past)
    with embedded(tmp_path / "never-moved") as ledger:
        assert found == after_the_move(ledger, *before_the_move(ledger))
    assert {verdict["verdict"] for verdict in found} == {"flagged", "failed"}

    deployment.settle()
    command = Commands(variables=deployment.variables | settings)
    command("integrity", "check", "--checkpoint", tmp_path / "signed.json")
    *_, summary = command.json("replay", "--check")
    assert summary["same"] == 4 * len(WORDS)
    memory = "SELECT claim_id, argMax((status, independent_sources), sequence) FROM claim_changes GROUP BY 1 ORDER BY 1"
    assert command.json("sql", memory) == Commands("--data-dir", tmp_path / "never-moved").json("sql", memory)
    assert deployment.rows("SELECT 1 FROM verdict_log WHERE partition >= 2")
