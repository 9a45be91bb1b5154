"""What the gate does with an event once its results are in.

Where an answer depends on more than the first results, the gate asks WEIGH again and waits for that too. So a failed
attempt's verdict goes out only after memory has taken note of the failure (F5).
"""

from collections.abc import Sequence

from msgspec.structs import replace

from evidence_ledger.checks.identity.ids import owner_of
from evidence_ledger.checks.stages.gate import outcomes, verdicts
from evidence_ledger.checks.stages.gate.archive import Archive
from evidence_ledger.checks.stages.gate.chains import MAX_CHAIN, MAX_DEPTH, Chain
from evidence_ledger.checks.stages.gate.pending import Pending
from evidence_ledger.checks.stages.gate.plans import Plans
from evidence_ledger.checks.stages.items import (
    AnyStart,
    AnySubRequest,
    AttemptStart,
    ErasureStart,
    Lookup,
    RekeyStart,
    RequestStart,
    SubResult,
    WithdrawSupport,
)
from evidence_ledger.checks.stages.keys import attempt_key, attempt_of, run_key, run_name
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas import commands, topics
from evidence_ledger.schemas.answers import Outcome, Verdict


class Answers:
    """`answer` and the three ways to fail go from the best answer to the worst.

    Each returns False if it asked WEIGH again instead.
    """

    def __init__(self, stage: Stage, archive: Archive) -> None:
        self._stage = stage
        self._archive = archive

    def answer(self, pending: Pending) -> bool:
        if pending.has_follow_ups and pending.is_started:
            self._follow_up(pending)
            return False
        if pending.is_faulty:
            return self.fail(pending)
        start = pending.start()
        match start:
            case AttemptStart():
                return self._answer_attempt(pending, start)
            case RequestStart():
                return self._answer_request(pending, start)
            case ErasureStart():
                return self._erase(pending, start)
            case RekeyStart():
                return True
        return self.fail_without_start(pending)

    def fail(self, pending: Pending) -> bool:
        """Fail the event, once memory knows that its claims failed."""
        pending.has_follow_ups = False
        start = pending.start()
        if isinstance(start, AttemptStart) and not pending.rounds and not start.draft.reasons:
            verdicts.note_places(start.draft, pending.results())
            verdicts.fail_internally(start.draft, pending.failure)
            pending.set_start(start)
            if self._withdraw(pending, [start.draft]):
                return False
        return self.fail_at_once(pending)

    def fail_at_once(self, pending: Pending) -> bool:
        start = pending.start()
        match start:
            case AttemptStart():
                verdicts.note_places(start.draft, pending.results())
                verdicts.fail_internally(start.draft, pending.failure)
                self._give_verdict(pending, start.draft)
            case RequestStart():
                self._give_outcome(pending, outcomes.failure(start, pending.failure))
            case ErasureStart():
                self._report_share(start, refused=pending.failure)
        return True

    def fail_without_start(self, pending: Pending) -> bool:
        """An attempt still gets a verdict, of its identity alone. Of a request, not even the kind is known."""
        identity = attempt_of(pending.event_key)
        if identity and not self._archive.stored_verdict(pending.event_key):
            verdict = verdicts.bare_failure(*identity, reason=pending.failure, now=self._stage.now)
            self._give_verdict(pending, verdict)
        return True

    def _follow_up(self, pending: Pending) -> None:
        """A round at a time and in order, so that each follow-up gets the same number on replay."""
        results = pending.results()[pending.followed_up :]
        if _goes_in_pieces(pending.start()):
            self._sum_up(pending)
        pending.followed_up = pending.expected
        pending.has_follow_ups = False
        for result in results:
            for partition, sub_request in result.follow_ups:
                self._ask(pending, partition, sub_request, result.follow_up_stage)

    def _sum_up(self, pending: Pending) -> None:
        """Put one result in the place of all, which would otherwise grow with every piece of the work."""
        results = pending.results()
        marks = outcomes.furthest([mark for result in results for mark in result.marks])
        pending.forget_results()
        pending.add_result(SubResult(self._stage.now, pending.event_key, 0, refused=_refusal_in(results), marks=marks))
        pending.expected = 1

    def _answer_attempt(self, pending: Pending, start: AttemptStart) -> bool:
        verdict = start.draft
        if not pending.rounds:
            memory_knows = bool(verdict.reasons)  # CLASSIFY saw it fail, and said so with each claim
            inputs = zip(start.inputs, map(self._archive.stored_verdict, input_keys(start)), strict=True)
            failed_inputs = [step for step, stored in inputs if stored is None or stored.failed]
            verdicts.decide(start, pending.results(), failed_inputs)
            if verdict.verdict == "failed" and not memory_knows and self._withdraw(pending, [verdict]):
                pending.set_start(start)
                return False
        self._give_verdict(pending, verdict, may_be_quoted=start.has_grounds)
        return True

    def _answer_request(self, pending: Pending, start: RequestStart) -> bool:
        command = commands.command_of(start.request)
        plans = Plans(self._stage, start.request.tenant)
        results = pending.results()
        if start.facts_outrank_level_c:
            outcomes.free_outranking_facts(results)
        chain = outcomes.chain_of(command, results, plans)
        is_refused = any(result.refused for result in results)
        if chain and not is_refused and self._look_further(pending, start.request.tenant, chain):
            return False
        outcome = outcomes.conclude(start, command, results, chain, plans, self._archive)
        if chain and isinstance(command, commands.Context) and outcome.run_id:
            self._note_recalled(outcome, chain)
        self._give_outcome(pending, outcome)
        return True

    def _note_recalled(self, outcome: Outcome, chain: Chain) -> None:
        told = [chain.known[standing.id] for standing in outcome.standings if standing.text]
        names = {name for each in told for name in (each.id, *each.text_origins)}
        if names:
            self._archive.note_recalled(run_key(outcome.tenant, outcome.run_id), names)

    def _look_further(self, pending: Pending, tenant: str, chain: Chain) -> bool:
        if pending.rounds >= MAX_DEPTH:
            return False
        room = max(0, MAX_CHAIN - len(chain.known))
        header = self._header(pending, tenant)
        return self._ask_owners(pending, [(name, Lookup(*header, name)) for name in chain.unknown()[:room]])

    def _erase(self, pending: Pending, start: ErasureStart) -> bool:
        tenant = start.command.tenant
        erasure = commands.command_of(start.command.request)
        assert isinstance(erasure, commands.Erase)
        is_of_run = isinstance(erasure, commands.EraseRun)
        name = run_name(erasure.target) if is_of_run else erasure.target
        if self._archive.erase_quotes(tenant, name):
            self._come_back_later(pending, tenant, name)
            return False
        if is_of_run and not pending.rounds:
            erased = self._archive.erase_run(run_key(tenant, erasure.target))
            if self._withdraw(pending, erased, erased_run=erasure.target):
                return False
        self._stage.outbox.erased = True
        results = pending.results()
        start.marks += self._stage.marks()
        start.marks += [mark for result in results for mark in result.marks]
        self._report_share(start, refused=_refusal_in(results))
        return True

    def _come_back_later(self, pending: Pending, tenant: str, name: str) -> None:
        """The answer to a look-up brings the gate back to this event, once others have had their turn."""
        self._sum_up(pending)
        pending.followed_up = pending.expected
        self._ask(pending, self._stage.partition, Lookup(*self._header(pending, tenant), name))

    def _report_share(self, start: ErasureStart, refused: str | None) -> None:
        command = start.command
        marks = outcomes.furthest(start.marks)
        result = SubResult(self._stage.now, command.event_key, command.index, refused=refused, marks=marks)
        self._stage.send("gate", command.gate, result)

    def _withdraw(self, pending: Pending, failed_or_erased: list[Verdict], erased_run: str | None = None) -> bool:
        withdrawals = []
        for verdict in failed_or_erased:
            for claim in verdict.claims:
                if not claim.place:  # memory never took it
                    continue
                level, documents = verdicts.what_it_gave(verdict, claim)
                withdrawal = WithdrawSupport(
                    *self._header(pending, verdict.tenant),
                    claim_id=claim.claim_id,
                    erased_run=erased_run,
                    had_failed=verdict.verdict == "failed",
                    level=level,
                    documents=documents,
                )
                withdrawals.append((claim.claim_id, withdrawal))
        return self._ask_owners(pending, withdrawals)

    def _header(self, pending: Pending, tenant: str) -> tuple[int, str, bytes, int, int]:
        """The fields that every sub-request begins with. `_ask` gives it its number."""
        return self._stage.now, tenant, pending.event_key, self._stage.partition, 0

    def _ask_owners(self, pending: Pending, by_claim: Sequence[tuple[str, AnySubRequest]]) -> bool:
        for claim_or_skill, sub_request in by_claim:
            self._ask(pending, owner_of(claim_or_skill, self._stage.partitions), sub_request)
        pending.rounds += 1
        return bool(by_claim)

    def _ask(self, pending: Pending, partition: int, sub_request: AnySubRequest, stage: str = "weigh") -> None:
        sub_request.at = pending.progressed_at = self._stage.now
        sub_request.index = pending.expected
        pending.expected += 1
        self._stage.send(stage, partition, sub_request)

    def _give_verdict(self, pending: Pending, verdict: Verdict, *, may_be_quoted: bool = True) -> None:
        self._stage.publish(topics.VERDICTS, verdict.run_id, verdict)
        self._archive.keep_verdict(pending.event_key, verdict, may_be_quoted=may_be_quoted)
        self._reply(pending, verdict)

    def _give_outcome(self, pending: Pending, told: Outcome) -> None:
        """The text of claims reaches the caller, but is not ledgered again."""
        outcome = replace(told, standings=[replace(standing, text=None) for standing in told.standings])
        self._stage.publish(topics.OUTCOMES, outcome.request_id, outcome)
        self._archive.keep_outcome(pending.event_key, outcome)
        self._reply(pending, replace(outcome, standings=told.standings))

    def _reply(self, pending: Pending, answer: Verdict | Outcome) -> None:
        for reply_to in pending.reply_to:
            self._stage.outbox.replies.append((reply_to, answer))
            answer = repeated(answer)


def _goes_in_pieces(start: AnyStart | None) -> bool:
    if isinstance(start, RequestStart):
        return isinstance(commands.command_of(start.request), commands.Erase)
    return isinstance(start, ErasureStart | RekeyStart)


def _refusal_in(results: list[SubResult]) -> str | None:
    return next((result.refused for result in results if result.refused), None)


def input_keys(start: AttemptStart) -> list[bytes]:
    draft = start.draft
    return [attempt_key(draft.tenant, draft.run_id, step.step_id, step.attempt) for step in start.inputs]


def repeated(answer: Verdict | Outcome) -> Verdict | Outcome:
    """The answer to an event that came again. Leave to dispatch is given once, even to the same request (A4)."""
    if isinstance(answer, Outcome) and answer.kind == "execute" and not answer.refused:
        return replace(answer, refused="replayed", message="the plan has been dispatched before")
    return answer
