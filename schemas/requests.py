"""What a host asks of the ledger, apart from a verdict.

Each request is ledgered and gets one outcome.
"""

from datetime import datetime
from typing import Literal

from evidence_ledger.schemas.events import DEFAULT_TENANT, Consequence, Record

ALL_TENANTS = "*"
"""The tenant of a policy for the whole deployment."""

RequestKind = Literal[
    "watch",
    "check",
    "due",
    "report",
    "retract",
    "resolve",
    "context",
    "prepare",
    "execute",
    "finish",
    "propose_skill",
    "trial",
    "erase_source",
    "erase_claim",
    "erase_run",
    "policy",
    "scores",
]


class Request(Record, kw_only=True):
    """The wire form of every kind of request. `commands.py` says which fields each kind uses."""

    tenant: str = DEFAULT_TENANT
    request_id: str
    kind: RequestKind
    run_id: str | None = None
    step_id: str | None = None
    actor: str | None = None
    token_id: str | None = None
    observed_at: datetime | None = None
    target: str | None = None
    claims: list[str] = []
    subject: str | None = None
    seconds: float | None = None
    result: str | None = None
    verifier: str | None = None
    task: str | None = None
    evidence: str | None = None
    reason: str | None = None
    text: str | None = None
    min_tasks: int = 1
    min_verifiers: int = 1
    action: str | None = None
    arguments: str | None = None
    consequence: Consequence = "low"
    complete: bool = False
    require_watched: bool = False
    accept_unverified: bool = False
    expires_at: datetime | None = None
    seal: str | None = None
