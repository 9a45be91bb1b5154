"""One broker and one ClickHouse, and on them a deployment for each contender."""

import asyncio
import logging
import sys
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from aiokafka import AIOKafkaConsumer
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.speed.feed import Feed, Prepared, Receipt, send
from benchmarks.speed.names import FAUST_HOP, FLOOR, ON_FAUST, ON_QUIX, OURS
from benchmarks.speed.repeats import Repeats
from evidence_ledger.app.local.child import LOOPBACK, Child
from evidence_ledger.app.local.stack import as_variables
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from tests.support import servers
from tests.support.deployment import Deployment

ROOT = Path(__file__).parents[2]
PEERS = {FLOOR: "aiokafka_forward", FAUST_HOP: "faust_forward", ON_FAUST: "faust_stages", ON_QUIX: "quix_stages"}
_PATIENCE_SECONDS = 180


@dataclass
class Rig:
    """The servers, and how much is to be measured on them."""

    folder: Path
    broker: Child
    front: Child
    clickhouse: object
    scale: float
    repeats: Repeats
    data: Path | None
    peers: bool
    brief: bool

    def sized(self, count: float) -> int:
        return max(10, round(count * self.scale))

    @property
    def names(self) -> list[str]:
        if not self.peers:
            return [OURS]
        return [OURS, FAUST_HOP, ON_QUIX] if self.brief else [OURS, *PEERS]

    def taking_part(self, contenders: dict[str, "Contender"], *, needs_hop: bool) -> dict[str, "Contender"]:
        """A brief run times the Faust agent that only forwards just where a target names it."""
        return {name: each for name, each in contenders.items() if name != FAUST_HOP or needs_hop or not self.brief}


@contextmanager
def open_rig(folder: Path, **options) -> Iterator[Rig]:
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it reports each retry while a new topic gets its leader
    with servers.local_broker(folder) as broker, servers.local_clickhouse(folder) as (front, clickhouse):
        yield Rig(folder, broker, front, clickhouse, **options)


def say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)


def cpu_seconds(*children: Child) -> float:
    """User and system time of all threads."""
    return sum(sum(psutil.Process(child.process.pid).cpu_times()[:2]) for child in children)


class Contender(ExitStack):
    """Those that run our stages also get our sink, as a process of its own."""

    def __init__(self, rig: Rig, name: str, *, workers: int = 1, partitions: int = 4, sample: str = "") -> None:
        super().__init__()
        self.name, self.rig, self.receipt = name, rig, Receipt(sample)
        folder = rig.folder / f"contender-{time.monotonic_ns()}"
        self.deployment = Deployment(folder, rig.broker.address, rig.clickhouse, partitions=partitions)
        self.enter_context(self.deployment)
        self.workers = [self._worker() for _ in range(workers)]
        self.sinks = [] if name in (FLOOR, FAUST_HOP) else [self.deployment.worker("--stages", "sink")]
        self._taken: Counter[str] = Counter()

    def _worker(self) -> Child:
        if self.name == OURS:
            return self.deployment.worker("--stages", "classify,weigh,gate")
        folder = self.deployment.folder
        variables = as_variables(replace(self.deployment.streams, state_dir=str(folder / "state")))
        command = [sys.executable, "-m", f"benchmarks.speed.peers.{PEERS[self.name]}"]
        peer = Child(self.name, command, folder / "logs" / "peer.log", {**variables, "PYTHONPATH": str(ROOT)})
        self.callback(peer.kill)
        return peer

    def start(self) -> None:
        for child in (*self.workers, *self.sinks):
            child.start()

    def next_part(self, feed: Feed, count: int) -> list[Prepared]:
        part = feed.part(self._taken[feed.name], count)
        self._taken[feed.name] += count
        self.receipt.add(part)
        return part

    def warm_up(self, feed: Feed, count: int) -> None:
        send(self.deployment.streams, self.next_part(feed, count))
        self.wait_for_verdicts()

    def wait_for_verdicts(self, watch: Callable[[int], object] = lambda _: None, every: float = 0.02) -> None:
        """Until `verdicts` has a record for each attempt sent. `watch` is told the count now and then."""

        async def wait():
            async with AIOKafkaConsumer(**self.deployment.streams.connection()) as consumer:
                partitions, seen, moved = self.deployment.partitions(topics.VERDICTS), 0, time.monotonic()
                while seen < self.receipt.count:
                    await asyncio.sleep(every)
                    before, seen = seen, sum((await consumer.end_offsets(partitions)).values())
                    moved = time.monotonic() if seen > before else moved
                    self._require_progress(time.monotonic() - moved)
                    watch(seen)

        asyncio.run(wait())

    def _require_progress(self, idle_seconds: float) -> None:
        for child in (*self.workers, *self.sinks):
            if not child.alive or idle_seconds > _PATIENCE_SECONDS:
                raise LedgerError(f"{self.name} has stopped. Its log ends:\n{child.log.read_text()[-3000:]}")

    def settle(self) -> None:
        """Until state and offsets are committed, and the rows are in ClickHouse."""
        self.deployment.settle(10 * _PATIENCE_SECONDS, sink=bool(self.sinks))

    def check_rows(self) -> None:
        if self.sinks:
            self.settle()
            self.receipt.check(self.deployment.database)

    def megabytes(self) -> float:
        """Resident, of the largest worker."""
        return max(psutil.Process(worker.process.pid).memory_info().rss for worker in self.workers) / 1e6

    def kafka_bytes(self) -> int:
        logs = (self.rig.folder / "kafka").rglob(f"{self.deployment.streams.topic_prefix}.*/*.log")
        return sum(log.stat().st_size for log in logs)

    def busy_seconds(self) -> Counter[str]:
        """By stage, from our workers' own metric."""
        busy: Counter[str] = Counter()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for worker in self.workers if self.name == OURS else ():
            with direct.open(f"http://{LOOPBACK}:{worker.port}/metrics") as page:
                for family in text_string_to_metric_families(page.read().decode()):
                    for sample in family.samples:
                        if sample.name == "evidence_stage_busy_seconds_total":
                            busy[sample.labels["stage"]] += sample.value
        return busy


@contextmanager
def running(contenders: dict[str, Contender]) -> Iterator[dict[str, Contender]]:
    """All at once, so that they can take turns. Their rows are checked at the end."""
    with ExitStack() as stack:
        for contender in contenders.values():
            stack.enter_context(contender).start()
        yield contenders
        for name, contender in contenders.items():
            say(f"checking the rows of {name}")
            contender.check_rows()
