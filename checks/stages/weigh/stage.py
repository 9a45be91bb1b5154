"""The second stage. Every sub-request gets one result, sent to the gate that waits for it."""

from evidence_ledger.checks.stages.items import (
    AnyItem,
    Assertion,
    Barrier,
    Command,
    FindRivals,
    Lookup,
    LookupGuest,
    Overrule,
    PlaceGuest,
    Rekey,
    RekeyClaim,
    ResolveGuest,
    SetStanding,
    SubRequest,
    SubResult,
    Uphold,
    WithdrawSupport,
)
from evidence_ledger.checks.stages.questions import pass_barrier
from evidence_ledger.checks.stages.stage import Stage, refusal_for
from evidence_ledger.checks.stages.weigh import corrections, guests, relations, resolutions
from evidence_ledger.checks.stages.weigh.assertions import find_rivals, weigh
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.stages.weigh.requests import apply_command, note_erasure
from evidence_ledger.checks.stages.weigh.usability import look_up
from evidence_ledger.schemas.commands import KINDS, Route, command_of


class Weigh(Stage):
    """The memory: claims, their sources and rivals, watches and skills. It is partitioned by subject."""

    name = "weigh"

    def process(self, item: AnyItem) -> None:
        if isinstance(item, Barrier):
            pass_barrier(self, item)
            return
        assert isinstance(item, SubRequest)
        memory = Memory(self, item)
        result = SubResult(self.now, item.event_key, item.index, follow_ups=memory.follow_ups)
        match item:
            case Assertion():
                result.weight = weigh(memory, item)
                if item.semantic and relations.ask_judge(memory, item, result):
                    return  # the result leaves when the scores come
            case Lookup():
                result.usable = [look_up(memory, item.target, item.standing)]
            case LookupGuest():
                guests.look_up_guest(memory, item)
            case WithdrawSupport():
                corrections.withdraw_support(memory, item)
                if item.erased_run is not None:
                    note_erasure(self, result)
            case Command():
                apply_command(memory, command_of(item.request), result)
            case PlaceGuest():
                memory.slot(item.slot).place_guest(item.claim_id, item.span, item.version)
                if item.is_erased:
                    note_erasure(self, result)
            case FindRivals():
                result.weight = find_rivals(memory, item)
                result.amends = item.position
            case SetStanding():
                guests.set_standing(memory, item)
            case Overrule():
                resolutions.overrule(memory, item.claim_id)
            case ResolveGuest():
                resolutions.resolve_guest(memory, item, result)
            case Uphold():
                resolutions.uphold(memory, item.claim_id, result)
            case Rekey():
                guests.rekey_some(self, item, result)
            case RekeyClaim():
                guests.rekey_claim(memory, item.claim_id)
        self.send("gate", item.gate, result)

    def fail(self, item: AnyItem, error: Exception) -> None:
        if not isinstance(item, SubRequest):
            return
        if isinstance(item, Command) and KINDS[item.request.kind].route is Route.ASKER:
            relations.abandon(self, item.tenant, item.request.target or "")
        self.send("gate", item.gate, SubResult(self.now, item.event_key, item.index, refused=refusal_for(error)))
