"""Lag as a real broker tells it."""

import asyncio
import json
import signal
import subprocess
import threading
from contextlib import contextmanager

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import RecordsToDelete

from evidence_ledger.app.local.child import Child, free_port, python_module
from evidence_ledger.app.local.stack import COMMAND
from evidence_ledger.schemas import topics
from evidence_ledger.streams.admin import admin_client
from evidence_ledger.streams.lag import LagMonitor, backlog
from tests.operations.helpers import check_alerts, command, scrape, series
from tests.support.commands import json_lines
from tests.support.events import attempt, claim, fact
from tests.support.waiting import eventually


def lag(deployment, *options, status):
    return json_lines(command("lag", "--json", *options, variables=deployment.variables, status=status))


def of(lags, stage, partition=0):
    return next(each for each in lags if (each.stage, each.partition) == (stage, partition))


async def commit(deployment, group, topic, offset):
    async with AIOKafkaConsumer(
        **deployment.streams.connection(), group_id=group, enable_auto_commit=False
    ) as consumer:
        consumer.assign([partition := deployment.partitions(topic)[0]])
        await consumer.commit({partition: offset})


@contextmanager
def load(deployment):
    stop = threading.Event()

    def send():
        with deployment.connect() as ledger:
            while not stop.wait(0.02):
                ledger.emit(attempt(claim()))

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        stop.set()
        sender.join()


class Exporter(Child):
    def __init__(self, deployment):
        self.port = free_port()
        arguments = python_module(COMMAND, "lag", "--metrics-port", self.port)
        super().__init__("the exporter", arguments, deployment.folder / "lag.log", deployment.variables)

    def once(self, holds):
        return eventually(lambda: holds(found := series(scrape(self.port))) and found, 120)


def total(found, *words):
    return sum(value for name, value in found.items() if all(word in name for word in words))


def all_ok(found):
    return total(found, 'status="ok"') == total(found, "evidence_lag_status") > 0


@pytest.mark.long
def test_lag_status_and_alert_rise_when_the_workers_die_under_load_and_clear_when_they_return(deploy, tmp_path):
    deployment = deploy()
    exporter, worker = Exporter(deployment), deployment.start_worker("--stages", "classify,weigh,gate")
    deployment.workers.append(exporter)
    sink = deployment.start_worker("--stages", "sink")
    exporter.start()
    with load(deployment):
        eventually(lambda: deployment.database.rows("SELECT 1 FROM verdicts LIMIT 1"))
        before = exporter.once(all_ok)
        worker.kill()
        down = exporter.once(lambda found: total(found, "classify", "stopped") == 2)
        waiting = total(down, "evidence_lag_records", "classify")
        later = exporter.once(lambda found: total(found, "evidence_lag_records", "classify") > waiting)
        entry = [each for each in lag(deployment, status=1) if each["stage"] == "classify"]
        worker.start()
        worker.wait_until(worker.is_ready)
    deployment.settle()
    after = exporter.once(lambda found: all_ok(found) and not total(found, "evidence_lag_records"))

    assert 0 < total(down, "evidence_lag_seconds", "classify") < total(later, "evidence_lag_seconds", "classify")
    assert {(each["status"], each["owner"], each["seconds_to_catch_up"]) for each in entry} == {("stopped", None, None)}
    owners = {each["stage"]: int(each["owner"].rpartition("-")[2]) for each in lag(deployment, status=0)}
    assert owners == dict.fromkeys(topics.STAGE_INPUTS, worker.process.pid) | {"sink": sink.process.pid}
    exporter.stop()
    assert exporter.process.returncode == 0

    phases = (before, down, later, after)  # each real scrape is held for three minutes
    values = {name: " ".join(str(each.get(name, "stale")) for each in phases for _ in range(3)) for name in down}
    check_alerts(tmp_path, values, {2: [], 3: [], 4: ["EvidenceStageStopped"], 8: ["EvidenceStageStopped"], 9: []})


def test_without_workers_it_is_ok_until_records_wait_and_top_names_their_senders(deploy):
    deployment = deploy(retention_days=2)
    assert "Every stage is ok" in command("lag", variables=deployment.variables).stdout

    with deployment.connect("loud") as loud, deployment.connect("quiet") as quiet:
        for number in range(8):
            loud.emit(attempt(fact("Acme", "price", "$5"), run_id="loop", step_id=f"s{number}", agent="a\x1b[2J"))
        quiet.emit(attempt(fact("Globex", "price", "$6"), agent="b"))
    deployment.produce(b"no event at all")

    lines = lag(deployment, "--top", status=1)
    entry = [each for each in lines if each["type"] == "lag" and each["records_behind"]]
    assert {(each["stage"], each["status"]) for each in entry} == {("classify", "stopped")}
    assert sum(each["records_behind"] for each in entry) == 10
    assert entry[0]["seconds_behind"] + entry[0]["seconds_until_deletion"] == pytest.approx(2 * 86_400, abs=1)
    first = {each["kind"]: (each["name"], each["count"], each["of"]) for each in reversed(lines) if "kind" in each}
    names = {"tenant": "loud", "agent": "a\x1b[2J", "run": "loop", "subject": "Acme"}
    assert first == {kind: (name, 8, 10) for kind, name in names.items()}
    shown = command("lag", "--top", variables=deployment.variables, status=1).stdout
    assert "classify is stopped" in shown
    assert "a\\x1b[2J" in shown


def test_top_looks_into_packets_and_the_sinks_topics_and_samples_a_long_backlog_evenly(deploy, monkeypatch):
    deployment = deploy(partitions=1)
    with deployment.connect("t") as ledger:
        for number in range(160):
            ledger.emit(
                attempt(fact("Acme", "price", "$5"), run_id="late" if number >= 40 else "early", step_id=f"s{number}")
            )
    deployment.start_worker("--stages", "classify")
    eventually(lambda: len(deployment.records(topics.ADMITTED)) == 160 and deployment.records(topics.FINDINGS))
    monkeypatch.setitem(backlog._MOST_RECORDS, "sink", 16)

    found = {each.stage: each.counts for each in asyncio.run(backlog.survey_backlog(deployment.streams))}
    assert (set(found["weigh"]["subject"]), set(found["weigh"]["tenant"])) == ({"Acme"}, {"t"})
    assert "early" in found["gate"]["run"]
    assert found["sink"]["run"] == {"early": 4, "late": 12}


def test_markers_and_aborted_records_are_no_backlog(deploy):
    deployment = deploy(partitions=1)
    streams = deployment.streams

    async def behind():
        async with (
            LagMonitor(streams) as monitor,
            AIOKafkaProducer(**streams.connection(), transactional_id=streams.topic_prefix) as producer,
        ):
            for end in (producer.commit_transaction, producer.abort_transaction, producer.commit_transaction):
                await producer.begin_transaction()
                written = await producer.send_and_wait(streams.topic(topics.ATTEMPTS), b"any")
                await end()
                if written.offset == 0:
                    await commit(deployment, streams.stage_group, topics.ATTEMPTS, 1)
                while (found := of(await monitor.sample(), "classify")).status == "ok" and written.offset == 4:
                    await asyncio.sleep(0.1)  # a marker follows its commit by a moment
                yield found

    async def collect():
        return [(each.status, bool(each.records_behind)) async for each in behind()]

    assert asyncio.run(asyncio.wait_for(collect(), 90)) == [("ok", False), ("ok", False), ("stopped", True)]


def test_an_owner_that_does_not_move_is_stalled_and_the_judge_shows_only_once_it_is_used(deploy):
    streams = deploy(partitions=1).streams
    questions = streams.topic(topics.QUESTIONS)

    async def check():
        async with (
            LagMonitor(streams, window_seconds=1) as monitor,
            AIOKafkaProducer(**streams.connection()) as producer,
        ):
            assert "judge" not in {each.stage for each in await monitor.sample()}
            await producer.send_and_wait(questions, b"any")
            options = {"group_id": streams.judge_group, "client_id": "stuck", "enable_auto_commit": False}
            async with AIOKafkaConsumer(questions, **streams.connection(), **options) as owner:
                found = of(await monitor.conclude(), "judge")
                assert (found.status, found.owner, found.records_behind) == ("stalled", "stuck", 1)
                await owner.commit({TopicPartition(questions, 0): 1})
                assert of(await monitor.sample(), "judge").status == "ok"

    asyncio.run(check())


def test_records_deleted_unread_are_counted_and_doctor_says_how_to_go_on(deploy):
    deployment = deploy(partitions=1)
    deployment.produce(*[b"any"] * 5)

    async def delete():
        await commit(deployment, deployment.streams.stage_group, topics.ATTEMPTS, 1)
        async with admin_client(deployment.streams) as admin:
            await admin.delete_records({deployment.partitions(topics.ATTEMPTS)[0]: RecordsToDelete(4)})

    asyncio.run(delete())
    entry = lag(deployment, status=1)[0]
    assert (entry["records_lost"], entry["records_behind"], entry["seconds_until_deletion"]) == (3, 1, 0)
    assert "EVIDENCE_ACCEPT_LOSS" in command("doctor", variables=deployment.variables, status=1).stdout


def test_watch_prints_sample_after_sample_until_interrupted(deploy):
    child = Child("lag", python_module(COMMAND, "lag", "--watch", "--json"), None, deploy(partitions=1).variables)

    def heed_ctrl_c():  # a shell's background job inherits it as ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        child.command, env=child.variables, stdout=subprocess.PIPE, preexec_fn=heed_ctrl_c
    ) as process:
        lines = [json.loads(process.stdout.readline()) for _ in range(18)]
        process.send_signal(signal.SIGINT)
        try:
            process.communicate(timeout=30)
        finally:
            process.kill()
    assert [each["records_per_second"] for each in lines if each["stage"] == "gate"] == [None, 0]
    assert process.returncode == 0
