"""An attempt's claim meets memory: it is stored, counted (C1, C4) and held against its rivals (X3, X4, X6)."""

from evidence_ledger.checks.stages.items import FOREVER, NEVER, Assertion, FindRivals, Span, Weight
from evidence_ledger.checks.stages.weigh import relations, timeline
from evidence_ledger.checks.stages.weigh.claims import StoredClaim, meets_elsewhere
from evidence_ledger.checks.stages.weigh.groups import Joined
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.text import MEETING_VERSION, MeetingKey, meeting_key


def weigh(memory: Memory, assertion: Assertion) -> Weight:
    key = _present_key(assertion)
    claim = memory.claim(assertion.claim_id) or StoredClaim(assertion.claim_id, key.slot)
    claim.made += 1
    claim.failed += assertion.failed
    claim.admissible |= assertion.admissible
    joined = []
    if assertion.citations and not claim.banned:
        joined = _store(memory, claim, assertion, key)
    memory.save(claim)

    weight = Weight(claim.groups.count, [], [], joined, is_strongly_opposed=memory.is_strongly_refuted(claim))
    if claim.groups.count == 1:
        weight.flags.append("single_source")
    if claim.retracted:
        weight.flags.append("retracted")
    elif claim.refuted:
        weight.flags.append("contested")
    if not assertion.multi_valued:
        _add_rivals(memory, claim, assertion, key, weight)
    weight.rivals += claim.opposed
    return weight


def _present_key(assertion: Assertion) -> MeetingKey:
    """An assertion may have waited on its topic through an upgrade."""
    if assertion.meeting_version == MEETING_VERSION:
        return MeetingKey(assertion.meets_at, assertion.slot, assertion.value)
    wording = assertion.wording
    return meeting_key(wording.text, wording.subject, wording.predicate, wording.value)


def _store(memory: Memory, claim: StoredClaim, assertion: Assertion, key: MeetingKey) -> list[Joined]:
    before = _announced_facts(claim)
    is_new_reading = assertion.read_at is not None and assertion.read_at != claim.read_at
    worded = claim.add_wording(assertion.wording)
    if worded:  # the key goes with the wording, so that the order of arrival has no say in it
        memory.move(claim, key)
    claim.merge(assertion)
    if not assertion.failed:
        claim.back(min([each.level for each in assertion.citations if each.level], default=None), 1)
    for citation in assertion.citations:
        memory.cite(claim, citation)
    joined = claim.groups.add(memory.state, memory.groups_prefix(claim), assertion.pieces)
    span = memory.place(claim)
    if worded or is_new_reading or _announced_facts(claim) != before or claim.status(span) != claim.announced:
        memory.announce(claim, span, read_at=assertion.read_at, worded=worded)
    for paraphrase in filter(None, map(memory.claim, claim.paraphrases)):
        relations.share(memory, paraphrase, assertion.pieces)
    return joined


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


def _add_rivals(memory: Memory, claim: StoredClaim, assertion: Assertion, key: MeetingKey, weight: Weight) -> None:
    if claim.documents.total:
        key = MeetingKey(claim.meets_at, claim.slot, key.value)
    if meets_elsewhere(claim.claim_id, key.subject_prefix):
        memory.follow_up(key.subject_prefix, FindRivals, assertion.index, key.slot, _probe(assertion, key))
        return
    slot = memory.slot(key.slot)
    span = slot.locate(claim.claim_id, claim.span)
    if span:
        _add_standing(weight, span, slot.spans)
    elif slot.spans:
        weight.rivals += _differing(_probe(assertion, key), slot.spans)


def find_rivals(memory: Memory, item: FindRivals) -> Weight:
    """The part of a guest's weight that only its slot knows."""
    slot = memory.slot(item.slot)
    span = slot.locate_guest(item.probe.claim_id)
    weight = Weight(0, [], [], [], is_strongly_opposed=False)
    if span:
        _add_standing(weight, span, slot.spans)
    else:
        weight.rivals += _differing(item.probe, slot.spans)
    return weight


def _add_standing(weight: Weight, span: Span, spans: list[Span]) -> None:
    if span.position != "current":
        weight.rivals += timeline.rivals_of(span, spans)
        weight.is_strongly_opposed |= timeline.has_strong_rival(span, spans)
    if weight.rivals and "contested" not in weight.flags:
        weight.flags.append("contested")
    if span.start != NEVER and timeline.supersedes(span, spans):
        weight.flags.append("supersedes")
    if span.position == "superseded":
        weight.flags.append("superseded")


def _probe(assertion: Assertion, key: MeetingKey) -> Span:
    """Stands for a claim that cannot contest, which still learns which stored claims it differs from."""
    return Span(
        claim_id=assertion.claim_id,
        level="C",
        start=NEVER if assertion.valid_from is None else assertion.valid_from,
        end=FOREVER if assertion.valid_to is None else assertion.valid_to,
        declared=False,
        attested=FOREVER,
        value=key.value,
    )


def _differing(probe: Span, spans: list[Span]) -> list[str]:
    timeline.compare(probe, spans)
    probe.until = probe.end
    return timeline.rivals_of(probe, spans)
