"""What each command does to memory."""

from msgspec.structs import replace

from evidence_ledger.checks.identity.ids import prefix_of_subject, skill_id
from evidence_ledger.checks.stages.items import SubResult, encode_item
from evidence_ledger.checks.stages.questions import stances_in
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.weigh import corrections, freshness, relations, resolutions
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.stages.weigh.skills import Skill, load_skill, save_skill
from evidence_ledger.checks.stages.weigh.usability import look_up, usability
from evidence_ledger.checks.text import clear_caches
from evidence_ledger.schemas import commands

MOST_LISTED = 1_000


def apply_command(memory: Memory, command: commands.TypedCommand, result: SubResult) -> None:
    match command:
        case commands.Context():
            _list_subject(memory, command.subject or "", result)
        case commands.ListDue():
            _list_due(memory, result)
        case commands.Scores():
            relations.resume(memory, command.target, stances_in(command))
        case commands.Erase():
            _erase(memory, command, result)
        case commands.ProposeSkill():
            _propose_skill(memory, command)
        case commands.Targeted():
            _amend(memory, command, result)


def note_erasure(stage: Stage, result: SubResult) -> None:
    result.marks = stage.marks()
    clear_caches()
    stage.outbox.erased = True


def _erase(memory: Memory, erasure: commands.Erase, result: SubResult) -> None:
    """An erased run's claims are withdrawn by the gate, which knows them."""
    if isinstance(erasure, commands.EraseSource):
        has_more = corrections.erase_source(memory, erasure.target)
        if has_more:
            memory.ask_again()
            return
    elif isinstance(erasure, commands.EraseClaim):
        corrections.erase_claim(memory, erasure.target)
    note_erasure(memory.stage, result)
    memory.stage.outbox.erased_tenants.append(memory.tenant)


def _propose_skill(memory: Memory, proposal: commands.ProposeSkill) -> None:
    name = skill_id(proposal.text)
    skill = load_skill(memory, name) or Skill()
    skill.propose(proposal)
    save_skill(memory, name, skill)


def _list_subject(memory: Memory, subject: str, result: SubResult) -> None:
    claim_ids = memory.claims_beginning(prefix_of_subject(subject), MOST_LISTED + 1)
    room = memory.stage.meta.message_size.event  # the rest is for the dependencies that the gate will look up
    for claim_id in claim_ids[:MOST_LISTED]:
        result.usable.append(look_up(memory, claim_id))
        room -= len(encode_item(result.usable[-1]))
        if room < 0:
            break
    result.truncated = len(claim_ids) > len(result.usable)


def _list_due(memory: Memory, result: SubResult) -> None:
    limit = MOST_LISTED // min(10, memory.stage.partitions)  # one subject's claims all lie on one partition
    listed = freshness.due(memory, limit)
    result.truncated = len(listed) == limit
    for key, target in listed:
        found = usability(memory, target)
        if found.withheld in ("retracted", "missing"):
            memory.state.delete(key)
        else:
            result.usable.append(replace(found, depends_on=[]))  # the gate follows none for this list


def _amend(memory: Memory, command: commands.Targeted, result: SubResult) -> None:
    """A command about one stored claim or skill."""
    skill = load_skill(memory, command.target)
    claim = memory.claim(command.target)
    if claim and not claim.documents.total:
        claim = None
    match command:
        case commands.Watch() | commands.RecordCheck() | commands.Report() if skill or claim:
            freshness.update_guard(memory, command)
        case commands.Trial() if skill:
            skill.add_trial(command)
            save_skill(memory, command.target, skill)
        case commands.Retract() if skill:
            skill.retracted = True
            save_skill(memory, command.target, skill)
        case commands.Retract() if claim:
            corrections.retract(memory, claim)
        case commands.Reinstate() if claim:
            corrections.reinstate(memory, claim)
        case commands.Resolve() if claim:
            resolutions.resolve(memory, claim, result)
        case _:
            result.refused = "missing"
