"""Grounding of one attempt: its grounds are taken in, and a model's step is checked against the run's."""

from collections.abc import Iterator

import msgspec

from evidence_ledger.checks.text.attempts import Analysis
from evidence_ledger.checks.text.grounding.arguments import Arguments, leaves, parse_or_text
from evidence_ledger.checks.text.grounding.enclosing import repeats_inner_step
from evidence_ledger.checks.text.grounding.fields import find_mismatches
from evidence_ledger.checks.text.grounding.grounds import Ground, GroundStore, key_list
from evidence_ledger.checks.text.grounding.intake import GROUND_CHARS, Intake
from evidence_ledger.checks.text.grounding.messages import read_parts, role_of
from evidence_ledger.checks.text.grounding.origins import ALLOWED
from evidence_ledger.checks.text.grounding.replies import Reply, reports_nothing
from evidence_ledger.checks.text.grounding.report import Report
from evidence_ledger.checks.text.grounding.tracer import Stated, Tracer
from evidence_ledger.checks.text.grounding.values.scan import keys_given
from evidence_ledger.checks.text.policy import TextPolicy
from evidence_ledger.schemas.answers import Grounding
from evidence_ledger.schemas.events import Attempt, Call

REPLY_CHARS = 200_000
"""This much of a step's output is checked."""
_SPOKEN_AMOUNTS = 10
_KEPT_ARGUMENT_CHARS = 2_000
_MOST_NAMES = 20


class GroundedStep(msgspec.Struct, gc=False):
    """What the gate needs to know."""

    grounding: Grounding | None = None
    stops: bool = False
    """A finding is in the arguments of an act, and fails the step whatever else the policy says."""


def ground_attempt(attempt: Attempt, analysis: Analysis, store: GroundStore, policy: TextPolicy) -> GroundedStep:
    kind = attempt.producer.kind if attempt.producer else None
    is_step = (kind == "model" or (kind is None and bool(attempt.calls))) and not attempt.encloses
    if repeats_inner_step(attempt, store.notes, is_step=is_step):
        return GroundedStep()
    intake = Intake(attempt, store, policy)
    for recorded in analysis.sources:
        intake.take_source(recorded)
    if kind == "tool" and not attempt.encloses:
        intake.take_result(has_directions=bool(analysis.output_instructions))
    elif attempt.input and (is_step or attempt.output is None) and not attempt.encloses:
        intake.take_prompt(attempt.input)
    if not is_step:
        return GroundedStep()
    return _Step(attempt, store, policy).check()


class _Step:
    """A model's reply and the calls that it proposes."""

    def __init__(self, attempt: Attempt, store: GroundStore, policy: TextPolicy) -> None:
        self._attempt = attempt
        self._store = store
        self._notes = store.notes
        self._policy = policy
        texts, calls = _read_output(attempt)
        self._calls = attempt.calls or calls
        self._replies = [Reply(text, where) for where, text in texts]
        self._arguments = [
            Arguments(call.name, call.arguments, f"calls[{index}].arguments", act=call.name in policy.acts)
            for index, call in enumerate(self._calls)
        ]

    def check(self) -> GroundedStep:
        notes = self._notes
        # The result that a reply is about may be on its way still. A retry follows a call that never ran.
        is_early = notes.awaited > 0 and not self._calls and self._attempt.attempt == 1
        knows = notes.is_complete and not is_early
        in_calls = [each for arguments in self._arguments for each in arguments.stated]
        in_replies = [each for reply in self._replies for each in reply.stated]
        tracer = Tracer(self._store, self._counts)
        report = Report(tracer.origins, knows=knows)
        if self._policy.grounding.values or self._policy.acts:
            tracer.trace(in_replies + in_calls)
            for each in in_replies:
                if each.outcome == "missing" and reports_nothing(each, tracer.origins):
                    each.outcome = "left_alone"
            self._report(report, tracer, in_calls, in_replies)
        self._remember(in_replies + in_calls, stops=report.stops)
        return GroundedStep(report.grounding(), report.stops)

    def _report(self, report: Report, tracer: Tracer, in_calls: list[Stated], in_replies: list[Stated]) -> None:
        traces_all = self._policy.grounding.values
        for each in in_calls + self._untrusted_names(tracer):
            if traces_all or each.act:
                report.add(each)
        if traces_all and self._notes.has_results:  # else the reply can only rest on general knowledge
            for reply in self._replies if report.knows else ():
                for mismatch in find_mismatches(reply, tracer.origins):
                    if not tracer.works_out(mismatch.stated, in_replies):
                        report.add_mismatch(mismatch)
            for each in in_replies:
                report.add(each)

    def _counts(self) -> list[int]:
        counts = [count for each in self._arguments for count in each.counts]
        return counts + [count for reply in self._replies for count in reply.counts + reply.spelled_counts()]

    def _untrusted_names(self, tracer: Tracer) -> list[Stated]:
        names = [each for arguments in self._arguments for each in arguments.names][:_MOST_NAMES]
        if not names or all(ground.trust == "own" for ground in tracer.origins.recent):
            return []
        for each in names:
            each.ground = tracer.origins.of_words(each.text)
            each.outcome = "traced"
        return [each for each in names if each.ground and each.ground.trust != "own"]

    def _remember(self, stated: list[Stated], *, stops: bool) -> None:
        notes = self._notes
        spoken = [
            each.value.amount
            for each in stated
            if each.outcome == "traced" and each.value.kind == "money" and (each.working or _is_own(each))
        ]
        notes.amounts = list(dict.fromkeys(reversed(notes.amounts + spoken)))[:_SPOKEN_AMOUNTS][::-1]
        notes.awaited = 0 if stops else len(self._calls)
        if self._calls:
            notes.last_tools = [call.name[:100] for call in self._calls[:_MOST_NAMES]]
            notes.last_arguments = " ".join(call.arguments or "" for call in self._calls)[:_KEPT_ARGUMENT_CHARS]
        self._keep_own_words(stated)

    def _keep_own_words(self, stated: list[Stated]) -> None:
        """So that what the model made up is known when it comes back, and what it was free to make up is let be."""
        made_up = [text for each in self._arguments for text in each.made_up]
        made_up += [code for reply in self._replies for code in reply.code]
        keys = [ALLOWED + key for key in keys_given("\n".join(made_up)[:GROUND_CHARS])] if made_up else []
        texts: dict[str, None] = {}
        for each in stated:
            if each.outcome == "missing":
                keys += each.value.gives
                texts[each.text] = None
            elif each.working or (each.outcome == "left_alone" and _was_free(each)):
                keys += [ALLOWED + key for key in each.value.gives]
        if keys:
            kept = list(dict.fromkeys(keys))[:2_000]
            text = "\n".join(texts)[:GROUND_CHARS]
            self._store.add(Ground("model", self._attempt.step_id, self._attempt.attempt, text, key_list(kept)), kept)


def _is_own(stated: Stated) -> bool:
    return stated.ground is not None and stated.ground.trust == "own"


def _was_free(stated: Stated) -> bool:
    """An id in a query needs no origin there, but does not get one by it."""
    if stated.is_argument and not stated.required:
        return stated.value.kind == "figure" and stated.written == stated.text
    return stated.required


def _read_output(attempt: Attempt) -> tuple[list[tuple[str, str]], list[Call]]:
    """The texts of the output with their places, and the calls in it if it is a provider's own message."""
    output = attempt.output
    if not output:
        return [], []
    parsed = parse_or_text(output) if attempt.output_is_json else output
    if isinstance(parsed, str):
        return [("output", parsed[:REPLY_CHARS])], []
    if not _is_message(parsed):
        return list(_bounded((where, text) for where, _, text in leaves(parsed, "output"))), []
    parts = list(read_parts(parsed, "assistant"))
    said = "\n".join(part.text for part in parts if part.kind == "assistant")
    calls = [Call(name=part.tool, arguments=part.text) for part in parts if part.kind == "call"]
    return [("output", said[:REPLY_CHARS])], calls


def _is_message(parsed: object) -> bool:
    first = parsed[0] if isinstance(parsed, list) and parsed else parsed
    if not isinstance(first, dict):
        return False
    marks = ("choices", "candidates", "tool_calls", "usage", "generations", "messages")
    is_block = first.get("type") in ("text", "message", "tool_use", "function_call", "reasoning", "thinking")
    return is_block or role_of(first) is not None or any(mark in first for mark in marks)


def _bounded(texts: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    room = REPLY_CHARS
    for where, text in texts:
        if room <= 0:
            return
        yield where, text[:room]
        room -= len(text) + 20
