"""The level and the stance of one piece of evidence (T1 to T6).

The source sets the level; wording never does.
"""

import re
from datetime import datetime

import msgspec

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.identity.addresses import Address, parse_address
from evidence_ledger.checks.text.directions import DirectionCache
from evidence_ledger.checks.text.doubt import is_final, is_unsure
from evidence_ledger.checks.text.language.context import assess_quote
from evidence_ledger.checks.text.language.quotes import is_placeholder, occurs_in
from evidence_ledger.checks.text.language.statements import Statement
from evidence_ledger.checks.text.language.support import Support, assess_support
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.policy import TextPolicy
from evidence_ledger.checks.text.recorded import Named, RecordedText, RunSources, named
from evidence_ledger.checks.text.sources.pieces import Piece, make_piece
from evidence_ledger.schemas.answers import EvidenceVerdict, Level
from evidence_ledger.schemas.events import Claim, Evidence, Source

OBSERVATIONS = ("command", "file", "response")
_NO_SOURCE = Source()
_CREDITED_CHARS = 1_200
"""About this much of a page is searched for a wire service's credit."""
_FETCHER = re.compile(r"\b(?:curl|wget|lynx|https?|GET)\s")
_WEB_ADDRESS = re.compile(r"\b(?:https?|ftps?)://([^\s'\"<>()]+)", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"(?:^|[\s'\"])((?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,63}(?::\d{1,5})?/)", re.IGNORECASE)


class Grade(msgspec.Struct, array_like=True, gc=False):
    """One piece of evidence, graded.

    It is stored while the judge is asked: add fields only at the end.
    """

    verdict: EvidenceVerdict
    documents: list[str]
    instructions: list[str] = []
    hedged: bool = False
    published_at: datetime | None = None
    retrieved_at: datetime | None = None
    piece: Piece | None = None
    in_doubt: bool = False
    """The semantic judge is to give its stance."""


class Grader:
    """Grades the evidence of one attempt."""

    def __init__(
        self, tool_output: str | None, sources: RunSources, policy: TextPolicy, directions: DirectionCache
    ) -> None:
        self._sources = sources
        self._policy = policy
        self._directions = directions
        self._tool_output = tool_output

    def grade(
        self,
        evidence: Evidence,
        claim: Claim,
        statement: Statement,
        read: RecordedText | None = None,
    ) -> Grade:
        """`read` is the source that a derived passage was taken from."""
        name = named(_given(evidence.url), _given(evidence.locator))
        for other_name in filter(None, (evidence.publisher, *evidence.derived_from)):
            charge_text(prices.NAME, other_name)
        passage = Text(evidence.passage or "")
        charge_text(prices.EVIDENCE, passage.raw + claim.text + (claim.subject or ""))
        reasons = _defects(evidence, name)
        if self._is_distrusted(evidence, name):
            reasons.append("distrusted_source")
        recorded = [read] if read else self._recorded(evidence, name, passage)
        if recorded and not read and "no_passage" not in reasons:
            read = self._holding(passage, recorded, as_page=evidence.kind not in ("file", "command"))
            if read is None:
                reasons.append("passage_not_found")
        elif not recorded and not reasons and self._policy.claims.require_checked_quote:
            reasons.append("quote_unchecked")
        grade = _start(evidence, name, read)
        grade.instructions = self._instructions(passage.raw, [read] if read else recorded)
        if grade.instructions:
            reasons.append("instructions_found")
        grade.verdict.reasons = reasons
        if not reasons:
            grade.verdict.level = self._level(evidence, name, claim, statement, checked=read is not None)
            self._weigh(grade, evidence, claim, statement, passage, read)
            if grade.verdict.stance == "supports" or grade.in_doubt:
                source = read.source if read else _NO_SOURCE
                grade.piece = self._piece(evidence, name, statement, passage, source)
        return grade

    def grade_without_text(self, evidence: Evidence, read: RecordedText) -> Grade:
        """T12: a page that was read, but whose text we were not given.

        It neither supports nor fails a claim.
        """
        name = named(_given(evidence.url), _given(evidence.locator))
        grade = _start(evidence, name, read)
        grade.verdict.quote_checked = False
        grade.verdict.reasons = ["quote_unchecked"] if name.documents else ["no_source"]
        if self._is_distrusted(evidence, name):
            grade.verdict.reasons.append("distrusted_source")
        elif name.documents and not self._policy.claims.require_checked_quote:
            grade.verdict.level = "C"
        return grade

    def _is_distrusted(self, evidence: Evidence, name: Named) -> bool:
        """Also when a command fetched such a source, or the evidence says that it is derived from one."""
        if not self._policy.sources.distrusted:
            return False
        origins = [_fetched_address(evidence), *evidence.derived_from]
        addresses = [name.address, *map(parse_address, filter(None, origins))]
        return any(map(self._policy.catalog.is_distrusted, addresses))

    def _recorded(self, evidence: Evidence, name: Named, passage: Text) -> list[RecordedText]:
        if evidence.content:
            return [self._as_reading(evidence.content)]
        recorded = self._sources.of(name, passage)
        if self._tool_output and evidence.kind in OBSERVATIONS:
            recorded.append(self._as_reading(self._tool_output))
        return recorded

    def _holding(
        self,
        passage: Text,
        recorded: list[RecordedText],
        *,
        as_page: bool,
    ) -> RecordedText | None:
        """The first recorded text that has the passage."""
        for each in recorded:
            if occurs_in(passage, self._sources.text(each.source.content or ""), as_page=as_page):
                return each
        return None

    def _as_reading(self, content: str) -> RecordedText:
        return RecordedText(Source(content=content), [], self._directions[content])

    def _instructions(self, passage: str, recorded: list[RecordedText]) -> list[str]:
        for reading in recorded:
            if reading.instructions:
                return reading.instructions
        return self._directions[passage]

    def _level(
        self,
        evidence: Evidence,
        name: Named,
        claim: Claim,
        statement: Statement,
        *,
        checked: bool,
    ) -> Level:
        catalog = self._policy.catalog
        address = name.address
        if evidence.kind in OBSERVATIONS and checked and self._is_ours(evidence, address):
            return "A"
        if evidence.kind != "model" and address and catalog.is_primary(address, claim.subject, statement.text):
            return "B"
        return "C"

    def _is_ours(self, evidence: Evidence, address: Address | None) -> bool:
        """A page is not our own observation just because its address is written in an unusual way."""
        if address is None:
            fetched = _fetched_address(evidence)
            if fetched is None:
                return True
            address = parse_address(fetched)
        return address is not None and self._policy.catalog.is_own(address)

    def _weigh(
        self,
        grade: Grade,
        evidence: Evidence,
        claim: Claim,
        statement: Statement,
        passage: Text,
        read: RecordedText | None,
    ) -> None:
        if evidence.stance == "refutes":
            return
        threshold = self._policy.claims.support_threshold
        if read:
            whole = self._sources.text(read.source.content or "")
            is_critical = claim.consequence == "high"
            support = assess_quote(statement, passage, whole, threshold, is_critical=is_critical)
        else:
            support = assess_support(statement, passage, threshold)
        grade.verdict.stance = support.stance
        grade.hedged = support.hedged
        if self._policy.has_judge and not self._is_beyond_the_judge(support, statement, passage):
            makes_a_fact = support.stance == "supports" and grade.verdict.level in ("A", "B")
            needs_confirming = claim.consequence == "high" or (makes_a_fact and self._policy.confirm_facts)
            grade.in_doubt = needs_confirming or is_unsure(support)
        if support.reason:
            grade.verdict.reasons.append(support.reason)

    def _is_beyond_the_judge(self, support: Support, statement: Statement, passage: Text) -> bool:
        """The judge sees only the quote, so it must not undo an objection that comes from the text around it."""
        if support.stance == "supports":
            return False
        if is_final(support):
            return True
        return assess_support(statement, passage, self._policy.claims.support_threshold).stance == "supports"

    def _piece(
        self,
        evidence: Evidence,
        name: Named,
        statement: Statement,
        passage: Text,
        source: Source,
    ) -> Piece:
        page_edges = (source.content or "")[:_CREDITED_CHARS]
        charge_text(prices.PIECE, passage.raw + statement.text.raw + page_edges + (source.publisher or ""))
        locator = evidence.locator
        if not locator and name.address is None:
            locator = evidence.url
        origins = self._policy.catalog.origins(
            address=name.address,
            locator=locator,
            publisher=evidence.publisher or source.publisher,
            derived_from=evidence.derived_from,
            passage=passage,
            content=self._sources.text(source.content) if source.content else None,
            claim=statement.text,
        )
        threshold = self._policy.sources.copy_threshold
        return make_piece(name.documents[0], origins, passage, statement.text, threshold)


def _given(name: str | None) -> str | None:
    if name is None or ("://" not in name and is_placeholder(name)):
        return None
    return name


def _fetched_address(evidence: Evidence) -> str | None:
    """A web address inside a command or a locator."""
    locator = evidence.locator or ""
    found = _WEB_ADDRESS.search(f"{evidence.url} {locator}")
    if not found and (evidence.kind == "response" or _FETCHER.search(locator)):
        found = _BARE_ADDRESS.search(locator)
    if found:
        return found[1]
    return None


def _defects(evidence: Evidence, name: Named) -> list[str]:
    if evidence.kind == "recall":
        return ["recall"]
    reasons = [] if name.documents else ["no_source"]
    if evidence.passage is None or is_placeholder(evidence.passage):
        reasons.append("no_passage")
    return reasons


def _start(evidence: Evidence, name: Named, read: RecordedText | None) -> Grade:
    verdict = EvidenceVerdict(
        level="D",
        stance="refutes" if evidence.stance == "refutes" else "unconfirmed",
        quote_checked=read is not None,
        document=name.documents[0] if name.documents else "",
        domain=name.address.domain if name.address else "",
    )
    if read:
        verdict.published_at = None if evidence.published_at else read.source.published_at
        verdict.retrieved_at = None if evidence.retrieved_at else read.source.retrieved_at
    return Grade(
        verdict=verdict,
        documents=name.documents,
        published_at=evidence.published_at or verdict.published_at,
        retrieved_at=evidence.retrieved_at or verdict.retrieved_at,
    )
