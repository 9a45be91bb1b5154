"""A worker with one change, which its first argument names."""

import asyncio
import sys

from evidence_ledger.app.cli import main
from evidence_ledger.checks.stages.gate.stage import Gate
from evidence_ledger.streams import position
from evidence_ledger.streams.checkpoints import CheckpointScheduler
from evidence_ledger.streams.fetch_scheduler import FetchScheduler


def never_saves():
    CheckpointScheduler.run = lambda _: asyncio.Event().wait()


def never_fetches():
    FetchScheduler.has_room = lambda *_: False


def newer_rules():
    position.RULES_VERSION += 1


def other_verdicts():
    advance = Gate.advance
    Gate.advance = lambda gate, after: advance(gate, after + 10**6)


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
    main()
