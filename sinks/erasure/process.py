"""Finishes erasures in a process of their own.

A sweep searches megabytes of text in single calls that hold Python's lock. In a thread of a worker it would hold up
the verdicts, and the heartbeats by which the worker keeps its partitions.
"""

import asyncio
import os
import sys
import threading
import time
from subprocess import PIPE

import msgspec

from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.database import ClickHouseSettings, Database
from evidence_ledger.sinks.erasure.apply import finish_erasures

_NICENESS = 19


async def finish_erasures_apart(settings: ClickHouseSettings) -> None:
    """Raises LedgerError. The settings go by pipe, as they hold a password."""
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid())]
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stderr=PIPE)
    try:
        _, complaint = await child.communicate(msgspec.json.encode(settings))
    except asyncio.CancelledError:
        child.kill()  # the next sink begins it again
        raise
    if child.returncode:
        cause = complaint.decode(errors="replace").strip()
        raise LedgerError(cause or f"the process that erases ended with status {child.returncode}")


def _end_with(parent: int) -> None:
    """A worker that is killed cannot end its child, and its successor starts another."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _main() -> None:
    threading.Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    settings = msgspec.json.decode(sys.stdin.buffer.read(), type=ClickHouseSettings)
    os.nice(_NICENESS)
    try:
        finish_erasures(Database.connect(settings))
    except LedgerError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
