"""A run's claims as they stand now, with the evidence of every run behind them (C4, X3)."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby

import msgspec

from evidence_ledger.app.formatting import corroboration
from evidence_ledger.app.grounding_text import advice_of, provenance
from evidence_ledger.checks.identity.ids import SUBJECT_DIGITS
from evidence_ledger.schemas.answers import HELD, ClaimChange, Finding, Grounding, Origin, TracedValue, Verdict
from evidence_ledger.sinks import records
from evidence_ledger.sinks.queries.claim_history import changes_about
from evidence_ledger.sinks.queries.claim_status import Row, claims_at, claims_now
from evidence_ledger.sinks.queries.quotes import Quote, Source, SourceList, quotes_for, quotes_in
from evidence_ledger.sinks.queries.root_causes import RootCause, root_causes_in
from evidence_ledger.sinks.queries.run_history import no_such_run, steps_of_run
from evidence_ledger.sinks.queries.run_outline import WAITING
from evidence_ledger.sinks.records import ERASED
from evidence_ledger.sinks.tenancy import TenantDatabase


class Holding(msgspec.Struct, kw_only=True):
    """One claim as memory holds it, with the passages behind it."""

    claim_id: str
    text: str
    status: str
    level: str
    independent_sources: int
    corroboration: str
    flags: list[str] = []
    """As the run's last verdict on it had them."""
    steps: list[str] = []
    evidence: list[Quote] = []
    withheld: str | None = None
    """Why the gate would withhold it now."""


class Contest(msgspec.Struct):
    """Claims that contradict each other."""

    sides: list[Holding]
    """By level, then by independent sources. One side alone is contested by the passages that refute it."""


class Change(msgspec.Struct):
    """A claim's standing before and after one change."""

    at: datetime
    claim_id: str
    text: str
    before: str | None
    after: str
    run_id: str


class Baseline(msgspec.Struct):
    """What was held at an earlier time, and what has changed since."""

    at: datetime
    held: list[Holding]
    changes: list[Change]


class StatedValue(msgspec.Struct, kw_only=True):
    """A value that a model's step used, or a finding about one."""

    step_id: str
    attempt: int
    text: str
    where: str
    reason: str | None = None
    """Of a finding."""
    origin: Origin | None
    explanation: str


class Dossier(msgspec.Struct, tag="dossier"):
    """The write-up of one run's claims, their rivals and their sources."""

    tenant: str
    run_id: str
    made_at: datetime
    verdicts: dict[str, int]
    claims: list[Holding]
    competing_readings: list[Contest]
    sources: list[Source]
    baseline: Baseline | None
    findings: list[StatedValue]
    traced_values: list[StatedValue]
    root_causes: list[RootCause]


class _Run:
    """What the run itself said and read."""

    def __init__(self, database: TenantDatabase, run: str) -> None:
        self.verdicts: dict[str, int] = {}
        self.claims: dict[str, Holding] = {}
        self.sources = SourceList()
        self.findings: list[StatedValue] = []
        self.traced_values: list[StatedValue] = []
        for step in steps_of_run(database, run):
            word = step.verdict.verdict if step.verdict else WAITING
            self.verdicts[word] = self.verdicts.get(word, 0) + 1
            self.sources.add_read(step)
            self._add_claims(step)
            if step.verdict and step.verdict.grounding:
                self._add_values(step.verdict, step.verdict.grounding)
        if not self.verdicts:
            raise no_such_run(database.tenant, run)

    def _add_values(self, verdict: Verdict, grounding: Grounding) -> None:
        for finding in grounding.findings:
            self.findings.append(_stated(verdict, finding, advice_of(finding), finding.reason))
        for value in grounding.values:
            self.traced_values.append(_stated(verdict, value, provenance(value), None))

    def _add_claims(self, step: records.Step) -> None:
        for said, judged in zip(step.claims_said, step.verdict.claims if step.verdict else (), strict=False):
            holding = self.claims.setdefault(judged.claim_id, _unstored(judged.claim_id, said.text, judged.level))
            holding.flags = [flag for flag in judged.flags if flag not in ("single_source", "contested")]
            holding.steps = list(dict.fromkeys([*holding.steps, step.identity[2]]))
        for claim_id, quote, _ in quotes_in(step):
            self.claims[claim_id].evidence.append(quote)


def _stated(verdict: Verdict, value: Finding | TracedValue, explanation: str, reason: str | None) -> StatedValue:
    return StatedValue(
        step_id=verdict.step_id,
        attempt=verdict.attempt,
        text=value.text or ERASED,
        where=value.where,
        reason=reason,
        origin=value.origin,
        explanation=explanation,
    )


def _unstored(claim_id: str, text: str, level: str) -> Holding:
    return Holding(
        claim_id=claim_id,
        text=text,
        status="not_stored",
        level=level,
        independent_sources=0,
        corroboration="not counted",
    )


def build_dossier(database: TenantDatabase, run_id: str, baseline: datetime | None) -> Dossier:
    run = _Run(database, run_id)
    history = list(changes_about(database, {claim_id[:SUBJECT_DIGITS] for claim_id in run.claims}))
    now = _held(history)
    contests = list(_contests(history, now, run.claims))
    then = _held(change for change in history if baseline and change.recorded_at <= baseline)
    _set_statuses(now, claims_now(database, now))
    _set_statuses(then, claims_at(database, then, at=baseline, known_at=baseline))
    then = {claim_id: holding for claim_id, holding in then.items() if holding.status in HELD}
    claims = [_with_memory(own, now.get(claim_id)) for claim_id, own in run.claims.items()]
    shown = {holding.claim_id: holding for contest in contests for holding in contest.sides}
    shown |= {holding.claim_id: holding for holding in claims}
    quotes = quotes_for(database, shown.keys() | then.keys())
    for claim_id, holding in shown.items():
        _cite(holding, [*holding.evidence, *quotes[claim_id]], run.sources)
    for claim_id, holding in then.items():
        _cite(holding, [quote for quote in quotes[claim_id] if baseline and quote.recorded_at <= baseline], run.sources)
    past = None
    if baseline:
        past = Baseline(baseline, [*then.values()], _changes_since(baseline, history, now))
    return Dossier(
        tenant=database.tenant,
        run_id=run_id,
        made_at=datetime.now(UTC),
        verdicts=run.verdicts,
        claims=claims,
        competing_readings=contests,
        sources=run.sources.listed(),
        baseline=past,
        findings=run.findings,
        traced_values=run.traced_values,
        root_causes=root_causes_in(database, run_id),
    )


def _held(history: Iterable[ClaimChange]) -> dict[str, Holding]:
    held: dict[str, Holding] = {}
    for change in history:
        earlier = held.get(change.claim_id)
        held[change.claim_id] = Holding(
            claim_id=change.claim_id,
            text=change.text or (earlier.text if earlier else ERASED),
            status=change.status,
            level=change.level,
            independent_sources=change.independent_sources,
            corroboration=corroboration(change.independent_sources, change.level),
        )
    return held


def _set_statuses(held: dict[str, Holding], claims: dict[str, Row]) -> None:
    """A change gives a claim's status over its whole validity, and these are of one moment."""
    for claim_id, claim in claims.items():
        held[claim_id].status = claim["status"]
        held[claim_id].withheld = claim.get("withheld")


def _with_memory(own: Holding, stored: Holding | None) -> Holding:
    if stored is None:
        return own
    stored.flags = own.flags
    stored.steps = own.steps
    stored.evidence = own.evidence
    stored.text = stored.text if own.text == ERASED else own.text
    return stored


def _contests(history: list[ClaimChange], now: dict[str, Holding], own: Iterable[str]) -> Iterator[Contest]:
    """Claims are in one block when a chain of rivals joins them. A rival's own row may not name a newcomer."""
    rivals: dict[str, set[str]] = {claim_id: set() for claim_id, held in now.items() if held.status == "contested"}
    for change in history:
        for rival in rivals.keys() & change.rivals if change.claim_id in rivals else ():
            rivals[change.claim_id].add(rival)
            rivals[rival].add(change.claim_id)
    for claim_id in own:
        block = []
        waiting = [claim_id]
        while waiting:
            side = waiting.pop()
            if side in rivals:
                block.append(now[side])
                waiting += rivals.pop(side)
        if block:
            yield Contest(sorted(block, key=lambda held: (held.level, -held.independent_sources, held.claim_id)))


def _cite(holding: Holding, quotes: list[Quote], sources: SourceList) -> None:
    distinct = {(quote.document, quote.passage, quote.stance, quote.level): quote for quote in reversed(quotes)}
    holding.evidence = sorted(distinct.values(), key=lambda q: (q.stance != "supports", q.level, q.recorded_at))
    for quote in holding.evidence:
        sources.add_cited(quote)


def _changes_since(baseline: datetime, history: list[ClaimChange], now: dict[str, Holding]) -> list[Change]:
    changes = []
    for claim_id, of_claim in groupby(sorted(history, key=lambda c: c.claim_id), lambda change: change.claim_id):
        before = None
        for change in of_claim:
            after = f"{change.status}, level {change.level}, {corroboration(change.independent_sources, change.level)}"
            if change.recorded_at > baseline and after != before:
                changes.append(Change(change.recorded_at, claim_id, now[claim_id].text, before, after, change.run_id))
            before = after
    return sorted(changes, key=lambda change: change.at)
