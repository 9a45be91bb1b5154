"""A data folder. It belongs to one engine, and to one process at a time."""

import fcntl
import itertools
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal

from evidence_ledger.schemas.errors import LedgerError

if TYPE_CHECKING:
    from evidence_ledger.sinks.database import Database

FORMAT = 2
Kind = Literal["embedded", "kafka"]

_WRONG_KIND = {
    "embedded": "belongs to `evidence up`, which is not running; start it, or use another folder",
    "kafka": "was made by the in-process engine; give `evidence up` a folder of its own with --data-dir",
}


class DataFolder:
    """The files of one local ledger, and the lock that keeps other processes out."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self.clickhouse = self.path / "clickhouse"
        self.state = self.path / "state"
        self.logs = self.path / "logs"
        self._manifest = self.path / "ledger.json"
        self._running = self.path / "running.json"
        self._lock: IO[str] | None = None

    def kind(self) -> Kind | None:
        """None for a folder that holds no ledger yet."""
        if not self._manifest.exists():
            return None
        manifest = _read_json(self._manifest)
        if manifest["format"] > FORMAT:
            raise LedgerError(f"{self.path} was written by a newer version of Evidence Ledger; upgrade this one")
        kind: Kind = manifest["engine"]
        return kind

    def take(self, kind: Kind) -> None:
        """Lock the folder, and make it if it is new. The lock ends with the process, however that ends."""
        found = self.kind()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = (self.path / "lock").open("a+")
        except OSError as error:
            raise LedgerError(f"cannot use {self.path} as a data folder: {error.strerror}") from None
        problem = f"is in use by process {_holder(lock)}" if not _try_lock(lock) else None
        if problem or found not in (None, kind):
            lock.close()
            raise LedgerError(f"{self.path} {problem or _WRONG_KIND[kind]}")
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        self._lock = lock
        self._running.unlink(missing_ok=True)
        # From here on the folder holds what an older version would misread, so that version must refuse it.
        if found is None or _read_json(self._manifest)["format"] < FORMAT:
            write_private(self._manifest, json.dumps({"format": FORMAT, "engine": kind}))

    def release(self) -> None:
        if self._lock:
            _close_database(self.clickhouse)
            self._running.unlink(missing_ok=True)
            self._lock.close()
            self._lock = None

    def announce(self, settings: dict[str, Any]) -> None:
        """Tell other commands how to reach the stack that runs on this folder."""
        write_private(self._running, json.dumps(settings))

    def running(self) -> dict[str, Any] | None:
        if not self._running.exists():
            return None
        with (self.path / "lock").open("a+") as lock:
            if _try_lock(lock):
                return None
            return _read_json(self._running)

    @contextmanager
    def database(self) -> Iterator["Database"]:
        """chDB serves one folder to a process at a time, so folders take turns."""
        from evidence_ledger.sinks.database import Database
        from evidence_ledger.sinks.migrate import migrate

        with _chdb_turn:
            if self.clickhouse not in _open_database:
                for other in list(_open_database):
                    _close_database(other)
                _open_database[self.clickhouse] = Database.open(self.clickhouse)
                try:
                    migrate(_open_database[self.clickhouse])
                except BaseException:  # or the next caller would get the tables half upgraded
                    _close_database(self.clickhouse)
                    raise
            yield _open_database[self.clickhouse]


_chdb_turn = threading.RLock()
_open_database: dict[Path, "Database"] = {}


def _close_database(path: Path) -> None:
    with _chdb_turn:
        database = _open_database.pop(path, None)
        if database:
            database.close()


def spare_state_dir(root: Path) -> Path:
    """The first numbered folder that no other worker holds, locked for the life of this process."""
    for number in itertools.count(1):
        folder = root / str(number)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = os.open(folder / "lock", os.O_CREAT | os.O_RDWR)
        except OSError as error:
            raise LedgerError(f"cannot keep state in {root}: {error.strerror}") from None
        if _try_lock(lock):
            break
        os.close(lock)
    return folder


def cache_dir() -> Path:
    """For what can be fetched or built again, and is shared by all of a user's ledgers."""
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root) / "evidence-ledger"


def write_private(path: Path, text: str) -> None:
    """All at once, and for the owner's eyes only."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    draft.touch(0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise LedgerError(f"cannot read {path}: {error}") from None
    return fields


def _try_lock(file: IO[str] | int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _holder(lock: IO[str]) -> str:
    lock.seek(0)
    return f"{lock.read().strip()}; a data folder serves one process at a time"
