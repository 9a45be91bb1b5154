"""Finds out which topic settings a cluster allows, by asking it to validate topics that are never made."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from aiokafka.admin import NewTopic
from aiokafka.errors import InvalidConfigurationError, PolicyViolationError, for_code

from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.streams.topic_config import MAX_MESSAGE_BYTES, USUAL_MESSAGE_SIZES

log = logging.getLogger(__name__)

Setting = tuple[str, str]


class TopicPolicy:
    """What a cluster's owner lets us set. Most managed services restrict that, and none can be asked for a list."""

    def __init__(self, admin: Any, settings: KafkaSettings, replicas: int) -> None:
        self._admin = admin
        self._prefix = settings.topic_prefix
        self._replicas = replicas
        self._is_refused: dict[Setting, bool] = {}

    async def largest_message(self) -> int:
        """If it refuses every size, that is for another reason, which making the topics will show."""
        await self._learn((MAX_MESSAGE_BYTES, str(size)) for size in USUAL_MESSAGE_SIZES)
        allowed = [size for size in USUAL_MESSAGE_SIZES if not self._is_refused[MAX_MESSAGE_BYTES, str(size)]]
        return max(allowed or USUAL_MESSAGE_SIZES)

    async def allowed(self, config: Mapping[str, str]) -> dict[str, str]:
        """Warns once of each setting that it leaves out."""
        for name, value in await self._learn(config.items()):
            log.warning("Kafka does not allow %s=%s on a topic, so its own value stands", name, value)
        return {name: value for name, value in config.items() if not self._is_refused[name, value]}

    async def _learn(self, settings: Iterable[Setting]) -> list[Setting]:
        """Returns those that are newly found to be refused."""
        unknown = [setting for setting in settings if setting not in self._is_refused]
        if not unknown:
            return []
        trials = {f"{self._prefix}.trial-{number}": setting for number, setting in enumerate(unknown)}
        made_up = [NewTopic(name, 1, self._replicas, topic_configs=dict([each])) for name, each in trials.items()]
        for name, code, _ in (await self._admin.create_topics(made_up, validate_only=True)).topic_errors:
            self._is_refused[trials[name]] = for_code(code) in (PolicyViolationError, InvalidConfigurationError)
        return [setting for setting in unknown if self._is_refused[setting]]
