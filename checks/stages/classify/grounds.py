"""A run's grounds in worker state: stored once each, indexed as they arrive, expired and erased together."""

import re
from collections.abc import Iterable

import msgspec

from evidence_ledger.checks.stages.classify.ground_index import GroundIndex, IndexHead
from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.keys import ClassifyKeys
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.text import RECENT_GROUNDS, Ground, RunNotes, drawn_from

_CLAIM_ID = re.compile("[0-9a-f]{32}")
_NO_END = 2**32


class _Run(Compact):
    """What every attempt of the run reads and writes."""

    notes: RunNotes
    index: IndexHead
    expires: int = 0
    """0 while the run has nothing to expire."""
    count: int = 0
    """The number of the next ground."""
    named: int = 0
    """How many of its attempts named a document or a claim."""


class _Named(Compact):
    """The documents and claims of one attempt, the erasure of any of which takes the attempt's grounds."""

    names: dict[str, list[str]]
    """With a claim, the documents that it quotes."""
    first: int
    end: int


_run = msgspec.msgpack.Decoder(_Run)
_ground = msgspec.msgpack.Decoder(Ground)
_named = msgspec.msgpack.Decoder(_Named)


class RunGrounds:
    """The `GroundStore` of one run, for the time of one event."""

    def __init__(self, stage: Stage, run_key: bytes) -> None:
        self._stage = stage
        self._state = stage.state
        self._run_key = run_key
        self._grounds = ClassifyKeys.GROUND + run_key
        self._open(self._state.get(ClassifyKeys.GROUNDED_RUN + run_key, _run) or _Run(RunNotes(), IndexHead()))
        if 0 < self._run.expires < stage.now:
            self._expire()

    def _open(self, run: _Run) -> None:
        self._run = run
        self._index = GroundIndex(self._state, self._run_key, run.index)
        self._count_before = run.count
        self.notes = run.notes

    def _key(self, prefix: bytes, number: int) -> bytes:
        return prefix + self._run_key + number.to_bytes(4)

    def add(self, ground: Ground, keys: Iterable[str]) -> None:
        ground.number = self._run.count
        self._run.count += 1
        self._state.put(self._key(ClassifyKeys.GROUND, ground.number), ground)
        self._index.add(keys, ground.number)

    def numbers(self, key: str) -> list[int]:
        return self._index.numbers(key)

    def get(self, number: int) -> Ground | None:
        return self._state.get(self._grounds + number.to_bytes(4), _ground)

    def recent(self, max_chars: int, *, among: int = RECENT_GROUNDS) -> list[Ground]:
        grounds = []
        for number in reversed(range(max(self._run.count - among, 0), self._run.count)):
            ground = self.get(number)
            if ground and ground.role != "model" and max_chars > 0:
                grounds.append(ground)
                max_chars -= len(ground.text)
        return grounds

    @property
    def has_grounds(self) -> bool:
        return self._run.count > 0

    @property
    def _is_empty(self) -> bool:
        return not self._run.count and self.notes == RunNotes()

    def keep(self, names: dict[str, list[str]], idle: int) -> None:
        """Store what the attempt changed. `names` are its documents and claims."""
        run = self._run
        if self._is_empty:
            return
        self._keep_until(self._stage.now + idle)
        if names:
            self._file(_Named(names, self._count_before, run.count))
        self._index.settle()
        self.notes.has_loss |= run.index.overflowed
        self._store()

    def note_recalled(self, claim_ids: Iterable[str], idle: int) -> None:
        """The run has asked memory for these claims, so whatever it is told from now on may repeat them."""
        names: dict[str, list[str]] = {claim_id: [] for claim_id in filter(_CLAIM_ID.fullmatch, claim_ids)}
        if names:
            self._keep_until(self._stage.now + idle)
            self._file(_Named(names, self._run.count, _NO_END))
            self._store()

    def _keep_until(self, time: int) -> None:
        if not self._run.expires:
            self._stage.expire_at(time, ClassifyKeys.GROUNDED_RUN + self._run_key)
        self._run.expires = time

    def _file(self, named: _Named) -> None:
        number = self._run.named
        self._run.named += 1
        self._state.put(self._key(ClassifyKeys.GROUND_NAMES, number), named)
        for name in named.names:
            self._state.put(self._key(ClassifyKeys.GROUNDS_OF + name.encode(), number), True)

    def _store(self) -> None:
        self._state.put(ClassifyKeys.GROUNDED_RUN + self._run_key, self._run)

    def expire_when_idle(self) -> None:
        if self._run.expires:
            self._stage.expire_at(self._run.expires, ClassifyKeys.GROUNDED_RUN + self._run_key)

    def _expire(self) -> None:
        """A few bytes stay, so that a run that goes on is not blamed for what it was told before (N2)."""
        has_gap = not self._is_empty
        self.forget()
        self._open(_Run(RunNotes(has_gap=has_gap), IndexHead()))
        if has_gap:
            self._store()

    def forget(self) -> None:
        for number in range(self._run.count):
            self._state.delete(self._key(ClassifyKeys.GROUND, number))
        for number in range(self._run.named):
            self._forget_names(number)
        self._index.delete()
        self._state.delete(ClassifyKeys.GROUNDED_RUN + self._run_key)

    def _forget_names(self, number: int) -> None:
        named = self._state.get(self._key(ClassifyKeys.GROUND_NAMES, number), _named)
        for name in named.names if named else ():
            self._state.delete(self._key(ClassifyKeys.GROUNDS_OF + name.encode(), number))
        self._state.delete(self._key(ClassifyKeys.GROUND_NAMES, number))

    def erase(self, name: str) -> None:
        """The grounds of the attempts that named a document or claim, and all that was drawn from them (E1)."""
        keys = (self._key(ClassifyKeys.GROUND_NAMES, number) for number in range(self._run.named))
        attempts = [named for key in keys if (named := self._state.get(key, _named))]
        names = {name}.union(*(named.names.get(name, ()) for named in attempts))
        erased = {
            number
            for named in attempts
            if not names.isdisjoint(named.names)
            for number in range(named.first, min(named.end, self._run.count))
        }
        grounds = [ground for ground in map(self.get, range(self._run.count)) if ground]
        erased.update(drawn_from([ground for ground in grounds if ground.number in erased], grounds))
        for number in sorted(erased):
            self._state.delete(self._key(ClassifyKeys.GROUND, number))
        self._index.remove(erased)
        if erased:
            self.notes.forget_text()
        self._store()


def forget_grounds(stage: Stage, tenant: str, document_or_claim: str) -> bool:
    """Those of some runs. Returns whether more may be left."""
    prefix = ClassifyKeys.GROUNDS_OF + document_or_claim.encode()
    keys = stage.state.keys(prefix + f"{tenant}\0".encode(), stage.erased_at_a_time)
    run_keys = list(dict.fromkeys(key[len(prefix) : -4] for key in keys))
    is_cut_short = len(keys) == stage.erased_at_a_time
    if is_cut_short:
        keys += stage.state.keys(prefix + run_keys[-1])  # or that run would be gone through again
    for run_key in run_keys:
        RunGrounds(stage, run_key).erase(document_or_claim)
    for key in keys:
        stage.state.delete(key)
    return is_cut_short
