"""Policy: one TOML text, named by the hash of what it says."""

import difflib
import re
import tomllib
from functools import lru_cache
from math import ceil
from typing import Annotated, Any

import msgspec
from msgspec import inspect

from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.checks.text import (
    ClaimPolicy,
    Days,
    GroundingPolicy,
    PolicyTable,
    SourcePolicy,
    TextPolicy,
    ToolPolicy,
)
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.reasons import ADVICE
from evidence_ledger.schemas.times import DAY

_MOST_PARSED_AGAIN = 500_000


class GatePolicy(PolicyTable, frozen=True):
    """The `[gate]` table. It travels with each event, so add keys only with defaults."""

    fail_flagged: bool = False
    fail_unchecked: bool = False
    fail_on: tuple[str, ...] = ()
    facts_outrank_level_c: bool = False
    """X3: a fact stays usable while all that speaks against it is level C."""


class RunPolicy(PolicyTable, frozen=True):
    """The `[runs]` table."""

    idle_days: Days = 7
    horizon_days: Days | None = None
    """A run that has been idle for longer is closed. Unset, runs stay open for ever."""

    @property
    def horizon(self) -> int | None:
        """In microseconds."""
        if self.horizon_days is None:
            return None
        return ceil(self.horizon_days * DAY)

    @property
    def idle(self) -> int:
        """For how many microseconds an idle run's texts are kept. A closed run needs none."""
        return int(min(self.idle_days, self.horizon_days or self.idle_days) * DAY)


class SemanticPolicy(PolicyTable, frozen=True):
    """The `[semantic]` table."""

    enabled: bool = False
    model: str | None = None
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=86_400)] = 20
    candidates: Annotated[int, msgspec.Meta(ge=0, le=16)] = 4
    confirm_facts: bool = False
    """Support at level A or B goes to the judge even when the rules are sure."""


class DeploymentPolicy(PolicyTable, frozen=True):
    """The `[deployment]` table, which a tenant's policy cannot have."""

    admin_from_fleets: bool = True
    """Whether whoever may write to the entry topic may also set policies, review, retract and erase."""


class Settings(PolicyTable, frozen=True):
    """The whole file."""

    sources: SourcePolicy = SourcePolicy()
    claims: ClaimPolicy = ClaimPolicy()
    gate: GatePolicy = GatePolicy()
    runs: RunPolicy = RunPolicy()
    semantic: SemanticPolicy = SemanticPolicy()
    grounding: GroundingPolicy = GroundingPolicy()
    tools: ToolPolicy = ToolPolicy()
    deployment: DeploymentPolicy = DeploymentPolicy()


class InvalidPolicy(ValueError):
    """Its message names the line."""


class Policy:
    """A policy that has been read and checked. Raises InvalidPolicy."""

    def __init__(self, text: str) -> None:
        try:
            tables = tomllib.loads(text)
            settings = msgspec.convert(tables, Settings)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InvalidPolicy(f"not valid TOML: {error}") from None
        except msgspec.ValidationError as error:
            raise InvalidPolicy(_explain(str(error), text)) from None
        _check_fail_on(settings.gate.fail_on, text)
        self.id = digest(msgspec.json.encode(tables, order="sorted"))[:16]
        self.text = text
        self.claims = settings.claims
        self.gate = settings.gate
        self.runs = settings.runs
        self.semantic = settings.semantic
        self.deployment = settings.deployment
        self.for_text = TextPolicy(
            sources=settings.sources,
            grounding=_grounding(settings, tables),
            tools=settings.tools,
            claims=settings.claims,
            has_judge=settings.semantic.enabled,
            confirm_facts=settings.semantic.confirm_facts,
        )
        self.multi_valued = frozenset(map(name_key, settings.claims.multi_valued))


@lru_cache(maxsize=1024)
def load_policy(text: str) -> Policy:
    return Policy(text)


def _grounding(settings: Settings, tables: dict[str, Any]) -> GroundingPolicy:
    """N7: under a strict policy from before grounding, no step starts or stops failing because of it."""
    is_strict = settings.gate.fail_flagged or settings.gate.fail_unchecked
    knows_grounding = "grounding" in tables or "tools" in tables or "fail_on" in tables.get("gate", {})
    if is_strict and not knows_grounding:
        return GroundingPolicy(values=False)
    return settings.grounding


def _check_fail_on(names: tuple[str, ...], text: str) -> None:
    for name in names:
        if name not in ADVICE:
            close = difflib.get_close_matches(name, ADVICE, n=1, cutoff=0.75)
            hint = f"did you mean {close[0]}?" if close else f"known are {', '.join(sorted(ADVICE))}"
            if name in ("flagged", "unchecked"):
                hint = f"set fail_{name} = true"
            line = _line_of(["gate", "fail_on"], name, text)
            raise InvalidPolicy(f"line {line}: gate.fail_on: {name[:60]!r} is no flag or reason; {hint}")


def _explain(message: str, text: str) -> str:
    cause, _, where = message.partition(" - at `$")
    path = re.findall(r"\w+", where)
    unknown = re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL)
    if unknown:
        close = difflib.get_close_matches(unknown[1], _keys_of(path), n=1)
        cause = "unknown key; " + (f"did you mean {close[0]}?" if close else f"known are {', '.join(_keys_of(path))}")
        path.append(unknown[1])
    quoted = re.search(r"'([^']+)'", cause)
    name = ".".join(part for part in path if not part.isdigit())
    return f"line {_line_of(path, quoted[1] if quoted else '', text)}: {name}: {cause}"


def _keys_of(path: list[str]) -> list[str]:
    kind: Any = inspect.type_info(Settings)
    for part in path:
        kind = kind.item_type if part.isdigit() else next(f.type for f in kind.fields if f.name == part)
    return [field.name for field in kind.fields]


def _line_of(path: list[str], value: str, text: str) -> int:
    """tomllib keeps no positions: find the shortest start of the text that holds the faulty key and value."""
    lines = text.split("\n")
    statement_start = 1
    key_line = 0
    room = _MOST_PARSED_AGAIN
    for count in range(1, len(lines) + 1):
        start = "\n".join(lines[:count]) + "\n"
        room -= len(start)
        if room < 0:
            return key_line or _line_naming(path, value, lines, first=statement_start)
        try:
            found: Any = tomllib.loads(start)
        except tomllib.TOMLDecodeError:
            continue  # in the middle of a value
        try:
            for part in path:
                found = found[int(part) if isinstance(found, list) else part]
            if value in str(found):
                return statement_start
            key_line = key_line or statement_start
        except LookupError:
            pass
        statement_start = count + 1
    return key_line or 1


def _line_naming(path: list[str], value: str, lines: list[str], *, first: int) -> int:
    """A guess, far down a long text, where parsing every start of it would take quadratic time."""
    key = next((part for part in reversed(path) if not part.isdigit()), "")
    numbered = enumerate(lines[first - 1 :], first)
    return next((number for number, line in numbered if (value or key) in line), first)
