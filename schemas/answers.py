"""What the pipeline writes: verdicts, outcomes, rejections and changes to memory."""

from datetime import UTC, datetime
from typing import Literal

from evidence_ledger.schemas.events import Record, StepRef

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Level = Literal["A", "B", "C", "D"]
Stance = Literal["supports", "refutes", "unconfirmed"]
Decision = Literal["store_fact", "store_claim", "do_not_store"]
ClaimStatus = Literal["current", "contested", "superseded", "unsupported", "retracted", "erased"]
HELD: tuple[ClaimStatus, ...] = ("current", "contested", "unsupported")


class Ledgered(Record, kw_only=True):
    """A record's link in the hash chain of its topic and partition (E2)."""

    partition: int = 0
    sequence: int = 0
    recorded_at: datetime = EPOCH
    text_hash: str = ""
    chain: str = ""


class Admission(Ledgered, kw_only=True):
    """What CLASSIFY puts in front of an attempt or request that it accepts."""

    content_hash: str
    policy: str


class EvidenceVerdict(Record, kw_only=True):
    """The level and stance of one piece of evidence, and the group of sources that it is in."""

    level: Level
    stance: Stance = "unconfirmed"
    reasons: list[str] = []
    quote_checked: bool = False
    document: str = ""
    domain: str = ""
    published_at: datetime | None = None
    retrieved_at: datetime | None = None
    group: int | None = None
    joined_by: list[str] = []
    url: str | None = None
    passage: str | None = None


class ClaimVerdict(Record, kw_only=True):
    """How far a claim is trusted, and whether memory keeps it (T7)."""

    claim_id: str
    level: Level
    decision: Decision
    independent_sources: int = 0
    flags: list[str] = []
    rivals: list[str] = []
    evidence: list[EvidenceVerdict] = []
    derived: bool = False
    text: str | None = None
    place: int = 0


class Instructions(Record, kw_only=True):
    """Directions aimed at the agent that were found in a text of the attempt (T5)."""

    where: str
    document: str = ""
    words: list[str] = []


class SourceRead(Record, kw_only=True):
    """The document and domain of one of the attempt's sources."""

    document: str
    domain: str = ""


class Origin(Record, kw_only=True):
    """Where in its run a value was given.

    For a part of a prompt, the step is the one whose input first held it.
    """

    step_id: str
    attempt: int
    role: str
    document: str = ""
    trust: str = "own"


class Finding(Record, kw_only=True):
    """Something in a model's step that its run does not bear out (N2 to N6)."""

    reason: str
    text: str = ""
    where: str = ""
    start: int = 0
    end: int = 0
    advice: str = ""
    value: str = ""
    origin: Origin | None = None


class TracedValue(Record, kw_only=True):
    """A value of a model's step, with its origin or with the arithmetic by which it follows (N1, N3)."""

    text: str = ""
    value: str = ""
    where: str = ""
    start: int = 0
    end: int = 0
    origin: Origin | None = None
    working: str = ""


class Grounding(Record, kw_only=True):
    """What came of checking a model's step against its run."""

    traced: int = 0
    risk: float = 0.0
    findings: list[Finding] = []
    values: list[TracedValue] = []


class Verdict(Ledgered, kw_only=True):
    """The gate's final answer to an attempt: whether it may feed the next step, and why."""

    tenant: str
    run_id: str
    step_id: str
    attempt: int
    verdict: Literal["passed", "flagged", "failed", "unchecked"]
    reasons: list[str] = []
    claims: list[ClaimVerdict] = []
    blocking_inputs: list[StepRef] = []
    instructions: list[Instructions] = []
    sources: list[SourceRead] = []
    uncited_sentences: int = 0
    received_at: datetime = EPOCH
    content_hash: str = ""
    policy: str = ""
    rules: str = "1"
    later_places: list[int] = []
    grounding: Grounding | None = None

    @property
    def may_proceed(self) -> bool:
        """Whether the attempt's output may feed the next step."""
        return self.verdict != "failed"


class Rejection(Ledgered, kw_only=True):
    """A record that was refused, with the cause and its original bytes (L3)."""

    tenant: str
    rejection_id: str
    code: str
    message: str = ""
    origin: str = ""
    run_id: str = ""
    original: bytes = b""
    original_size: int = 0


class Standing(Record, kw_only=True):
    """Whether a claim or skill may be used. `text` reaches the caller but is not ledgered again."""

    id: str
    withheld: str | None = None
    because_of: str | None = None
    level: Level | None = None
    attributed: bool = False
    independent_sources: int = 0
    verifier: str | None = None
    text: str | None = None


class Mark(Record, kw_only=True):
    """How far one chain had come."""

    stream: str
    partition: int
    sequence: int


class Outcome(Ledgered, kw_only=True):
    """The answer to a request. `refused` is the reason if it was not carried out."""

    tenant: str
    request_id: str
    kind: str
    run_id: str = ""
    refused: str | None = None
    message: str = ""
    id: str | None = None
    standings: list[Standing] = []
    relied_on: list[str] = []
    truncated: bool = False
    expires_at: datetime | None = None
    seal: str | None = None
    places: list[int] = []
    marks: list[Mark] = []


class ClaimChange(Ledgered, kw_only=True):
    """A stored claim as it stands after a change, such as a new rival or status (X7)."""

    tenant: str
    claim_id: str
    status: ClaimStatus
    previous_status: ClaimStatus | None = None
    level: Level = "C"
    independent_sources: int = 0
    rivals: list[str] = []
    agrees_with: list[str] = []
    depends_on: list[str] = []
    slot: str = ""
    multi_valued: bool = False
    refuted: bool = False
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    read_at: datetime | None = None
    last_attested: datetime | None = None
    run_id: str = ""
    step_id: str = ""
    attempt: int = 0
    request_id: str = ""
    subject_key: str | None = None
    text: str | None = None
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None


Answer = Verdict | Outcome | Rejection
