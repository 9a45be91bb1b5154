"""A ledger of a million attempts that is past day eight, against a young one; and how long its state takes to restore.

From day eight on, a run's grounds expire for each run that begins. To get there, the attempts are stamped with a log
time of their own: a thousand a second, with one leap of nearly seven days.
"""

import asyncio
import shutil
import signal
import time
from itertools import islice

import psutil
from aiokafka import AIOKafkaProducer
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from benchmarks.speed.feed import Prepared, prepare
from benchmarks.speed.names import OLD, OURS, YOUNG
from benchmarks.speed.rig import Contender, Rig, cpu_seconds, running, say
from benchmarks.speed.workloads import typical
from evidence_ledger.checks.stages.policy import RunPolicy
from evidence_ledger.connections.batches import PRODUCER_OPTIONS
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.admin import admin_client, create_topics

ATTEMPTS = 1_000_000
DAY_EIGHT = 600_000
"""From this attempt on, the first ones expire."""
TURN = 5_000
TURNS = 10
_AT_ONCE = 20_000
_IDLE_MS = RunPolicy().idle // 1000
_LOG_TIME_PASSED = "SELECT dateDiff('ms', min(received_at), max(received_at)) AS milliseconds FROM verdict_log"


class _Ledger:
    """A deployment of ours that is fed the typical workload from its start."""

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        self.peak_megabytes = 0.0
        self._streams = contender.deployment.streams
        self._attempts = typical()
        self._day_eight = contender.rig.sized(DAY_EIGHT)
        (self._worker,) = contender.workers
        self._worker.wait_until(self._worker.is_ready)
        asyncio.run(self._take_log_time_from_producers())
        self._first_ms = int(time.time() * 1000)

    async def _take_log_time_from_producers(self) -> None:
        """A worker would refuse this, so it must have started."""
        config = {
            "message.timestamp.type": "CreateTime",
            "message.timestamp.after.max.ms": str(2 * _IDLE_MS),
            "max.message.bytes": str(topics.ATTEMPTS.max_record_bytes),
        }
        entry = ConfigResource(ConfigResourceType.TOPIC, self._streams.topic(topics.ATTEMPTS), config)
        async with admin_client(self._streams) as admin:
            await admin.alter_configs([entry])
        await asyncio.sleep(1)  # until the broker has applied it

    def _log_time_ms(self, number: int) -> int:
        if number < self._day_eight:
            return self._first_ms + number
        return self._first_ms + _IDLE_MS + number - self._day_eight

    def _send(self, part: list[Prepared]) -> None:
        entry = self._streams.topic(topics.ATTEMPTS)

        async def send() -> None:
            async with AIOKafkaProducer(**self._streams.connection(), **PRODUCER_OPTIONS) as producer:
                sent = []
                for number, (attempt, value, _) in enumerate(part, self.contender.receipt.count):
                    partition = topics.partition_of(attempt.run_id, self._streams.partitions)
                    sent.append(await producer.send(entry, value, None, partition, self._log_time_ms(number)))
                await asyncio.gather(*sent)

        asyncio.run(send())
        self.contender.receipt.add(part)

    def _note_memory(self, _verdicts: int = 0) -> None:
        self.peak_megabytes = max(self.peak_megabytes, self.contender.megabytes())

    def _used(self) -> dict[str, float]:
        """So far: CPU in µs, and bytes written to files and sockets."""
        written = psutil.Process(self._worker.process.pid).io_counters().write_chars
        return {"cpu": cpu_seconds(self._worker) * 1e6, "written": written}

    def _used_since(self, before: dict[str, float], attempts: int) -> dict[str, float]:
        self.contender.deployment.settle(600, sink=False)
        return {name: (used - before[name]) / attempts for name, used in self._used().items()}

    def grow_to(self, total: int) -> dict[str, float]:
        """Returns what each of these attempts cost."""
        receipt = self.contender.receipt
        attempts = total - receipt.count
        before = self._used()
        while receipt.count < total:
            self._send(prepare(islice(self._attempts, min(_AT_ONCE, total - receipt.count))))
            self._note_memory()
        say(f"endurance: {total:,} attempts are sent")
        self.contender.wait_for_verdicts(self._note_memory, every=0.2)
        return self._used_since(before, attempts)

    def turn(self, attempts: int) -> dict[str, float]:
        part = prepare(islice(self._attempts, attempts))
        before = self._used()
        began = time.perf_counter()
        self._send(part)
        self.contender.wait_for_verdicts(self._note_memory)
        rate = attempts / (time.perf_counter() - began)
        used = self._used_since(before, attempts)
        self.contender.settle()  # so that its sink is idle in the other's turn
        return {"rate": rate, **used}

    def require_day_eight(self) -> None:
        (row,) = self.contender.deployment.database.rows(_LOG_TIME_PASSED)
        if int(row["milliseconds"]) < _IDLE_MS:
            raise LedgerError("the broker did not keep the attempts' times, so nothing has expired")

    def state_bytes(self) -> int:
        return sum(file.stat().st_size for file in self._worker.state_dir.rglob("*"))

    def restore(self) -> dict[str, float]:
        """From the start of a worker without a disk until it is ready."""
        worker = self._worker
        worker.signal(signal.SIGTERM)
        worker.wait_or_kill()
        shutil.rmtree(worker.state_dir)
        asyncio.run(create_topics(self._streams))  # log time is the broker's again
        logs = (self.contender.rig.folder / "kafka").rglob(f"{self._streams.topic_prefix}.state.*/*.log")
        changelog_bytes = sum(log.stat().st_size for log in logs)
        began = time.perf_counter()
        worker.start()
        worker.wait_until(worker.is_ready, seconds=7_200)
        return {"seconds": time.perf_counter() - began, "cpu": cpu_seconds(worker), "changelog_bytes": changelog_bytes}


def measure(rig: Rig) -> dict:
    with running({name: Contender(rig, OURS, sample="00") for name in (YOUNG, OLD)}) as contenders:
        ledgers = {name: _Ledger(contender) for name, contender in contenders.items()}
        old = ledgers[OLD]
        old.grow_to(rig.sized(DAY_EIGHT))
        since_day_eight = old.grow_to(rig.sized(ATTEMPTS))
        old.contender.settle()
        old.require_day_eight()
        ledgers[YOUNG].grow_to(rig.sized(TURN))  # warms the worker up
        turns = _in_turns(ledgers, rig.sized(TURN))
        state_bytes = old.state_bytes()
        say("endurance: restoring the state")
        return {
            "attempts": old.contender.receipt.count,
            "turns": turns,
            "since_day_eight": since_day_eight,
            "megabytes": old.peak_megabytes,
            "state_bytes": state_bytes,
            "restore": old.restore(),
        }


def _in_turns(ledgers: dict[str, _Ledger], attempts: int) -> dict[str, list]:
    """A fixed number, or the young ledger would not stay young. They take turns at going first."""
    turns: dict[str, list] = {name: [] for name in ledgers}
    order = list(ledgers)
    for _ in range(TURNS):
        for name in order:
            turns[name].append(ledgers[name].turn(attempts))
        order.reverse()
    return turns
