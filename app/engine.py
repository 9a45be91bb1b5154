"""The in-process engine: the same stages, joined by a queue, on RocksDB and chDB."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from os import PathLike
from typing import TYPE_CHECKING, TypeVar

from evidence_ledger.app.engine_store import EngineStore
from evidence_ledger.app.folder import DataFolder
from evidence_ledger.app.judges import Judges
from evidence_ledger.checks.judging import Judge
from evidence_ledger.checks.stages.classify.stage import Classify
from evidence_ledger.checks.stages.items import Entry
from evidence_ledger.checks.stages.pipeline import STAGES, Pipeline
from evidence_ledger.checks.stages.policy import InvalidPolicy, load_policy
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.wire import key_and_value
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.answers import Answer, Mark
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.requests import Request
from evidence_ledger.streams import disk

if TYPE_CHECKING:
    from evidence_ledger.sinks.database import Database

T = TypeVar("T")


class Engine:
    """A `Transport`. Without a folder it keeps everything in memory, and there is nothing to query."""

    has_room = False  # every call does the work itself

    def __init__(
        self, data_dir: str | PathLike[str] | None, clock: Callable[[], float] = time.time, judge: Judge | None = None
    ) -> None:
        self._judges = Judges(judge)
        self._clock = clock
        self._turn = threading.RLock()
        self._closed = False
        self._store = EngineStore(DataFolder(data_dir)) if data_dir is not None else None
        self._states = {
            name: State(disk.RocksDisk(self._store.rocks, _scope(name)) if self._store else MemoryDisk())
            for name in STAGES
        }
        self._pipeline = Pipeline(lambda name, _: self._states[name])

    def send(self, events: Sequence[Sourced]) -> Future[None]:
        self.answer(events)
        return _done(None)

    def ask(self, events: Sequence[Sourced]) -> list[Future[Answer]]:
        return [_done(answer) for answer in self.answer(events)]

    def answer(self, events: Sequence[Sourced]) -> list[Answer]:
        entries = [(origin.encode(errors="replace").decode(), codec.encode_event(event)[1]) for origin, event in events]
        with self._turn:
            if self._closed:
                raise LedgerError("the ledger is closed")
            self._load_judges([event for _, event in events])
            try:
                return self._run(entries)
            except BaseException:  # memory may be half changed, so go on only from what is on disk
                self._abandon()
                raise

    def _load_judges(self, events: list[codec.Event]) -> None:
        """Before anything changes: a judge that cannot load is the caller's error, and the ledger stays usable."""
        classify = self._pipeline.stages["classify", 0]
        assert isinstance(classify, Classify)
        for event in events:
            policy = None
            # A name that no tenant can have, or a text that is no policy, is for CLASSIFY to reject.
            with suppress(InvalidPolicy, UnicodeError):
                if isinstance(event, Attempt):
                    policy = classify.tenants.policy(event.tenant)
                elif isinstance(event, Request) and event.kind == "policy":
                    policy = load_policy(event.text or "")
            if policy and policy.semantic.enabled:
                self._judges.load(policy.semantic.model)

    def _run(self, entries: list[tuple[str, bytes]]) -> list[Answer]:
        outbox = self._pipeline.outbox
        for origin, value in entries:
            self._enter(value, origin, "caller")
            while outbox.questions:
                [scores] = self._judges.answer([outbox.questions.pop(0)])
                self._enter(codec.encode(scores), "", None)
            while outbox.erased_tenants:
                self._judges.forget(outbox.erased_tenants.pop())
        answers = [answer for _, answer in outbox.replies]
        if self._store:
            self._commit(self._store)
        outbox.clear()
        return answers

    def _enter(self, value: bytes, origin: str, reply_to: str | None) -> None:
        self._pipeline.run("classify", 0, Entry(int(self._clock() * 1e6), value, origin, reply_to, is_signed=True))

    def _commit(self, store: EngineStore) -> None:
        outbox = self._pipeline.outbox
        changes = {}
        for name, state in self._states.items():
            scope = _scope(name)
            changes.update({scope + key: value for key, value in state.take_changes().items()})
        rows = [(topic.name, *key_and_value(key, record, event)) for topic, key, record, event in outbox.records]
        store.commit(changes, rows, erasing=outbox.erased)
        for state in self._states.values():
            state.changes_stored()

    def marks(self) -> list[Mark]:
        """Where each hash chain ends."""
        with self._turn:
            return [mark for stage in self._pipeline.stages.values() for mark in stage.marks()]

    @contextmanager
    def database(self) -> Iterator["Database"]:
        """ClickHouse, with everything answered so far."""
        if self._store is None:
            raise LedgerError("without a data folder there is nothing to query")
        with self._turn:
            self._store.settle()
        with self._store.folder.database() as database:
            yield database

    def close(self) -> None:
        with self._turn:
            try:
                if self._store and not self._closed:
                    self._store.settle()
            finally:
                self._abandon()

    def _abandon(self) -> None:
        if self._store and not self._closed:
            self._store.rocks.close()
            self._store.folder.release()
        self._closed = True


def _scope(stage: str) -> bytes:
    return stage[0].upper().encode()


def _done(result: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(result)
    return future
