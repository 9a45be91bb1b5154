"""A value as one step states it."""

from typing import Literal

import msgspec

from evidence_ledger.checks.text.grounding.grounds import Ground
from evidence_ledger.checks.text.grounding.values.value import Value

Outcome = Literal["open", "traced", "left_alone", "missing", "misplaced"]

_SENTENCE_REACH = 160


class Stated(msgspec.Struct, eq=False, gc=False):
    """A value in a reply or an argument, and what became of it."""

    value: Value
    text: str
    """The whole string in which it stands."""
    start: int
    end: int
    where: str
    required: bool
    """Whether the lack of an origin would be a finding."""
    act: bool = False
    is_argument: bool = False
    outcome: Outcome = "open"
    ground: Ground | None = None
    working: str = ""

    @property
    def written(self) -> str:
        return self.text[self.start : self.end]

    @property
    def is_trusted(self) -> bool:
        return self.ground is None or self.ground.trust == "own"

    @property
    def before(self) -> str:
        """Its sentence up to it, in lower case, as far as that is within reach."""
        near = self.text[max(self.start - _SENTENCE_REACH, 0) : self.start]
        return near.rpartition("\n")[2].replace(".g. ", ".g ").rpartition(". ")[2].lower()

    @property
    def after(self) -> str:
        return self.text[self.end : self.end + _SENTENCE_REACH].partition("\n")[0].partition(". ")[0].lower()

    @property
    def sentence(self) -> str:
        return self.before + self.written.lower() + self.after
