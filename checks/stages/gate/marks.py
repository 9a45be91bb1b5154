"""A reviewer's mark on a finding. The ledgered request is the mark, and the verdict stays as it was (G4)."""

from evidence_ledger.checks.stages.gate.archive import Archive
from evidence_ledger.checks.stages.gate.plans import Refusal
from evidence_ledger.checks.stages.keys import attempt_key
from evidence_ledger.schemas.commands import MarkFinding
from evidence_ledger.schemas.findings import attempt_named_by, findings_of

_MOST_NAMED = 20


def require_finding(archive: Archive, tenant: str, mark: MarkFinding) -> None:
    """Raises Refusal, unless the verdict has the finding."""
    attempt = attempt_named_by(mark.target)
    assert attempt is not None
    stored = archive.stored_verdict(attempt_key(tenant, mark.run_id, mark.step_id, attempt))
    if stored is None:
        raise Refusal("missing", f"attempt {attempt} of that run and step has no verdict")
    names = findings_of(stored.verdict)
    if mark.target not in names:
        known = ", ".join(names[:_MOST_NAMED]) or "none"
        raise Refusal("missing", f"the verdict has no such finding; it has {known}")
