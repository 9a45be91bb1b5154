"""A worker with one safeguard switched off, to show that the verifier can fail. The product has no such switch."""

import asyncio
import os
import sys
import time

import aiokafka

from evidence_ledger.app.cli import main
from evidence_ledger.checks.stages.items import decode_item
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.sinks.consumer import Sink
from evidence_ledger.streams import sender, transactions
from evidence_ledger.streams.packets import SequenceTracker


def numbering():
    SequenceTracker.unpack = lambda _, packet, **_options: [*map(decode_item, packet.items)]


def fencing():
    producer = transactions.Producer

    def unfenced(settings, transactional_id):
        return producer(settings, transactional_id=f"{transactional_id}.{os.getpid()}")

    transactions.Producer = unfenced


def confirmation():
    """Checkpoints do not wait for outputs. The link is made slow, or the window would be a few milliseconds."""
    produce, always = sender.produce, asyncio.Event()
    always.set()

    async def slowly(*arguments):
        await asyncio.sleep(2)
        return await produce(*arguments)

    sender.produce, sender.Sender.confirmation = slowly, lambda _: always


def log_time():
    advance = Stage.advance
    Stage.advance = lambda stage, _: advance(stage, time.time_ns() // 1000)


def read_committed():
    start = aiokafka.AIOKafkaConsumer.__init__

    def uncommitted(consumer, *topics, **options):
        start(consumer, *topics, **{**options, "isolation_level": "read_uncommitted"})

    aiokafka.AIOKafkaConsumer.__init__ = uncommitted


def insert_before_commit():
    copy = Sink._copy

    async def commit_first(sink, gathered):
        await sink._consumer.commit()
        await copy(sink, gathered)

    Sink._copy = commit_first


def final():
    """Done to the views, not to the worker."""


if __name__ == "__main__":
    os.environ["EVIDENCE_ACCEPT_CHANGED_RULES"] = "true"  # or workers would stop at the damage, short of the verifier
    globals()[sys.argv.pop(1)]()
    main()
