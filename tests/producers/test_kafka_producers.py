"""Other people's producers, against a real broker and a worker that has a registry."""

import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from evidence_ledger.app.local.broker import kafka_classpath
from evidence_ledger.schemas import topics
from tests.producers.fleet import OLDEST, Fleet, ours, run_documented_producers
from tests.producers.stand_in import PASSWORD
from tests.support.deployment import Deployment
from tests.support.events import attempt, claim
from tests.support.waiting import eventually

PARTITIONS = 3


@pytest.fixture(scope="module")
def pipeline(kafka, clickhouse, registry, tmp_path_factory):
    folder = tmp_path_factory.mktemp("producers")
    with Deployment(folder, kafka, clickhouse, partitions=PARTITIONS, schema_registry=registry.url) as deployment:
        deployment.start_worker()
        yield deployment


@pytest.fixture
def fleet(pipeline, registry, tenant):
    return Fleet(pipeline, registry, tenant)


def test_a_framed_event_is_the_same_attempt_as_one_from_our_client(fleet):
    event = attempt(claim(), finished_at=datetime(2026, 3, 1, 9, tzinfo=UTC))
    fleet.send(fleet.framed(event))
    assert fleet.rows("verdicts", "verdict") == [("flagged",)]
    with fleet.deployment.connect(fleet.tenant) as ledger:
        assert ledger.submit(event).claims[0].level == "C"
    assert fleet.rows("attempts", "run_id") == [(event["run_id"],)]


def test_older_and_newer_writers_are_read_by_resolution(fleet):
    newer = ours(
        cost={"type": "map", "values": "double"}, started_at={"type": "long", "logicalType": "timestamp-millis"}
    )
    began = datetime(2026, 3, 1, 9, tzinfo=UTC)
    fleet.send(
        fleet.framed({"run_id": "r", "step_id": "older"}, OLDEST),
        fleet.framed(attempt(claim(), run_id="r", step_id="newer", cost={"usd": 0.1}, started_at=began), newer),
    )
    assert fleet.rows("verdicts", "step_id", "verdict") == [("newer", "flagged"), ("older", "unchecked")]
    assert fleet.rows("attempts", "step_id", "toUnixTimestamp(started_at)")[0] == ("newer", began.timestamp())


def test_each_compression_is_read(fleet):
    kinds = ["gzip", "lz4", "none", "snappy", "zstd"]
    for kind in kinds:
        event = attempt(step_id=kind, output="this is worth compressing " * 500)
        fleet.send(fleet.framed(event), settings={"compression.type": kind})
    assert fleet.rows("attempts", "step_id", "length(output)") == [(kind, 13_000) for kind in kinds]


@pytest.mark.parametrize("placement", ["murmur2", "fnv1a", "by hand"])
def test_a_run_keeps_its_order_whatever_the_partitioner(fleet, placement):
    for index in range(PARTITIONS):
        first = attempt(run_id=f"run-{index}", step_id="first", status="failed")
        second = attempt(run_id=f"run-{index}", step_id="second", inputs_from=[{"step_id": "first"}])
        wrong = (topics.partition_of(first["run_id"], PARTITIONS) + 1) % PARTITIONS
        how = {"partition": wrong} if placement == "by hand" else {"settings": {"partitioner": placement}}
        fleet.send(fleet.framed(first), fleet.framed(second), key=b"\xff\x00%d" % index, **how)
    expected = [("first", ["attempt_failed"])] * PARTITIONS + [("second", ["input_failed"])] * PARTITIONS
    assert fleet.rows("verdicts", "step_id", "reasons") == expected


def test_an_attempt_sent_to_every_partition_without_a_key_is_ledgered_once(fleet):
    for partition in range(PARTITIONS):
        fleet.send(fleet.framed(attempt(run_id="r")), partition=partition)
    assert fleet.rows("verdicts", "run_id") == [("r",)]
    for partition in range(PARTITIONS):
        fleet.send(fleet.framed(attempt(run_id="r", output=f"other {partition}")), partition=partition)
    assert fleet.rows("rejections", "code") == [("identity_conflict",)] * PARTITIONS


def test_what_cannot_be_read_is_rejected_and_its_neighbours_go_on(fleet, registry):
    def framed(schema_id):
        return b"\0" + schema_id.to_bytes(4) + fleet.tenant.encode()

    new_status = ours(status={"type": "enum", "name": "Status", "symbols": ["skipped"]})
    bad = {
        framed(9999): ("unknown_schema", "no such schema"),
        framed(registry.add('syntax = "proto3";', schemaType="PROTOBUF")): ("unknown_schema", "only Avro"),
        framed(registry.add({**OLDEST, "name": "Order"})): ("unknown_schema", "named Attempt"),
        fleet.framed(attempt(status="skipped"), new_status): ("invalid_avro", "skipped"),
        fleet.framed(attempt())[:-4]: ("invalid_avro", "damaged"),
        json.dumps(attempt()).encode(): ("invalid_avro", "neither"),
    }
    fleet.send(*bad, fleet.framed(attempt(run_id="after")), partition=0)
    assert fleet.rows("verdicts", "run_id") == [("after",)]
    for value, (code, words) in bad.items():
        rejection = fleet.rejection_of(value)
        assert (rejection.code, words in rejection.message) == (code, True), rejection.message


def test_records_wait_while_the_registry_is_down(fleet, registry):
    log = fleet.deployment.workers[0].log
    value = fleet.framed(attempt(run_id="patient"), {**OLDEST, "doc": "not asked for yet"})
    registry.stop()
    try:
        fleet.send(value)
        eventually(lambda: "cannot reach the schema registry" in log.read_text())
        registry.trouble = 500, {"error_code": 50001, "message": "Error in the backend data store"}
    finally:
        registry.start()
    try:
        eventually(lambda: "status 500" in log.read_text())
    finally:
        registry.trouble = None
    assert fleet.rows("verdicts", "run_id") == [("patient",)]
    assert PASSWORD not in log.read_text()


def test_kafkas_own_java_producer(java, fleet, registry):
    runs = [f"java-{number}" for number in range(6)]
    source = Path(__file__).with_name("PlainProducer.java")
    arguments = [fleet.deployment.streams.kafka, fleet.topic, str(registry.add(OLDEST)), fleet.tenant, *runs]
    subprocess.run(["java", "-cp", kafka_classpath(), source, *arguments], check=True, timeout=180)
    assert fleet.rows("verdicts", "run_id", "step_id") == [(run, "from-java") for run in runs]


def test_the_snippets_in_the_docs(pipeline, registry, tmp_path):
    fleet = Fleet(pipeline, registry, "default")
    run_documented_producers(fleet, tmp_path)
    assert fleet.rows("verdicts", "run_id") == [("r1",), ("r2",)]


def test_only_committed_transactions_are_read(fleet):
    producer = fleet.producer(**{"transactional.id": fleet.tenant})
    producer.init_transactions(60)
    for run, end in (("aborted", producer.abort_transaction), ("committed", producer.commit_transaction)):
        producer.begin_transaction()
        producer.produce(fleet.topic, fleet.framed(attempt(run_id=run)), partition=0)
        producer.flush(60)
        end(60)
    assert fleet.rows("verdicts", "run_id") == [("committed",)]
