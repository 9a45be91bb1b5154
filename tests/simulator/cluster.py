"""The tasks of all stage partitions, and what can happen to each."""

from types import SimpleNamespace

from evidence_ledger.connections.control import Control, Secret, SetAside
from evidence_ledger.schemas import topics
from evidence_ledger.streams.crash_loop import CrashLoopGuard
from evidence_ledger.streams.inputs import Batch
from evidence_ledger.streams.settings import StreamSettings
from evidence_ledger.streams.task import Task
from tests.simulator.broker import Changelog, Link, SimulatedTransactions, advance, finish

SECRET = Secret(b"known to the workers")


class Slot:
    """One stage partition, through all the tasks that own it in turn."""

    def __init__(self, cluster, stage, partition):
        self.stage = stage
        self.partition = partition
        self.input = cluster.broker.logs[topics.STAGE_INPUTS[stage].name, partition]
        self.changelog = Changelog(cluster.folder / str(self))
        self.changelog.path.mkdir(exist_ok=True)
        self.first_kept = 0
        self.task = None
        self.link = Link(cluster.broker)
        self.versions = {}
        """By offset, the version of the rules that last handled the record."""
        self.causes = {}
        """Of what its tasks were to set aside, by offset and item."""
        self._cluster = cluster
        self._checkpoint = None

    def __str__(self):
        return f"{self.stage}{self.partition}"

    @property
    def unread(self):
        return len(self.input) - self.task.position.offset

    def new_task(self):
        """Raises LedgerError if this version may not take the partition."""
        cluster = self._cluster
        shared = SimpleNamespace(
            settings=cluster.settings,
            partitions=cluster.partitions,
            sender=self.link,
            registry=SimpleNamespace(schemas={}),
            control=Control(SECRET, tuple(cluster.orders)),
        )
        return Task(self.stage, self.partition, self.changelog, SimulatedTransactions(), shared)

    def start(self):
        self.task = self.new_task()
        self.task.require_kept(self.first_kept)
        finish(self.task.begin(self._cluster.broker))
        self.causes |= {(order.offset, order.item): order.cause for order in self.task.position.set_aside}

    def set_aside_by_order(self):
        """The worker's disk is gone, and its count of strikes with it. An operator names the record."""
        file = self.changelog.path / "SUSPECTS"
        offset = CrashLoopGuard(file).suspect.offset
        file.unlink()
        self._cluster.orders.append(SetAside(self.stage, self.partition, offset, "set aside by an operator"))

    def process(self, most):
        start = self.task.position.offset
        records = self.input[start : start + most]
        self.versions.update({record.offset: self._cluster.rules.version for record in records})
        self.task.process(Batch(self.partition, start, start + len(records), records, 0))

    def advance_checkpoint(self):
        """Begin one, or take the one that is under way a step further. Work goes on in between."""
        self._checkpoint = self._checkpoint or self.task.checkpoint()
        if not advance(self._checkpoint):
            self._checkpoint = None

    def stop(self):
        """As on SIGTERM, or in a rebalance."""
        self.link.deliver_all()
        if self._checkpoint:
            finish(self._checkpoint)
        finish(self.task.drain())
        self.task = None
        self._checkpoint = None

    def crash(self):
        """Returns the link with the outputs that had not arrived."""
        if self._checkpoint:
            self._checkpoint.close()
        link = self.link
        self.link = Link(self._cluster.broker)
        self.task = None
        self._checkpoint = None
        return link


class Cluster:
    """Every stage on every partition."""

    def __init__(self, broker, partitions, rules, folder):
        self.broker = broker
        self.partitions = partitions
        self.rules = rules
        self.folder = folder
        self.settings = StreamSettings()
        self.orders = []
        self.slots = []
        self.add_slots(partitions)
        self.zombies = []
        """The links of fenced owners, whose outputs may still arrive."""

    def add_slots(self, partitions):
        for stage in topics.STAGE_INPUTS:
            self.slots += [Slot(self, stage, number) for number in range(len(self.of_stage(stage)), partitions)]

    def of_stage(self, stage):
        return [slot for slot in self.slots if slot.stage == stage]

    def start(self):
        for slot in self.slots:
            slot.start()

    def stop(self):
        self.zombies.clear()
        for slot in self.slots:
            slot.stop()

    def links_with_outputs(self):
        return [link for link in [*(slot.link for slot in self.slots), *self.zombies] if link.waiting]
