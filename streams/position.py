"""How far a stage has come on a partition, and whether this worker may go on from there."""

import msgspec

from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.connections.control import SetAside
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
    secret_id: str = ""
    """Of the secret under which the input has been read."""
    unsigned_until: int = 0
    """Below this offset, the entry topic may hold packets of the first release."""
    set_aside: list[SetAside] = []
    """They are saved before any output follows from them, so that a redo sets the same records aside."""
    fruitless_starts: int = 0
    """How often an owner has begun after a crash since the offset last moved."""
    moving_to: int = 0
    """The number of partitions, while `evidence repartition` is moving the state to them."""

    def check(self, task: str, partitions: int, *, accept_changed_rules: bool) -> None:
        """Raises LedgerError unless this worker can go on from here."""
        if self.moving_to:
            raise LedgerError(f"{task} is half moved; run `evidence repartition --partitions {self.moving_to}` again")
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

    def adopt_secret(self, task: str, secret_id: str, *, accept_loss: bool) -> None:
        """Raises LedgerError if the secret has changed, as packets signed with the old one would be rejected."""
        if self.secret_id not in ("", secret_id):
            if not accept_loss:
                raise LedgerError(
                    f"{task} was last run under another secret, so the topic `control` was emptied or replaced. "
                    "Restore it, or start one worker with EVIDENCE_ACCEPT_LOSS=true"
                )
            self.numbers.resynchronize = []
        self.secret_id = secret_id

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
