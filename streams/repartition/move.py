"""What must be written to the changelogs so that their state lies on more partitions. It knows nothing of Kafka.

The move is a series of transactions. The first marks every position, so that no worker takes a partition. The next
ones each put some keys on their new partitions and delete them on the old. The last lifts the marks. So every key
is in one place at all times, and a move that was cut short goes on from whatever the changelogs hold.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Protocol

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.classify.tenants import merged_tenant
from evidence_ledger.checks.stages.keys import ClassifyKeys, GateKeys, SharedKeys
from evidence_ledger.checks.stages.placement import Placement, UnknownKey, Unrouted, directory_entries, may_stray
from evidence_ledger.checks.stages.stage import RULES_VERSION, StageMeta, stored_meta
from evidence_ledger.checks.stages.state import Changes, Disk, State
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.position import POSITION, Position, decode_position

TaskId = tuple[str, int]
"""A stage and a partition."""
Transaction = dict[TaskId, Changes]

TRANSACTION_BYTES = 4 * 2**20
_ENTRIES_AT_A_TIME = 10_000
_HOW_TO_DRAIN = (
    "Stop the producers, run the workers until `evidence lag` shows no records, and stop them with SIGTERM: "
    'each must log "drained and stopped"'
)

_Write = tuple[TaskId, bytes, bytes | None]
_encode = msgspec.msgpack.Encoder().encode


class Directory(Disk, Protocol):
    """An empty store that the move may fill, as what it must look up may not fit in memory."""

    def write(self, changes: Changes) -> None: ...


class Move:
    """One run of a move. It reads a snapshot of the changelogs, which its own transactions need not change."""

    def __init__(self, disks: Mapping[TaskId, Disk], directory: Directory, *, before: int, after: int) -> None:
        """`disks` has every stage on `after` partitions. `before` counts only if no worker has ever run."""
        self._disks = disks
        self._directory = directory
        self._placement = Placement(directory)
        self._after = after
        stored = {task: State(disk).get(POSITION, decode_position) for task, disk in disks.items()}
        self.before = next((position.partitions for position in stored.values() if position), before)
        self._positions = {task: position or Position(self.before) for task, position in stored.items()}
        self._old = [task for task in disks if task[1] < self.before]
        self._has_begun = any(position.moving_to for position in self._positions.values())
        self.moved = 0
        """How many keys the transactions so far have put on another partition."""

    @property
    def is_done(self) -> bool:
        return self.before == self._after

    def prepare(self, input_ends: Mapping[TaskId, int]) -> None:
        """Raises LedgerError unless the move can be made. It writes only to the directory."""
        for task in self._old:
            self._require_compatible(task)
            if not self._has_begun:  # what producers have sent since can wait
                self._require_drained(task, input_ends[task])
        for (stage, _), disk in self._disks.items():
            entries = directory_entries(stage, disk)
            while some := list(islice(entries, _ENTRIES_AT_A_TIME)):
                self._directory.write(dict.fromkeys(some, b""))
        for task, disk in self._disks.items():
            for key in disk.keys(b"", b""):
                self._destination(task, key)

    def _require_compatible(self, task: TaskId) -> None:
        position = self._positions[task]
        if position.rules > RULES_VERSION:
            raise LedgerError(f"{_name(task)} was last run by a newer version of Evidence Ledger; use that one")
        if position.moving_to not in (0, self._after):
            raise LedgerError(f"a move to {position.moving_to} partitions has begun; finish that one first")

    def _require_drained(self, task: TaskId, input_end: int) -> None:
        position = self._positions[task]
        stage, _ = task
        unanswered = [SharedKeys.OPEN_QUESTION]
        if stage == "gate":
            unanswered.append(GateKeys.PENDING)
        if not position.drained:
            raise LedgerError(f"{_name(task)} was not drained by its last worker. {_HOW_TO_DRAIN}")
        if position.offset < input_end:
            raise LedgerError(f"{_name(task)} has not read all of its input. {_HOW_TO_DRAIN}")
        if any(State(self._disks[task]).keys(prefix, limit=1) for prefix in unanswered):
            raise LedgerError(f"{_name(task)} holds an event that has no answer yet. {_HOW_TO_DRAIN}")

    def beginning(self) -> Transaction:
        """It must commit first. It touches only the old partitions, so the new ones need not exist yet."""
        marked = {
            task: replace(self._positions[task], moving_to=self._after, rules=RULES_VERSION) for task in self._old
        }
        return {task: {POSITION: _encode(position)} for task, position in marked.items()}

    def transactions(self) -> Iterator[Transaction]:
        """The rest, in order."""
        yield from _in_transactions(
            self._writes_for(task, key) for task, disk in self._disks.items() for key in disk.keys(b"", b"")
        )
        yield self._ending()

    def _destination(self, task: TaskId, key: bytes) -> int | Unrouted:
        stage, partition = task
        try:
            home = self._placement.home(stage, key)
        except UnknownKey:
            raise LedgerError(f"{_name(task)} holds the key {key[:80]!r}, which this version cannot move") from None
        if isinstance(home, Unrouted):
            return home
        if partition in (home % self.before, home % self._after):
            return home % self._after
        if may_stray(stage, key):
            return Unrouted.NOWHERE
        raise LedgerError(f"{_name(task)} holds the key {key[:80]!r}, which belongs on {home % self.before}")

    def _writes_for(self, task: TaskId, key: bytes) -> list[_Write]:
        stage, partition = task
        destination = self._destination(task, key)
        if destination in (partition, Unrouted.OWN):
            return []
        if destination is Unrouted.EVERYWHERE:
            return self._copies(task, key)
        if isinstance(destination, Unrouted):
            return [(task, key, None)]
        self.moved += 1
        return [((stage, destination), key, self._disks[task].get(key)), (task, key, None)]

    def _copies(self, task: TaskId, key: bytes) -> list[_Write]:
        """For every partition that lacks them. A policy or erasure that was refused may have reached only some."""
        stage, partition = task
        if any(self._disks[stage, lower].get(key) is not None for lower in range(partition)):
            return []  # made when the key was met there
        held = {(stage, number): self._disks[stage, number].get(key) for number in range(self._after)}
        value = held[task]
        if stage == "classify" and key.startswith(ClassifyKeys.TENANT):
            value = merged_tenant(filter(None, held.values()))
        return [(holder, key, value) for holder, own in held.items() if own != value]

    def _ending(self) -> Transaction:
        """Log time and the numbers of ledgered records must go on rising for a run or claim that has moved."""
        metas = {task: stored_meta(State(self._disks[task])) for task in self._old}
        now = max(meta.now for meta in metas.values())
        era = max(meta.era for meta in metas.values()) + 1
        transaction = {}
        for task in self._disks:
            stage, _ = task
            meta = metas.get(task) or _new_meta([meta for (name, _), meta in metas.items() if name == stage])
            position = replace(self._positions[task], partitions=self._after, moving_to=0, rules=RULES_VERSION)
            changes: Changes = {
                SharedKeys.META: _encode(replace(meta, now=now, next_sweep=0, era=era)),
                POSITION: _encode(position),
            }
            transaction[task] = changes
        return transaction


def _new_meta(siblings: list[StageMeta]) -> StageMeta:
    """With the deployment's settings, and with whatever upgrade of the state is still to be made."""
    latest = max(siblings, key=lambda meta: meta.resized_at)
    return replace(latest, chains={}, meeting_version=min(meta.meeting_version for meta in siblings))


def _in_transactions(groups: Iterable[list[_Write]]) -> Iterator[Transaction]:
    """No group is split."""
    transaction: Transaction = defaultdict(dict)
    size = 0
    for writes in groups:
        for task, key, value in writes:
            transaction[task][key] = value
            size += len(key) + len(value or b"")
        if size > TRANSACTION_BYTES:
            yield transaction
            transaction = defaultdict(dict)
            size = 0
    if transaction:
        yield transaction


def _name(task: TaskId) -> str:
    stage, partition = task
    return f"{stage} partition {partition}"
