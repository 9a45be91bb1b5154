"""The faults, and a supervisor that starts a worker again when it ends by itself."""

import json
import random
import shutil
import signal
import time
from collections import Counter
from contextlib import suppress

from evidence_ledger.client import LedgerError

WORKER_FAULTS = ("kill", "wipe", "kill_all", "pause", "join", "leave")
KAFKA_FAULTS = ("broker", "hung_broker", "isolated_broker", "cut_link")
CLICKHOUSE_FAULTS = ("clickhouse", "frozen_clickhouse", "false_failure")
FAULTS = (*WORKER_FAULTS, *KAFKA_FAULTS, *CLICKHOUSE_FAULTS, "policy", "heavy")
RARE_FAULTS = ("pause_then_wipe",)
"""Only when asked for."""
_PAUSE_SECONDS = 12  # twice the session timeout
_CUT_SECONDS = 8
_LONGEST_HANG_SECONDS = 70
_DEATHS_BY_FAULT = ("ProducerFenced", "cannot reach Kafka")


class Faults:
    """Each method named in `FAULTS` begins one, and `supervise` ends it when its time has come."""

    def __init__(self, rig, load, caller, seed, outage_seconds):
        self._rig = rig
        self._load = load
        self._caller = caller
        self._rng = random.Random(seed)
        self._outage_seconds = outage_seconds
        self.workers = []
        self._frozen = []
        self._mends = []
        self._clickhouse_mends = []
        self.done = Counter()
        self.endings = Counter()

    @property
    def are_mended(self):
        """An outage of ClickHouse does not count: no verdict may wait for it, so other faults come during it."""
        return not self._mends

    @property
    def deaths_not_by_fault(self):
        return sum(count for reason, count in self.endings.items() if not reason.startswith(_DEATHS_BY_FAULT))

    def schedule(self, kinds, count):
        """Every kind before any comes again."""
        return [kind for _ in range(count // len(kinds) + 1) for kind in self._rng.sample(kinds, len(kinds))][:count]

    def inflict(self, kind):
        getattr(self, kind)()
        self.done[kind] += 1

    def supervise(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            _run_due(self._mends)
            _run_due(self._clickhouse_mends)
            for worker in self.workers:
                if not worker.alive and time.monotonic() > worker.started_at + 3:
                    self.endings[_reason(worker)] += 1
                    worker.start()
            time.sleep(0.1)

    def heal(self):
        while self._mends or self._clickhouse_mends:
            self.supervise(0.5)

    def _after(self, seconds, action):
        self._mends.append((_in(seconds), action))

    def _once_verdicts_resume(self, action):
        """So they must resume while the fault lasts."""
        well_after = time.monotonic() + 2
        is_late = _in(_LONGEST_HANG_SECONDS)
        self._mends.append((lambda: self._caller.is_answered_until(well_after) or is_late(), action))

    def _victim(self):
        return self._rng.choice([worker for worker in self.workers if worker not in self._frozen] or self.workers)

    def kill(self, worker=None, wipe=False):
        worker = worker or self._victim()
        worker.kill()
        if wipe:
            shutil.rmtree(worker.state_dir, ignore_errors=True)
        worker.start()

    def wipe(self):
        self.kill(wipe=True)

    def kill_all(self):
        for worker in self.workers:
            self.kill(worker)

    def pause(self):
        worker = self._victim()
        worker.signal(signal.SIGSTOP)
        self._frozen.append(worker)
        self._after(_PAUSE_SECONDS, lambda: (worker.signal(signal.SIGCONT), self._frozen.remove(worker)))

    def pause_then_wipe(self):
        """What a woken worker writes does harm only if the state is restored before the same work overwrites it."""
        self.pause()
        self._after(_PAUSE_SECONDS + 0.7, lambda: [self.kill(worker, wipe=True) for worker in self.workers])

    def join(self):
        self.workers.append(self._rig.worker())
        self.workers[-1].start()
        if len(self.workers) > 3:
            self.leave()

    def leave(self):
        worker = self._victim()
        self.workers.remove(worker)
        worker.signal(signal.SIGTERM)
        if len(self.workers) < 2:
            self._after(5, self.join)

    def broker(self):
        node = self._rng.choice(self._rig.cluster.nodes)
        node.kill()
        node.start()

    def hung_broker(self):
        node = self._rng.choice(self._rig.cluster.nodes)
        node.signal(signal.SIGSTOP)
        self._once_verdicts_resume(lambda: node.signal(signal.SIGCONT))

    def isolated_broker(self):
        """Nothing is held up until Kafka drops it, so the test of resuming begins then."""
        cluster = self._rig.cluster
        cluster.isolate(self._rng.choice(cluster.nodes))
        self._after(_PAUSE_SECONDS, lambda: self._once_verdicts_resume(cluster.reunite))

    def cut_link(self):
        """Between all clients and one broker. Kafka sees nothing wrong, so its leaders stay where they are."""
        link = self._rng.choice(self._rig.cluster.nodes).from_clients
        link.cut()
        self._after(_CUT_SECONDS, link.mend)

    def clickhouse(self):
        front = self._rig.front
        front.kill()
        self._clickhouse_mends.append((_in(self._outage_seconds), lambda: front.alive or front.start()))

    def frozen_clickhouse(self):
        front = self._rig.front
        front.signal(signal.SIGSTOP)
        self._clickhouse_mends.append((_in(self._outage_seconds), lambda: front.signal(signal.SIGCONT)))

    def heavy(self):
        self._load.add_heavy()

    def false_failure(self):
        self._rig.relay.lies_left += 8

    def policy(self):
        strict = "false" if self.done["policy"] % 2 else "true"
        # Nobody waits for the answer, so that the next fault can hit the change halfway.
        with suppress(LedgerError), self._rig.deployment.connect(timeout=0.01) as ledger:
            ledger.apply_policy(f"[gate]\nfail_unchecked = {strict}\n[grounding]\nvalues = true")


def _in(seconds):
    due = time.monotonic() + seconds
    return lambda: time.monotonic() >= due


def _run_due(mends):
    for mend in list(mends):
        is_due, action = mend
        if is_due():
            mends.remove(mend)
            action()


def _reason(worker):
    for line in reversed(worker.log.read_text().splitlines()[-20:]):
        if '"critical"' in line:
            return json.loads(line)["message"].removeprefix("the worker cannot go on: ")[:90]
    return f"exit status {worker.process.returncode}: {worker.last_words()[:90]}"
