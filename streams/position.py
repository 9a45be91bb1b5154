"""How far a stage has come on a partition, and whether this worker may go on from there."""

import msgspec

from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.packets import SequenceTracker
from evidence_ledger.streams.rule_dependencies import installed_versions

POSITION = b"@"
"""Its key in the stage's state."""


class Position(Compact):
    """Saved with every checkpoint. It lies in the changelog: add fields only at the end, with defaults."""

    partitions: int
    offset: int = 0
    numbers: SequenceTracker = msgspec.field(default_factory=SequenceTracker)
    rules: int = RULES_VERSION
    drained: bool = True
    """Whether nothing that may have left has to be made again."""
    erasures: int = 0
    has_asked: bool = False
    """Whether the judge was ever asked from here. Only then is it told of erasures."""
    redo_until: int = 0
    """An owner that crashed may have handled the input up to this offset."""
    dependencies: dict[str, str] = {}
    """The versions that the last owner's rules rested on. The first release recorded none."""
    accepted_until: dict[str, int] = {}
    """By ledgered topic: the offset below which an override has allowed a redo to differ."""

    def check(self, task: str, partitions: int, *, accept_changed_rules: bool) -> None:
        """Raises LedgerError unless this worker can go on from here."""
        if self.partitions != partitions:
            raise LedgerError(f"{task} was made for {self.partitions} partitions, but the topics have {partitions}")
        if self.rules > RULES_VERSION:
            raise LedgerError(f"{task} was last run by a newer version of Evidence Ledger; upgrade this worker")
        if self.drained or accept_changed_rules:
            return
        if changes := self._changes_of_rules():
            raise LedgerError(
                f"{task} was not drained by the version before this one, whose rules differ ({'; '.join(changes)}). "
                'Run that version until it has caught up, and stop it with SIGTERM: it must log "drained and '
                'stopped". Otherwise an attempt could get two different verdicts, which '
                "EVIDENCE_ACCEPT_CHANGED_RULES=true accepts"
            )

    def begin(self) -> None:
        """From now on, outputs may leave that this worker's rules made."""
        self.drained = False
        self.rules = RULES_VERSION
        self.dependencies = installed_versions()

    def _changes_of_rules(self) -> list[str]:
        before = {"rules": str(self.rules), **self.dependencies}
        now = {"rules": str(RULES_VERSION), **installed_versions()}
        return [
            f"{name} {before[name]}, now {version}"
            for name, version in now.items()
            if before.get(name, version) != version
        ]


decode_position = msgspec.msgpack.Decoder(Position)
