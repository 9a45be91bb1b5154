"""One run: the seed chooses which kinds of trouble occur, and then every step."""

import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random
from unittest.mock import patch

from evidence_ledger.checks.budget.meter import BUDGET, Meter
from evidence_ledger.checks.stages.questions import open_questions, scores_request
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.streams.settings import StreamSettings
from tests.simulator import invariants
from tests.simulator.broker import Broker
from tests.simulator.cluster import Cluster
from tests.simulator.fleet import TENANT, Fleet
from tests.simulator.rules import Died, InjectedFault, Rules

STEPS = 900
_MINUTE_MS = 60_000
_DAY_MS = 1_440 * _MINUTE_MS
_MOST_SETTLING_ROUNDS = 2_000


@dataclass(frozen=True)
class Trouble:
    """What a run is exposed to. Each run leaves some kinds out, or the common failures would hide the rare."""

    partitions: int = 3
    crashes: bool = False
    fault_rate: float = 0
    upgrades: bool = False
    losses: bool = False
    jumps: bool = False
    judge: bool = False
    in_turn: bool = False
    """Requests overlap with nothing, so memory must end as it does on one partition."""
    death_rate: float = 0
    """The share of items that end the process whenever they are handled."""
    forgers: bool = False
    budget: int = BUDGET
    """A small one rejects some attempts, which must be the same ones whatever is cached."""
    erased_at_a_time: int = Stage.erased_at_a_time

    @classmethod
    def of_seed(cls, seed):
        rng = Random(f"trouble {seed}")
        in_turn = rng.random() < 0.25
        return cls(
            partitions=rng.randint(2, 4) if in_turn else rng.randint(1, 4),
            crashes=rng.random() < 0.7,
            fault_rate=0 if in_turn else rng.choice([0, 0, 0.02, 0.1]),
            upgrades=rng.random() < 0.4,
            losses=not in_turn and rng.random() < 0.3,
            jumps=rng.random() < 0.5,
            judge=not in_turn and rng.random() < 0.3,
            in_turn=in_turn,
            death_rate=0 if in_turn else rng.choice([0, 0, 0.02]),
            forgers=not in_turn and rng.random() < 0.3,
            budget=rng.choice([BUDGET, BUDGET, BUDGET, rng.randrange(10**6, 3 * 10**6)]),
            erased_at_a_time=rng.choice([1, 2, Stage.erased_at_a_time]),
        )


class Stuck(Exception):
    """The stages keep sending to one another."""


class Simulation:
    """A cluster, a fleet, and the schedule that moves them."""

    def __init__(self, seed, trouble, folder):
        self._rng = rng = Random(seed)
        self.trouble = trouble
        self.broker = Broker()
        self.rules = Rules(seed, trouble.fault_rate, trouble.death_rate)
        self.cluster = Cluster(self.broker, trouble.partitions, self.rules, folder)
        self.fleet = Fleet(rng, self.broker, trouble.partitions, in_turn=trouble.in_turn, judge=trouble.judge)
        self.lost_at = set()
        """The stages that lost input."""
        self.redo_may_differ = False
        self.last_events = []
        """Sent when all trouble was over. They must be answered, whatever was lost before."""
        self._slow = None

    def run(self):
        self._meet_trouble()
        if self.redo_may_differ:  # the runbook's override is set only until the workers have caught up
            self._restart_with(StreamSettings())
            for slot in self.cluster.slots:
                self._crash(slot)
        self._let_time_pass()
        self.cluster.stop()

    def run_until_drained(self):
        self._meet_trouble()
        self.cluster.stop()

    def _meet_trouble(self):
        self.cluster.start()
        self._slow_down()
        self._take_steps(STEPS, self._work() | self._troubles())
        self._settle()

    def settle_at_once(self):
        """In a fixed order, and while the broker's clock stands still."""
        slots = self.cluster.slots
        while any(slot.unread or slot.link.waiting for slot in slots) or self.fleet.answer_questions():
            for slot in slots:
                if slot.unread:
                    slot.process(slot.unread)
                slot.link.deliver_all()
        self.fleet.read_replies()

    def crash_one(self):
        self._crash()
        self.settle_at_once()

    def _work(self):
        return {
            self.fleet.act: 60,
            self._process: 350,
            self._deliver: 450,
            self._checkpoint: 80,
            self._slow_down: self._rng.choice([2, 8]),
        }

    def _troubles(self):
        trouble = self.trouble
        return {
            self._rebalance: 8,
            self._crash: 20 * trouble.crashes,
            self._upgrade: 3 * trouble.upgrades,
            self._lose_input: 4 * trouble.losses,
            self._jump: self._rng.choice([4, 12]) * trouble.jumps,
            self.fleet.answer_questions: 15 * trouble.judge,
            self.fleet.forge: 5 * trouble.forgers,
        }

    def _take_steps(self, count, weights):
        for step in self._rng.choices(list(weights), list(weights.values()), k=count):
            self.broker.now_ms += self._rng.randrange(3)
            step()

    def _process(self):
        behind = [slot for slot in self.cluster.slots if slot.unread and slot is not self._slow]
        if not behind:
            return
        slot = self._rng.choice(behind)
        try:
            slot.process(self._rng.randint(1, 8))
        except Died:
            slot.crash()
            if self._rng.random() < 0.1:
                slot.set_aside_by_order()
            slot.start()

    def _deliver(self):
        links = self.cluster.links_with_outputs()
        if links:
            link = self._rng.choice(links)
            for destination in list(link.waiting):
                link.deliver(destination, self._rng.choice([0, 1, 9, 9]))

    def _checkpoint(self):
        slot = self._rng.choice(self.cluster.slots)
        for _ in range(self._rng.randint(1, 3)):
            slot.advance_checkpoint()

    def _slow_down(self):
        """One partition stands still for a while, or none."""
        self._slow = self._rng.choice([None, self._rng.choice(self.cluster.slots)])

    def _jump(self):
        self.broker.now_ms += self._rng.choice([2 * _MINUTE_MS, 90 * _MINUTE_MS, 3 * _DAY_MS, 40 * _DAY_MS])

    def _rebalance(self):
        slot = self._rng.choice(self.cluster.slots)
        slot.stop()
        slot.start()

    def _crash(self, slot=None):
        slot = slot or self._rng.choice(self.cluster.slots)
        link = slot.crash()
        if self._rng.random() < 0.2 and not self.trouble.losses:  # no process outlasts Kafka's retention
            self.cluster.zombies.append(link)
        slot.start()

    def _upgrade(self):
        """As the runbook says: while the new version refuses, run the old one and stop it properly."""
        cluster = self.cluster
        old = self.rules.version
        cluster.zombies.clear()
        for slot in cluster.slots:
            if self.trouble.crashes and self._rng.random() < 0.2:
                slot.crash()
            else:
                slot.stop()
        while not self._accepts_version(old + 1):
            self.rules.set_version(old)
            cluster.start()
            self._take_steps(self._rng.choice([0, 10, 100]), {self._process: 1, self._deliver: 1})
            self._slow = None
            cluster.stop()
        cluster.start()

    def _accepts_version(self, version):
        self.rules.set_version(version)
        try:
            for slot in self.cluster.slots:
                slot.new_task()
        except LedgerError:
            return False
        return True

    def _lose_input(self):
        """Kafka deletes records that a stage has not saved as read, and the operator accepts it."""
        cluster = self.cluster
        behind = [slot for slot in cluster.slots if slot.unread]
        if not behind:
            return
        slot = self._rng.choice(behind)
        self.lost_at.add(slot.stage)
        slot.first_kept = slot.task.position.offset + self._rng.randint(1, slot.unread)
        if self.trouble.crashes or self.trouble.death_rate:
            self.redo_may_differ = True
            slot.crash()
        self._restart_with(StreamSettings(accept_loss=True))
        if not self.redo_may_differ:
            self._restart_with(StreamSettings())

    def _restart_with(self, settings):
        for slot in self.cluster.slots:
            if slot.task:
                slot.stop()
        self.cluster.settings = settings
        self.cluster.start()

    def _settle(self):
        cluster = self.cluster
        self._slow = None
        for _ in range(_MOST_SETTLING_ROUNDS):
            self._take_steps(20, {self._process: 1, self._deliver: 1})
            is_busy = cluster.links_with_outputs() or any(slot.unread for slot in cluster.slots)
            if not is_busy and not self.fleet.answer_questions():
                self.fleet.read_replies()
                return
        raise Stuck

    def _let_time_pass(self):
        """Log time moves only with events, so each partition gets a few, months apart."""
        self.rules.faults_until = (self.broker.now_ms + 45 * _DAY_MS) * 1000  # the first sweeps may still fail
        for month in range(4):
            self.broker.now_ms += 30 * _DAY_MS
            self._end_late_questions()
            for partition in range(self.trouble.partitions):
                self.last_events.append(self.fleet.send(self._empty_attempt(partition, month)))
            self._settle()
        self.last_events.append(self.fleet.send(self.fleet.request("erase_source", target="https://unread.example/")))
        self._settle()

    def _end_late_questions(self):
        """A worker does this by its own clock."""
        for slot in self.cluster.slots:
            for question in open_questions(slot.task._stage):
                self.fleet.send(scores_request(question))

    def _empty_attempt(self, partition, month):
        runs = (f"late-{number}" for number in range(1000))
        run_id = next(run for run in runs if topics.partition_of(run, self.trouble.partitions) == partition)
        return read_attempt({"run_id": run_id, "step_id": f"month-{month}"}, TENANT)


def simulate(seed, trouble):
    """The broken invariants of one run, each with an example."""
    logging.disable(logging.CRITICAL)
    try:
        with tempfile.TemporaryDirectory() as folder:
            return _violations(Simulation(seed, trouble, Path(folder)))
    finally:
        logging.disable(logging.NOTSET)


def _violations(simulation):
    with (
        simulation.rules.installed(),
        patch.object(Meter.__init__, "__defaults__", (simulation.trouble.budget,)),
        patch.object(Stage, "erased_at_a_time", simulation.trouble.erased_at_a_time),
    ):
        try:
            simulation.run()
        except InjectedFault as fault:
            return {"a fault escaped": str(fault)}
        except Stuck:
            return {"the stages never came to rest": ""}
        except LedgerError as error:
            return {"a worker stopped": str(error)}
        return invariants.violations(simulation)
