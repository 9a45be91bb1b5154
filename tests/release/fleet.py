"""The stages on several partitions, in made-up time, with a hash of all that they ledger and reply."""

from datetime import timedelta
from hashlib import sha256

from benchmarks.speed.workloads import START
from evidence_ledger.app.judges import Judges
from evidence_ledger.checks.stages.items import Entry
from evidence_ledger.checks.stages.pipeline import Pipeline
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.json_form import read_attempt, read_line
from evidence_ledger.schemas.requests import Request
from evidence_ledger.schemas.times import to_micros
from tests.support.judge import ScriptedJudge

PARTITIONS = 3


class Fleet:
    """Sends events and returns their answers. With `save_every`, the state goes to disk after so many events."""

    def __init__(self, save_every=None):
        self.tenant = "default"
        self.hash = sha256()
        self.records = []
        self._save_every = save_every
        self._now = START
        self._sent = 0
        self._judges = Judges(ScriptedJudge())
        self._stores = []
        self._pipeline = Pipeline(self._new_state, PARTITIONS)

    def attempt(self, run_id, step_id, *claims, **fields):
        event = {"run_id": run_id, "step_id": step_id, "claims": list(claims), **fields}
        return self.send(codec.encode(read_attempt(event, self.tenant)))

    def request(self, kind, **fields):
        fields = {"tenant": self.tenant, "request_id": f"request-{self._sent}", **fields}
        return self.send(codec.encode(Request(kind=kind, **fields)))

    def line(self, text):
        return self.send(codec.encode(read_line(text.encode(), self.tenant)))

    def wait(self, time):
        self._now += time

    def send(self, value):
        outbox = self._pipeline.outbox
        self._enter(value, "caller")
        while outbox.questions:
            [scores] = self._judges.answer([outbox.questions.pop(0)])
            self._enter(codec.encode(scores), None)
        for topic, key, record, event in outbox.records:
            self.hash.update(f"{topic.name} {key}".encode() + codec.encode(record) + event)
            self.records.append((record, event))
        [(_, answer)] = outbox.replies
        self.hash.update(codec.encode(answer))
        outbox.clear()
        if self._save_every and self._sent % self._save_every == 0:
            self._save()
        return answer

    def _enter(self, value, reply_to):
        """On each partition in turn, as from a producer that partitions in its own way."""
        self._sent += 1
        self.wait(timedelta(milliseconds=1))
        entry = Entry(to_micros(self._now), value, f"event {self._sent}", reply_to)
        self._pipeline.run("classify", self._sent % PARTITIONS, entry)

    def _new_state(self, _stage, _partition):
        disk = MemoryDisk()
        state = State(disk)
        self._stores.append((state, disk))
        return state

    def _save(self):
        for state, disk in self._stores:
            disk.write(state.take_changes())
            state.changes_stored()
