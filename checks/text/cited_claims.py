"""Claims from cited prose (T11): one for each sentence that cites, resting on what the run read there."""

import msgspec

from evidence_ledger.checks.text.language.prose import read_prose
from evidence_ledger.checks.text.language.statements import Statement, read_statement
from evidence_ledger.checks.text.language.support import assess_support, bearing_sentences
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.recorded import RecordedText, RunSources, named
from evidence_ledger.schemas.events import Claim, Evidence
from evidence_ledger.schemas.limits import MAX_CLAIMS, MAX_EVENT_BYTES, MAX_EVIDENCE, over_limit

_LONGEST_PASSAGE = 4_000


class Derived(msgspec.Struct, array_like=True, gc=False):
    claim: Claim
    statement: Statement
    readings: list[RecordedText | None]
    """For each piece of evidence, the source that its passage was taken from."""


def derive_claims(output: str, sources: RunSources) -> tuple[list[Derived], int]:
    """The claims, and how many sentences cited nothing."""
    prose = read_prose(output, sources.labels())
    if len(prose.cited) > MAX_CLAIMS:
        raise over_limit("output", len(prose.cited), MAX_CLAIMS, "cited sentences")
    derived, quoted = [], 0
    for cited in prose.cited:
        if (count := len(cited.urls) + len(cited.labels)) > MAX_EVIDENCE:
            raise over_limit("output", count, MAX_EVIDENCE, "citations in one sentence")
        statement = read_statement(cited.text, None, None, None)
        pieces = [_quote(statement, sources.of(named(url, None)), Evidence(url=url), sources) for url in cited.urls]
        pieces += [_quote_label(statement, label, sources) for label in cited.labels]
        claim = Claim(text=cited.text, evidence=[evidence for evidence, _ in pieces])
        derived.append(Derived(claim, statement, [reading for _, reading in pieces]))
        quoted += sum(len(evidence.passage or "") + len(evidence.url or "") for evidence in claim.evidence)
        if quoted > MAX_EVENT_BYTES // 2:
            raise over_limit("output", quoted, MAX_EVENT_BYTES // 2, "characters of cited passages")
    return derived, prose.uncited


def _quote_label(statement: Statement, label: str, sources: RunSources) -> tuple[Evidence, RecordedText | None]:
    labelled = sources.with_label(label)
    if not labelled:
        return Evidence(locator=f"source {label}"), None
    first = labelled[0].source
    # A label may be given to a bare address whose text another step recorded.
    candidates = [each for each in labelled if each.source.content] or sources.of(named(first.url, first.locator))
    return _quote(statement, candidates, Evidence(url=first.url, locator=first.locator), sources)


def _quote(
    statement: Statement, candidates: list[RecordedText], unread: Evidence, sources: RunSources
) -> tuple[Evidence, RecordedText | None]:
    if not candidates:
        return unread, None
    passages = [
        " … ".join(bearing_sentences(statement, sources.text(each.source.content or "")))[:_LONGEST_PASSAGE]
        for each in candidates
    ]
    best = 0
    if len(passages) > 1:
        supports = [assess_support(statement, Text(passage)) for passage in passages]
        best = max(range(len(passages)), key=lambda n: (supports[n].stance == "supports", supports[n].score))
    source = candidates[best].source
    return Evidence(url=source.url, locator=source.locator, passage=passages[best]), candidates[best]
