"""What a fleet imports. It loads neither Faust nor ClickHouse."""

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.connecting import connect, connect_async
from evidence_ledger.client.decorator import recorded
from evidence_ledger.client.errors import ActionRefused, DeliveryFailed, NoAnswer, Refused, Rejected, StepFailed
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.client.notes import Reading
from evidence_ledger.client.results import RECOMMENDED_SKILL_PROMOTION_POLICY, Context, Due, Plan, SkillPromotionPolicy
from evidence_ledger.client.rollout import LetThrough
from evidence_ledger.client.runs import Run
from evidence_ledger.client.steps import Step, current_step
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.feedback import feedback_for

__all__ = [
    "RECOMMENDED_SKILL_PROMOTION_POLICY",
    "ActionRefused",
    "AsyncLedger",
    "Context",
    "DeliveryFailed",
    "Due",
    "Ledger",
    "LedgerError",
    "LetThrough",
    "NoAnswer",
    "Plan",
    "Reading",
    "Refused",
    "Rejected",
    "Run",
    "SkillPromotionPolicy",
    "Step",
    "StepFailed",
    "connect",
    "connect_async",
    "current_step",
    "feedback_for",
    "recorded",
]
