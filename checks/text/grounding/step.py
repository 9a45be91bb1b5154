"""Grounding of one attempt: its grounds are taken in, and a model's step is checked against the run's."""

import msgspec

from evidence_ledger.checks.budget.meter import working_on
from evidence_ledger.checks.text.attempts import Analysis
from evidence_ledger.checks.text.grounding.arguments import read_calls
from evidence_ledger.checks.text.grounding.arithmetic import distinct
from evidence_ledger.checks.text.grounding.enclosing import repeats_inner_step
from evidence_ledger.checks.text.grounding.excuses import is_excused
from evidence_ledger.checks.text.grounding.fields import find_mismatches
from evidence_ledger.checks.text.grounding.grounds import GroundStore
from evidence_ledger.checks.text.grounding.intake import Intake
from evidence_ledger.checks.text.grounding.operands import counts_in
from evidence_ledger.checks.text.grounding.outputs import read_output
from evidence_ledger.checks.text.grounding.own_words import keep_own_words
from evidence_ledger.checks.text.grounding.replies import Reply
from evidence_ledger.checks.text.grounding.report import Report
from evidence_ledger.checks.text.grounding.sentences.review import Review, review_statements
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.tracer import Tracer
from evidence_ledger.checks.text.policy import TextPolicy
from evidence_ledger.schemas.answers import Grounding
from evidence_ledger.schemas.events import Attempt

_SPOKEN_AMOUNTS = 10
_KEPT_ARGUMENT_CHARS = 2_000
_MOST_NAMES = 20


class GroundedStep(msgspec.Struct, gc=False):
    """What the gate needs to know."""

    grounding: Grounding | None = None
    stops: bool = False
    """A finding is in the arguments of an act, and fails the step whatever else the policy says."""
    review: Review | None = None
    """Of the reply's statements (N6). The semantic judge may yet change what follows from it."""


def ground_attempt(
    attempt: Attempt,
    analysis: Analysis,
    store: GroundStore,
    policy: TextPolicy,
) -> GroundedStep:
    kind = attempt.producer.kind if attempt.producer else None
    is_step = (kind == "model" or (kind is None and bool(attempt.calls))) and not attempt.encloses
    if repeats_inner_step(attempt, store.notes, is_step=is_step):
        return GroundedStep()
    working_on("grounding")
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
        texts, calls = read_output(attempt)
        self._calls = attempt.calls or calls
        self._replies = [Reply(text, where) for where, text in texts]
        self._arguments = read_calls(self._calls, policy.acts)

    def check(self) -> GroundedStep:
        notes = self._notes
        # The result that a reply is about may be on its way still. A retry follows a call that never ran.
        is_early = notes.awaited > 0 and not self._calls and self._attempt.attempt == 1
        knows = notes.is_complete and not is_early
        in_calls = [each for arguments in self._arguments for each in arguments.stated]
        in_replies = [each for reply in self._replies for each in reply.stated]
        tracer = Tracer(self._store, in_replies + in_calls, self._counts)
        report = Report(tracer.origins, knows=knows)
        if self._policy.keeps_grounds:
            tracer.trace()
            for each in in_replies:
                if each.outcome == "missing" and is_excused(each, tracer.origins):
                    each.outcome = "left_alone"
            self._report(report, tracer, in_calls, in_replies)
        self._remember(in_replies + in_calls, stops=report.stops)
        made_up = [text for each in self._arguments for text in each.made_up]
        made_up += [code for reply in self._replies for code in reply.code]
        keep_own_words(self._attempt, in_replies + in_calls, made_up, self._store, tracer.origins)
        step = GroundedStep(report.grounding(), report.stops)
        if knows and self._policy.grounding.sentences:
            step.review = review_statements(self._replies, self._store, step.grounding)
        if step.review:
            step.grounding = step.review.grounding({})
        return step

    def _report(
        self,
        report: Report,
        tracer: Tracer,
        in_calls: list[Stated],
        in_replies: list[Stated],
    ) -> None:
        traces_all = self._policy.grounding.values
        for each in in_calls + self._untrusted_names(tracer):
            if each.act and not each.is_trusted:
                tracer.works_out(each)
            if traces_all or each.act:
                report.add(each)
        if traces_all and self._notes.has_results:  # else the reply can only rest on general knowledge
            for reply in self._replies if report.knows else ():
                for mismatch in find_mismatches(reply, tracer.origins):
                    if not tracer.works_out(mismatch.stated):
                        report.add_mismatch(mismatch)
            for each in in_replies:
                report.add(each)

    def _counts(self) -> list[int]:
        counts = [count for each in self._arguments for count in each.counts]
        return counts + [count for reply in self._replies for count in counts_in(reply.prose.lower())]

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
            if each.outcome == "traced" and each.value.kind == "money" and each.is_trusted
        ]
        if spoken:
            notes.amounts = distinct(notes.amounts + spoken, _SPOKEN_AMOUNTS)
        notes.awaited = 0 if stops else len(self._calls)
        if self._calls:
            notes.last_tools = [call.name[:100] for call in self._calls[:_MOST_NAMES]]
            notes.last_arguments = " ".join(call.arguments or "" for call in self._calls)[:_KEPT_ARGUMENT_CHARS]
