"""The adapter, on a real broker."""

import asyncio
import base64
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiokafka.admin import RecordsToDelete

from evidence_ledger.app.local.child import python_module
from evidence_ledger.client import Rejected
from evidence_ledger.connections.batches import produce
from evidence_ledger.connections.kafka_clients import Consumer, Producer
from evidence_ledger.schemas import Attempt, StepRef, codec, topics
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.streams.admin import admin_client
from evidence_ledger.streams.faust_internals import _undo_false_reset
from tests.chaos.harness import Plan, run
from tests.operations.helpers import scrape, series
from tests.support.deployment import Deployment
from tests.support.docs import ROOT
from tests.support.events import REVENUE, attempt, claim, evidence, unique
from tests.support.servers import local_clickhouse


@pytest.mark.usefixtures("java")
def test_a_short_run_under_faults_loses_repeats_and_changes_nothing(tmp_path):
    kinds = ("wipe", "kill_all", "pause", "broker", "false_failure", "policy")
    plan = Plan(
        attempts=1_400, rate=40, faults=len(kinds), kinds=kinds, brokers=1, relentless=True, patience_seconds=180
    )
    wrong, figures = run(plan, tmp_path)
    assert wrong == dict.fromkeys(wrong, 0)
    exercised = ("aborted attempts", "bad records", "scores by the judge", "turns with an ungrounded value")
    assert min(figures[name] for name in exercised) > 0


def test_bytes_that_are_no_event_are_kept_as_rejections(deployment, tenant):
    good = codec.encode(read_attempt(attempt(output=unique()), tenant))
    bad = {
        unique().encode(): "invalid_avro",
        good[:-4]: "invalid_avro",
        b"\xc3\x01" + unique().encode(): "unknown_schema",
    }
    deployment.produce(*bad, None, good)
    rows = deployment.rows("SELECT base64Encode(original) AS original, code FROM rejections WHERE original_size < 999")
    assert bad.items() <= {base64.b64decode(row["original"]): row["code"] for row in rows}.items()
    assert len(deployment.rows("SELECT 1 FROM verdicts WHERE tenant = {tenant:String}", tenant=tenant)) == 1


def test_avro_that_only_some_readers_forgive_does_not_stop_the_sink(deployment, tenant):
    def encoded(run_id, **fields):
        return codec.encode(Attempt(tenant=tenant, run_id=run_id, step_id="s", **fields))

    too_large = encoded("large", inputs_from=[StepRef(step_id="x", attempt=2**40)])
    padded_number = encoded("padded").replace(b"\x02s\x02", b"\x02s\x82" + b"\x80" * 10 + b"\x00")
    negative_symbol = encoded("negative").replace(b"\x02s\x02\x00", b"\x02s\x02\x01")
    deployment.produce(too_large, padded_number, negative_symbol, encoded("last"))
    assert {"run_id": "last"} in deployment.rows("SELECT run_id FROM attempts WHERE tenant = {t:String}", t=tenant)


def test_sigterm_drains_and_the_next_workers_go_on_from_there(deploy):
    deployment = deploy()
    first = deployment.start_worker()
    with deployment.connect(timeout=90) as ledger:
        ledger.submit(attempt(claim()))
        first.stop()
        assert first.process.returncode == 0
        for stages in ("classify,gate", "weigh"):  # with empty state folders
            deployment.worker("--stages", stages).start()
        verdict = ledger.submit(attempt(claim(REVENUE, evidence(url="https://b.example/"))))
    assert verdict.claims[0].independent_sources == 2
    assert len(deployment.records(topics.VERDICTS)) == 2  # nothing had to be made again


def test_each_confirmed_batch_is_reported_with_the_offsets_that_it_has_in_the_log(deploy):
    deployment = deploy(partitions=1)
    where = (deployment.streams.topic(topics.CLAIMS), 0)
    reported = {}

    def note(_where, offset, records):
        reported.update(enumerate((value for _, value, _ in records), offset))

    async def write(name):
        records = [(None, name * size, ()) for size in (300_000, 700_000, 5, 300_000, 300_000, 7)]
        async with Producer(deployment.streams) as producer:
            await produce(producer, {where: records}, note, plain_below_bytes=100)

    async def race():
        await asyncio.gather(write(b"a"), write(b"b"))

    asyncio.run(race())
    assert len(reported) == 12
    assert reported == {record.offset: record.value for record in deployment.records(topics.CLAIMS)}


def test_a_worker_takes_its_own_packets_directly_and_fetches_those_of_others(deploy):
    deployment = deploy(partitions=1)
    worker = deployment.start_worker("--stages", "classify,gate")

    def gate_records(which):
        return series(scrape(worker.port))[f'evidence_stage_{which}_total{{stage="gate"}}']

    with deployment.connect(timeout=90) as ledger:
        deployment.start_worker("--stages", "weigh")
        for number in range(20):
            assert ledger.submit(attempt(run_id=f"bare-{number}")).verdict == "unchecked"
            verdict = ledger.submit(
                attempt(claim(REVENUE, evidence(url=f"https://{number}.example/")), run_id=unique())
            )
            assert verdict.claims[0].place
    assert 0 < gate_records("direct_records") <= gate_records("records") - 20
    assert gate_records("records") == len(deployment.records(topics.FINDINGS))
    assert len(deployment.records(topics.VERDICTS)) == 40


def test_after_a_crash_a_verdict_that_comes_out_differently_stops_the_worker(deploy):
    def altered(change):
        worker = deployment.worker("--stages", "classify,weigh,gate")
        worker.command = python_module("tests.support.altered_worker", change, *worker.command[4:])
        worker.variables["PYTHONPATH"] = str(ROOT)
        worker.start()
        return worker

    deployment = deploy(partitions=1)
    with deployment.connect(timeout=120) as ledger:
        crashed = altered("never_saves")
        ledger.submit(attempt(claim()))
        crashed.kill()

        idle = altered("never_fetches")
        idle.wait_until(idle.is_ready)
        idle.stop()
        assert "stopped before it had caught up on classify partition 0, gate" in idle.last_words()

        newer = altered("newer_rules")
        assert newer.process.wait(90) == 1
        assert "was not drained" in newer.last_words()

        patched = altered("other_verdicts")
        assert patched.process.wait(90) == 1
        assert "record 1 of verdicts partition 0 was written before a crash" in patched.last_words()

        same = deployment.start_worker("--stages", "classify,weigh,gate")
        ledger.submit(attempt(claim()))
        same.stop()
    assert "drained and stopped" in same.last_words()
    assert len(deployment.records(topics.VERDICTS)) == 2


def test_verdicts_flow_while_clickhouse_is_down_and_the_sink_catches_up(kafka, tmp_path):
    with local_clickhouse(tmp_path) as (front, clickhouse), Deployment(tmp_path, kafka, clickhouse) as deployment:
        worker = deployment.start_worker()
        front.kill()
        with deployment.connect() as ledger:
            assert {ledger.submit(attempt(claim())).verdict for _ in range(20)} == {"flagged"}
        worker.wait_until(lambda: "trying again" in worker.log.read_text())
        front.start()
        assert deployment.rows("SELECT count() AS n FROM verdicts") == [{"n": 20}]


def test_a_worker_that_waits_for_clickhouse_as_it_stops_leaves_its_partitions_to_the_others(kafka, tmp_path):
    with local_clickhouse(tmp_path) as (front, clickhouse), Deployment(tmp_path, kafka, clickhouse) as deployment:
        leaving = deployment.start_worker()
        deployment.start_worker("--stages", "classify,weigh,gate")
        with deployment.connect() as ledger:
            front.signal(signal.SIGSTOP)
            ledger.submit(attempt(claim()))
            time.sleep(1.5)  # by when the sink is in its insert
            leaving.signal(signal.SIGTERM)
            for _ in range(8):
                ledger.submit(attempt(claim()))
                time.sleep(0.4)
        assert leaving.alive


@pytest.mark.parametrize(("expected", "position", "records"), [(2, 2, 0), (9, 3, 3)])
def test_a_consumer_that_was_sent_back_returns_to_its_place_unless_the_log_has_shrunk(
    deploy, expected, position, records
):
    deployment = deploy(partitions=1)
    deployment.produce(b"0", b"1", b"2")
    [tp] = deployment.partitions(topics.ATTEMPTS)

    async def after_starting_over():
        async with Consumer(deployment.streams, auto_offset_reset="earliest") as consumer:
            consumer.assign([tp])
            fetched = await consumer.getmany(timeout_ms=30_000)
            await _undo_false_reset(consumer, consumer._subscription.subscription.assignment, tp, expected, fetched)
            return await consumer.position(tp), len(fetched.get(tp, []))

    assert asyncio.run(after_starting_over()) == (position, records)


def test_records_that_kafka_deleted_unread_stop_the_worker_until_the_loss_is_accepted(deploy):
    deployment = deploy(partitions=1)
    deployment.produce(*(codec.encode(read_attempt(attempt(run_id=f"r{n}"))) for n in range(5)))

    async def delete():
        async with admin_client(deployment.streams) as admin:
            await admin.delete_records({deployment.partitions(topics.ATTEMPTS)[0]: RecordsToDelete(3)})

    asyncio.run(delete())
    worker = deployment.worker("--stages", "classify")
    worker.start()
    assert worker.process.wait(90) == 1
    assert "deleted offsets 0 to 2" in worker.last_words()
    deployment.start_worker(accept_loss=True)
    assert deployment.rows("SELECT run_id FROM verdicts ORDER BY run_id") == [{"run_id": "r3"}, {"run_id": "r4"}]


def test_a_record_that_kills_the_worker_every_time_is_rejected(deploy):
    deployment, poison = deploy(partitions=1), attempt(output="poison")
    worker = deployment.worker("--stages", "classify,weigh,gate")
    worker.command = python_module("tests.support.fragile_worker", *worker.command[4:])
    worker.variables["PYTHONPATH"] = str(ROOT)
    with deployment.connect(timeout=120) as ledger, ThreadPoolExecutor() as pool:
        answer = pool.submit(ledger.submit, poison)
        for _ in range(3):
            worker.start()
            assert worker.process.wait(90) == 9
        worker.start()
        with pytest.raises(Rejected, match="internal_error"):
            answer.result()
        assert ledger.submit(attempt()).verdict == "unchecked"
