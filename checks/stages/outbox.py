"""Where a stage leaves its outputs."""

from typing import Literal

from evidence_ledger.checks.stages.items import Question
from evidence_ledger.schemas.answers import Answer, Ledgered
from evidence_ledger.schemas.topics import Topic

Fault = Literal["rule", "lost"]
"""A rule raised an exception, or a part of an event never came back."""
Savepoint = tuple[int, int, int, int, int, int, bool]


class Outbox:
    """What a stage has made since its driver last emptied this."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.items: list[tuple[str, int, bytes]] = []
        """Stage, partition and encoded item."""
        self.records: list[tuple[Topic, str, Ledgered, bytes]] = []
        """Topic, key, record and, for an admission, the encoded event; all for the stage's own partition number."""
        self.replies: list[tuple[str, Answer]] = []
        self.questions: list[Question] = []
        self.faults: list[Fault] = []
        self.erased = False
        """Text was erased, so deleted values must also leave the disk."""
        self.erased_tenants: list[str] = []
        """Those for whom the judge must drop what it has cached."""

    def savepoint(self) -> Savepoint:
        return (
            len(self.items),
            len(self.records),
            len(self.replies),
            len(self.questions),
            len(self.faults),
            len(self.erased_tenants),
            self.erased,
        )

    def rollback(self, savepoint: Savepoint) -> None:
        items, records, replies, questions, faults, erased_tenants, self.erased = savepoint
        del self.items[items:]
        del self.records[records:]
        del self.replies[replies:]
        del self.questions[questions:]
        del self.faults[faults:]
        del self.erased_tenants[erased_tenants:]
