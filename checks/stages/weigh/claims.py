"""What memory holds about one claim. Every field merges in a way that order cannot change (X5)."""

import msgspec

from evidence_ledger.checks.identity.values import Value
from evidence_ledger.checks.stages.items import (
    FOREVER,
    NEVER,
    Assertion,
    Citation,
    Compact,
    GuestStanding,
    Span,
    Wording,
)
from evidence_ledger.checks.stages.weigh.groups import Groups
from evidence_ledger.checks.stages.weigh.wordings import spares_for, spelling
from evidence_ledger.schemas.answers import ClaimStatus, Level
from evidence_ledger.schemas.limits import MAX_DEPENDENCIES

LEVELS: tuple[Level, ...] = ("A", "B", "C")


class Tally(Compact):
    """Documents, by what they do for a claim."""

    total: int = 0
    refuting: int = 0
    supporting: list[int] = msgspec.field(default_factory=lambda: [0] * len(LEVELS))
    refuting_at_level_c: int = 0
    """Those that the first release stored have no level, and are not among these."""

    def add(self, citation: Citation, count: int) -> None:
        self.total += count
        if citation.refutes:
            self.refuting += count
        if citation.refutes_at_level_c:
            self.refuting_at_level_c += count
        if citation.level:
            self.supporting[LEVELS.index(citation.level)] += count


class StoredClaim(Compact):
    """A claim in memory, on the partition that its id names. Add fields only at the end, with defaults."""

    claim_id: str
    slot: str = ""
    made: int = 0
    failed: int = 0
    admissible: bool = False
    """Whether an attempt had admissible evidence for it, even one that stored nothing."""
    documents: Tally = msgspec.field(default_factory=Tally)
    groups: Groups = msgspec.field(default_factory=Groups)
    value: Value | None = None
    wording: Wording | None = None
    multi_valued: bool = False
    valid_from: int | None = None
    valid_to: int | None = None
    read_at: int = NEVER
    attested: int = NEVER
    depends_on: list[str] = []
    dismissed: int = 0
    """How many refuting documents a resolution has answered."""
    retracted: bool = False
    banned: bool = False
    announced: ClaimStatus | None = None
    generation: int = 0
    """Rises with each erasure, which makes the citations of before void without visiting them."""
    backing: list[int] = msgspec.field(default_factory=lambda: [0] * len(LEVELS))
    """By level, the attempts that supported it and did not fail."""
    compared: bool = False
    paraphrases: list[str] = []
    opposed: list[str] = []
    """The standing claims that the semantic judge found to say the opposite."""
    meets_at: str = ""
    """The subject under which its slot lies; empty for its own."""
    placements: int = 0
    """How often it has been sent to that slot."""
    standing: GuestStanding | None = None
    standing_version: int = 0
    dismissed_at_level_c: int = 0
    spare_wordings: list[Wording] = []
    """From other documents and runs than `wording`."""

    @property
    def level(self) -> Level | None:
        """Of its best support; None without any."""
        own, primary, other = self.documents.supporting
        if own:
            return "A"
        if primary:
            return "B"
        return "C" if other else None

    @property
    def usable_level(self) -> Level | None:
        """What only failed attempts brought does not count (F5)."""
        backed = next((level for level, attempts in zip(LEVELS, self.backing, strict=True) if attempts), None)
        return max(backed, self.level) if backed and self.level else None

    def back(self, level: Level | None, attempts: int) -> None:
        if level:
            self.backing[LEVELS.index(level)] = max(0, self.backing[LEVELS.index(level)] + attempts)

    @property
    def refuted(self) -> bool:
        return self.documents.refuting > self.dismissed or bool(self.opposed)

    @property
    def is_strongly_refuted(self) -> bool:
        """By a document at level A or B that no resolution has answered."""
        refuting = self.documents.refuting - self.documents.refuting_at_level_c
        return self.documents.refuting > self.dismissed and refuting > self.dismissed - self.dismissed_at_level_c

    def dismiss_refutations(self) -> None:
        self.dismissed = self.documents.refuting
        self.dismissed_at_level_c = self.documents.refuting_at_level_c

    def limit_dismissals(self) -> None:
        """After documents have left, so that no resolution answers one that is yet to come."""
        strong = self.documents.refuting - self.documents.refuting_at_level_c
        dismissed_strong = min(self.dismissed - self.dismissed_at_level_c, strong)
        self.dismissed_at_level_c = min(self.dismissed_at_level_c, self.documents.refuting_at_level_c)
        self.dismissed = dismissed_strong + self.dismissed_at_level_c

    @property
    def is_guest(self) -> bool:
        return meets_elsewhere(self.claim_id, self.meets_at)

    def add_wording(self, wording: Wording) -> bool:
        """Of the ways in which it was written, it shows the first in alphabetical order. True if that is this one."""
        shown = self.wording
        if shown is None:
            self.wording = wording
            return True
        is_first = spelling(wording) < spelling(shown)
        self.wording = wording if is_first else shown
        self.spare_wordings = spares_for(self.wording, [*self.spare_wordings, shown, wording])
        return is_first

    @property
    def wordings(self) -> list[Wording]:
        return [self.wording, *self.spare_wordings] if self.wording else []

    def keep_wordings(self, kept: list[Wording]) -> None:
        """Those of `wordings` that an erasure leaves."""
        self.wording = min(kept, key=spelling, default=None)
        self.spare_wordings = [each for each in kept if each is not self.wording]

    def merge(self, assertion: Assertion) -> None:
        """Take in all but the wording, the meeting key and the evidence."""
        is_finer = self.value is None or _fineness(assertion.value) < _fineness(self.value)
        if is_finer and assertion.slot == self.slot:
            self.value = assertion.value
        self.multi_valued = assertion.multi_valued
        self.valid_from = assertion.valid_from
        self.valid_to = assertion.valid_to
        if assertion.read_at is not None:
            self.read_at = max(self.read_at, assertion.read_at)
        if assertion.attested > self.attested:
            self.attested = assertion.attested
        if assertion.depends_on:
            self.depends_on = merged_dependencies(self.depends_on, assertion.depends_on)

    def span(self) -> Span | None:
        """Its place in time, if it may contest or succeed others (X6)."""
        level = self.level
        if level is None or self.value is None or self.retracted or self.multi_valued:
            return None
        start = self.valid_from
        if start is None:
            start = self.read_at if level == "A" else NEVER
        end = FOREVER if self.valid_to is None else self.valid_to
        attested = self.attested if start == NEVER else NEVER
        return Span(
            claim_id=self.claim_id,
            level=level,
            start=start,
            end=end,
            declared=self.valid_from is not None,
            attested=attested,
            value=self.value,
            is_guest=self.is_guest,
        )

    def status(self, span: Span | None) -> ClaimStatus:
        if not self.documents.total:
            return "erased"
        if self.retracted:
            return "retracted"
        if span and span.position != "current":
            return span.position
        if self.refuted:
            return "contested"
        return "current" if self.level else "unsupported"


def meets_elsewhere(claim_id: str, meets_at: str) -> bool:
    """Whether a claim is a guest: its slot lies under another subject than the one in its id."""
    return not claim_id.startswith(meets_at)


def merged_dependencies(known: list[str], more: list[str]) -> list[str]:
    """They add up over runs (T10). One past the limit is kept, which makes every chain through it too large."""
    return sorted({*known, *more})[: MAX_DEPENDENCIES + 1]


def _fineness(value: Value) -> tuple[float, bytes]:
    return value.tolerance, msgspec.msgpack.encode(value)
