"""Time from `submit` to the verdict, at a steady rate."""

import asyncio
import time
from statistics import median, quantiles

from benchmarks.speed.feed import Feed
from benchmarks.speed.repeats import in_turns
from benchmarks.speed.rig import Contender, Rig, running, say
from benchmarks.speed.workloads import WORKLOADS
from evidence_ledger.client import connect_async

RATE = 200
_WORKLOADS = ("turns", "typical")
_TURN = 1_000
_UNTIMED = 20  # the client connects and starts to listen


def measure(rig: Rig) -> dict:
    with running({name: Contender(rig, name) for name in rig.names}) as contenders:
        return {name: _measure_workload(rig, contenders, Feed(name, WORKLOADS[name]())) for name in _WORKLOADS}


def _measure_workload(rig: Rig, contenders: dict[str, Contender], feed: Feed) -> dict:
    def turn(contender: Contender) -> dict[str, float]:
        measured = asyncio.run(_turn(contender, feed, rig.sized(_TURN)))
        contender.settle()  # or its commit would fall into the next contender's turn
        return measured

    say(f"latency: {feed.name}")
    contenders = rig.taking_part(contenders, needs_hop=feed.name == "turns")
    for contender in contenders.values():
        contender.warm_up(feed, rig.sized(_TURN))
        turn(contender)  # the broker compiles its code for small requests
    return in_turns(rig.repeats, ("latency", feed.name), contenders, turn)


async def _turn(contender: Contender, feed: Feed, count: int) -> dict[str, float]:
    """Attempts leave on time whether or not earlier ones were answered, so a stall counts for all that it holds up."""
    attempts = [each.attempt for each in contender.next_part(feed, _UNTIMED + count)]
    async with connect_async(contender.deployment.url, timeout=120) as ledger:

        async def timed(attempt):
            began = time.perf_counter()
            await ledger.submit(attempt)
            return (time.perf_counter() - began) * 1000

        await asyncio.gather(*map(ledger.submit, attempts[:_UNTIMED]))
        start, tasks = time.perf_counter(), []
        for number, attempt in enumerate(attempts[_UNTIMED:]):
            await asyncio.sleep(start + number / RATE - time.perf_counter())
            tasks.append(asyncio.create_task(timed(attempt)))
        millis = await asyncio.gather(*tasks)
    measured = {"median": median(millis), "p99": quantiles(millis, n=100, method="inclusive")[98]}
    claimless = [each for each, attempt in zip(millis, attempts[_UNTIMED:], strict=True) if not attempt.claims]
    if claimless:
        measured["claimless"] = median(claimless)
    return measured
