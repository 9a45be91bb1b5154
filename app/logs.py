"""Logs of long-running commands: one JSON object to a line, so outside text can forge no line and no escape code."""

import json
import logging
import os
import sys
import time
from datetime import UTC, datetime

_TALKATIVE = (
    "aiokafka",
    "faust",
    "mode",
    "clickhouse_connect",
    "urllib3",
    "asyncio",
    "evidence_ledger.connections.failover",
    "evidence_ledger.streams.faust_internals",
)
_REPEAT_SECONDS = 10


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _NoFloods(logging.Filter):
    """aiokafka repeats itself many times a second while a broker is away."""

    def __init__(self) -> None:
        self._last: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith(_TALKATIVE):
            return True
        site = (record.pathname, record.lineno)
        now = time.monotonic()
        if now - self._last.get(site, -_REPEAT_SECONDS) < _REPEAT_SECONDS:
            return False
        self._last[site] = now
        return True


def log_as_json() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines())
    handler.addFilter(_NoFloods())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.INFO if os.environ.get("EVIDENCE_VERBOSE") else logging.WARNING)


def silence_libraries() -> None:
    """A short command reports a failure itself, in one line."""
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.CRITICAL)
