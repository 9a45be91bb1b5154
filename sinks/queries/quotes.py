"""The passages behind claims, and the list of the sources that they come from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

import msgspec

from evidence_ledger.sinks import records
from evidence_ledger.sinks.records import ERASED, Step
from evidence_ledger.sinks.tenancy import TenantDatabase

_MAKING = """
(run_id, step_id, attempt) IN (
    SELECT run_id, step_id, attempt FROM verdict_log
    WHERE hasAny(touches, {names:Array(String)})
)
"""


class Quote(msgspec.Struct, kw_only=True):
    """A passage that was cited for a claim, with its grade."""

    passage: str | None
    url: str | None
    locator: str | None
    publisher: str | None
    document: str
    level: str
    stance: str
    reasons: list[str]
    quote_checked: bool
    published_at: datetime | None
    retrieved_at: datetime
    run_id: str
    recorded_at: datetime


class Source(msgspec.Struct):
    """A document that a run read or cited."""

    url: str | None
    locator: str | None
    publisher: str | None
    published_at: datetime | None
    retrieved_at: datetime
    level: str | None = None
    """The best that a passage of it had; None if it was read and never cited."""


def quotes_in(step: Step) -> Iterator[tuple[str, Quote, bool]]:
    """Each with its claim's id, and whether memory took it in."""
    if step.verdict is None:
        return
    for said, judged in zip(step.claims_said, step.verdict.claims, strict=False):
        for piece, graded in zip(said.evidence, judged.evidence, strict=False):
            quote = Quote(
                passage=piece.passage,
                url=piece.url,
                locator=piece.locator,
                publisher=piece.publisher,
                document=graded.document,
                level=graded.level,
                stance=graded.stance,
                reasons=graded.reasons,
                quote_checked=graded.quote_checked,
                published_at=piece.published_at or graded.published_at,
                retrieved_at=piece.retrieved_at or graded.retrieved_at or step.own_time,
                run_id=step.verdict.run_id,
                recorded_at=step.time,
            )
            yield judged.claim_id, quote, judged.decision != "do_not_store" and graded.level != "D"


def quotes_for(database: TenantDatabase, claim_ids: Iterable[str]) -> dict[str, list[Quote]]:
    """From every run of the tenant. A passage that was quoted again is listed once, as it first came."""
    found: dict[str, dict[object, Quote]] = defaultdict(dict)
    for names in map(set, records.in_batches(claim_ids)):
        for step in records.steps(database, _MAKING, {"names": sorted(names)}):
            for claim_id, quote, is_stored in quotes_in(step):
                if is_stored and claim_id in names:
                    found[claim_id].setdefault((quote.document, quote.passage, quote.stance), quote)
    return defaultdict(list, {claim_id: [*quotes.values()] for claim_id, quotes in found.items()})


class SourceList:
    """Merges what steps and passages say of each document."""

    def __init__(self) -> None:
        self._by_document: dict[str, Source] = {}

    def add_read(self, step: Step) -> None:
        if step.attempt and step.verdict:
            for read, known in zip(step.attempt.sources, step.verdict.sources, strict=False):
                retrieved = read.retrieved_at or step.own_time
                self._add(known.document, Source(read.url, read.locator, read.publisher, read.published_at, retrieved))

    def add_cited(self, quote: Quote) -> None:
        dates = (quote.published_at, quote.retrieved_at)
        self._add(quote.document, Source(quote.url, quote.locator, quote.publisher, *dates, quote.level))

    def _add(self, document: str, source: Source) -> None:
        if not document:
            return
        known = self._by_document.setdefault(document, source)
        if ERASED in (known.url, known.locator):  # erased with another run, while this one may still name it
            known.url = source.url
            known.locator = source.locator
        known.level = min(filter(None, (known.level, source.level)), default=None)
        known.published_at = known.published_at or source.published_at
        known.publisher = known.publisher or source.publisher
        known.retrieved_at = max(known.retrieved_at, source.retrieved_at)

    def listed(self) -> list[Source]:
        return sorted(self._by_document.values(), key=lambda each: (each.level or "E", each.url or each.locator or ""))
