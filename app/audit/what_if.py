"""Tells what another policy would change from what today's rules change by themselves."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from evidence_ledger.app.audit.differences import differences
from evidence_ledger.app.audit.recompute import Comparison, Identity, Recomputation
from evidence_ledger.schemas.answers import Verdict


def due_to_policy(comparisons: Iterable[Comparison | None], unchanged: Recomputation) -> Iterator[Comparison | None]:
    """Where other rules were at work, the yardstick is what `unchanged` makes under the policy of the time.

    That second recomputation starts only if it is needed, and is kept just ahead of the first.
    """
    yardsticks = filter(None, unchanged.comparisons())
    ahead: dict[Identity, Comparison] = {}
    is_needed = False
    for comparison in comparisons:
        if comparison is None:
            yield None
            continue
        is_needed = is_needed or comparison.result == "other_rules"
        while is_needed and comparison.identity not in ahead and (found := next(yardsticks, None)):
            ahead[found.identity] = found
        yardstick = ahead.pop(comparison.identity, None)
        if yardstick and yardstick.result == "other_rules":
            yield _against(yardstick.recomputed, comparison)
        elif comparison.result == "other_rules":
            yield comparison._replace(result="differs")
        else:
            yield comparison


def _against(yardstick: Verdict | None, comparison: Comparison) -> Comparison:
    if not (yardstick and comparison.recomputed):  # today's stages refuse the attempt
        return comparison
    if comparison.recorded:
        yardstick = _with_findings_of(yardstick, comparison.recorded)
    found = tuple(differences(yardstick, comparison.recomputed))
    return comparison._replace(result="differs" if found else "same", recorded=yardstick, differences=found)


def _with_findings_of(yardstick: Verdict, recorded: Verdict) -> Verdict:
    """What grounding finds in a step from before grounding is shown, though the policy is not its cause."""
    if yardstick.grounding and yardstick.grounding.findings and not recorded.grounding:
        return replace(yardstick, verdict=recorded.verdict, reasons=recorded.reasons, grounding=None)
    return yardstick
