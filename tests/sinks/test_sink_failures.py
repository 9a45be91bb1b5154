"""What the sink does when ClickHouse answers, and says no."""

import asyncio
import socket
import subprocess
import sys

import pytest
from aiokafka import AIOKafkaProducer

from evidence_ledger.app.local.child import free_port
from evidence_ledger.checks.stages.items import Entry
from evidence_ledger.checks.stages.pipeline import Pipeline
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.wire import key_and_value
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.consumer import Sink
from evidence_ledger.sinks.database import ClickHouseSettings
from evidence_ledger.sinks.erasure.process import finish_erasures_apart


async def until(holds):
    async with asyncio.timeout(90):
        while not holds():
            await asyncio.sleep(0.1)


async def produce_a_rejection(streams):
    pipeline = Pipeline(lambda *_: State(MemoryDisk()))
    pipeline.run("classify", 0, Entry(1_800_000_000_000_000, b"no event"))
    [(topic, *written)] = pipeline.outbox.records
    key, value = key_and_value(*written)
    async with AIOKafkaProducer(**streams.connection()) as producer:
        await producer.send_and_wait(streams.topic(topic), value, key)


def test_a_refused_batch_is_no_progress_and_failed_maintenance_ends_nothing(deploy, caplog):
    deployment = deploy(partitions=1)
    database = deployment.database
    database.command("ALTER TABLE rejection_log ADD CONSTRAINT never CHECK code = ''")
    database.command("INSERT INTO retention_log (days) VALUES (4000000000)")  # no date is that long ago

    async def run():
        await produce_a_rejection(deployment.streams)
        sink = Sink(deployment.streams, deployment.clickhouse, accept_loss=False)
        running = asyncio.create_task(sink.run())
        await until(lambda: caplog.text.count("VIOLATED_CONSTRAINT") > 3 and "maintenance: " in caplog.text)
        assert sink.stalled_seconds > 0.25 + 0.5 + 1  # the pauses between four tries
        database.command("ALTER TABLE rejection_log DROP CONSTRAINT never")
        await until(lambda: database.rows("SELECT 1 FROM rejections"))
        assert not running.done()
        sink.stop()
        await running

    asyncio.run(run())


def test_the_process_that_erases_tells_the_sink_why_it_failed():
    nobody = ClickHouseSettings(clickhouse=f"http://127.0.0.1:{free_port()}")
    with pytest.raises(LedgerError, match="cannot reach ClickHouse"):
        asyncio.run(finish_erasures_apart(nobody))


def test_the_process_that_erases_does_not_outlive_a_killed_sink():
    sink = """
import asyncio
from evidence_ledger.sinks.database import ClickHouseSettings
from evidence_ledger.sinks.erasure.process import finish_erasures_apart
asyncio.run(finish_erasures_apart(ClickHouseSettings(clickhouse="http://127.0.0.1:%d", clickhouse_timeout_seconds=600)))
"""
    with socket.create_server(("127.0.0.1", 0)) as silent_clickhouse:
        silent_clickhouse.settimeout(120)
        with subprocess.Popen([sys.executable, "-c", sink % silent_clickhouse.getsockname()[1]]) as parent:
            from_child, _ = silent_clickhouse.accept()
            parent.kill()
        from_child.settimeout(120)
        with from_child, from_child.makefile("rb") as sent:
            assert b"HTTP/1.1" in sent.read()  # which returns once the child has hung up
