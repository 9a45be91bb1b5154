"""From a request and its results to the outcome."""

from evidence_ledger.checks.stages.gate.archive import Archive
from evidence_ledger.checks.stages.gate.chains import Chain, standing_of
from evidence_ledger.checks.stages.gate.marks import require_finding
from evidence_ledger.checks.stages.gate.plans import Plans, Refusal
from evidence_ledger.checks.stages.items import INTERNAL_ERROR, LIMIT_EXCEEDED, LOST, RequestStart, SubResult
from evidence_ledger.schemas import commands
from evidence_ledger.schemas.answers import Mark, Outcome

_REFUSALS = {
    "missing": ("missing", "no such claim or skill is stored"),
    "retracted": ("retracted", "the claim has been retracted"),
    INTERNAL_ERROR: (INTERNAL_ERROR, "a rule failed on this request"),
    LIMIT_EXCEEDED: (LIMIT_EXCEEDED, "the request reads or stores more than one event may; name fewer claims"),
    LOST: (INTERNAL_ERROR, "a part of this request was lost; it may have taken effect, and can be made again"),
}


def free_outranking_facts(results: list[SubResult]) -> None:
    """X3. Such a fact is still withheld for whatever its watch says."""
    for result in results:
        for found in result.usable:
            if found.outranks_rivals:
                found.withheld = found.withheld_by_guard


def chain_of(command: commands.TypedCommand, results: list[SubResult], plans: Plans) -> Chain | None:
    """All that has been looked up so far, for a command that follows dependencies."""
    match command:
        case commands.Context() | commands.Prepare():
            require_watched = command.require_watched
        case commands.Execute():
            require_watched = plans.requires_watches(command)
        case _:
            return None
    return Chain((each for result in results for each in result.usable), require_watched=require_watched)


def conclude(
    start: RequestStart,
    command: commands.TypedCommand,
    results: list[SubResult],
    chain: Chain | None,
    plans: Plans,
    archive: Archive,
) -> Outcome:
    asked = results
    if chain:  # the later results are about dependencies
        asked = results[: start.results]
    named = {each.id: each for result in asked for each in result.usable}
    outcome = _empty_outcome(start)
    outcome.truncated = any(result.truncated for result in asked)
    outcome.marks = furthest([mark for result in results for mark in result.marks])
    outcome.places = [result.at for result in asked]
    if chain:
        outcome.standings = [chain.standing(name) for name in named]
        outcome.relied_on = sorted(chain.known)
    else:
        outcome.standings = [standing_of(each) for each in named.values()]
    try:
        _require_accepted(results)
        match command:
            case commands.Prepare() if chain:
                plans.prepare(command, chain, outcome, start.at)
            case commands.Execute() if chain:
                plans.execute(command, chain, outcome)
            case commands.Finish():
                plans.finish(command)
            case commands.MarkFinding() if not start.run_is_closed:
                require_finding(archive, start.request.tenant, command)
    except Refusal as refusal:
        outcome.refused = refusal.reason
        outcome.message = refusal.message
    return outcome


def failure(start: RequestStart, reason: str) -> Outcome:
    outcome = _empty_outcome(start)
    outcome.refused, outcome.message = _REFUSALS[reason]
    return outcome


def _empty_outcome(start: RequestStart) -> Outcome:
    request = start.request
    return Outcome(
        tenant=request.tenant,
        request_id=request.request_id,
        kind=request.kind,
        run_id=request.run_id or "",
        id=start.made,
    )


def _require_accepted(results: list[SubResult]) -> None:
    for result in results:
        if result.refused:
            raise Refusal(*_REFUSALS[result.refused])


def furthest(marks: list[Mark]) -> list[Mark]:
    """The last mark of each chain."""
    in_order = sorted(marks, key=lambda mark: (mark.stream, mark.partition, mark.sequence))
    return list({(mark.stream, mark.partition): mark for mark in in_order}.values())
