"""Questions for the semantic judge. A stage sets work aside, and takes it up again when a `scores` request comes.

The request is ledgered like any other, so a score is made once and is input from then on. The first to come
stands, be it the judge's or the empty one that says that the judge took too long. Scores hold no outside text:
they name sentences by their place in the passage, which leaves an erasure nothing to remove.
"""

from collections.abc import Sequence
from typing import TypeVar

import msgspec

from evidence_ledger.checks.judging import Score
from evidence_ledger.checks.stages.items import About, Barrier, BarrierPassed, Question
from evidence_ledger.checks.stages.keys import SharedKeys, attempt_key
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas import commands
from evidence_ledger.schemas.answers import Stance
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import Request

T = TypeVar("T")

UNAVAILABLE = "model_unavailable"
LONGEST_CLAIM = 2_000


class Scored(msgspec.Struct):
    """The judge's answer on one pair, as the ledger keeps it."""

    about: About
    stance: Stance
    supports: float
    refutes: float
    sentences: list[tuple[int, int]]
    """Start and length, in characters."""


class _Scores(msgspec.Struct):
    attempt: int
    scores: list[Scored]


_question = msgspec.msgpack.Decoder(Question)


def ask(stage: Stage, question: Question, work: object) -> None:
    name = f"{question.tenant}\0{question.id}".encode()
    stage.state.put(SharedKeys.OPEN_QUESTION + name, msgspec.structs.replace(question, pairs=[]))
    stage.state.put(SharedKeys.WAITING_FOR_JUDGE + name, work)
    stage.meta.open_questions += 1
    stage.outbox.questions.append(question)


def take_up(stage: Stage, tenant: str, question_id: str, kind: msgspec.msgpack.Decoder[T]) -> T | None:
    """The work that was set aside; None if the question has been answered before."""
    name = f"{tenant}\0{question_id}".encode()
    work = stage.state.get(SharedKeys.WAITING_FOR_JUDGE + name, kind)
    if work is not None:
        stage.state.delete(SharedKeys.OPEN_QUESTION + name)
        stage.state.delete(SharedKeys.WAITING_FOR_JUDGE + name)
        stage.meta.open_questions -= 1
    return work


def open_questions(stage: Stage) -> list[Question]:
    """The questions that wait for scores. They come without their pairs."""
    keys = stage.state.keys(SharedKeys.OPEN_QUESTION) if stage.meta.open_questions else []
    return [question for key in keys if (question := stage.state.get(key, _question))]


def pass_barrier(stage: Stage, barrier: Barrier) -> None:
    """Tell a gate that all before its barrier has been answered, but for what waits for the judge."""
    waiting = [attempt_key(each.tenant, each.run_id, each.step_id, each.attempt) for each in open_questions(stage)]
    stage.send("gate", barrier.gate, BarrierPassed(stage.now, barrier.sent_at, waiting))


def scores_request(question: Question, model: str | None = None, scores: Sequence[Score] = ()) -> Request:
    """The request that answers a question. Without scores, it says that none are to be had."""
    scored = [
        Scored(about, score.stance, _share(score.supports), _share(score.refutes), _places(score, pair.passage))
        for (about, pair), score in zip(question.pairs, scores, strict=False)
    ]
    text = msgspec.json.encode(_Scores(question.attempt, scored)).decode()
    return Request(
        tenant=question.tenant,
        request_id=digest(f"{question.id}\0{model}\0{text}".encode()),
        kind="scores",
        run_id=question.run_id,
        step_id=question.step_id,
        target=question.id,
        claims=[question.claim_id] if question.claim_id else [],
        verifier=model,
        text=text,
    )


def _share(number: float) -> float:
    return round(min(1.0, max(0.0, float(number))), 4)


def _places(score: Score, passage: str) -> list[tuple[int, int]]:
    return [(start, len(sentence)) for sentence in score.sentences if (start := passage.find(sentence)) >= 0]


def stances_in(scores: commands.Scores) -> dict[About, Stance]:
    return {about: each.stance for about, each in read_scores(scores).items()}


def read_scores(scores: commands.Scores) -> dict[About, Scored]:
    try:
        return {each.about: each for each in msgspec.json.decode(scores.text, type=_Scores).scores}
    except msgspec.DecodeError as error:
        raise InvalidEvent("invalid_field", f"text: not a judge's scores ({error})") from None
