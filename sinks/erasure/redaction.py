"""What an erasure takes out of an attempt and its verdict (E1). Identities, times, levels and hashes stay."""

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import chain, filterfalse, repeat
from typing import TypeVar

from msgspec.structs import replace

from evidence_ledger.checks.identity.ids import document_of
from evidence_ledger.checks.text.recorded import named
from evidence_ledger.schemas.answers import ClaimVerdict, Finding, TracedValue, Verdict
from evidence_ledger.schemas.events import Attempt, Check, Claim, Evidence, PolicyDecision, Record, Source
from evidence_ledger.sinks.erasure.erased_text import ErasedTextMatcher
from evidence_ledger.sinks.erasure.findings import FindingRedactor, call_at
from evidence_ledger.sinks.records import ERASED, Step, derived_claim

FREE_TEXT = ("input", "output", "error", "metadata")
_WORDING = ("text", "subject", "predicate", "value", "if_false")
_QUOTE = ("passage", "content")
_ADDRESS = ("url", "locator", "publisher")
_SCHEME = re.compile(r"^\w+://(www\.)?")

R = TypeVar("R", bound=Record)


def texts(record: Record, *fields: str) -> list[str]:
    """What is left in these fields. An address is given without its scheme, which a repeat may lack."""
    values = [getattr(record, name) for name in fields]
    return [_SCHEME.sub("", text) for text in values if text and text != ERASED]


def blanked(record: R, *fields: str) -> R:
    return replace(record, **{name: ERASED for name in fields if getattr(record, name)})


def scrubbed(record: R, matcher: ErasedTextMatcher, *fields: str, loosely: bool = False) -> R:
    """With each of the fields blanked that repeats erased text."""
    repeats = [name for name in fields if any(matcher.found_in(t, loosely=loosely) for t in texts(record, name))]
    return blanked(record, *repeats)


class Redactor:
    """Takes one erasure's text out of attempts and verdicts.

    Show it every step with `collect`, then with `spare`; then `redact` the steps of each run in their order.
    """

    def __init__(self, what: str, target: str) -> None:
        self._what = what
        self._target = target
        self.erased_documents = {target}
        self._derived: set[tuple[str, str, str, int]] = set()
        self._runs_with_blank_copy: set[str] = set()
        """An earlier erasure took their copy of the source, so the matcher may not know its words."""
        self.matcher = ErasedTextMatcher()
        self._findings = FindingRedactor(self.matcher)

    def _is_source(self, read: Source | Evidence) -> bool:
        return self._what == "source" and self._target in named(read.url, read.locator).documents

    def _is_run(self, step: Step) -> bool:
        return self._what == "run" and step.identity[1] == self._target

    def _stands_alone(self, piece: Evidence) -> bool:
        """Whether it quotes a source of its own, as opposed to passing on what the run had read."""
        is_retold = piece.kind in ("model", "recall") or not (piece.url or piece.locator)
        return not (is_retold or self._is_source(piece) or self._target in map(document_of, piece.derived_from))

    def _reads_source(self, attempt: Attempt) -> bool:
        return any(map(self._is_source, _readings(attempt)))

    def loses_wording(self, step: Step, claim: ClaimVerdict) -> bool:
        """As in memory, a claim's words go with the last document that they were taken from."""
        if self._what != "source":
            return self._is_run(step) or claim.claim_id == self._target
        admissible = [piece for piece in claim.evidence if piece.level != "D"]
        taken_from = [piece for piece in admissible if piece.stance == "supports"] or admissible or claim.evidence
        documents = {piece.document for piece in taken_from}
        return self._target in documents and documents <= self.erased_documents

    def is_first_hand(self, step: Step) -> bool:
        """Whether the attempt itself read the source or made the claim."""
        has_made = any(judged and self.loses_wording(step, judged) for _, judged in _claims(step))
        return has_made or bool(step.attempt and self._reads_source(step.attempt))

    def collect(self, step: Step) -> None:
        for claim, judged in _claims(step):
            if judged and self.loses_wording(step, judged):
                self.matcher.add(texts(claim, "text", "value", "if_false"))
                self.matcher.add(texts(claim, "subject", "predicate"), as_phrases=False)
                self.matcher.add(text for piece in claim.evidence for text in texts(piece, "passage"))
        if step.attempt and self._reads_source(step.attempt):
            self.matcher.add(texts(step.attempt, "output"))
            for read in filter(self._is_source, _readings(step.attempt)):
                self.matcher.add(texts(read, "url", "content"))
                if read.content == ERASED:
                    self._runs_with_blank_copy.add(step.attempt.run_id)
                if isinstance(read, Evidence):
                    self.matcher.add(texts(read, "passage"))

    def spare(self, step: Step) -> None:
        if self._is_run(step):
            return
        pages = ("url", "content") if self._what == "source" else ()
        for claim, judged in _claims(step):
            if self._keeps_wording(step, judged):
                self.matcher.spare(texts(claim, "text", "subject", "predicate", "value"))
            if self._what == "source" or self._keeps_wording(step, judged):
                for piece in filter(self._stands_alone, claim.evidence):
                    self.matcher.spare(texts(piece, "passage", *pages))
        if step.attempt:
            for source in filterfalse(self._is_source, step.attempt.sources):
                self.matcher.spare(texts(source, *pages))

    def _keeps_wording(self, step: Step, judged: ClaimVerdict | None) -> bool:
        """Memory holds it on other grounds."""
        return bool(judged and judged.decision != "do_not_store" and not self.loses_wording(step, judged))

    def redact(self, step: Step) -> tuple[Attempt | None, Verdict | None]:
        attempt = step.attempt
        verdict = step.verdict
        if attempt:
            attempt = _emptied(attempt) if self._is_run(step) else self._attempt(step, attempt)
        if verdict:
            claims = [self._derived_claim(step, claim) if claim.derived else claim for claim in verdict.claims]
            verdict = self._findings.redact(replace(verdict, claims=claims), None if self._is_run(step) else attempt)
        return attempt, verdict

    def _attempt(self, step: Step, attempt: Attempt) -> Attempt:
        has_read = self._reads_source(attempt)
        is_fed = any((*step.identity[:2], ref.step_id, ref.attempt) in self._derived for ref in attempt.inputs_from)
        is_derived = is_fed or self.is_first_hand(step)
        if is_derived:
            self._derived.add(step.identity)
        matcher = self.matcher
        if step.verdict and attempt.run_id in self._runs_with_blank_copy:
            attempt = self._without_traced_values(attempt, step.verdict)
        left = scrubbed(attempt, matcher, "input", loosely=is_fed)
        if has_read:
            left = blanked(left, "output")
        left = scrubbed(left, matcher, "output", "error", "metadata", loosely=is_derived)
        return replace(
            _as_text(left),
            policy_decisions=[scrubbed(each, matcher, "reason") for each in attempt.policy_decisions],
            checks=[scrubbed(each, matcher, "detail", loosely=is_derived) for each in attempt.checks],
            calls=[scrubbed(each, matcher, "arguments", loosely=is_derived) for each in attempt.calls],
            sources=[self._source(each) for each in attempt.sources],
            claims=[self._claim(step, claim, judged) for claim, judged in _claims(step)] if attempt.claims else [],
        )

    def _without_traced_values(self, attempt: Attempt, verdict: Verdict) -> Attempt:
        """The verdict still tells which fields hold a value that came from the source."""
        if verdict.grounding is None:
            return attempt
        traced: list[Finding | TracedValue] = [*verdict.grounding.findings, *verdict.grounding.values]
        wheres = [each.where for each in traced if each.origin and each.origin.document == self._target]
        positions = {call_at(where, attempt) for where in wheres}
        calls = list(attempt.calls)
        for position in positions:
            if position is None:
                attempt = blanked(attempt, "output")
            else:
                calls[position] = blanked(calls[position], "arguments")
        return replace(attempt, calls=calls)

    def is_repeated_in(self, text: str, rejected: Attempt | None) -> bool:
        """In a rejection. The other pages that its attempt read spare their own words, as an admitted one's do."""
        if not self.matcher.found_in(text):
            return False
        if rejected is None or self._what != "source":
            return True
        matcher = deepcopy(self.matcher)
        for source in rejected.sources:
            if (source.url or source.locator) and not self._is_source(source):
                matcher.spare(texts(source, "url", "content"))
        return self._reads_source(rejected) or matcher.found_in(text)

    def _source(self, source: Source) -> Source:
        if self._is_source(source):
            return blanked(source, *_ADDRESS, "label", "content")
        return scrubbed(source, self.matcher, "content")

    def _claim(self, step: Step, claim: Claim, judged: ClaimVerdict | None) -> Claim:
        is_lost = bool(judged and self.loses_wording(step, judged))
        is_repeat = not self._keeps_wording(step, judged) and scrubbed(claim, self.matcher, *_WORDING) != claim
        if is_lost or is_repeat:
            left = blanked(claim, *_WORDING)
        else:
            left = scrubbed(claim, self.matcher, "if_false")
        unquoted = is_lost and self._what == "claim"
        return replace(left, evidence=[self._evidence(piece, unquoted=unquoted) for piece in claim.evidence])

    def _evidence(self, piece: Evidence, *, unquoted: bool) -> Evidence:
        if self._is_source(piece):
            return replace(blanked(piece, *_ADDRESS, *_QUOTE), derived_from=[])
        origins = [ERASED if document_of(origin) == self._target else origin for origin in piece.derived_from]
        left = blanked(piece, *_QUOTE) if unquoted else scrubbed(piece, self.matcher, *_QUOTE)
        return replace(left, derived_from=origins)

    def _derived_claim(self, step: Step, claim: ClaimVerdict) -> ClaimVerdict:
        is_lost = self.loses_wording(step, claim)
        evidence = []
        for piece in claim.evidence:
            if piece.document == self._target or (is_lost and self._what != "source"):
                evidence.append(blanked(piece, "url", "passage"))
            else:
                evidence.append(scrubbed(piece, self.matcher, "passage"))
        left = blanked(claim, "text") if is_lost else scrubbed(claim, self.matcher, "text")
        return replace(left, evidence=evidence)


def _readings(attempt: Attempt) -> Iterator[Source | Evidence]:
    yield from attempt.sources
    yield from (piece for claim in attempt.claims for piece in claim.evidence)


def _claims(step: Step) -> Iterator[tuple[Claim, ClaimVerdict | None]]:
    """What was said, with what was made of it."""
    judged = step.verdict.claims if step.verdict else []
    if step.attempt and step.attempt.claims:
        return zip(step.attempt.claims, chain(judged, repeat(None)), strict=False)
    return ((derived_claim(each), each) for each in judged)


def _as_text(attempt: Attempt) -> Attempt:
    return replace(
        attempt, **{f"{name}_is_json": False for name in ("input", "output") if getattr(attempt, name) == ERASED}
    )


def _emptied(attempt: Attempt) -> Attempt:
    def emptied_claim(claim: Claim) -> Claim:
        evidence = [replace(blanked(piece, *_ADDRESS, *_QUOTE), derived_from=[]) for piece in claim.evidence]
        return replace(blanked(claim, *_WORDING), evidence=evidence)

    return replace(
        _as_text(blanked(attempt, "agent", "agent_version", *FREE_TEXT)),
        producer=attempt.producer and blanked(attempt.producer, "name", "version"),
        policy_decisions=[PolicyDecision(policy=ERASED, decision=ERASED) for _ in attempt.policy_decisions],
        checks=[Check(verifier=ERASED, result=check.result) for check in attempt.checks],
        calls=[blanked(call, "name", "arguments") for call in attempt.calls],
        sources=[blanked(source, *_ADDRESS, "label", "content") for source in attempt.sources],
        claims=[*map(emptied_claim, attempt.claims)],
    )
