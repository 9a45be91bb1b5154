"""Settings of a deployment's topics and workers. Every field is an `EVIDENCE_*` variable."""

from typing import Annotated

import msgspec

from evidence_ledger.connections.settings import KafkaSettings, Positive


class StreamSettings(KafkaSettings, kw_only=True, frozen=True):
    """What workers and `evidence migrate` need beyond the connection to Kafka."""

    partitions: Positive | None = None
    """Unset, a new deployment gets 4, and an existing one keeps what it has."""
    replication_factor: Positive | None = None
    """Unset: 3, or as many brokers as there are."""
    min_insync_replicas: Positive | None = None
    """Unset: 2 with three replicas or more, else 1."""
    retention_days: Annotated[float, msgspec.Meta(gt=0, le=36_500)] | None = None
    """Unset: 7 for new topics."""
    state_dir: str = "evidence-state"
    session_timeout_seconds: Annotated[float, msgspec.Meta(ge=6, le=60)] = 6
    schema_registry: str | None = None
    accept_loss: bool = False
    """Go on although Kafka has deleted unread records. It implies `accept_changed_rules`."""
    accept_changed_rules: bool = False
    """Go on although the rules changed while work was under way, or a redo differs."""

    @property
    def accepts_other_output(self) -> bool:
        """Work that is done again with part of its input gone differs too, so either override allows it."""
        return self.accept_changed_rules or self.accept_loss

    @property
    def stage_group(self) -> str:
        return f"{self.topic_prefix}.stages"

    def transactional_id(self, stage: str, partition: int) -> str:
        """The same for every owner of a stage partition, so that each fences the one before."""
        return f"{self.topic_prefix}.{stage}.{partition}"

    @property
    def judge_group(self) -> str:
        return f"{self.topic_prefix}.judge"
