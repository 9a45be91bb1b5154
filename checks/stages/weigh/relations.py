"""Claims about one subject in different words. The semantic judge says which say the same, and which the opposite.

A claim is compared once, when it first has support. It is stored before the judge is asked, so of two claims that
race, the second always meets the first.
"""

from collections.abc import Mapping

import msgspec

from evidence_ledger.checks.identity.ids import SUBJECT_DIGITS
from evidence_ledger.checks.judging import Pair
from evidence_ledger.checks.stages import questions
from evidence_ledger.checks.stages.items import LOST, About, Assertion, Citation, Compact, Question, SubResult
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.weigh.claims import StoredClaim
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.text import Piece, content_terms
from evidence_ledger.schemas.answers import Stance
from evidence_ledger.schemas.digests import digest

MOST_CONSIDERED = 256
MOST_RELATIONS = 16


class _Waiting(Compact):
    """A result that waits for scores."""

    result: SubResult
    gate: int
    claim_id: str
    candidates: list[str]


_waiting = msgspec.msgpack.Decoder(_Waiting)


def ask_judge(memory: Memory, assertion: Assertion, result: SubResult) -> bool:
    """Hold the result back until the judge has compared the claim with others. Returns False if there are none."""
    claim = memory.claim(assertion.claim_id)
    if assertion.semantic is None or claim is None or claim.compared or not _comparable(claim):
        return False
    claim.compared = True
    memory.save(claim)
    candidates = _candidates(memory, claim)[: assertion.semantic.candidates]
    if candidates:
        both_ways = [pair for other in candidates for pair in ((claim, other), (other, claim))]
        pairs = [(About(a.claim_id, other_claim_id=b.claim_id), Pair(_text(a), _text(b))) for a, b in both_ways]
        name = digest(assertion.event_key + claim.claim_id.encode())
        question = Question.of(assertion.event_key, name, assertion.semantic, pairs, claim.claim_id)
        waiting = _Waiting(result, assertion.gate, claim.claim_id, [other.claim_id for other in candidates])
        questions.ask(memory.stage, question, waiting)
    return bool(candidates)


def _text(claim: StoredClaim) -> str:
    return claim.wording.text if claim.wording else ""


def _comparable(claim: StoredClaim) -> bool:
    is_live = claim.level is not None and claim.announced in ("current", "contested")
    return is_live and not claim.multi_valued and 0 < len(_text(claim)) <= questions.LONGEST_CLAIM


def _candidates(memory: Memory, claim: StoredClaim) -> list[StoredClaim]:
    """Most words in common first. Claims in one slot are the fast rules' business, and other periods nobody's."""
    terms = _terms(claim)
    others = filter(None, map(memory.claim, memory.claims_beginning(claim.claim_id[:SUBJECT_DIGITS], MOST_CONSIDERED)))
    fitting = [
        other
        for other in others
        if other.slot != claim.slot
        and (other.valid_from, other.valid_to) == (claim.valid_from, claim.valid_to)
        and _comparable(other)
    ]
    return sorted(fitting, key=lambda other: -_likeness(terms, _terms(other)))


def _terms(claim: StoredClaim) -> set[str]:
    return content_terms(_text(claim))


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def resume(memory: Memory, question_id: str, stances: Mapping[About, Stance]) -> None:
    waiting = questions.take_up(memory.stage, memory.tenant, question_id, _waiting)
    if waiting is None:
        return
    claim = memory.claim(waiting.claim_id)
    weight = waiting.result.weight
    assert claim is not None
    assert weight is not None
    for other in filter(None, map(memory.claim, waiting.candidates)):
        both_ways = ((claim, other), (other, claim))
        said = {stances.get(About(a.claim_id, other_claim_id=b.claim_id)) for a, b in both_ways}
        if _comparable(claim) and _comparable(other):
            _relate(memory, claim, other, said)
    if not stances:
        claim.compared = False  # the next attempt that makes it asks again
        memory.save(claim)
        weight.flags.append(questions.UNAVAILABLE)
    weight.recount(claim.groups.count, claim.opposed)
    weight.is_strongly_opposed |= memory.is_strongly_refuted(claim)
    memory.stage.send("gate", waiting.gate, waiting.result)


def abandon(stage: Stage, tenant: str, question_id: str) -> None:
    """Fail the attempt whose scores made a rule fail, as they would not come again."""
    waiting = questions.take_up(stage, tenant, question_id, _waiting)
    if waiting:
        waiting.result.refused = LOST
        stage.send("gate", waiting.gate, waiting.result)


def _relate(memory: Memory, claim: StoredClaim, other: StoredClaim, said: set[Stance | None]) -> None:
    """The judge must say the same both ways."""
    if said == {"supports"} and _link(claim.paraphrases, other.paraphrases, claim, other):
        mine = memory.some_pieces(claim)
        theirs = memory.some_pieces(other)
        share(memory, claim, theirs)
        share(memory, other, mine)
    elif said == {"refutes"} and _link(claim.opposed, other.opposed, claim, other):
        memory.revise(claim)
        memory.revise(other)


def _link(mine: list[str], theirs: list[str], claim: StoredClaim, other: StoredClaim) -> bool:
    has_room = other.claim_id not in mine and max(len(mine), len(theirs)) < MOST_RELATIONS
    if has_room:
        mine.append(other.claim_id)
        theirs.append(claim.claim_id)
    return has_room


def share(memory: Memory, claim: StoredClaim, pieces: list[Piece]) -> None:
    """A paraphrase's sources count for a claim, but only at level C: a model never raises a level."""
    if claim.level is None:
        return
    before = claim.groups.count
    for piece in pieces:
        memory.cite(claim, Citation(piece.document, "C", False))
    claim.groups.add(memory.state, memory.groups_prefix(claim), pieces)
    if claim.groups.count != before:
        memory.revise(claim)
    memory.save(claim)
