"""Where a stage leaves its outputs."""

from typing import Literal

from evidence_ledger.checks.stages.items import Question, encode_item
from evidence_ledger.schemas.answers import Answer, Ledgered
from evidence_ledger.schemas.limits import over_limit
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

    def check_sizes(self, savepoint: Savepoint, largest: int) -> None:
        """Raises InvalidEvent if Kafka would refuse one of the outputs since the savepoint."""
        items, records, replies, questions, *_ = savepoint
        for _, _, item in self.items[items:]:
            if len(item) > largest:
                raise over_limit("what one stage would tell the next of the event", len(item), largest, "bytes")
        # MessagePack spells out the names of fields, so it takes more bytes than Avro, and much less time.
        outputs: dict[int, object] = {id(record): record for _, _, record, _ in self.records[records:]}
        for _, answer in self.replies[replies:]:
            outputs[id(answer)] = answer
        for output in (*outputs.values(), *self.questions[questions:]):
            size = len(encode_item(output))
            if size > largest:
                raise over_limit(f"the event's {type(output).__name__}", size, largest, "bytes")

    def rollback(self, savepoint: Savepoint) -> None:
        items, records, replies, questions, faults, erased_tenants, self.erased = savepoint
        del self.items[items:]
        del self.records[records:]
        del self.replies[replies:]
        del self.questions[questions:]
        del self.faults[faults:]
        del self.erased_tenants[erased_tenants:]
