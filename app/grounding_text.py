"""Findings and origins in words for people, as the commands, the dossier and the console share them."""

from evidence_ledger.schemas.answers import Finding, Origin, TracedValue
from evidence_ledger.schemas.reasons import ADVICE_MARK

_ERASED = "[erased]"
_ROLES = {
    "system": "the system prompt of",
    "user": "the user, in the input of",
    "tool": "a tool's result in",
    "source": "a source read in",
}
_TRUST = {"outside": " (outside text)", "directions": " (text that gives directions)"}


def origin_lead(origin: Origin) -> str:
    """The words before the step's name."""
    return _ROLES.get(origin.role, "the step")


def origin_note(origin: Origin) -> str:
    return _TRUST.get(origin.trust, "")


def describe_origin(origin: Origin) -> str:
    return f"{origin_lead(origin)} {origin.step_id} #{origin.attempt}{origin_note(origin)}"


def advice_of(finding: Finding) -> str:
    return finding.advice.removeprefix(ADVICE_MARK).strip() or _ERASED


def describe_finding(finding: Finding) -> str:
    return f"{finding.reason}: {advice_of(finding)}"


def provenance(value: TracedValue) -> str:
    if value.origin:
        return f"from {describe_origin(value.origin)}"
    return f"worked out as {value.working or _ERASED}"


def describe_value(value: TracedValue) -> str:
    return f"{value.text or _ERASED} in {value.where}, {provenance(value)}"
