"""python -m benchmarks.tenants [FLOOD...]

One broker, ClickHouse, one worker and `evidence serve`. A quiet tenant asks for ten verdicts a second, whether or not
the earlier ones have come. Its median wait during a flood is compared with that just before and just after.
The exit status is 1 if the ratio is above three, or if the quiet tenant went without a verdict.
"""

import argparse
import asyncio
import logging
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Awaitable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import aiohttp
import msgspec

from benchmarks.speed.workloads import typical
from benchmarks.tenants import floods
from evidence_ledger.app.api.limits import LIMITS_VARIABLE
from tests.support import servers
from tests.support.deployment import Deployment
from tests.support.served import Served

_TARGET_RATIO = 3
_PAUSE_SECONDS = 0.1
_USUAL_SECONDS = 8


class QuietTenant:
    """Times its verdicts. It never sends a request again, so a refusal shows."""

    def __init__(self, api: Served, session: aiohttp.ClientSession) -> None:
        self._url = f"{api.url}/v1/attempts?wait=60"
        self._headers = {"Authorization": f"Bearer {api.token('quiet')}"}
        self._session = session
        self._attempts = typical()
        self.unanswered = 0

    async def waits_during(self, work: Awaitable) -> list[float]:
        """In milliseconds."""
        working = asyncio.ensure_future(work)
        calls = []
        while not working.done():
            calls.append(asyncio.create_task(self._wait_for_verdict()))
            await asyncio.sleep(_PAUSE_SECONDS)
        return await asyncio.gather(*calls)

    async def _wait_for_verdict(self) -> float:
        body = msgspec.json.encode(msgspec.structs.replace(next(self._attempts), tenant="quiet"))
        began = time.perf_counter()
        async with self._session.post(self._url, data=body, headers=self._headers) as response:
            answer = await response.json()
        if response.status != 200 or answer["answers"][0]["type"] != "verdict":
            self.unanswered += 1
        return (time.perf_counter() - began) * 1000


async def _measure(api: Served, quiet: QuietTenant, name: str, attempts: int) -> float:
    """Prints one row, and returns its ratio."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(1, context) as process:
        usual = await quiet.waits_during(asyncio.sleep(_USUAL_SECONDS))
        begun = manager.Event()
        flood = process.submit(floods.run, name, api.url, name, api.token(name), attempts, begun)
        while not (flood.done() or begun.is_set()):
            await asyncio.sleep(_PAUSE_SECONDS)
        began = time.monotonic()
        flooded = await quiet.waits_during(asyncio.wrap_future(flood))
        seconds = time.monotonic() - began
    await asyncio.to_thread(api.deployment.settle, 600)
    usual += await quiet.waits_during(asyncio.sleep(_USUAL_SECONDS))
    ratio = median(flooded) / median(usual)
    waits = f"{median(usual):.0f} | {median(flooded):.0f} | {ratio:.2f} | {quantiles(flooded, n=20)[-1]:.0f}"
    print(f"| {name} | {seconds:.0f} | {dict(flood.result())} | {waits} |", flush=True)
    return ratio


async def _meets_target(api: Served, names: list[str], attempts: int) -> bool:
    print("| Flood | Seconds | Its statuses | Usual median, ms | Median in the flood | Ratio | 95th percentile |")
    print("|---" * 7 + "|")
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        quiet = QuietTenant(api, session)
        await quiet.waits_during(asyncio.sleep(_USUAL_SECONDS))  # the broker compiles its code
        ratios = [await _measure(api, quiet, name, attempts) for name in names]
    print(f"The quiet tenant went without a verdict {quiet.unanswered} times.")
    print(f"The load average of the last five minutes was {os.getloadavg()[1]:.1f}, on {os.cpu_count()} CPUs.")
    return max(ratios) <= _TARGET_RATIO and not quiet.unanswered


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("floods", nargs="*", metavar="flood", help=f"{', '.join(floods.FLOODS)}; by default all")
    parser.add_argument("--attempts", type=int, default=40_000)
    parser.add_argument("--limits", default="", help=f"the server's {LIMITS_VARIABLE}")
    arguments = parser.parse_args()
    if not set(arguments.floods) <= floods.FLOODS.keys():
        parser.error(f"choose floods from {', '.join(floods.FLOODS)}")
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with (
        tempfile.TemporaryDirectory(prefix="evidence-tenants-") as folder,
        servers.local_broker(Path(folder)) as broker,
        servers.local_clickhouse(Path(folder)) as (_, clickhouse),
        Deployment(Path(folder), broker.address, clickhouse, partitions=4) as deployment,
        Served(deployment, **{LIMITS_VARIABLE: arguments.limits}) as api,
    ):
        deployment.start_worker()
        met = asyncio.run(_meets_target(api, arguments.floods or list(floods.FLOODS), arguments.attempts))
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
