"""A worker process: some stages, perhaps the sink, and a port for metrics and health."""

import asyncio
import gc
import logging
import os
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from evidence_ledger.app.judges import Judges
from evidence_ledger.app.services import on_stop_signal
from evidence_ledger.checks.stages.pipeline import STAGES
from evidence_ledger.checks.stages.state import DiskFailure
from evidence_ledger.connections.failover import silent_brokers
from evidence_ledger.connections.kafka_connect import kafka_deadline
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.consumer import Sink
from evidence_ledger.sinks.database import ClickHouseSettings
from evidence_ledger.streams.admin import check_topics
from evidence_ledger.streams.judging import JudgeStage
from evidence_ledger.streams.settings import StreamSettings
from evidence_ledger.streams.worker import Worker

log = logging.getLogger(__name__)

_UNHEALTHY_SECONDS = 45
_DRAIN_SECONDS = 25


def die(error: BaseException) -> NoReturn:
    """At once: nothing that is not in a checkpoint may be kept, and Faust cannot be relied on to stop."""
    explained = isinstance(error, LedgerError | DiskFailure)
    reason = str(error) if explained else f"{type(error).__name__}: {error}"
    log.critical("the worker cannot go on: %s", reason, exc_info=None if explained else error)
    os._exit(1)


async def run_worker(
    settings: StreamSettings,
    clickhouse: ClickHouseSettings | None,
    names: Sequence[str],
    listen: tuple[str, int] | None,
) -> NoReturn:
    stop = asyncio.Event()
    on_stop_signal(stop.set)
    try:
        undrained = await _work(settings, clickhouse, names, listen, stop)
    except Exception as error:
        die(error)
    if undrained:
        log.warning("stopped before it had caught up on %s; do not upgrade yet", ", ".join(undrained))
    else:
        log.info("drained and stopped")
    os._exit(0)


async def _work(
    settings: StreamSettings,
    clickhouse: ClickHouseSettings | None,
    names: Sequence[str],
    listen: tuple[str, int] | None,
    stop: asyncio.Event,
) -> list[str]:
    """Until `stop` is set. Returns the stage partitions that are not known to be drained."""
    judges = Judges()
    if "judge" in names:  # first, so that a worker whose judge cannot load takes no partition
        judges.load_configured()
    partitions = await check_topics(settings)
    stages = [name for name in STAGES if name in names]
    worker = Worker(settings, stages, partitions, die) if stages else None
    sink = Sink(settings, clickhouse, accept_loss=settings.accept_loss) if clickhouse else None
    if listen:
        await _serve_health(listen, [part for part in (worker, sink) if part])
    if worker:
        await worker.start()
    gc.freeze()  # what start-up made lives for ever, and need not be walked again and again
    gc.set_threshold(20_000)  # the state in memory is many small objects, and no cycles
    sinking = [asyncio.create_task(sink.run())] if sink else []
    if "judge" in names:
        judging = [asyncio.create_task(JudgeStage(settings, partitions, judges).run())]
    else:
        judging = []
    running = [*sinking, *judging, asyncio.create_task(stop.wait())]
    done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()
    for task in judging:
        task.cancel()
    deadline = time.monotonic() + _DRAIN_SECONDS
    async with kafka_deadline(settings, _DRAIN_SECONDS):
        undrained = await worker.stop() if worker else []
    if sink:
        sink.stop()
    # What the sink and the judge have not finished by then, their successors do again.
    done, _ = await asyncio.wait(running, timeout=deadline - time.monotonic())
    for task in done.intersection(sinking):
        task.result()
    return undrained


async def _serve_health(listen: tuple[str, int], parts: list[Worker | Sink]) -> None:
    def probe(holds: Callable[[Worker | Sink], bool], otherwise: str) -> Handler:
        async def answer(_: web.Request) -> web.Response:
            well = all(map(holds, parts))
            return web.Response(text="ok\n" if well else f"{otherwise}\n", status=200 if well else 503)

        return answer

    has_partitions = probe(lambda each: each.ready, "joining the group, or restoring or saving state")

    async def readiness(request: web.Request) -> web.StreamResponse:
        silent = silent_brokers()
        if silent:
            return web.Response(text=f"waiting for Kafka at {', '.join(silent)}\n", status=503)
        return await has_partitions(request)

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.router.add_get("/metrics", metrics)
    app.router.add_get("/healthz", probe(lambda each: each.stalled_seconds < _UNHEALTHY_SECONDS, "no progress"))
    app.router.add_get("/readyz", readiness)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, *listen).start()
    except OSError as error:
        raise LedgerError(f"cannot listen on {listen[0]}:{listen[1]}: {error.strerror}") from None
