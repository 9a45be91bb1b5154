"""One run: servers, workers, load, faults, then the verifier."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from evidence_ledger.app.local.child import python_module
from evidence_ledger.client import LedgerError
from evidence_ledger.sinks.migrate import migrations
from tests.chaos.cluster import local_cluster
from tests.chaos.director import Director
from tests.chaos.faults import FAULTS, Faults
from tests.chaos.load import JUDGED_TENANT, Load
from tests.chaos.relay import Relay
from tests.chaos.verifier import Verifier
from tests.chaos.waits import Caller
from tests.support.deployment import Deployment
from tests.support.docs import ROOT
from tests.support.servers import local_clickhouse

_LONGEST_WAIT_SECONDS = 30


@dataclass
class Plan:
    seed: int = 1
    attempts: int = 200_000
    rate: int = 170
    faults: int = 100
    brokers: int = 3
    kinds: tuple = FAULTS
    relentless: bool = False
    """Faults come at even intervals. Otherwise they come alone or in pairs, when the pipeline is well again."""
    outage_seconds: int = 40
    without: str | None = None
    """A safeguard of `sabotage.py`."""
    audit: bool = True
    patience_seconds: int = 600


class Rig(ExitStack):
    def __init__(self, folder, plan):
        super().__init__()
        self._folder = folder
        self._brokers = plan.brokers
        self._without = plan.without

    def __enter__(self):
        with ExitStack() as started:
            self.front, clickhouse = started.enter_context(local_clickhouse(self._folder))
            self.cluster = started.enter_context(local_cluster(self._folder, self._brokers))
            self.relay = Relay(clickhouse.clickhouse)
            started.callback(self.relay.shutdown)
            deployment = Deployment(
                self._folder, self.cluster.address, clickhouse, partitions=4, replication_factor=self._brokers
            )
            self.deployment = started.enter_context(deployment)
            if self._without == "final":
                self._remove_final()
            self.push(started.pop_all())
        return self

    def _remove_final(self):
        self.deployment.database.command("SYSTEM STOP MERGES")
        for statement in (each for migration in migrations() for each in migration.statements if " VIEW " in each):
            self.deployment.database.command(statement.replace(" FINAL", ""))

    def worker(self):
        worker = self.deployment.worker()
        worker.variables |= {
            "EVIDENCE_CLICKHOUSE": self.relay.url,
            "EVIDENCE_JUDGE": "tests.support.judge:ScriptedJudge",
            "PYTHONPATH": str(ROOT),
        }
        if self._without:
            worker.command = python_module("tests.chaos.sabotage", self._without, *worker.command[4:])
        return worker


def run(plan, folder, say=lambda _: None):
    """What went wrong, by class, and some figures of the run."""
    with Rig(folder, plan) as rig:
        load = Load(rig.deployment, plan.seed, plan.rate)
        caller = Caller(rig.deployment.streams)
        faults = Faults(rig, load, caller, plan.seed, plan.outage_seconds)
        for _ in range(2):
            faults.join()
        for worker in faults.workers:
            worker.wait_until(worker.is_ready)
        with rig.deployment.connect(JUDGED_TENANT, timeout=120) as ledger:
            ledger.apply_policy("[semantic]\nenabled = true")
        began = time.monotonic()
        episodes = Director(plan, rig, faults, load, caller, say).disturb()
        longest_wait = caller.longest_wait(began, time.monotonic())
        say("letting the pipeline catch up")
        settled = _settle(rig.deployment, faults, plan.patience_seconds)
        say("verifying")
        wrong, figures = _verify(plan, rig.deployment, load, say)
    lone = [each for each in episodes if len(each.kinds) == 1]
    fenced_by_input = sum(each.deaths for each in lone if each.kinds == ["heavy"])
    wrong |= {
        "pipeline stuck": int(not settled),
        "calls that failed": caller.failures,
        "worker deaths caused by input, or unexplained": max(faults.deaths_not_by_fault, fenced_by_input),
        f"waits over {_LONGEST_WAIT_SECONDS} s after a lone fault": sum(
            each.longest_wait > _LONGEST_WAIT_SECONDS for each in lone
        ),
    }
    by_wait = sorted(lone, key=lambda each: each.longest_wait)
    return wrong, figures | {
        "attempts": len(load.attempts),
        "aborted attempts": len(load.aborted),
        "bad records": len(load.bad),
        "plans run": len(load.handlers_run),
        "faults": dict(faults.done),
        "lone faults": len(lone),
        "workers that ended by themselves": dict(faults.endings),
        "a caller's longest wait after a lone fault, seconds": {
            each.kinds[0]: round(each.longest_wait, 1) for each in by_wait
        },
        "a caller's longest wait, seconds": round(longest_wait, 1),
    }


def _verify(plan, deployment, load, say):
    audits = [("replay", "--check"), ("integrity", "check")] if plan.audit else []
    with ThreadPoolExecutor(1) as pool:
        running = {" ".join(each): pool.submit(deployment.evidence, *each, status=None) for each in audits}
        verifier = Verifier(deployment, load)
        wrong = verifier.report()
        for name, audit in running.items():
            done = audit.result()
            say((done.stdout + done.stderr).strip()[-600:])
            wrong[f"{name} failed"] = int(done.returncode != 0)
    longest_wait = {"longest wait from the log to a verdict, seconds": round(verifier.longest_wait, 1)}
    return wrong, verifier.coverage() | longest_wait


def _settle(deployment, faults, seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        faults.supervise(0.5)
        with suppress(TimeoutError, LedgerError):
            deployment.settle(5, judge=True)
            if not _awaits_scores(deployment):
                deployment.settle(5, judge=True)  # for what the last scores set off
                return True
    return False


def _awaits_scores(deployment):
    """A question that the judge passed over is on no queue: its stage answers it when its time is up."""
    of_tenant = f"WHERE tenant = '{JUDGED_TENANT}'"
    return deployment.database.rows(
        f"SELECT run_id, step_id FROM attempts {of_tenant} EXCEPT SELECT run_id, step_id FROM verdicts {of_tenant}"
    )
