"""What the client does when the pipeline is busy, stopped or gone, on real Kafka."""

import asyncio
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from aiokafka import AIOKafkaConsumer

from evidence_ledger.client import (
    DeliveryFailed,
    Ledger,
    LedgerError,
    NoAnswer,
    Rejected,
    connect_async,
    recorded,
)
from evidence_ledger.client.connection import Connection
from evidence_ledger.client.kafka import KafkaTransport
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.errors import Unreachable
from evidence_ledger.streams.admin import create_topics
from evidence_ledger.streams.settings import StreamSettings
from tests.support.events import attempt, unique
from tests.support.gate import planned, refusal_to_run, stored, view
from tests.support.servers import local_broker
from tests.support.waiting import eventually


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, timeout=120).stdout


def test_importing_the_client_loads_no_server_side_library():
    loaded = python("import sys, evidence_ledger.client; print(*sys.modules)").split()
    heavy = ("faust", "mode", "chdb", "clickhouse_connect", "rocksdict", "aiokafka", "aiohttp", "langgraph", "pydantic")
    assert "evidence_ledger.client.ledger" in loaded
    assert not {*heavy, "evidence_ledger.checks"} & {*loaded}


@pytest.fixture
def idle(deploy):
    """Topics that no worker reads."""
    return deploy()


def test_emitted_attempts_share_deliveries_keep_their_order_and_are_flushed_on_close(idle):
    transport, deliveries = KafkaTransport(idle.streams), set()
    send = transport.send

    def counting(events):
        deliveries.add(delivery := send(events))
        return delivery

    transport.send = counting
    with Ledger(Connection(transport, "default", 30)) as ledger:
        for number in range(2_000):
            ledger.emit(attempt(run_id="r1", output=f"<{number}>"))
    records = idle.records(topics.ATTEMPTS)
    assert [f"<{number}>".encode() in record.value for number, record in enumerate(records)] == [True] * 2_000
    assert len(deliveries) < 1_000
    with pytest.raises(LedgerError, match="closed"):
        ledger.emit(attempt())


def test_a_program_that_forgets_to_close_still_delivers(idle):
    emit = "[ledger.emit({'run_id': 'r1', 'step_id': n}) for n in range(500)]"
    python(f"from evidence_ledger.client import connect; ledger = connect({idle.url!r}); {emit}")
    assert len(idle.records(topics.ATTEMPTS)) == 500


def test_an_invalid_attempt_is_raised_at_once_and_ledgered_too(site, ledger):
    with pytest.raises(Rejected, match="step_id"):
        ledger.emit({"run_id": "r1"})
    assert view(site, ledger, "code FROM rejections") == [{"code": "missing_field"}]


def test_without_a_verdict_in_time_nothing_goes_on(idle):
    async def submit():
        async with connect_async(idle.url) as ledger:
            await ledger.submit(attempt(), timeout=0.2)

    with pytest.raises(NoAnswer):
        asyncio.run(submit())
    with idle.connect(timeout=0.2) as ledger, ledger.run():
        for call in (lambda: ledger.submit(attempt()), ledger.context, recorded(lambda: "unjudged")):
            with pytest.raises(NoAnswer):
                call()


def test_a_waiting_client_fetches_only_the_answers_that_it_asked_for(deployment, tenant, monkeypatch):
    read, getmany = [], AIOKafkaConsumer.getmany

    async def noting(consumer, **options):
        batches = await getmany(consumer, **options)
        read.extend(codec.decode(record.value) for records in batches.values() for record in records)
        return batches

    monkeypatch.setattr(AIOKafkaConsumer, "getmany", noting)
    with deployment.connect(tenant) as busy, deployment.connect(tenant) as waiting:
        for _ in range(5):
            busy.emit(attempt(run_id="r1", step_id=unique()))
            busy.flush()
            waiting.submit(attempt(step_id="mine"))
    assert [verdict.step_id for verdict in read] == ["mine"] * 5


@contextmanager
def paused(child):
    child.signal(signal.SIGSTOP)
    try:
        yield
    finally:
        child.signal(signal.SIGCONT)


def test_a_plan_whose_life_ends_while_the_pipeline_lags_is_expired(deploy):
    deployment = deploy()
    worker = deployment.start_worker()
    with deployment.connect() as ledger:
        plan = planned(ledger, stored(ledger), ttl=2)
        with paused(worker):
            assert refusal_to_run(ledger, plan) == "expired"
        [row] = view(deployment, ledger, "status, dispatched_at, refusals.reason AS reasons FROM actions")
    assert (row["status"], row["dispatched_at"], set(row["reasons"])) == ("refused", None, {"expired"})


def test_a_stalled_broker_holds_emit_back_and_the_failure_is_reported(java, tmp_path, monkeypatch):
    monkeypatch.setattr("evidence_ledger.client.kafka._BUFFER_BYTES", 100_000)
    with local_broker(tmp_path) as broker:
        settings = StreamSettings(kafka=broker.address, partitions=1)
        eventually(lambda: has_topics(settings))
        transport = KafkaTransport(settings, delivery_timeout=3)
        ledger, accepted = Ledger(Connection(transport, "default", 30)), []

        def flood():
            for number in range(1_000):
                ledger.emit(attempt(output="x" * 10_000))
                accepted.append(number)

        with paused(broker), pytest.raises(DeliveryFailed, match="did not confirm"):
            flood()
        assert len(accepted) <= 30  # one buffer on its way, one full, and one begun when the first was given up
        with suppress(DeliveryFailed):
            ledger.flush()
        ledger.emit(attempt())
        ledger.close()


def has_topics(settings):
    with suppress(Unreachable):
        return asyncio.run(create_topics(settings))
