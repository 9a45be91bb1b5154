"""The three stages on RocksDB, with the CPU time that each takes."""

import time
from collections import Counter, deque
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.bounds.shapes import POLICY, Event
from evidence_ledger.checks.stages.items import AnyItem, Entry, decode_item
from evidence_ledger.checks.stages.pipeline import STAGES, Pipeline
from evidence_ledger.checks.stages.state import State
from evidence_ledger.checks.stages.wire import kafka_record
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.answers import Answer, Outcome
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.requests import Request
from evidence_ledger.streams import disk


class Cost(NamedTuple):
    """What one event took."""

    size: int
    seconds: Counter[str]
    """By stage."""
    longest_item: float
    charged: int
    answer: Answer

    @property
    def held(self) -> float:
        """For how long it kept other events from a stage. They pass between the pieces of an erasure."""
        if isinstance(self.answer, Outcome) and self.answer.kind == "erase_source":
            return self.longest_item
        return max(self.seconds.values())


class Rig:
    """One partition of each stage, so that all of an event's work falls on it."""

    def __init__(self, folder: Path) -> None:
        self._now = 1_800_000_000_000_000
        self._rocks = disk.open_database(folder)
        self._states = {name: State(disk.RocksDisk(self._rocks, name.encode())) for name in STAGES}
        self._pipeline = Pipeline(lambda name, _: self._states[name])
        self._classify = self._pipeline.stages["classify", 0]
        self.send(Request(request_id="policy", kind="policy", text=POLICY))

    def close(self) -> None:
        self._rocks.close()

    def prepare(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, timedelta):
                self._now += event // timedelta(microseconds=1)
            else:
                self.send(event)

    def send(self, event: Event) -> Cost:
        if isinstance(event, dict):
            value = codec.encode(read_attempt(event))
        else:
            value = codec.encode(event)
        outbox = self._pipeline.outbox
        seconds: Counter[str] = Counter()
        longest_item = 0.0
        queue: deque[tuple[str, AnyItem]] = deque([("classify", Entry(self._now, value, "", "caller"))])
        while queue:
            stage, item = queue.popleft()
            began = time.process_time()
            self._pipeline.stages[stage, 0].handle(item)
            for _, key, record, encoded in outbox.records:
                kafka_record(key, record, encoded)
            taken = time.process_time() - began
            seconds[stage] += taken
            longest_item = max(longest_item, taken)
            for receiver, _, encoded in outbox.items:
                began = time.process_time()
                queue.append((receiver, decode_item(encoded)))
                seconds[receiver] += time.process_time() - began
            outbox.items.clear()
            outbox.records.clear()
        [(_, answer)] = outbox.replies
        outbox.clear()
        self._checkpoint()
        return Cost(len(value), seconds, longest_item, self._classify.meter.spent, answer)

    def _checkpoint(self) -> None:
        for name, state in self._states.items():
            disk.write(self._rocks, {name.encode() + key: value for key, value in state.take_changes().items()})
            state.changes_stored()
