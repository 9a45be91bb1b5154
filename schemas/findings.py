"""Findings: what the rules hold against an attempt, and a reviewer can mark right or wrong.

The SQL view `reviews` lists the same findings under the same names, and a test holds the two
together.
"""

import re
from collections.abc import Iterator

from evidence_ledger.schemas.answers import Verdict

FINDING_REASONS = (
    "untrusted_argument",
    "instructions_found",
    "ungrounded_value",
    "wrong_figure",
    "no_evidence",
    "ungrounded_sentence",
    "unsupported",
    "overstated",
    "stale",
)
"""Gravest first."""

_NAME = re.compile(r"[a-z_]+:[1-9][0-9]*(?:#(?P<attempt>[1-9][0-9]{0,9}))?")


def findings_of(verdict: Verdict) -> list[str]:
    """Each finding's name within its step: `reason:position`, with `#attempt` after the first attempt."""
    suffix = ""
    if verdict.attempt > 1:
        suffix = f"#{verdict.attempt}"
    return [f"{reason}:{position}{suffix}" for reason, position in _reasons_and_positions(verdict)]


def attempt_named_by(finding: str) -> int | None:
    """None if this is not the name of a finding."""
    name = _NAME.fullmatch(finding)
    if name is None:
        return None
    return int(name["attempt"] or 1)


def _reasons_and_positions(verdict: Verdict) -> Iterator[tuple[str, int]]:
    if verdict.grounding:
        for position, finding in enumerate(verdict.grounding.findings, 1):
            yield finding.reason, position
    for position, _ in enumerate(verdict.instructions, 1):
        yield "instructions_found", position
    for position, claim in enumerate(verdict.claims, 1):
        if claim.level == "D":
            yield "no_evidence", position
        if "wrong_figure" in claim.flags:  # it says why the claim is unsupported
            yield "wrong_figure", position
        elif "unsupported" in claim.flags:
            yield "unsupported", position
        for flag in ("overstated", "stale"):
            if flag in claim.flags:
                yield flag, position
