"""A run's grounds, and what grounding asks of whoever stores them."""

import re
from collections.abc import Iterable
from typing import Literal, Protocol

import msgspec

from evidence_ledger.schemas.answers import Origin

Role = Literal["system", "user", "tool", "source", "model"]
Trust = Literal["own", "outside", "directions"]

RECENT_GROUNDS = 24

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|([nrtbf])|([\\\"'/]))")


class Ground(msgspec.Struct, array_like=True, gc=False):
    """A text of bounded length that a run was given.

    It is stored: add fields only at the end, with defaults.

    One with the role `model` is no origin. It is kept to know the model's words when they come back
    in another role.
    """

    role: Role
    step_id: str
    attempt: int
    text: str
    keys: str
    """Of the values that it gives, as `key_list` joins them."""
    echoes: str = ""
    """Those of its keys that came from the model, and for which it is therefore no origin."""
    trust: Trust = "own"
    tool: str = ""
    document: str = ""
    number: int = 0
    """Its place among the run's grounds."""

    def holds(self, key: str) -> bool:
        return f"\n{key}\n" in self.keys

    def gives(self, key: str) -> bool:
        line = f"\n{key}\n"
        return line in self.keys and line not in self.echoes

    @property
    def origin(self) -> Origin:
        assert self.role != "model"
        return Origin(
            step_id=self.step_id, attempt=self.attempt, role=self.role, document=self.document, trust=self.trust
        )


def key_list(keys: Iterable[str]) -> str:
    """Keys in one string, which is stored and searched much faster than a set."""
    return "\n{}\n".format("\n".join(keys))


def unescaped(text: str) -> str:
    """The text of JSON or of a Python repr as it reads, so that a value after an escaped newline is a word."""
    if "\\" not in text or not ('":' in text or "':" in text or text.startswith(('"', "["))):
        return text
    return _ESCAPE.sub(_unescape, text)


def _unescape(match: re.Match[str]) -> str:
    if match[1]:
        is_surrogate = "d800" <= match[1].lower() <= "dfff"
        return " " if is_surrogate else chr(int(match[1], 16))
    return match[3] or "\n"


class History(msgspec.Struct, array_like=True, gc=False):
    """The last prompt up to the end of its last message, so that the next need be read only from there."""

    size: int = 0
    digest: int = 0


class RunNotes(msgspec.Struct, array_like=True, gc=False):
    """What grounding remembers of a run beside its grounds.

    It is stored: add fields only at the end.
    """

    has_prompt: bool = False
    has_results: bool = False
    has_gap: bool = False
    """The model saw something that was not recorded. A prompt with the whole history mends that."""
    has_loss: bool = False
    """Grounds were erased or went past a limit, or the model saw something that is no text."""
    awaited: int = 0
    """How many proposed calls have no result yet."""
    history: History = msgspec.field(default_factory=History)
    last_tools: list[str] = []
    last_arguments: str = ""
    """Of the calls that were proposed last, for a result that does not say what it answers."""
    amounts: list[int] = []
    """The figures that were last spoken of, oldest first, as operands for N3."""
    standing: list[int] = []
    """The numbers of the first system instructions, which bear on every step."""
    around_last_step: str = ""
    """The innermost step around the last checked one that has not come yet."""
    last_said: int = 0
    """A hash of that checked step's reply and calls."""

    def forget_text(self) -> None:
        self.has_loss = True
        self.last_arguments = ""
        self.amounts = []

    @property
    def is_complete(self) -> bool:
        """Whether the lack of an origin means anything (N2)."""
        return self.has_prompt and self.has_results and not (self.has_gap or self.has_loss)


class GroundStore(Protocol):
    """One run's grounds. No method's cost grows with the run."""

    notes: RunNotes

    def add(self, ground: Ground, keys: Iterable[str]) -> None:
        """Give the ground its number, and index it under the keys."""

    def numbers(self, key: str) -> list[int]:
        """The first few and last few grounds that may have been indexed under a key, oldest first."""

    def get(self, number: int) -> Ground | None:
        """None for one that was erased."""

    def recent(self, max_chars: int, *, among: int = RECENT_GROUNDS) -> list[Ground]:
        """The last grounds, newest first, without the model's own words."""
