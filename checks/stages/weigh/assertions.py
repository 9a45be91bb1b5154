"""An attempt's claim meets memory: it is stored, counted (C1, C4) and held against its rivals (X3, X4, X6)."""

from evidence_ledger.checks.stages.items import FOREVER, NEVER, Assertion, Weight
from evidence_ledger.checks.stages.weigh import relations, timeline
from evidence_ledger.checks.stages.weigh.claims import StoredClaim
from evidence_ledger.checks.stages.weigh.groups import Joined
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.stages.weigh.timeline import Span


def weigh(memory: Memory, assertion: Assertion) -> Weight:
    claim = memory.claim(assertion.claim_id) or StoredClaim(assertion.claim_id, assertion.slot)
    claim.made += 1
    claim.failed += assertion.failed
    claim.admissible |= assertion.admissible
    if assertion.citations and not claim.banned:
        span, joined = _store(memory, claim, assertion)
    else:
        span, joined = memory.locate(claim), []
    memory.save(claim)
    spans = memory.spans(assertion.slot)
    rivals = _rivals(span, assertion, spans) + claim.opposed
    return Weight(claim.groups.count, _flags(claim, span, spans, contested=bool(span and rivals)), rivals, joined)


def _store(memory: Memory, claim: StoredClaim, assertion: Assertion) -> tuple[Span | None, list[Joined]]:
    before, last_read = _announced_facts(claim), claim.read_at
    worded = claim.merge(assertion)
    if not assertion.failed:
        claim.back(min([each.level for each in assertion.citations if each.level], default=None), 1)
    for citation in assertion.citations:
        memory.cite(claim, citation)
    joined = claim.groups.add(memory.state, memory.groups_prefix(claim), assertion.pieces)
    span = memory.place(claim)
    new_reading = assertion.read_at is not None and assertion.read_at != last_read
    if worded or new_reading or _announced_facts(claim) != before or claim.status(span) != claim.announced:
        memory.announce(claim, span, read_at=assertion.read_at, worded=worded)
    for paraphrase in filter(None, map(memory.claim, claim.paraphrases)):
        relations.share(memory, paraphrase, assertion.pieces)
    return span, joined


def _announced_facts(claim: StoredClaim) -> tuple[object, ...]:
    return (
        claim.level,
        claim.groups.count,
        claim.refuted,
        claim.attested,
        claim.depends_on,
        claim.multi_valued,
        claim.value,
    )


def _rivals(span: Span | None, assertion: Assertion, spans: list[Span]) -> list[str]:
    """A claim that cannot contest still learns which stored claims it differs from."""
    if not spans or assertion.multi_valued:
        return []
    if span is None:
        start = NEVER if assertion.valid_from is None else assertion.valid_from
        end = FOREVER if assertion.valid_to is None else assertion.valid_to
        span = Span(assertion.claim_id, "C", start, end, False, FOREVER, assertion.value)
        timeline.compare(span, spans)
        span.until = end
    elif span.position == "current":
        return []
    return timeline.rivals_of(span, spans)


def _flags(claim: StoredClaim, span: Span | None, spans: list[Span], *, contested: bool) -> list[str]:
    flags = ["single_source"] if claim.groups.count == 1 else []
    if claim.retracted:
        return [*flags, "retracted"]
    if contested or claim.refuted:
        flags.append("contested")
    if span and span.start != NEVER and timeline.supersedes(span, spans):
        flags.append("supersedes")
    if span and span.position == "superseded":
        flags.append("superseded")
    return flags
