"""A real schema registry: Apicurio, through its Confluent-compatible API."""

import json
import signal
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import urllib3
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError

from evidence_ledger.app.local.child import LOOPBACK, Child, free_port
from evidence_ledger.schemas import codec, topics
from tests.producers.fleet import OLDEST, Fleet, ours, run_documented_producers
from tests.support.commands import json_lines
from tests.support.deployment import Deployment
from tests.support.events import attempt, claim
from tests.support.maven import fetched
from tests.support.waiting import eventually

pytestmark = pytest.mark.fetches

ARTIFACT = "io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all"


class Apicurio(Child):
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://{LOOPBACK}:{port}/apis/ccompat/v6"
        (jar,) = fetched("unpack", ARTIFACT).glob("*-runner.jar")
        listen = [f"-Dquarkus.http.host={LOOPBACK}", f"-Dquarkus.http.port={port}"]
        super().__init__("Apicurio", ["java", "-Xmx400m", *listen, "-jar", str(jar)], folder / "apicurio.log")
        self.client = SchemaRegistryClient({"url": self.url})

    def is_ready(self):
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", f"{self.url}/subjects", retries=False, timeout=5).status == 200


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    server = Apicurio(tmp_path_factory.mktemp("apicurio"))
    try:
        server.start()
        server.wait_until(server.is_ready)
        yield server
    finally:
        server.kill()


@pytest.fixture(scope="module")
def pipeline(kafka, clickhouse, registry, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("registered"), kafka, clickhouse, schema_registry=registry.url) as made:
        made.start_worker()
        yield made


@pytest.fixture
def fleet(pipeline, registry, tenant):
    return Fleet(pipeline, registry, tenant)


def test_every_version_registers_under_the_strictest_rule_and_again_changes_nothing(pipeline, registry):
    subject = f"{pipeline.streams.topic(topics.ATTEMPTS)}-value"
    registry.client.set_compatibility(level="FULL_TRANSITIVE")
    try:
        first, again = (json_lines(pipeline.evidence("schema", "--register", "--json")) for _ in range(2))
        with pytest.raises(SchemaRegistryError, match="409"):  # so the rule is in force
            registry.client.register_schema(subject, Schema(json.dumps(ours(required="long")), "AVRO"))
    finally:
        registry.client.set_compatibility(level="NONE")
    assert first == again
    texts = codec.schema_texts("attempt")
    assert len(registry.client.get_versions(subject)) == len(texts)
    assert json.loads(registry.client.get_schema(first[0]["id"]).schema_str) == json.loads(texts[-1])


def test_present_older_and_newer_writers_are_read(fleet):
    newer = ours(cost={"type": "map", "values": "double"})
    fleet.send(
        fleet.framed(attempt(claim(), step_id="present", finished_at=datetime(2026, 3, 1, tzinfo=UTC))),
        fleet.framed({"run_id": "r", "step_id": "older"}, OLDEST),
        fleet.framed(attempt(step_id="newer", status="failed", cost={"usd": 0.1}), newer),
    )
    expected = [("newer", "failed"), ("older", "unchecked"), ("present", "flagged")]
    assert fleet.rows("verdicts", "step_id", "verdict") == expected


def test_ids_that_cannot_be_used_are_rejected_and_hold_nothing_up(fleet, registry):
    protobuf = registry.client.register_schema("orders", Schema('syntax = "proto3"; message A {}', "PROTOBUF"))
    any_json = json.dumps({"$schema": "http://json-schema.org/draft-07/schema#"})
    json_schema = registry.client.register_schema("notes", Schema(any_json, "JSON"))
    causes = dict.fromkeys([0, 9999, 2**31 - 1, 2**32 - 1], "no such schema")
    causes |= dict.fromkeys([protobuf, json_schema], "only Avro")
    bad = {b"\0" + schema_id.to_bytes(4) + fleet.tenant.encode(): cause for schema_id, cause in causes.items()}
    fleet.send(*bad, fleet.framed(attempt(run_id="after")), partition=0)
    assert fleet.rows("verdicts", "run_id") == [("after",)]
    for value, cause in bad.items():
        rejection = fleet.rejection_of(value)
        assert (rejection.code, cause in rejection.message) == ("unknown_schema", True), rejection.message


def test_a_record_waits_while_the_registry_hangs(fleet, registry):
    value = fleet.framed(attempt(run_id="patient"), {**OLDEST, "namespace": "not.asked.yet"})
    registry.signal(signal.SIGSTOP)
    try:
        fleet.send(value)
        eventually(lambda: "cannot reach the schema registry" in fleet.deployment.workers[0].log.read_text())
    finally:
        registry.signal(signal.SIGCONT)
    assert fleet.rows("verdicts", "run_id") == [("patient",)]


def test_the_snippets_in_the_docs(pipeline, registry, tmp_path):
    fleet = Fleet(pipeline, registry, "default")
    run_documented_producers(fleet, tmp_path)
    assert fleet.rows("verdicts", "run_id") == [("r1",), ("r2",)]
