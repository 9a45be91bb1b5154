"""The stages on several partitions, with every item between them in the test's hands."""

from evidence_ledger.checks.stages.items import Entry, decode_item
from evidence_ledger.checks.stages.pipeline import Pipeline
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.requests import Request
from tests.support.events import unique


def request(kind, **fields):
    return Request(**{"request_id": unique(), "kind": kind, **fields})


class Stages:
    """With `checkpoints`, the state goes to disk after every item."""

    def __init__(self, partitions=1, checkpoints=False):
        self.now = 1_800_000_000_000_000
        self.partitions = partitions
        self.queue = []
        self._checkpoints = checkpoints
        self.disks = {}
        self.restart()

    def restart(self):
        self.pipeline = Pipeline(lambda *task: State(self.disks.setdefault(task, MemoryDisk())), self.partitions)
        self.outbox = self.pipeline.outbox

    def checkpoint(self):
        for task, stage in self.pipeline.stages.items():
            self.disks[task].write(stage.state.take_changes())
            stage.state.changes_stored()

    def enter(self, event):
        """CLASSIFY takes the event, and what it sends waits in `queue`. Returns a name for `answer`."""
        if isinstance(event, dict):
            event = read_attempt(event)
        self.now += 1000
        reply_to = unique()
        home = topics.partition_of(topics.entry_key(event), self.partitions)
        self._handle("classify", home, Entry(self.now, codec.encode(event), "", reply_to))
        return reply_to

    def deliver(self, wanted=lambda stage, partition, item: True):
        while (sent := next((each for each in self.queue if wanted(*each)), None)) is not None:
            self.queue.remove(sent)
            self._handle(*sent)

    def answer(self, reply_to):
        return dict(self.outbox.replies).get(reply_to)

    def send(self, event):
        reply_to = self.enter(event)
        self.deliver()
        return self.answer(reply_to)

    def withheld(self, *claim_ids):
        return [standing.withheld for standing in self.send(request("context", claims=list(claim_ids))).standings]

    def _handle(self, stage, partition, item):
        self.pipeline.stages[stage, partition].handle(item)
        self._pass_on()

    def _pass_on(self):
        self.queue += [(name, number, decode_item(encoded)) for name, number, encoded in self.outbox.items]
        self.outbox.items.clear()
        if self._checkpoints:
            self.checkpoint()
