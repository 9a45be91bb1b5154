"""What a fleet emits for each step attempt. The `.avsc` files document every field."""

from datetime import datetime
from typing import Literal

import msgspec

DEFAULT_TENANT = "default"

Status = Literal["succeeded", "failed", "timed_out", "cancelled"]
EvidenceKind = Literal["web", "command", "file", "response", "model", "recall"]
Consequence = Literal["low", "high"]
LetThroughCause = Literal["observed", "unreachable", "unanswered"]


class Record(msgspec.Struct, kw_only=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    """The typed form of an Avro record.

    A new field goes at the end, with a default: see `versions` and `canonical`.
    """


class Producer(Record, kw_only=True):
    """The tool or model that made an attempt's output."""

    kind: Literal["tool", "model"]
    name: str | None = None
    version: str | None = None


class StepRef(Record, kw_only=True):
    """Names one attempt of a step in the same run."""

    step_id: str
    attempt: int = 1


class PolicyDecision(Record, kw_only=True):
    """What one of the host's own policies, such as a budget, decided about the attempt."""

    policy: str
    decision: str
    reason: str | None = None


class Check(Record, kw_only=True):
    """The result of a test that the host ran on the output."""

    verifier: str
    result: Literal["pass", "fail", "error"]
    detail: str | None = None


class Source(Record, kw_only=True):
    """A page, file or search result that the step read. Later steps of the run may quote it."""

    url: str | None = None
    locator: str | None = None
    label: str | None = None
    content: str | None = None
    publisher: str | None = None
    published_at: datetime | None = None
    retrieved_at: datetime | None = None


class Evidence(Record, kw_only=True):
    """A passage that bears on a claim, and where it comes from."""

    kind: EvidenceKind = "web"
    url: str | None = None
    locator: str | None = None
    publisher: str | None = None
    passage: str | None = None
    content: str | None = None
    published_at: datetime | None = None
    retrieved_at: datetime | None = None
    derived_from: list[str] = []
    stance: Literal["supports", "refutes"] = "supports"


class Claim(Record, kw_only=True):
    """A statement that the step makes, with its evidence."""

    text: str
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    consequence: Consequence = "low"
    if_false: str | None = None
    use: Literal["note", "decision"] = "note"
    depends_on: list[str] = []
    evidence: list[Evidence] = []


class Call(Record, kw_only=True):
    """A tool call that a model proposes."""

    name: str
    arguments: str | None = None


class FormerStep(Record, kw_only=True):
    """What the importer of format 1 made of the record that an attempt was read from."""

    step_id: str
    content_hash: str
    first_step_id: str | None = None


class Attempt(Record, kw_only=True):
    """One try at one step of a run. Tenant, run, step and number identify it (L2)."""

    tenant: str = DEFAULT_TENANT
    run_id: str
    step_id: str
    attempt: int = 1
    status: Status = "succeeded"
    agent: str | None = None
    producer: Producer | None = None
    parent_step_id: str | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    input: str | None = None
    input_is_json: bool = False
    output: str | None = None
    output_is_json: bool = False
    error: str | None = None
    inputs_from: list[StepRef] = []
    compensates: StepRef | None = None
    policy_decisions: list[PolicyDecision] = []
    checks: list[Check] = []
    sources: list[Source] = []
    claims: list[Claim] = []
    metadata: str | None = None
    calls: list[Call] = []
    encloses: bool = False
    fingerprint: str | None = None
    formerly: FormerStep | None = None
    agent_version: str | None = None
    let_through: LetThroughCause | None = None
    renumber: bool = False


class Unreadable(Record, kw_only=True):
    """Input that could not be made into an event, sent on so that the ledger keeps it as a rejection."""

    tenant: str = DEFAULT_TENANT
    code: str
    message: str
    original: bytes
    original_size: int
