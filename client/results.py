"""What calls take and return, apart from the records of `evidence_ledger.schemas`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from evidence_ledger.client.errors import Rejected
from evidence_ledger.schemas.answers import Standing


@dataclass(frozen=True)
class SkillPromotionPolicy:
    """How many distinct tasks and distinct verifiers a skill's passed trials must cover (S1)."""

    min_tasks: int = 1
    min_verifiers: int = 1


RECOMMENDED_SKILL_PROMOTION_POLICY = SkillPromotionPolicy(min_tasks=2, min_verifiers=2)


@dataclass(frozen=True)
class Context:
    """What an agent may be shown (F5)."""

    eligible: list[str]
    withheld: dict[str, str]
    """The reason, by id."""
    attributed: list[str]
    """The eligible claims at level C: show each as somebody's claim, not as a fact."""
    details: dict[str, Standing]
    truncated: bool = False
    """The subject has more claims than the 1,000 that one answer holds."""


@dataclass(frozen=True)
class Due:
    """A watched claim that needs a check."""

    claim_id: str
    text: str | None
    verifier: str | None
    reason: str | None = None
    """Why it is withheld meanwhile."""


@dataclass(frozen=True)
class Plan:
    """An action bound to its evidence (A1).

    Any process may execute it, once. `id` serves as an idempotency key.
    """

    id: str
    tenant: str
    name: str
    arguments: Any
    depends_on: tuple[str, ...]
    expires_at: datetime
    seal: str
    run_id: str | None = None
    step_id: str | None = None

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> "Plan":
        try:
            return msgspec.json.decode(text, type=cls)
        except msgspec.DecodeError as error:
            raise Rejected("invalid_json", f"this is not a plan: {error}") from None
