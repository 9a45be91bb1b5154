"""What an erasure takes out of a verdict's findings (E1). Each quotes some text, and goes when that text goes."""

import re
from typing import TypeVar

from msgspec.structs import replace

from evidence_ledger.schemas.answers import Finding, Instructions, TracedValue, Verdict
from evidence_ledger.schemas.digests import without_quotes
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.sinks.erasure.erased_text import ErasedTextMatcher
from evidence_ledger.sinks.records import ERASED

_IN_CALL = re.compile(r"calls\[(\d+)\]")

Quoting = TypeVar("Quoting", Finding, TracedValue)


class FindingRedactor:
    """Takes the quotes of erased text out of findings.

    Give it the steps of each run in their order: a finding may quote a page that an earlier step read.
    """

    def __init__(self, matcher: ErasedTextMatcher) -> None:
        self._matcher = matcher
        self._blank_documents: set[tuple[str, str]] = set()
        """Run and document, wherever the run's copy of a document has lost text."""
        self._blank_steps: set[tuple[str, str, int]] = set()
        self._kept_directions: set[tuple[str, str]] = set()

    def redact(self, verdict: Verdict, attempt: Attempt | None) -> Verdict:
        """`attempt` is as the erasure leaves it. Without one, no quote can be told from erased text."""
        grounding = verdict.grounding
        if attempt is None:
            instructions = [replace(found, words=[]) for found in verdict.instructions]
            return replace(verdict, instructions=instructions, grounding=grounding and without_quotes(grounding))
        self._note_blanks(verdict, attempt)
        if grounding:
            findings = [self._quote(each, attempt, "advice") for each in grounding.findings]
            values = [self._quote(each, attempt, "working") for each in grounding.values]
            grounding = replace(grounding, findings=findings, values=values)
        return replace(verdict, instructions=self._instructions(verdict, attempt), grounding=grounding)

    def _note_blanks(self, verdict: Verdict, attempt: Attempt) -> None:
        if ERASED in (attempt.input, attempt.output, attempt.error):
            self._blank_steps.add((attempt.run_id, attempt.step_id, attempt.attempt))
        for source, read in zip(attempt.sources, verdict.sources, strict=False):
            if source.content == ERASED:
                self._blank_documents.add((attempt.run_id, read.document))
        for claim, judged in zip(attempt.claims, verdict.claims, strict=False):
            for piece, graded in zip(claim.evidence, judged.evidence, strict=False):
                if ERASED in (piece.content, piece.passage):
                    self._blank_documents.add((attempt.run_id, graded.document))

    def _instructions(self, verdict: Verdict, attempt: Attempt) -> list[Instructions]:
        """Those in an output that is gone stay if a document that is left gave them too."""
        run = attempt.run_id
        for found in verdict.instructions:
            if found.where != "output" and (run, found.document) not in self._blank_documents:
                self._kept_directions.update((run, words) for words in found.words)
        return [replace(found, words=self._words_left(found, attempt)) for found in verdict.instructions]

    def _words_left(self, found: Instructions, attempt: Attempt) -> list[str]:
        run = attempt.run_id
        words = [each for each in found.words if not self._matcher.found_in(each)]
        if found.where != "output" and (run, found.document) in self._blank_documents:
            return []
        if found.where == "output" and attempt.output == ERASED:
            return [each for each in words if (run, each) in self._kept_directions]
        return words

    def _quote(self, found: Quoting, attempt: Attempt, remark: str) -> Quoting:
        """`remark` names the field that explains it, which may quote anything that the run was given."""
        if self._is_gone(found, attempt):
            return replace(found, text="", value="", **{remark: ""})
        if self._matcher.found_in(getattr(found, remark), loosely=True):
            return replace(found, **{remark: ""})
        return found

    def _is_gone(self, found: Finding | TracedValue, attempt: Attempt) -> bool:
        """A quote of text that is gone stays only if its origin still has it."""
        origin = found.origin
        if origin and (attempt.run_id, origin.document) in self._blank_documents:
            return True
        if _text_at(found.where, attempt) != ERASED:
            return self._matcher.found_in(found.text)
        if origin is None or self._matcher.found_in(found.text, loosely=True):
            return True
        return not origin.document and (attempt.run_id, origin.step_id, origin.attempt) in self._blank_steps


def call_at(where: str, attempt: Attempt) -> int | None:
    """The position of the call, or None for the output. Calls that an attempt does not list were read from that."""
    call = _IN_CALL.match(where)
    if call and int(call[1]) < len(attempt.calls):
        return int(call[1])
    return None


def _text_at(where: str, attempt: Attempt) -> str | None:
    position = call_at(where, attempt)
    if position is None:
        return attempt.output
    return attempt.calls[position].arguments
