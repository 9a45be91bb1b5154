"""What a receiver is sent. Only `text` holds words from a run, and every part is bounded."""

from datetime import datetime

import msgspec

from evidence_ledger.schemas.answers import Ledgered

MOST_LISTED = 100
_ID_DIGITS = 32


class Message(msgspec.Struct, kw_only=True, tag_field="type", omit_defaults=True):
    """What all messages have. `id` is the same whenever one is sent again."""

    id: str
    time: datetime
    tenant: str
    reasons: list[str]
    text: list[str] | None = None


class VerdictMessage(Message, kw_only=True, tag="verdict"):
    """A verdict has one of the chosen reasons."""

    run_id: str
    step_id: str
    attempt: int
    verdict: str
    claim_ids: list[str]


class Action(msgspec.Struct):
    """An action that was dispatched."""

    plan_id: str
    run_id: str
    step_id: str | None


class DependencyMessage(Message, kw_only=True, tag="dependency"):
    """A claim or skill that actions relied on has changed. Its new status is the one reason."""

    dependency: str
    rivals: list[str]
    actions: list[Action]
    """The latest ones."""
    action_count: int


class TrialMessage(Message, kw_only=True, tag="test"):
    """The operator is trying the receiver."""


def message_id(record: Ledgered) -> str:
    """A record's place in its hash chain names it, however often it is redelivered."""
    return f"msg_{record.chain[:_ID_DIGITS]}"
