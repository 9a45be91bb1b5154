"""From a request and its results to the outcome."""

from functools import partial

from evidence_ledger.checks.stages.gate import plans
from evidence_ledger.checks.stages.gate.chains import Chain, standing_of
from evidence_ledger.checks.stages.items import RequestStart, SubResult
from evidence_ledger.checks.stages.stage import Stage, contained
from evidence_ledger.schemas.answers import Mark, Outcome
from evidence_ledger.schemas.requests import Request

_MESSAGES = {
    "missing": "no such claim or skill is stored",
    "retracted": "the claim has been retracted",
    "internal_error": "a rule failed on this request",
}


def chain_of(stage: Stage, request: Request, results: list[SubResult]) -> Chain:
    found = (each for result in results for each in result.usable)
    return Chain(found, require_watched=plans.requires_watches(stage, request))


def conclude(stage: Stage, start: RequestStart, results: list[SubResult], chain: Chain | None) -> Outcome:
    request, asked = start.request, results[: start.results]
    outcome = Outcome(
        tenant=request.tenant,
        request_id=request.request_id,
        kind=request.kind,
        run_id=request.run_id or "",
        id=start.made,
        truncated=any(result.truncated for result in asked),
        places=[result.at for result in asked],
        marks=furthest([mark for result in results for mark in result.marks]),
    )
    with contained(start.event_key, partial(_refuse, outcome, "internal_error", _MESSAGES["internal_error"])):
        named = {each.id: each for result in asked for each in result.usable}
        outcome.standings = [chain.standing(name) if chain else standing_of(each) for name, each in named.items()]
        outcome.relied_on = sorted(chain.known) if chain else []
        try:
            _decide(stage, start, results, chain, outcome)
        except plans.Refusal as refusal:
            _refuse(outcome, refusal.reason, refusal.message)
    return outcome


def _refuse(outcome: Outcome, reason: str, message: str) -> None:
    outcome.refused, outcome.message = reason, message


def _decide(stage: Stage, start: RequestStart, results: list[SubResult], chain: Chain | None, outcome: Outcome) -> None:
    request = start.request
    for result in results:
        if result.refused:
            raise plans.Refusal(result.refused, _MESSAGES[result.refused])
    if chain and request.kind == "prepare":
        plans.prepare(stage, request, chain, outcome, start.at)
    elif chain and request.kind == "execute":
        plans.execute(stage, request, chain, outcome)
    elif request.kind == "finish":
        plans.finish(stage, request)


def furthest(marks: list[Mark]) -> list[Mark]:
    in_order = sorted(marks, key=lambda mark: (mark.stream, mark.partition, mark.sequence))
    return list({(mark.stream, mark.partition): mark for mark in in_order}.values())
