"""Who fills the backlog: the tenants, agents, runs and subjects of unread records."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, suppress
from typing import Any

import msgspec
from aiokafka import TopicPartition

from evidence_ledger.checks.stages.items import AnyItem, Assertion, Entry, decode_item
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.connections.kafka_connect import kafka_deadline
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.limits import MAX_CLAIMS, InvalidEvent
from evidence_ledger.streams.lag.probe import Probe, open_probe
from evidence_ledger.streams.packets import decode_packet
from evidence_ledger.streams.registry import Registry
from evidence_ledger.streams.settings import StreamSettings

KINDS = ("tenant", "agent", "run", "subject")
Names = Iterator[tuple[str, str | None]]
"""A kind, and a name if the event has one."""

_MOST_RECORDS = {"classify": 10_000, "weigh": 400, "gate": 400, "sink": 10_000}
"""A record of WEIGH or GATE is a packet of many items. The judge's questions are not looked into."""
_SLICES = 8
_SECONDS_FOR_A_STAGE = 15
_SECONDS_IN_ALL = (len(_MOST_RECORDS) + 1) * _SECONDS_FOR_A_STAGE
_REGISTRY_SECONDS = 5


class Backlog:
    """One stage's backlog, or an even sample of it."""

    def __init__(self, stage: str) -> None:
        self.stage = stage
        self.events = 0
        self.counts: dict[str, Counter[str]] = {kind: Counter() for kind in KINDS}
        """How many of the events have each name."""

    def add(self, names: Names) -> None:
        self.events += 1
        for kind, name in set(names):
            if name:
                self.counts[kind][name] += 1


async def survey_backlog(settings: StreamSettings) -> list[Backlog]:
    """For each stage that has one."""
    registry = Registry(settings.schema_registry)
    backlogs = []
    async with kafka_deadline(settings, _SECONDS_IN_ALL), open_probe(settings) as probe:
        samples = await probe.read()
        for stage, most in _MOST_RECORDS.items():
            unread = {
                TopicPartition(source.topic, source.partition): range(sample.end - sample.records, sample.end)
                for source, sample in samples.items()
                if source.stage == stage and sample.records
            }
            if unread:
                backlogs.append(await _survey(stage, _sample(probe, unread, most), registry))
    return backlogs


async def _survey(stage: str, records: AsyncIterator[Any], registry: Registry) -> Backlog:
    backlog = Backlog(stage)
    async for record in records:
        for item in _items(stage, record):
            if isinstance(item, Entry):
                await look_up_briefly(item.value, registry)
                backlog.add(_names_in_event(item.value, registry))
            else:
                backlog.add(_names_in_item(item))
    return backlog


async def _sample(probe: Probe, unread: dict[TopicPartition, range], most: int) -> AsyncIterator[Any]:
    """The same share of every partition, from places spread over its backlog."""
    share = min(1.0, most / sum(map(len, unread.values())))
    slices = 1 if share == 1 else _SLICES
    deadline = time.monotonic() + _SECONDS_FOR_A_STAGE
    for number in range(slices):
        parts = {
            tp: span[len(span) * number // slices : len(span) * (number + 1) // slices] for tp, span in unread.items()
        }
        heads = {tp: part[: math.ceil(len(part) * share)] for tp, part in parts.items()}
        async with aclosing(probe.records(heads, most_each=most)) as records:
            async for record in records:
                yield record
                if time.monotonic() > deadline:
                    return


def _items(stage: str, record: Any) -> list[AnyItem]:
    if stage in ("weigh", "gate") or topics.PACKET_HEADER in dict(record.headers):
        with suppress(msgspec.DecodeError):
            return [decode_item(item) for item in decode_packet(record.value or b"").items]
    return [Entry(0, record.value or b"")]


async def look_up_briefly(value: bytes, registry: Registry) -> None:
    """A worker waits for the registry for ever. A command notes that the schema is unusable, and goes on."""
    schema_id = codec.registry_id(value)
    if schema_id is not None and schema_id not in registry.schemas:
        try:
            await asyncio.wait_for(registry.look_up([value]), _REGISTRY_SECONDS)
        except TimeoutError:
            registry.schemas[schema_id] = "the schema registry does not answer; check EVIDENCE_SCHEMA_REGISTRY"


def _names_in_event(value: bytes, registry: Registry) -> Names:
    try:
        event = codec.decode(value, registry.schemas)
    except InvalidEvent:
        return
    yield "tenant", getattr(event, "tenant", None)
    yield "run", getattr(event, "run_id", None)
    if isinstance(event, Attempt):
        yield "agent", event.agent
        for claim in event.claims[:MAX_CLAIMS]:
            yield "subject", claim.subject or read_statement(claim.text, None, None, None).subject


def _names_in_item(item: AnyItem) -> Names:
    tenant, run, *_ = getattr(item, "event_key", b"\0").decode(errors="replace").split("\0")
    yield "tenant", tenant
    yield "run", run
    if isinstance(item, Assertion):
        yield "subject", item.wording.subject or item.wording.subject_key
