"""After a crash, holds the records that a stage makes again against those that are already on their topics."""

import logging
from collections.abc import Iterable
from typing import Any, Protocol

from aiokafka import TopicPartition

from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.answers import Ledgered, Mark
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.sequences import count_of
from evidence_ledger.streams.settings import StreamSettings

log = logging.getLogger(__name__)

STAGE_OUTPUTS = {
    "classify": (topics.ADMITTED, topics.REQUESTS, topics.REJECTIONS),
    "weigh": (topics.CHANGES,),
    "gate": (topics.VERDICTS, topics.OUTCOMES),
}

Published = tuple[topics.Topic, str, Ledgered, bytes]
"""As in `Outbox.records`."""


class RedoDiffers(LedgerError):
    """What a stage made again after a crash is not what it made the first time, which breaks invariant 1."""

    def __init__(self, difference: str) -> None:
        super().__init__(
            f"{difference}. Run the version that crashed, with the same libraries and settings, "
            'or see "A redo differs" in the runbook'
        )
        self.difference = difference


class Tails(Protocol):
    """Reads the ends of topic partitions."""

    async def end_offset(self, tp: TopicPartition) -> int:
        """The offset after the last record that a stage can have read."""

    async def last_records(self, tp: TopicPartition, count: int) -> list[Any]:
        """At most `count` of them, oldest first."""


class PublishedRecords:
    """The hashes of what earlier owners of a stage partition ledgered after their last checkpoint."""

    def __init__(self, settings: StreamSettings, stage: str, partition: int) -> None:
        self._settings = settings
        self._stage = stage
        self._partition = partition
        self._chains: dict[tuple[str, int], str] = {}

    async def load(self, tails: Tails, checkpointed: Iterable[Mark], accepted: dict[str, int]) -> None:
        """`accepted` has, by topic, the offset below which an override has allowed differences. It is updated."""
        saved = {mark.stream: mark.sequence for mark in checkpointed}
        for topic in STAGE_OUTPUTS[self._stage]:
            tp = TopicPartition(self._settings.topic(topic), self._partition)
            last_saved = saved.get(topic.name, 0)
            newest = _chains_in(topic, await tails.last_records(tp, 1))
            unsaved = count_of(max(newest, default=0)) - count_of(last_saved)
            if unsaved <= 0:
                continue
            records = await tails.last_records(tp, unsaved)
            records = [record for record in records if record.offset >= accepted.get(topic.name, 0)]
            for sequence, chain in _chains_in(topic, records).items():
                if sequence > last_saved:
                    self._chains[topic.name, sequence] = chain
            if records and self._settings.accepts_other_output:
                accepted[topic.name] = records[-1].offset + 1

    def without_repeats(self, records: list[Published], *, caught_up: bool) -> list[Published]:
        """The records that are not on their topics yet. Raises RedoDiffers if another has taken the number of one."""
        if not self._chains:
            return records
        new = []
        for each in records:
            topic, _, record, _ = each
            first = self._chains.pop((topic.name, record.sequence), None)
            if first == record.chain:
                continue
            if first is not None:
                self._report(topic.name, record.sequence, "came out differently")
            new.append(each)
        if caught_up and self._chains:
            self._report(*min(self._chains), "did not come out")
            self._chains.clear()
        return new

    def _report(self, stream: str, sequence: int, what: str) -> None:
        difference = (
            f"record {sequence} of {stream} partition {self._partition} was written before a crash, "
            f"and {what} when the work was done again"
        )
        if not self._settings.accepts_other_output:
            raise RedoDiffers(difference)
        log.error("%s; going on", difference)


def _chains_in(topic: topics.Topic, records: list[Any]) -> dict[int, str]:
    """Each record's hash, by its sequence number."""
    chains = {}
    for record in records:
        encoded = record.key if topic in (topics.ADMITTED, topics.REQUESTS) else record.value
        try:
            decoded = codec.decode(encoded or b"")
        except InvalidEvent:  # no stage wrote it
            continue
        if isinstance(decoded, Ledgered):
            chains[decoded.sequence] = decoded.chain
    return chains
