"""A run's history, for people. The caller makes each line safe to print."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from evidence_ledger.app.formatting import corroboration
from evidence_ledger.app.grounding_text import describe_finding, describe_value
from evidence_ledger.schemas.answers import ClaimVerdict, EvidenceVerdict, Outcome, Verdict
from evidence_ledger.schemas.events import Attempt, Claim, Evidence, StepRef
from evidence_ledger.schemas.reasons import advice_for
from evidence_ledger.schemas.requests import Request
from evidence_ledger.sinks.erasure.redaction import FREE_TEXT
from evidence_ledger.sinks.queries.root_causes import RootCause
from evidence_ledger.sinks.queries.run_history import Entry, Refused
from evidence_ledger.sinks.records import ERASED, Asked, Step

Line = tuple[str, str]
"""A label and its text."""

_REQUEST_FIELDS = (
    "arguments",
    "target",
    "subject",
    "result",
    "verifier",
    "task",
    "evidence",
    "reason",
    "text",
    "actor",
)


def heading(entry: Entry) -> str:
    if isinstance(entry, Refused):
        what = f"rejected: {entry.rejection.code}"
    elif isinstance(entry, Asked):
        request = entry.request
        what = _joined(request.kind, request.action, request.step_id and f"in step {request.step_id}", by=" ")
    else:
        _, _, step_id, number = entry.identity
        what = _joined(f"step {step_id} #{number}", entry.attempt.status if entry.attempt else "expired", by="  ")
    return _joined(f"{entry.time:%Y-%m-%d %H:%M:%S.%f}"[:-3] + "Z", what, entry.erased and "(text erased)", by="  ")


def details(entry: Entry) -> Iterator[Line]:
    if isinstance(entry, Refused):
        yield "cause", entry.rejection.message or ERASED
    elif isinstance(entry, Asked):
        yield from _request(entry.request, entry.outcome)
    else:
        yield from _step(entry)


def what_it_stopped(cause: RootCause) -> str:
    steps = ", ".join("{step_id} #{attempt}".format_map(each) for each in cause.stopped)
    return f"it stopped {steps or 'no other step'}"


def _joined(*parts: object, by: str = ", ") -> str:
    return by.join(str(part) for part in parts if part)


def _filled_in(event: Attempt | Request, fields: Iterable[str]) -> Iterator[Line]:
    for name in fields:
        text = getattr(event, name)
        if text:
            yield name, text


def _named(step: StepRef) -> str:
    return f"{step.step_id} #{step.attempt}"


def _dated(published: datetime | None, read: datetime | None) -> str:
    return _joined(published and f"published {published:%Y-%m-%d}", read and f"read {read:%Y-%m-%d}")


def _step(step: Step) -> Iterator[Line]:
    attempt = step.attempt
    verdict = step.verdict
    if attempt:
        yield from _attempt(attempt)
    if verdict is None:
        yield from (("claim", claim.text) for claim in (attempt.claims if attempt else ()))
        yield "verdict", "none yet"
        return
    for claim, judged in zip(step.claims_said, verdict.claims, strict=False):
        yield from _claim(claim, judged, step.own_time)
    yield from _verdict(verdict)


def _attempt(attempt: Attempt) -> Iterator[Line]:
    producer = attempt.producer and _joined(
        attempt.producer.kind, attempt.producer.name, attempt.producer.version, by=" "
    )
    by = _joined(attempt.agent, producer)
    if by:
        yield "by", by
    if attempt.inputs_from:
        yield "fed by", _joined(*map(_named, attempt.inputs_from))
    if attempt.compensates:
        yield "compensates", _named(attempt.compensates)
    yield from _filled_in(attempt, FREE_TEXT)
    for call in attempt.calls:
        yield "calls", _joined(call.name, call.arguments, by=" ")
    if attempt.let_through:
        yield "let through", attempt.let_through
    for decision in attempt.policy_decisions:
        yield "policy", _joined(f"{decision.policy}: {decision.decision}", decision.reason)
    for check in attempt.checks:
        yield "check", _joined(f"{check.verifier}: {check.result}", check.detail)
    for source in attempt.sources:
        size = source.content and f"{len(source.content):,} characters"
        yield "read", _joined(source.url or source.locator, _dated(source.published_at, source.retrieved_at), size)


def _claim(claim: Claim, judged: ClaimVerdict, read: datetime) -> Iterator[Line]:
    flags = [flag for flag in judged.flags if flag != "single_source"]
    yield "claim", claim.text
    support = corroboration(judged.independent_sources, judged.level)
    yield "", _joined(f"level {judged.level}", judged.decision, support, *flags)
    yield "", _joined(f"id {judged.claim_id}", judged.rivals and f"rivals {' '.join(judged.rivals)}")
    for piece, graded in zip(claim.evidence, judged.evidence, strict=False):
        yield from _evidence(piece, graded, read)


def _evidence(piece: Evidence, graded: EvidenceVerdict, read: datetime) -> Iterator[Line]:
    dates = _dated(piece.published_at or graded.published_at, piece.retrieved_at or graded.retrieved_at or read)
    joins = graded.joined_by and f"joined by {' '.join(graded.joined_by)}"
    source = piece.url or piece.locator or piece.kind
    yield "  evidence", _joined(f"{graded.level} {graded.stance}", *graded.reasons, source, dates, joins)
    if piece.passage:
        yield "", f"“{piece.passage}”"


def _verdict(verdict: Verdict) -> Iterator[Line]:
    for found in verdict.instructions:
        yield "instructions", f"in {found.where}: {' … '.join(found.words) or ERASED}"
    if verdict.grounding:
        yield from (("traced", describe_value(value)) for value in verdict.grounding.values)
        yield from (("finding", describe_finding(finding)) for finding in verdict.grounding.findings)
    blocked = verdict.blocking_inputs and f"blocked by {_joined(*map(_named, verdict.blocking_inputs))}"
    yield "verdict", _joined(verdict.verdict, *verdict.reasons, blocked, f"policy {verdict.policy}")
    yield from (("", advice) for code, advice in advice_for(verdict).items() if code in verdict.reasons)


def _request(request: Request, outcome: Outcome | None) -> Iterator[Line]:
    yield from _filled_in(request, _REQUEST_FIELDS)
    if outcome is None:
        yield "outcome", "none yet"
        return
    for standing in outcome.standings:
        level = standing.level and f"level {standing.level}"
        cause = standing.withheld and _joined(standing.withheld, standing.because_of, by=" through ")
        yield "withheld" if cause else "usable", _joined(standing.id, cause, level, standing.text)
    if request.kind == "prepare":
        yield "plan", request.request_id
    done = "dispatched" if request.kind == "execute" else "recorded"
    yield "outcome", f"refused, {outcome.refused}: {outcome.message}" if outcome.refused else done
