"""What the code of a step tells the ledger: what it read, what it claims, and what the host found and decided."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Literal

import msgspec

from evidence_ledger.schemas.events import Check, Consequence, Evidence, EvidenceKind, PolicyDecision

When = datetime | date | str


@dataclass(frozen=True)
class Reading:
    """A source that a step has read. Any later step of the run may quote it."""

    content: str
    kind: EvidenceKind
    url: str | None
    locator: str | None

    def quote(
        self,
        passage: str | None = None,
        *,
        stance: Literal["supports", "refutes"] = "supports",
    ) -> Evidence:
        """Evidence for a claim: a verbatim passage, or by default the whole text.

        The ledger checks the quote.
        """
        passage = self.content if passage is None else passage
        return Evidence(kind=self.kind, url=self.url, locator=self.locator, passage=passage, stance=stance)


class Notes:
    """Collects a step's sources, claims, checks and policy decisions."""

    def __init__(self) -> None:
        self._notes: dict[str, list[Any]] = {"sources": [], "claims": [], "checks": [], "policy_decisions": []}

    def _note(self, field: str, note: object) -> None:
        self._notes[field].append(note)

    def read(
        self,
        content: str,
        *,
        url: str | None = None,
        locator: str | None = None,
        kind: EvidenceKind = "web",
        label: str | None = None,
        publisher: str | None = None,
        published_at: When | None = None,
    ) -> Reading:
        """Record a page, a file or a command's output.

        `label` is the number by which prose cites it.
        """
        origin = {"url": url, "locator": locator, "label": label, "publisher": publisher}
        dates = {"published_at": published_at, "retrieved_at": datetime.now(UTC)}
        self._note("sources", {"content": content, **origin, **dates})
        return Reading(content, kind, url, locator)

    def claim(
        self,
        text: str,
        *evidence: Evidence | Reading | Mapping[str, Any],
        subject: str | None = None,
        predicate: str | None = None,
        value: object = None,
        valid_from: When | None = None,
        valid_to: When | None = None,
        consequence: Consequence = "low",
        if_false: str | None = None,
        use: Literal["note", "decision"] = "note",
        depends_on: list[str] | None = None,
    ) -> None:
        """State something, with the evidence for it; a reading counts whole.

        Without any, the step fails.
        """
        pieces = [each.quote() if isinstance(each, Reading) else each for each in evidence]
        said = {"text": text, "subject": subject, "predicate": predicate, "value": value}
        validity = {"valid_from": valid_from, "valid_to": valid_to, "depends_on": depends_on}
        stakes = {"consequence": consequence, "if_false": if_false, "use": use}
        self._note("claims", {**said, **validity, **stakes, "evidence": pieces})

    def check(self, verifier: str, passed: bool, detail: str | None = None) -> None:
        """Record a host check that the step ran itself. One that did not pass fails the step."""
        result: Literal["pass", "fail"] = "pass" if passed else "fail"
        self._note("checks", Check(verifier=verifier, result=result, detail=detail))

    def decision(self, policy: str, decision: str, reason: str | None = None) -> None:
        """Record what one of the host's policies, such as a budget, decided."""
        self._note("policy_decisions", PolicyDecision(policy=policy, decision=decision, reason=reason))


def snapshot(value: object) -> object:
    """Any Python value as JSON data, as it is now. What has no such form is kept as its `repr`."""
    try:
        return msgspec.to_builtins(value, str_keys=True, enc_hook=_plain)
    except Exception:  # a cycle, or whatever the object's own code raises
        return repr(value)


def _plain(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):  # Pydantic's models, and so the messages of most frameworks
        return value.model_dump()
    if isinstance(value, str):
        return str.__str__(value)
    return repr(value)
