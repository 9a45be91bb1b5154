"""Topics are created and checked by us: Faust would take whatever it finds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from evidence_ledger.connections.kafka_clients import Admin
from evidence_ledger.connections.kafka_connect import unreachable_kafka
from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.topics import Topic
from evidence_ledger.streams.settings import StreamSettings

Layout = dict[Topic, list[dict[str, Any]]]
"""Each topic's partitions as Kafka describes them, with `leader`, `replicas` and `isr`."""

DEFAULT_PARTITIONS = 4
DEFAULT_RETENTION_DAYS = 7
_MINUTE_MS = 60_000
_DAY_MS = 1_440 * _MINUTE_MS
TOMBSTONE_DAYS = 7
"""How long a changelog keeps a deletion; a local store that is older cannot catch up, and is rebuilt."""
_SET_FOR_THIS_TOPIC = 1
_CONNECT_SECONDS = 10


@asynccontextmanager
async def admin_client(settings: KafkaSettings) -> AsyncIterator[Any]:
    admin = Admin(settings)
    try:
        await asyncio.wait_for(admin.start(), _CONNECT_SECONDS)
        yield admin
    except (KafkaError, OSError) as error:
        raise unreachable_kafka(settings, error) from None
    finally:
        await admin.close()


def required_config(topic: Topic) -> dict[str, str]:
    """What the guarantees rest on."""
    config = {
        "cleanup.policy": "compact" if topic.keeps == "latest" else "delete",
        "max.message.bytes": str(topic.max_record_bytes),
        "unclean.leader.election.enable": "false",
        "message.timestamp.type": "LogAppendTime",
    }
    if topic.keeps == "latest":
        config["delete.retention.ms"] = str(TOMBSTONE_DAYS * _DAY_MS)
    return config


def _chosen_config(topic: Topic, retention_days: float | None, min_insync: int | None) -> dict[str, str]:
    config = {"min.insync.replicas": str(min_insync)} if min_insync else {}
    if topic.keeps == "latest":  # erased text leaves a changelog when compaction reaches it
        return config | {"segment.bytes": str(128 * 2**20), "max.compaction.lag.ms": str(_DAY_MS)}
    if topic.keeps == "minutes":
        return config | {"retention.ms": str(10 * _MINUTE_MS), "segment.ms": str(10 * _MINUTE_MS)}
    if retention_days:
        retention = round(retention_days * _DAY_MS)
        config |= {"retention.ms": str(retention), "segment.ms": str(max(_MINUTE_MS, min(retention, _DAY_MS)))}
    return config


async def create_topics(settings: StreamSettings) -> int:
    """Create what is missing and apply the settings that are set. Returns the number of partitions."""
    async with admin_client(settings) as admin:
        existing = await _layout(admin, settings)
        partitions = _agreed_partitions(settings, existing) or DEFAULT_PARTITIONS
        for topic, described in existing.items():
            _check_replicas(settings, settings.topic(topic), len(described[0]["replicas"]))
        await _create(admin, settings, [topic for topic in topics.TOPICS if topic not in existing], partitions)
        await _reconfigure(admin, settings, list(existing))
        for _ in range(150):  # a new topic takes a moment to reach every broker
            if len(await _layout(admin, settings)) == len(topics.TOPICS):
                break
            await asyncio.sleep(0.1)
    return await check_topics(settings)


async def _create(admin: Any, settings: StreamSettings, missing: list[Topic], partitions: int) -> None:
    if not missing:
        return
    replicas = settings.replication_factor or min(3, len((await admin.describe_cluster())["brokers"]))
    _check_replicas(settings, settings.topic(missing[0]), replicas)
    in_sync = settings.min_insync_replicas or (2 if replicas >= 3 else 1)
    days = settings.retention_days or DEFAULT_RETENTION_DAYS
    wanted = [
        NewTopic(
            settings.topic(topic),
            topics.REPLY_PARTITIONS if topic is topics.REPLIES else partitions,
            replicas,
            topic_configs=required_config(topic) | _chosen_config(topic, days, in_sync),
        )
        for topic in missing
    ]
    for name, code, message in (await admin.create_topics(wanted)).topic_errors:
        if code and for_code(code) is not TopicAlreadyExistsError:
            raise LedgerError(f"Kafka refused to create the topic {name}: {message}")


def _check_replicas(settings: StreamSettings, name: str, replicas: int) -> None:
    if settings.replication_factor not in (None, replicas):
        raise LedgerError(
            f"EVIDENCE_REPLICATION_FACTOR is {settings.replication_factor}, but the topic {name} has {replicas}. "
            "Only Kafka's kafka-reassign-partitions can change that for a topic that exists"
        )
    if (settings.min_insync_replicas or 1) > replicas:
        raise LedgerError(
            f"EVIDENCE_MIN_INSYNC_REPLICAS is {settings.min_insync_replicas}, but the replication factor of {name} is "
            f"{replicas}, so no write could be confirmed"
        )


async def _reconfigure(admin: Any, settings: StreamSettings, existing: list[Topic]) -> None:
    for topic, entries in (await topic_configs(admin, settings, existing)).items():
        wanted = required_config(topic) | _chosen_config(topic, settings.retention_days, settings.min_insync_replicas)
        if any(entries[name][0] != value for name, value in wanted.items()):
            # This request replaces the topic's whole configuration, so it must repeat what others have set.
            kept = {name: value for name, (value, source) in entries.items() if source == _SET_FOR_THIS_TOPIC}
            resource = ConfigResource(ConfigResourceType.TOPIC, settings.topic(topic), kept | wanted)
            for code, message, _, name in (await admin.alter_configs([resource]))[0].resources:
                if code:
                    raise LedgerError(f"Kafka refused to configure the topic {name}: {message}")


async def check_topics(settings: StreamSettings) -> int:
    """Raises LedgerError unless every topic is as the guarantees need it. Returns the number of partitions."""
    async with admin_client(settings) as admin:
        existing = await require_topics(admin, settings)
        for topic, entries in (await topic_configs(admin, settings, list(existing))).items():
            for name, value in required_config(topic).items():
                if entries[name][0] != value:
                    found = f"the topic {settings.topic(topic)} has {name}={entries[name][0]}"
                    raise LedgerError(f"{found}, but needs {value}; run `evidence migrate`")
        return _agreed_partitions(settings, existing) or 0


async def require_topics(admin: Any, settings: StreamSettings) -> Layout:
    existing = await _layout(admin, settings)
    missing = [settings.topic(topic) for topic in topics.TOPICS if topic not in existing]
    if missing:
        raise LedgerError(f"the topic {missing[0]} does not exist; run `evidence migrate`")
    return existing


def _agreed_partitions(settings: StreamSettings, existing: Layout) -> int | None:
    counts = {settings.topic(topic): len(each) for topic, each in existing.items() if topic is not topics.REPLIES}
    expected = settings.partitions or min(counts.values(), default=None)
    for name, count in counts.items():
        if count != expected:
            raise LedgerError(
                f"the topic {name} has {count} partitions, not {expected}. The count is fixed when a deployment is "
                "made, because it decides which partition holds each run and each claim"
            )
    return expected


async def _layout(admin: Any, settings: StreamSettings) -> Layout:
    # Listing first, because asking about a topic by name may make the broker create it with its own defaults.
    names = set(await admin.list_topics())
    ours = {settings.topic(topic): topic for topic in topics.TOPICS if settings.topic(topic) in names}
    described = await admin.describe_topics(list(ours)) if ours else []
    return {ours[each["topic"]]: each["partitions"] for each in described if each["partitions"]}


async def topic_configs(
    admin: Any, settings: StreamSettings, which: list[Topic]
) -> dict[Topic, dict[str, tuple[str, int]]]:
    """For each setting, its value and where that comes from."""
    if not which:
        return {}
    by_name = {settings.topic(topic): topic for topic in which}
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in by_name]
    configs = {}
    for response in await admin.describe_configs(resources):
        for code, message, _, name, entries in response.resources:
            if code:
                raise LedgerError(f"Kafka refused to describe the topic {name}: {message}")
            configs[by_name[name]] = {entry[0]: (entry[1], entry[3]) for entry in entries}
    return configs
