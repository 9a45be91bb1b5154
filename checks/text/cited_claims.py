"""Claims from cited prose (T11): one for each sentence that cites, resting on what the run read there."""

from typing import NamedTuple

from evidence_ledger.checks.text.language.miscopied import miscopies_a_figure
from evidence_ledger.checks.text.language.prose import read_prose
from evidence_ledger.checks.text.language.statements import Statement, read_statement
from evidence_ledger.checks.text.language.support import assess_support, bearing_sentences
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.recorded import RecordedText, RunSources, named
from evidence_ledger.schemas.answers import EvidenceVerdict
from evidence_ledger.schemas.events import Claim, Evidence
from evidence_ledger.schemas.limits import MAX_CLAIMS, MAX_EVENT_BYTES, MAX_EVIDENCE, over_limit

_LONGEST_PASSAGE = 4_000
_MOST_CANDIDATES = 256


class Quote(NamedTuple):
    """A derived piece of evidence."""

    evidence: Evidence
    recorded: RecordedText | None
    """The source that the citation names; None if the run never read it."""


class Derived(NamedTuple):
    """A sentence that cites, as a claim."""

    claim: Claim
    statement: Statement
    quotes: list[Quote]


def derive_claims(output: str, sources: RunSources) -> tuple[list[Derived], int]:
    """The claims, and how many sentences cited nothing."""
    prose = read_prose(output, sources.labels(), sources.was_read)
    if len(prose.cited) > MAX_CLAIMS:
        raise over_limit("output", len(prose.cited), MAX_CLAIMS, "cited sentences")
    derived = []
    characters = 0
    for cited in prose.cited:
        count = len(cited.urls) + len(cited.labels)
        if count > MAX_EVIDENCE:
            raise over_limit("output", count, MAX_EVIDENCE, "citations in one sentence")
        statement = read_statement(cited.text, None, None, None)
        quotes = [_quote_url(statement, url, sources) for url in cited.urls]
        quotes += [_quote_label(statement, label, sources) for label in cited.labels]
        claim = Claim(text=cited.text, evidence=[quote.evidence for quote in quotes])
        derived.append(Derived(claim, statement, quotes))
        characters += sum(len(evidence.passage or "") + len(evidence.url or "") for evidence in claim.evidence)
        if characters > MAX_EVENT_BYTES // 2:
            raise over_limit("output", characters, MAX_EVENT_BYTES // 2, "characters of cited passages")
    return derived, prose.uncited


def has_wrong_figure(
    derived: Derived,
    evidence: list[EvidenceVerdict],
    sources: RunSources,
) -> bool:
    """Of all the reasons why a source may not support a sentence, the one that a paraphrase does not give."""
    claim_terms = derived.statement.claim_terms
    if not claim_terms.quantities or any(each.stance == "supports" for each in evidence):
        return False
    texts = [quote.recorded.source.content for quote in derived.quotes if quote.recorded]
    if not all(texts):  # the figure may be on a page whose text we were not given
        return False
    if all(each.stance == "refutes" and "other_quantity" in each.reasons for each in evidence):
        return True
    is_worded_alike = any("other_quantity" in each.reasons for each in evidence)
    pages = [sources.text(text) for text in texts if text]
    return miscopies_a_figure(claim_terms, pages, is_worded_alike=is_worded_alike)


def _quote_url(statement: Statement, url: str, sources: RunSources) -> Quote:
    candidates = sources.cited_as(named(url, None), statement.text)
    if not candidates:
        return Quote(Evidence(url=url), None)
    return _best_quote(statement, candidates, sources)


def _quote_label(statement: Statement, label: str, sources: RunSources) -> Quote:
    candidates = []
    for labelled in sources.with_label(label, statement.text):
        source = labelled.source
        if source.content:
            candidates.append(labelled)
        else:  # a label may be given to a bare address whose text another step recorded
            candidates += sources.cited_as(named(source.url, source.locator), statement.text) or [labelled]
    if not candidates:
        return Quote(Evidence(locator=f"source {label}"), None)
    return _best_quote(statement, candidates[:_MOST_CANDIDATES], sources)


def _best_quote(statement: Statement, candidates: list[RecordedText], sources: RunSources) -> Quote:
    """Of several that bear the claim out equally well, the newest."""
    with_text = [each for each in candidates if each.source.content]
    quotes = [_quote(statement, each, sources) for each in with_text or candidates[:1]]
    if len(quotes) == 1:
        return quotes[0]

    def strength(quote: Quote) -> tuple[bool, float]:
        support = assess_support(statement, Text(quote.evidence.passage or ""))
        return support.stance == "supports", support.score

    return max(quotes, key=strength)


def _quote(statement: Statement, recorded: RecordedText, sources: RunSources) -> Quote:
    source = recorded.source
    passage = None
    if source.content:
        passage = " … ".join(bearing_sentences(statement, sources.text(source.content)))[:_LONGEST_PASSAGE]
    return Quote(Evidence(url=source.url, locator=source.locator, passage=passage), recorded)
