"""The contract: typed records, their Avro and JSON forms, and the topics that carry them."""

from evidence_ledger.schemas.answers import (
    ClaimChange,
    ClaimVerdict,
    EvidenceVerdict,
    Instructions,
    Outcome,
    Rejection,
    SourceRead,
    Standing,
    Verdict,
)
from evidence_ledger.schemas.events import (
    Attempt,
    Call,
    Check,
    Claim,
    Evidence,
    PolicyDecision,
    Producer,
    Source,
    StepRef,
)

__all__ = [
    "Attempt",
    "Call",
    "Check",
    "Claim",
    "ClaimChange",
    "ClaimVerdict",
    "Evidence",
    "EvidenceVerdict",
    "Instructions",
    "Outcome",
    "PolicyDecision",
    "Producer",
    "Rejection",
    "Source",
    "SourceRead",
    "Standing",
    "StepRef",
    "Verdict",
]
