"""Attempts a second, CPU and memory, for each workload and contender."""

import time

from benchmarks.speed import workloads
from benchmarks.speed.feed import Feed, send
from benchmarks.speed.names import ON_FAUST
from benchmarks.speed.repeats import in_turns
from benchmarks.speed.rig import Contender, Rig, cpu_seconds, running, say

WARM_UP = 2_000
# Attempts in one turn. Pages come last, since a process keeps the memory that they took.
TURNS = {"turns": 3_000, "typical": 2_000, "hot claim": 2_000, "tool calls": 6_000, "Factcheck": 1_029, "pages": 150}
_BRIEF = ("turns", "typical", "Factcheck", "pages")
_SHARE_OF_PLAIN_FAUST = 0.2  # it would take most of the benchmark's time


def measure(rig: Rig) -> dict:
    available = {**workloads.WORKLOADS, **({"Factcheck": workloads.factcheck(rig.data)} if rig.data else {})}
    with running({name: Contender(rig, name) for name in rig.names}) as contenders:
        names = [name for name in (_BRIEF if rig.brief else TURNS) if name in available]
        return {name: _measure_workload(rig, contenders, Feed(name, available[name]())) for name in names}


def _measure_workload(rig: Rig, contenders: dict[str, Contender], feed: Feed) -> dict:
    def size(contender: Contender, count: int) -> int:
        return rig.sized(count * (_SHARE_OF_PLAIN_FAUST if contender.name == ON_FAUST else 1))

    say(f"throughput: {feed.name}")
    contenders = rig.taking_part(contenders, needs_hop=feed.name in ("turns", "typical"))
    count = TURNS[feed.name]
    for contender in contenders.values():
        contender.warm_up(feed, size(contender, min(WARM_UP, count // 2)))
    for contender in contenders.values():
        contender.settle()
    place = ("throughput", feed.name)
    return in_turns(rig.repeats, place, contenders, lambda contender: turn(contender, feed, size(contender, count)))


def turn(contender: Contender, feed: Feed, count: int) -> dict[str, float]:
    """The clock stops at the last verdict. CPU is counted until the commit, as state is written out only then."""
    part, megabytes = contender.next_part(feed, count), []
    kafka_bytes, before, began = contender.kafka_bytes(), _seconds_used(contender), time.perf_counter()
    send(contender.deployment.streams, part)
    contender.wait_for_verdicts(lambda _: megabytes.append(contender.megabytes()))
    seconds = time.perf_counter() - began
    contender.settle()
    micros = {name: (used - before.get(name, 0)) / count * 1e6 for name, used in _seconds_used(contender).items()}
    return {
        "rate": count / seconds,
        "megabytes": max(*megabytes, contender.megabytes()),
        "kafka_bytes": (contender.kafka_bytes() - kafka_bytes) / count,
        **micros,
    }


def _seconds_used(contender: Contender) -> dict[str, float]:
    return {
        **contender.busy_seconds(),
        "cpu": cpu_seconds(*contender.workers),
        "sink": cpu_seconds(*contender.sinks),
        "broker": cpu_seconds(contender.rig.broker),
        "clickhouse": cpu_seconds(contender.rig.front),
    }
