"""Evidence and statements that the fast rules leave in doubt go to the semantic judge, and the attempt waits."""

from collections.abc import Iterator, Mapping

import msgspec

from evidence_ledger.checks.judging import Pair
from evidence_ledger.checks.stages import questions
from evidence_ledger.checks.stages.classify.attempts import GradedAttempt, emit_graded
from evidence_ledger.checks.stages.items import INTERNAL_ERROR, About, AttemptStart, Awaited, Compact, Question
from evidence_ledger.checks.stages.policy import GatePolicy, Policy, load_policy
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.text import Grade, Judged
from evidence_ledger.schemas.digests import digest

MOST_PAIRS = 1_000


class _Waiting(Compact):
    """An attempt that waits for scores."""

    graded: GradedAttempt
    policy: str
    event_key: bytes
    reply_to: str | None


_waiting = msgspec.msgpack.Decoder(_Waiting)


def _doubts(graded: GradedAttempt) -> Iterator[tuple[About, Pair, Grade]]:
    for claim_position, made in enumerate(graded.claims, 1):
        for position, (evidence, grade) in enumerate(zip(made.claim.evidence, made.grades, strict=True), 1):
            if grade.in_doubt:
                about = About(made.claim_id, claim_position, position)
                yield about, Pair(made.claim.text, evidence.passage or ""), grade


def ask_judge(stage: Stage, graded: GradedAttempt, policy: Policy, event_key: bytes, reply_to: str | None) -> bool:
    """Set the attempt aside until the judge has scored its doubts. Returns False if nothing is in doubt."""
    doubts = [(about, pair) for about, pair, _ in _doubts(graded)]
    for suspect in graded.review.doubts() if graded.review else ():
        doubts.append((About("", position=suspect.position), Pair(suspect.statement, suspect.passage)))
    if doubts:
        pairs = [(about, pair) for about, pair in doubts if len(pair.claim) <= questions.LONGEST_CLAIM][:MOST_PAIRS]
        question = Question.of(event_key, digest(event_key), policy.semantic, pairs)
        questions.ask(stage, question, _Waiting(graded, policy.text, event_key, reply_to))
        stage.send("gate", stage.partition, Awaited(stage.now, event_key))
    return bool(doubts)


def resume(stage: Stage, tenant: str, question_id: str, scores: Mapping[About, questions.Scored]) -> None:
    """Only the stance of evidence changes: a model never raises a level.

    Evidence that it did not score is unconfirmed. A statement that it did not score stays as the rules found it.
    """
    waiting = questions.take_up(stage, tenant, question_id, _waiting)
    if waiting:
        for about, _, grade in _doubts(waiting.graded):
            grade.verdict.stance = scores[about].stance if about in scores else "unconfirmed"
            grade.verdict.reasons = ["judged_by_model" if about in scores else questions.UNAVAILABLE]
        if waiting.graded.review:
            judged = {
                about.position: Judged.of(each.stance, each.supports)
                for about, each in scores.items()
                if not about.claim_id
            }
            waiting.graded.draft.grounding = waiting.graded.review.grounding(judged)
        emit_graded(stage, waiting.graded, load_policy(waiting.policy), waiting.event_key, waiting.reply_to)


def abandon(stage: Stage, tenant: str, question_id: str) -> None:
    """Fail the attempt whose scores made a rule fail, as they would not come again."""
    waiting = questions.take_up(stage, tenant, question_id, _waiting)
    if waiting:
        waiting.graded.draft.reasons.append(INTERNAL_ERROR)
        start = AttemptStart(
            at=stage.now,
            event_key=waiting.event_key,
            results=0,
            reply_to=waiting.reply_to,
            draft=waiting.graded.draft,
            inputs=[],
            critical=[],
            checked=False,
            policy=GatePolicy(),
        )
        stage.send("gate", stage.partition, start)


def give_up(stage: Stage, tenant: str) -> None:
    """Go on without scores, before an erasure, which no claim of an earlier attempt may come after."""
    for question in questions.open_questions(stage):
        if question.tenant == tenant:
            resume(stage, tenant, question.id, {})
