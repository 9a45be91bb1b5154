"""What the broker knows of each stage: its offsets, its owners and its unread records. It joins no group."""

import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from aiokafka import TopicPartition
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment
from aiokafka.errors import for_code

from evidence_ledger.connections.kafka_clients import Consumer
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.topics import Topic
from evidence_ledger.streams.admin import admin_client, require_topics, topic_configs
from evidence_ledger.streams.lag.progress import LagSample, Source
from evidence_ledger.streams.settings import StreamSettings
from evidence_ledger.streams.topic_config import number_in

_REBALANCING = ("PreparingRebalance", "CompletingRebalance")
_LAYOUT_SECONDS = 60


class _Input(NamedTuple):
    """A topic, with the stage and the consumer group that read it."""

    stage: str
    group: str
    topic: Topic


class _Group(NamedTuple):
    """A consumer group, as its coordinator describes it."""

    committed: dict[TopicPartition, int]
    owners: dict[TopicPartition, str]
    rebalancing: bool


def _inputs(settings: StreamSettings) -> list[_Input]:
    return [
        *(_Input(stage, settings.stage_group, topic) for stage, topic in topics.STAGE_INPUTS.items()),
        *(_Input("sink", settings.sink_group, topic) for topic in topics.LEDGERED),
        _Input("judge", settings.judge_group, topics.QUESTIONS),
    ]


@asynccontextmanager
async def open_probe(settings: StreamSettings) -> AsyncIterator["Probe"]:
    async with admin_client(settings) as admin:
        consumer = Consumer(
            settings,
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            fetch_max_wait_ms=20,
            max_partition_fetch_bytes=64 * 1024,
            fetch_max_bytes=8 * 2**20,
        )
        try:
            await consumer.start()
            yield Probe(settings, admin, consumer)
        finally:
            await consumer.stop()


class Probe:
    """Asks the broker for one sample of every stage's input, and reads unread records."""

    def __init__(self, settings: StreamSettings, admin: Any, consumer: Any) -> None:
        self._settings = settings
        self._admin = admin
        self._consumer = consumer
        self._partitions: dict[TopicPartition, _Input] = {}
        self._retention: dict[Topic, float | None] = {}
        self._layout_expires = 0.0

    async def read(self) -> dict[Source, LagSample]:
        await self._refresh_layout()
        # Offsets before ends, or a reader could seem to be ahead of its topic.
        groups = {name: await self._group(name) for name in {each.group for each in self._partitions.values()}}
        firsts = await self._consumer.beginning_offsets(list(self._partitions))
        ends = await self._consumer.end_offsets(list(self._partitions))
        # A group that never committed has all that is kept before it.
        committed = {tp: groups[each.group].committed.get(tp, firsts[tp]) for tp, each in self._partitions.items()}
        unread = {tp: range(max(committed[tp], firsts[tp]), ends[tp]) for tp in self._partitions}
        oldest = {(each.topic, each.partition): each async for each in self.records(unread, most_each=1)}
        now = time.time()
        samples = {}
        for tp, (stage, name, topic) in self._partitions.items():
            record = oldest.get(tp)  # there is none if only a transaction's marker or aborted records are left
            samples[Source(stage, tp.topic, tp.partition)] = LagSample(
                committed=committed[tp],
                end=ends[tp],
                records=ends[tp] - record.offset if record else 0,
                seconds=max(0.0, now - record.timestamp / 1000) if record else 0.0,
                owner=groups[name].owners.get(tp),
                rebalancing=groups[name].rebalancing,
                retention_seconds=self._retention[topic],
                lost=max(0, firsts[tp] - committed[tp]),
            )
        return _without_unused_judge(samples)

    async def _refresh_layout(self) -> None:
        if time.monotonic() < self._layout_expires:
            return
        inputs = _inputs(self._settings)
        layout = await require_topics(self._admin, self._settings)
        self._partitions = {
            TopicPartition(self._settings.topic(each.topic), number): each
            for each in inputs
            for number in range(len(layout[each.topic]))
        }
        configs = await topic_configs(self._admin, self._settings, [each.topic for each in inputs])
        for topic, entries in configs.items():
            milliseconds = number_in(entries, "retention.ms", -1)
            self._retention[topic] = None if milliseconds < 0 else milliseconds / 1000
        self._layout_expires = time.monotonic() + _LAYOUT_SECONDS

    async def _group(self, name: str) -> _Group:
        coordinator = await self._admin.find_coordinator(name)
        (response,) = await self._admin.describe_consumer_groups([name], coordinator)
        code, _, state, _, _, members, *_ = response.groups[0]
        if code:  # such as a coordinator that is still loading, whose offsets would seem never to have been committed
            raise for_code(code)(name)
        offsets = await self._admin.list_consumer_group_offsets(name, coordinator)
        # Faust keeps its own notes in an assignment's user data, but lists the partitions as every consumer does.
        owners = {
            tp: client_id
            for _, client_id, _, _, assignment in members
            if assignment
            for tp in ConsumerProtocolMemberAssignment.decode(assignment).partitions()
        }
        committed = {tp: each.offset for tp, each in offsets.items() if each.offset >= 0}
        return _Group(committed, owners, state in _REBALANCING)

    async def records(self, offsets: Mapping[TopicPartition, range], most_each: int) -> AsyncGenerator[Any, None]:
        """The first committed records within each partition's range."""
        wanted = {tp: most_each for tp, span in offsets.items() if span}
        if not wanted:
            return
        self._consumer.assign(list(wanted))
        try:
            for tp in wanted:
                self._consumer.seek(tp, offsets[tp].start)
            while wanted:
                fetched = await self._consumer.getmany(*wanted, timeout_ms=20, max_records=max(wanted.values()))
                for tp in list(wanted):
                    in_range = [each for each in fetched.get(tp, ()) if each.offset in offsets[tp]]
                    for record in in_range[: wanted[tp]]:
                        wanted[tp] -= 1
                        yield record
                    if not wanted[tp] or await self._consumer.position(tp) >= offsets[tp].stop:
                        del wanted[tp]
                        self._consumer.pause(tp)
        finally:
            self._consumer.unsubscribe()


def _without_unused_judge(samples: dict[Source, LagSample]) -> dict[Source, LagSample]:
    if any(sample.end or sample.owner for source, sample in samples.items() if source.stage == "judge"):
        return samples
    return {source: sample for source, sample in samples.items() if source.stage != "judge"}
