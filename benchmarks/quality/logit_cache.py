"""Keeps a model's raw logits on disk, so that fitting and reporting again cost no inference."""

import json
import os
import sqlite3
from functools import cached_property
from pathlib import Path

from evidence_ledger.app.semantic.model_files import ModelFiles
from evidence_ledger.app.semantic.network import Logits, Network
from evidence_ledger.schemas.digests import digest

_DEFAULT_PATH = "build/logits.sqlite"


class CachedNetwork:
    """Stands in for a `Network`, and loads the real one only for a pair that it has not seen.

    The file is `build/logits.sqlite`, or the one that `LOGIT_CACHE` names. Processes can share it.
    """

    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        path = Path(os.environ.get("LOGIT_CACHE", _DEFAULT_PATH))
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self._database.execute("PRAGMA journal_mode = WAL")
        self._database.execute("PRAGMA synchronous = NORMAL")
        self._database.execute("CREATE TABLE IF NOT EXISTS logits (key TEXT PRIMARY KEY, value TEXT)")

    @cached_property
    def _network(self) -> Network:
        return Network(self.files)

    def infer(self, premise: str, hypothesis: str) -> Logits | None:
        key = digest(json.dumps([self.files.digest, premise, hypothesis]).encode())
        row = self._database.execute("SELECT value FROM logits WHERE key = ?", [key]).fetchone()
        if row is not None:
            stored = json.loads(row[0])
            return Logits(*stored) if stored else None
        logits = self._network.infer(premise, hypothesis)
        self._database.execute("INSERT OR REPLACE INTO logits VALUES (?, ?)", [key, json.dumps(logits)])
        return logits
