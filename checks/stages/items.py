"""What the stages send one another. Private, but it lies on topics: add fields only at the end, with defaults."""

from collections.abc import Callable
from typing import Literal

import msgspec

from evidence_ledger.checks.identity.values import Value
from evidence_ledger.checks.judging import Pair
from evidence_ledger.checks.stages.keys import attempt_of
from evidence_ledger.checks.stages.policy import GatePolicy, SemanticPolicy
from evidence_ledger.checks.stages.weigh.groups import Joined
from evidence_ledger.checks.text import Piece
from evidence_ledger.schemas.answers import Level, Mark, Verdict
from evidence_ledger.schemas.events import StepRef
from evidence_ledger.schemas.requests import Request

NEVER = -(2**62)
FOREVER = 2**62

INTERNAL_ERROR = "internal_error"
"""A rule failed, and all that it did was undone."""
LIMIT_EXCEEDED = "limit_exceeded"
"""It would have taken too much work, or made something too large for Kafka, and all that it did was undone."""
UNDONE = (INTERNAL_ERROR, LIMIT_EXCEEDED)
LOST = "lost"
"""No answer is to be had, and the sub-request may or may not have been applied."""


class Compact(msgspec.Struct, array_like=True, gc=False):
    """Stored as an array, without the names of its fields."""


class Item(Compact):
    """One input of a stage. Its tag is stored, and must never be reused."""

    at: int
    """The sender's log time, in microseconds."""


class Entry(Item, tag=0):
    """A record of the entry topic."""

    value: bytes
    origin: str = ""
    reply_to: str | None = None
    is_signed: bool = False
    """It comes from an operator or from the deployment itself, and not straight from a fleet."""


class SubRequest(Item):
    """Part of an event, sent to the partition that can deal with it. A `SubResult` goes back to the event's gate."""

    tenant: str
    event_key: bytes
    gate: int
    index: int


class Wording(Compact):
    """A claim as one attempt wrote it."""

    text: str
    subject: str | None
    predicate: str | None
    value: str | None
    subject_key: str
    run_id: str
    documents: list[str]
    """What it was taken from; it is erased with the last of these."""


class Citation(Compact):
    """What one document does for one claim."""

    document: str
    level: Level | None
    """None unless it supports."""
    refutes: bool
    refutes_at_level_c: bool = False


class Assertion(SubRequest, tag=1):
    """A claim that an attempt made. Without citations it stores nothing."""

    claim_id: str
    slot: str
    value: Value
    multi_valued: bool
    valid_from: int | None
    valid_to: int | None
    read_at: int | None
    attested: int
    admissible: bool
    failed: bool
    wording: Wording
    citations: list[Citation]
    pieces: list[Piece]
    depends_on: list[str]
    semantic: SemanticPolicy | None = None
    meets_at: str = ""
    """With `slot` and `value`, the parts of its meeting key."""
    meeting_version: int = 0


class Lookup(SubRequest, tag=2):
    """Asks whether a claim or skill may be used."""

    target: str
    standing: "GuestStanding | None" = None
    """Of a guest, fresh from its slot. The result then takes the place of the first."""


class Command(SubRequest, tag=3):
    """A request, for the partition that owns its target or for every partition."""

    request: Request


class WithdrawSupport(SubRequest, tag=4):
    """An attempt that made this claim has failed at the gate or, with `erased_run`, has been erased."""

    claim_id: str
    erased_run: str | None = None
    had_failed: bool = False
    level: Level | None = None
    """At which the attempt supported it."""
    documents: list[str] = []
    """What an erased attempt cited for it."""


Position = Literal["current", "contested", "superseded"]


class Span(Compact):
    """A claim on the timeline of its slot."""

    claim_id: str
    level: Level
    start: int
    end: int
    declared: bool
    """Whether the start is a `valid_from`, not the time of a reading."""
    attested: int
    value: Value
    agrees_with: list[str] = []
    until: int = FOREVER
    """The end, or the start of the value that succeeds this one."""
    position: Position = "current"
    is_guest: bool = False
    """Whether the claim is stored under another subject, and so perhaps on another partition."""

    def says_the_same(self, other: "Span") -> bool:
        mine = (self.level, self.start, self.end, self.attested, self.value)
        return mine == (other.level, other.start, other.end, other.attested, other.value)


class PlaceGuest(SubRequest, tag=13):
    """Puts a claim on the timeline of a slot that lies under another subject or, without a span, takes it off."""

    claim_id: str
    slot: str
    span: Span | None
    version: int
    """These go through different gates, and so may overtake one another."""
    is_erased: bool = False


class FindRivals(SubRequest, tag=14):
    """Asks the timeline of a guest's slot what it says to an assertion."""

    position: int
    """Of the claim in its attempt."""
    slot: str
    probe: Span


class GuestStanding(Compact):
    """What the timeline of a guest's slot says of it."""

    until: int
    position: Position
    agrees_with: list[str]
    rivals: list[str]
    has_strong_rival: bool = True
    """One at level A or B."""


class SetStanding(SubRequest, tag=15):
    """Tells the partition that stores a guest how it stands now."""

    claim_id: str
    slot: str
    standing: GuestStanding
    version: int


class LookupGuest(SubRequest, tag=20):
    """Asks a slot how a guest stands now. One that has had to make room there is no longer told of changes."""

    claim_id: str
    slot: str


class Overrule(SubRequest, tag=16):
    """Retracts a rival that lost a resolution, and is stored under another subject."""

    claim_id: str


class ResolveGuest(SubRequest, tag=57):
    """Has a guest's slot settle a contradiction for it. Of two opposite resolutions, the first to get there stands."""

    claim_id: str
    slot: str


class Uphold(SubRequest, tag=58):
    """Tells the partition that stores a guest that its slot has settled a contradiction for it."""

    claim_id: str


class Rekey(SubRequest, tag=17):
    """Has a partition go on through its claims, whose meeting keys are of an earlier version."""


class RekeyClaim(SubRequest, tag=18):
    """Gives one stored claim its present meeting key."""

    claim_id: str


AnySubRequest = (
    Assertion
    | Lookup
    | Command
    | WithdrawSupport
    | PlaceGuest
    | FindRivals
    | SetStanding
    | LookupGuest
    | Overrule
    | ResolveGuest
    | Uphold
    | Rekey
    | RekeyClaim
)


class Weight(Compact):
    """What memory says to an assertion."""

    independent_sources: int
    flags: list[str]
    rivals: list[str]
    joined: list[Joined]
    is_strongly_opposed: bool = True
    """Whether a rival or a refuting document is at level A or B. The gate's policy decides what follows."""

    def recount(self, independent_sources: int, opposed: list[str]) -> None:
        self.independent_sources = independent_sources
        self.flags = [flag for flag in self.flags if flag != "single_source"]
        if independent_sources == 1:
            self.flags.insert(0, "single_source")
        if opposed:
            self.add(rivals=opposed, flags=["contested"])

    def add(self, *, rivals: list[str], flags: list[str]) -> None:
        self.rivals = list(dict.fromkeys(self.rivals + rivals))
        self.flags = list(dict.fromkeys(self.flags + flags))


class Usability(Compact):
    """Whether one claim or skill may be used, leaving its dependencies aside."""

    id: str
    withheld: str | None = None
    level: Level | None = None
    independent_sources: int = 0
    depends_on: list[str] = []
    watched: bool = False
    good_until: int | None = None
    revision: int = 0
    verifier: str | None = None
    text: str | None = None
    outranks_rivals: bool = False
    """It is a fact that is withheld as `contested`, and only level C speaks against it."""
    withheld_by_guard: str | None = None
    text_origins: list[str] = []
    """`text` is erased no sooner than the claim or one of these: a document, and the name of a run."""


class SubResult(Item, tag=5):
    """The one answer to a sub-request."""

    event_key: bytes
    index: int
    weight: Weight | None = None
    usable: list[Usability] = []
    refused: str | None = None
    """A public reason, or LOST."""
    truncated: bool = False
    marks: list[Mark] = []
    follow_ups: list[tuple[int, AnySubRequest]] = []
    """What other partitions of WEIGH must do for this event. The gate sends each to its partition, and waits."""
    amends: int | None = None
    """The position of the claim to whose weight this one adds."""
    follow_up_stage: str = "weigh"
    """CLASSIFY has follow-ups only for itself, when it is not done with an erasure."""


class GatherStart(Item):
    """Tells the gate of an event, and how many results it must wait for."""

    event_key: bytes
    results: int
    reply_to: str | None


class AttemptStart(GatherStart, tag=6):
    """An attempt, with all of its verdict that needs no memory. One result follows for each claim."""

    draft: Verdict
    inputs: list[StepRef]
    critical: list[int]
    """The positions of the claims of high consequence."""
    checked: bool
    policy: GatePolicy
    stops: bool = False
    """Grounding found something in the arguments of an act (N5)."""
    has_grounds: bool = False
    """Its run has, so later verdicts may quote what this attempt read."""


class RequestStart(GatherStart, tag=7):
    """A request, which the gate answers with an outcome."""

    request: Request
    made: str | None = None
    """The id of what it makes or is about."""
    facts_outrank_level_c: bool = False
    """From the policy under which CLASSIFY admitted it."""
    run_is_closed: bool = False
    """Set for a mark on a finding, whose verdict the gate may then have dropped."""


class ErasureStart(GatherStart, tag=8):
    """One partition's share of an erasure."""

    command: Command
    marks: list[Mark]


class RekeyStart(GatherStart, tag=19):
    """No event, but the gate keeps a round of `Rekey` going in the same way."""


class Repeat(Item, tag=9):
    """An event came again, and its sender waits for the first answer."""

    event_key: bytes
    reply_to: str


class Awaited(Item, tag=10):
    """An attempt waits for the semantic judge, so the attempts that it feeds must wait too."""

    event_key: bytes


class CloseRun(Item, tag=40):
    """A run has passed its horizon. Nothing more will be asked about it, unless it is erased."""

    run: bytes


class ForgetRequest(Item, tag=41):
    """CLASSIFY no longer knows a request's id, so no `Repeat` will ask for its outcome."""

    event_key: bytes


class Barrier(Item, tag=11):
    """Follows all that was sent for a gate's events, so that the gate can tell a lost result from a slow one."""

    gate: int
    sent_at: int
    is_broadcast: bool = False
    """Whether it follows policies and erasures, from one partition of CLASSIFY to all."""


class BarrierPassed(Item, tag=12):
    """A stage has handled all that came before a barrier."""

    sent_at: int
    under_way: list[bytes]
    """The keys of the events that it has yet to answer: they wait for the judge, or are erasures."""


class Resize(Item, tag=30):
    """Tells a stage how large its deployment's messages may be. Of two, the later wins."""

    message_bytes: int


class About(msgspec.Struct, frozen=True):
    """Which pair: a claim and one piece of its evidence, by their positions from 1, or a claim and another.

    Without a claim, `position` is that of a statement in the reply (N6).
    """

    claim_id: str
    claim_position: int = 0
    position: int = 0
    other_claim_id: str = ""


class Question(Compact):
    """Pairs of sentences from one attempt, for the semantic judge to score."""

    id: str
    tenant: str
    run_id: str
    step_id: str
    attempt: int
    policy: SemanticPolicy
    pairs: list[tuple[About, Pair]]
    claim_id: str | None
    """Set when WEIGH asks; it leads the scores back there."""

    @classmethod
    def of(
        cls,
        event_key: bytes,
        name: str,
        policy: SemanticPolicy,
        pairs: list[tuple[About, Pair]],
        claim_id: str | None = None,
    ) -> "Question":
        identity = attempt_of(event_key)
        assert identity is not None
        return cls(name, *identity, policy, pairs, claim_id)


AnyStart = AttemptStart | RequestStart | ErasureStart | RekeyStart
_AnyNotice = Repeat | Awaited | CloseRun | ForgetRequest | Barrier | BarrierPassed | Resize
AnyItem = Entry | AnySubRequest | SubResult | AnyStart | _AnyNotice

encode_item = msgspec.msgpack.Encoder().encode
decode_item: Callable[[bytes | msgspec.Raw], AnyItem] = msgspec.msgpack.Decoder(AnyItem).decode
