"""The settings of each topic: those that the guarantees need, and those that a managed cluster may keep to itself."""

from collections.abc import Mapping
from typing import NamedTuple

from evidence_ledger.schemas.limits import LARGEST_MESSAGE, SMALLEST_MESSAGE
from evidence_ledger.schemas.topics import Topic

MAX_MESSAGE_BYTES = "max.message.bytes"
USUAL_MESSAGE_SIZES = (*(LARGEST_MESSAGE.total >> halvings for halvings in range(6)), SMALLEST_MESSAGE.total)
"""Largest first."""

_MINUTE_MS = 60_000
_DAY_MS = 1_440 * _MINUTE_MS
_TOMBSTONE_RETENTION = "delete.retention.ms"
_UNCLEAN_ELECTION = "unclean.leader.election.enable"


class Entry(NamedTuple):
    """One setting, as a broker reports it."""

    value: str
    is_set_for_topic: bool


Reported = Mapping[str, Entry]
"""A topic's settings. A managed cluster leaves out those that it does not offer."""


def required_config(topic: Topic, message_bytes: int) -> dict[str, str]:
    """A cluster that refuses one of these cannot hold a ledger."""
    return {
        "cleanup.policy": "compact" if topic.keeps == "latest" else "delete",
        MAX_MESSAGE_BYTES: str(min(topic.max_record_bytes, message_bytes)),
        "message.timestamp.type": "LogAppendTime",
    }


def preferred_config(topic: Topic, retention_days: float | None, min_insync: int | None) -> dict[str, str]:
    """Where a cluster refuses one of these, its own value stands."""
    config = {_UNCLEAN_ELECTION: "false"}
    if min_insync:
        config["min.insync.replicas"] = str(min_insync)
    if topic.keeps == "latest":
        config[_TOMBSTONE_RETENTION] = str(7 * _DAY_MS)
        # Erased text leaves a changelog when compaction reaches it.
        config |= {"segment.bytes": str(128 * 2**20), "max.compaction.lag.ms": str(_DAY_MS)}
    elif topic.keeps == "minutes":
        config |= {"retention.ms": str(10 * _MINUTE_MS), "segment.ms": str(10 * _MINUTE_MS)}
    elif retention_days:
        retention = round(retention_days * _DAY_MS)
        config |= {"retention.ms": str(retention), "segment.ms": str(max(_MINUTE_MS, min(retention, _DAY_MS)))}
    return config


def differences(reported: Reported, wanted: Mapping[str, str]) -> dict[str, str]:
    """The wanted values that the broker contradicts."""
    return {name: value for name, value in wanted.items() if name in reported and reported[name].value != value}


def unsafe_settings(topic: Topic, reported: Reported, message_bytes: int) -> dict[str, str]:
    """For each setting that breaks a guarantee, the value that it needs."""
    return differences(reported, required_config(topic, message_bytes) | {_UNCLEAN_ELECTION: "false"})


def message_bytes_of(configs: Mapping[Topic, Reported]) -> int | None:
    """The size that these topics were made for. The largest counts, so that one changed by mistake is mended."""
    entries = [each[MAX_MESSAGE_BYTES] for each in configs.values() if MAX_MESSAGE_BYTES in each]
    sizes = [int(entry.value) for entry in entries if entry.is_set_for_topic]
    if not sizes:
        return None
    return max(SMALLEST_MESSAGE.total, min(max(sizes), LARGEST_MESSAGE.total))


def number_in(reported: Reported, name: str, otherwise: int) -> int:
    return int(reported[name].value) if name in reported else otherwise


def tombstone_seconds(changelog: Reported) -> float:
    """How long a changelog keeps a deletion. Kafka's default is a day."""
    return number_in(changelog, _TOMBSTONE_RETENTION, _DAY_MS) / 1000
