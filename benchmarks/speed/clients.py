"""What `emit` costs an agent, and how fast `evidence verify` is."""

import asyncio
import subprocess
import time
from io import BytesIO
from itertools import islice
from pathlib import Path

import msgspec
from aiokafka import AIOKafkaProducer
from fastavro import schemaless_writer

from benchmarks.speed.feed import WrongRows
from benchmarks.speed.names import OURS
from benchmarks.speed.rig import Contender, Rig, say
from benchmarks.speed.throughput import WARM_UP
from benchmarks.speed.workloads import typical
from evidence_ledger.app.local.child import python_module
from evidence_ledger.app.local.stack import COMMAND
from evidence_ledger.connections.batches import PRODUCER_OPTIONS
from evidence_ledger.schemas import Attempt, codec, topics
from evidence_ledger.schemas.printing import attempt_json

_TURN = 8_000


def measure(rig: Rig) -> dict:
    say("emit and verify")
    few, count = rig.sized(WARM_UP), rig.sized(_TURN)
    attempts = [attempt_json(attempt) for attempt in islice(typical(), few + count)]
    turns = []
    with Contender(rig, OURS, workers=0) as idle:
        for _ in range(rig.repeats.fewest):
            turn = {"emit": _emit(idle.deployment, attempts), "bare": asyncio.run(_bare(idle.deployment, attempts))}
            starting, whole = (_verify(rig.folder, part) for part in (attempts[:few], attempts))
            warm = whole - starting if whole > starting else whole  # at a small scale, noise may outweigh the work
            turns.append({**turn, "verify": count / warm, "verify_whole": len(attempts) / whole})
    return {OURS: turns}


def _emit(deployment, attempts: list[dict]) -> float:
    """Microseconds of CPU, with those of the thread that sends."""
    with deployment.connect() as ledger:
        began = time.process_time()
        for attempt in attempts:
            ledger.emit(attempt)
        ledger.flush()
        return (time.process_time() - began) / len(attempts) * 1e6


async def _bare(deployment, attempts: list[dict]) -> float:
    writer, topic = codec.current(Attempt), deployment.streams.topic(topics.ATTEMPTS)
    async with AIOKafkaProducer(**deployment.streams.connection(), **PRODUCER_OPTIONS) as producer:
        began = time.process_time()
        for attempt in attempts:
            value = BytesIO()
            value.write(writer.header)
            schemaless_writer(value, writer.schema, attempt)
            await producer.send(topic, value.getvalue(), attempt["run_id"].encode())
        await producer.flush()
        return (time.process_time() - began) / len(attempts) * 1e6


def _verify(folder: Path, attempts: list[dict]) -> float:
    """Seconds for the whole command, from JSON Lines to JSON Lines."""
    given, printed = folder / "attempts.jsonl", folder / "verdicts.jsonl"
    given.write_bytes(msgspec.json.Encoder().encode_lines(attempts))
    with printed.open("wb") as output:
        began = time.perf_counter()
        subprocess.run(python_module(COMMAND, "verify", given, "--json"), stdout=output, check=True)
        seconds = time.perf_counter() - began
    if (lines := printed.read_bytes().count(b"\n")) != len(attempts):
        raise WrongRows(f"verify printed {lines:,} verdicts for {len(attempts):,} attempts")
    return seconds
