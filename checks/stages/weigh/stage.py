"""The second stage. Every sub_request gets one result, sent to the gate that waits for it."""

import logging

from evidence_ledger.checks.identity.ids import prefix_of_subject, skill_id
from evidence_ledger.checks.stages.items import (
    AnyItem,
    Assertion,
    Command,
    Lookup,
    SubRequest,
    SubResult,
    Usability,
    WithdrawSupport,
)
from evidence_ledger.checks.stages.questions import stances_in
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.state import FATAL
from evidence_ledger.checks.stages.weigh import corrections, freshness, relations
from evidence_ledger.checks.stages.weigh.assertions import weigh
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.stages.weigh.skills import Skill, load_skill, save_skill
from evidence_ledger.checks.stages.weigh.usability import usability
from evidence_ledger.schemas.requests import Request

log = logging.getLogger(__name__)

MOST_LISTED = 1_000


class Weigh(Stage):
    name = "weigh"

    def process(self, item: AnyItem) -> None:
        assert isinstance(item, SubRequest)
        result, memory = SubResult(self.now, item.event_key, item.index), Memory(self, item)
        try:
            self._run(memory, item, result)
            if isinstance(item, Assertion) and item.semantic and relations.ask_judge(memory, item, result):
                return
        except FATAL:
            raise
        except Exception:  # it would fail the same way for ever; the gate fails the event instead
            log.exception("an item of %r made a rule fail", item.event_key)
            result.refused = "internal_error"
        self.send("gate", item.gate, result)

    def _run(self, memory: Memory, item: SubRequest, result: SubResult) -> None:
        if isinstance(item, Assertion):
            result.weight = weigh(memory, item)
        elif isinstance(item, Lookup):
            result.usable = [usability(memory, item.target)]
        elif isinstance(item, WithdrawSupport):
            corrections.withdraw_support(memory, item)
            if item.erased_run is not None:
                self._erased(result)
        elif isinstance(item, Command):
            self._apply_command(memory, item.request, result)

    def _apply_command(self, memory: Memory, request: Request, result: SubResult) -> None:
        match request.kind:
            case "context":
                ids = memory.claims_beginning(prefix_of_subject(request.subject or ""), MOST_LISTED + 1)
                result.usable = [usability(memory, each) for each in ids[:MOST_LISTED]]
                result.truncated = len(ids) > MOST_LISTED
            case "scores":
                relations.resume(memory, request.target or "", stances_in(request))
            case "due":
                _list_due(memory, result)
            case "erase_source" | "erase_claim" | "erase_run":
                self._erase(memory, request)
                self._erased(result)
            case "propose_skill":
                made = skill_id(request.text or "")
                skill = load_skill(memory, made) or Skill()
                skill.propose(request)
                save_skill(memory, made, skill)
            case _:
                _amend(memory, request, result)

    def _erase(self, memory: Memory, request: Request) -> None:
        if request.kind == "erase_source":
            corrections.erase_source(memory, request.target or "")
        elif request.kind == "erase_claim":
            corrections.erase_claim(memory, request.target or "")

    def _erased(self, result: SubResult) -> None:
        result.marks, self.outbox.erased = self.marks(), True


def _list_due(memory: Memory, result: SubResult) -> None:
    limit = MOST_LISTED // min(10, memory.stage.partitions)  # one subject's claims all lie on one partition
    listed = freshness.due(memory, limit)
    result.truncated = len(listed) == limit
    for key, target in listed:
        found = usability(memory, target)
        if found.withheld in ("retracted", "missing"):
            memory.state.delete(key)
        else:
            result.usable.append(found)


def _amend(memory: Memory, request: Request, result: SubResult) -> None:
    """A request about one stored claim or skill."""
    target = request.target or ""
    skill, claim = load_skill(memory, target), memory.claim(target)
    claim = claim if claim and claim.documents.total else None
    if request.kind in ("watch", "check", "report") and (skill or claim):
        freshness.update_guard(memory, target, request)
    elif request.kind == "trial" and skill:
        skill.add_trial(request)
        save_skill(memory, target, skill)
    elif request.kind == "retract" and skill:
        skill.retracted = True
        save_skill(memory, target, skill)
    elif request.kind == "retract" and claim:
        corrections.retract(memory, claim)
    elif request.kind == "resolve" and claim and not claim.retracted:
        result.usable = [Usability(loser, "retracted") for loser in corrections.resolve(memory, claim)[:MOST_LISTED]]
    else:
        result.refused = "retracted" if request.kind == "resolve" and claim else "missing"
