"""Skills earn their place through trials (S1 to S3)."""

import msgspec

from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.keys import WeighKeys
from evidence_ledger.checks.stages.weigh.claims import merged_dependencies
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.schemas.commands import ProposeSkill, Trial
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.limits import MAX_SKILL_REQUIREMENT


class Skill(Compact):
    """What a skill must earn, and the hashes of the tasks and verifiers that it has passed."""

    min_tasks: int = 1
    min_verifiers: int = 1
    depends_on: list[str] = []
    tasks: list[str] = []
    verifiers: list[str] = []
    retired: bool = False
    retracted: bool = False

    @property
    def withheld(self) -> str | None:
        if self.retracted:
            return "retracted"
        if self.retired:
            return "failed"
        earned = len(self.tasks) >= self.min_tasks and len(self.verifiers) >= self.min_verifiers
        return None if earned else "candidate"

    def propose(self, proposal: ProposeSkill) -> None:
        self.min_tasks = max(self.min_tasks, proposal.min_tasks)
        self.min_verifiers = max(self.min_verifiers, proposal.min_verifiers)
        self.depends_on = merged_dependencies(self.depends_on, proposal.claims)

    def add_trial(self, trial: Trial) -> None:
        if trial.result == "failed":
            self.retired = True
        else:
            self.tasks = _with(self.tasks, trial.task)
            self.verifiers = _with(self.verifiers, trial.verifier)


def _with(known: list[str], name: str) -> list[str]:
    return sorted({*known, digest("".join(name.casefold().split()).encode())[:16]})[:MAX_SKILL_REQUIREMENT]


_skill = msgspec.msgpack.Decoder(Skill)


def load_skill(memory: Memory, skill_id: str) -> Skill | None:
    return memory.state.get(memory.key(WeighKeys.SKILL, skill_id), _skill)


def save_skill(memory: Memory, skill_id: str, skill: Skill) -> None:
    memory.state.put(memory.key(WeighKeys.SKILL, skill_id), skill)
