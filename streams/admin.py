"""Topics are created and checked by us: Faust would take whatever it finds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from evidence_ledger.connections.kafka_clients import Admin
from evidence_ledger.connections.kafka_connect import unreachable_kafka
from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.limits import LARGEST_MESSAGE
from evidence_ledger.schemas.topics import Topic
from evidence_ledger.streams import topic_config
from evidence_ledger.streams.message_size import ledger_message_size
from evidence_ledger.streams.settings import StreamSettings
from evidence_ledger.streams.topic_config import Entry, Reported
from evidence_ledger.streams.topic_policy import TopicPolicy

Layout = dict[Topic, list[dict[str, Any]]]
"""Each topic's partitions as Kafka describes them, with `leader`, `replicas` and `isr`."""

DEFAULT_PARTITIONS = 4
DEFAULT_RETENTION_DAYS = 7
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


async def create_topics(settings: StreamSettings) -> int:
    """Create what is missing and apply the settings that are set. Returns the number of partitions."""
    async with admin_client(settings) as admin:
        existing = await _layout(admin, settings)
        partitions = _agreed_partitions(settings, existing) or DEFAULT_PARTITIONS
        for topic, described in existing.items():
            _check_replicas(settings, settings.topic(topic), len(described[0]["replicas"]))
        configs = await topic_configs(admin, settings, list(existing))
        replicas = settings.replication_factor or min(3, len((await admin.describe_cluster())["brokers"]))
        policy = TopicPolicy(admin, settings, replicas)
        agreed_bytes = _agreed_message_bytes(settings, configs)
        message_bytes = agreed_bytes or await policy.largest_message()
        setup = _TopicSetup(admin, settings, policy, message_bytes)
        await setup.create([topic for topic in topics.TOPICS if topic not in existing], partitions, replicas)
        for topic, reported in configs.items():
            await setup.reconfigure(topic, reported)
        await _check_patiently(admin, settings)
    is_guess = bool(existing) and not agreed_bytes  # the broker does not tell what the topics were given
    if settings.max_message_bytes or (message_bytes != LARGEST_MESSAGE.total and not is_guess):
        await ledger_message_size(settings, partitions, message_bytes)
    return partitions


async def _check_patiently(admin: Any, settings: StreamSettings) -> None:
    """A change takes a moment to reach every broker."""
    for _ in range(100):
        with suppress(LedgerError):
            await _check(admin, settings)
            return
        await asyncio.sleep(0.1)
    await _check(admin, settings)


def _agreed_message_bytes(settings: StreamSettings, configs: dict[Topic, Reported]) -> int | None:
    present = topic_config.message_bytes_of(configs)
    if settings.max_message_bytes and settings.max_message_bytes < (present or 0):
        raise LedgerError(
            f"EVIDENCE_MAX_MESSAGE_BYTES is {settings.max_message_bytes}, but the topics take {present}. It can only "
            "be raised, because their records and the stages' state may be of the larger size"
        )
    return settings.max_message_bytes or present


class _TopicSetup:
    """Makes and changes topics, within what the cluster allows."""

    def __init__(self, admin: Any, settings: StreamSettings, policy: TopicPolicy, message_bytes: int) -> None:
        self._admin = admin
        self._settings = settings
        self._policy = policy
        self._message_bytes = message_bytes

    async def create(self, missing: list[Topic], partitions: int, replicas: int) -> None:
        if not missing:
            return
        settings = self._settings
        _check_replicas(settings, settings.topic(missing[0]), replicas)
        in_sync = settings.min_insync_replicas or (2 if replicas >= 3 else 1)
        days = settings.retention_days or DEFAULT_RETENTION_DAYS
        wanted = []
        for topic in missing:
            config = await self._policy.allowed(topic_config.preferred_config(topic, days, in_sync))
            config |= topic_config.required_config(topic, self._message_bytes)
            count = topics.REPLY_PARTITIONS if topic is topics.REPLIES else partitions
            wanted.append(NewTopic(settings.topic(topic), count, replicas, topic_configs=config))
        for name, code, message in (await self._admin.create_topics(wanted)).topic_errors:
            if code and for_code(code) is not TopicAlreadyExistsError:
                raise LedgerError(f"Kafka refused to create the topic {name}: {message}")

    async def reconfigure(self, topic: Topic, reported: Reported) -> None:
        settings = self._settings
        preferred = topic_config.preferred_config(topic, settings.retention_days, settings.min_insync_replicas)
        required = topic_config.required_config(topic, self._message_bytes)
        changes = await self._policy.allowed(topic_config.differences(reported, preferred))
        if not changes and not topic_config.differences(reported, required):
            return
        # This request replaces the topic's whole configuration, so it must repeat what others have set.
        kept = {name: entry.value for name, entry in reported.items() if entry.is_set_for_topic}
        resource = ConfigResource(ConfigResourceType.TOPIC, settings.topic(topic), kept | changes | required)
        for code, message, _, name in (await self._admin.alter_configs([resource]))[0].resources:
            if code:
                raise LedgerError(f"Kafka refused to configure the topic {name}: {message}")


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


async def check_topics(settings: StreamSettings) -> int:
    """Raises LedgerError unless every topic is as the guarantees need it. Returns the number of partitions."""
    async with admin_client(settings) as admin:
        return await _check(admin, settings)


async def _check(admin: Any, settings: StreamSettings) -> int:
    existing = await require_topics(admin, settings)
    configs = await topic_configs(admin, settings, list(existing))
    message_bytes = _agreed_message_bytes(settings, configs) or LARGEST_MESSAGE.total
    for topic, reported in configs.items():
        for name, value in topic_config.unsafe_settings(topic, reported, message_bytes).items():
            found = f"the topic {settings.topic(topic)} has {name}={reported[name].value}"
            raise LedgerError(f"{found}, but needs {value}; run `evidence migrate`")
    return _agreed_partitions(settings, existing) or DEFAULT_PARTITIONS


async def tombstone_seconds(settings: StreamSettings) -> float:
    """How long every changelog keeps a deletion. A local store that is older cannot catch up."""
    async with admin_client(settings) as admin:
        configs = await topic_configs(admin, settings, list(topics.CHANGELOGS.values()))
    return min(map(topic_config.tombstone_seconds, configs.values()))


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
                f"the topic {name} has {count} partitions, not {expected}. The count decides which partition holds "
                "each run and each claim, so only `evidence repartition` can raise it. If that was cut short, run it "
                "again; if it has ended, correct EVIDENCE_PARTITIONS"
            )
    return expected


async def _layout(admin: Any, settings: StreamSettings) -> Layout:
    # Listing first, because asking about a topic by name may make the broker create it with its own defaults.
    names = set(await admin.list_topics())
    ours = {settings.topic(topic): topic for topic in topics.TOPICS if settings.topic(topic) in names}
    described = await admin.describe_topics(list(ours)) if ours else []
    return {ours[each["topic"]]: each["partitions"] for each in described if each["partitions"]}


async def topic_configs(admin: Any, settings: StreamSettings, which: list[Topic]) -> dict[Topic, Reported]:
    if not which:
        return {}
    by_name = {settings.topic(topic): topic for topic in which}
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in by_name]
    configs: dict[Topic, Reported] = {}
    for response in await admin.describe_configs(resources):
        for code, message, _, name, entries in response.resources:
            if code:
                raise LedgerError(f"Kafka refused to describe the topic {name}: {message}")
            configs[by_name[name]] = {
                setting: Entry(value, source == _SET_FOR_THIS_TOPIC)
                for setting, value, _, source, *_ in entries
                if value is not None
            }
    return configs
