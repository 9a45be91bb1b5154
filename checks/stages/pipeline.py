"""The three stages joined by a queue in place of Kafka, for the in-process engine and for replay."""

from collections import deque
from collections.abc import Callable

from evidence_ledger.checks.stages.classify.stage import Classify
from evidence_ledger.checks.stages.gate.stage import Gate
from evidence_ledger.checks.stages.items import AnyItem, decode_item
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.state import State
from evidence_ledger.checks.stages.weigh.stage import Weigh

STAGES: dict[str, type[Stage]] = {stage.name: stage for stage in (Classify, Weigh, Gate)}


class Pipeline:
    """Every stage on every partition, with one outbox."""

    def __init__(self, state_of: Callable[[str, int], State], partitions: int = 1) -> None:
        self.outbox = Outbox()
        self.stages = {
            (name, partition): kind(state_of(name, partition), partition, partitions, self.outbox)
            for name, kind in STAGES.items()
            for partition in range(partitions)
        }

    def run(self, stage: str, partition: int, item: AnyItem) -> None:
        """Handle an item and all that follows from it. Records and replies gather in the outbox."""
        self.stages[stage, partition].upgrade(item.at)
        self._deliver()
        self.stages[stage, partition].handle(item)
        self._deliver()

    def _deliver(self) -> None:
        queue: deque[tuple[str, int, bytes]] = deque()
        while queue or self.outbox.items:
            queue += self.outbox.items
            self.outbox.items.clear()
            stage, partition, encoded = queue.popleft()
            self.stages[stage, partition].handle(decode_item(encoded))
