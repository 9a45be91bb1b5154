"""The manual's quota and ACLs, set with Kafka's own tools on a real broker, and what each of them allows."""

import asyncio
import os
import shlex
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import TopicAuthorizationFailedError
from msgspec.structs import replace

from evidence_ledger.app.local.broker import KAFKA_VERSION, kafka_classpath
from evidence_ledger.app.local.child import LOOPBACK, free_port
from evidence_ledger.app.local.stack import WebhooksChild, as_variables
from evidence_ledger.client import DeliveryFailed, Rejected, connect
from evidence_ledger.schemas import codec, topics
from tests.operations.helpers import command
from tests.release.first_release import run_with_client
from tests.release.test_released_client import HAPPENS, PROGRAM
from tests.support import servers
from tests.support.deployment import Deployment
from tests.support.docs import blocks
from tests.support.events import attempt, claim
from tests.support.gate import stored
from tests.support.maven import fetched
from tests.support.shell import run_shell
from tests.webhooks.receiver import Receiver

pytestmark = pytest.mark.fetches

USERS = ("ledger", "fleet", "writer", "describer", "insider")
TOOLS = {"kafka-acls.sh": "AclCommand", "kafka-configs.sh": "ConfigCommand"}
BESIDE_THE_MANUAL = """
allow User:writer --allow-principal User:describer --allow-principal User:insider \
    --operation Write --topic evidence.attempts
allow User:describer --operation Describe --topic evidence.replies
allow User:insider --operation Read --topic evidence.replies --topic evidence.control --topic evidence.changes
"""
QUOTA = 100_000


def broker_properties(port, sasl):
    """Whoever comes without a password, as the broker itself and the tools do, may do anything."""
    passwords = " ".join(f"user_{name}={name}" for name in USERS)
    controller = f"{LOOPBACK}:{free_port()}"
    return {
        "listeners": f"PLAINTEXT://{LOOPBACK}:{port},SASL_PLAINTEXT://{sasl},CONTROLLER://{controller}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
        "controller.quorum.voters": f"1@{controller}",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
            f"org.apache.kafka.common.security.plain.PlainLoginModule required {passwords};"
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }


def run_with_kafka_tools(script, folder, address):
    jars = fetched("copy", f"org.apache.kafka:kafka-tools:{KAFKA_VERSION}")
    classpath = shlex.quote(f"{kafka_classpath()}:{jars}/*")
    for name, main in TOOLS.items():
        (folder / name).write_text(f'#!/bin/sh\nexec java -cp {classpath} org.apache.kafka.tools.{main} "$@"\n')
        (folder / name).chmod(0o755)
    run_shell(script, folder, {"EVIDENCE_KAFKA": address, "PATH": f"{folder}:{os.environ['PATH']}"})


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, clickhouse):
    folder = tmp_path_factory.mktemp("acls")
    port = free_port()
    sasl = f"{LOOPBACK}:{free_port()}"
    with servers.local_broker(folder, broker_properties(port, sasl), port) as broker:
        run_with_kafka_tools(blocks("operate/tenants.md", "sh")[0] + BESIDE_THE_MANUAL, folder, broker.address)
        own = {"topic_prefix": "evidence", "partitions": 1, "kafka_user": "ledger", "kafka_password": "ledger"}
        with Deployment(folder, sasl, clickhouse, **own) as deployment:
            deployment.start_worker()
            users = {name: replace(deployment.streams, kafka_user=name, kafka_password=name) for name in USERS}
            yield SimpleNamespace(deployment=deployment, url=f"kafka://{sasl}", users=users)


@pytest.fixture
def connect_as(cluster, monkeypatch):
    def connect_as(user, tenant, **options):
        monkeypatch.setenv("EVIDENCE_KAFKA_USER", user)
        monkeypatch.setenv("EVIDENCE_KAFKA_PASSWORD", user)
        return connect(cluster.url, tenant=tenant, **options)

    return connect_as


async def read_all(settings, topic):
    async with AIOKafkaConsumer(**settings.connection(), auto_offset_reset="earliest") as consumer:
        count = topics.REPLY_PARTITIONS if topic is topics.REPLIES else 1
        partitions = [TopicPartition(settings.topic(topic), number) for number in range(count)]
        consumer.assign(partitions)
        values = []
        while fetched_now := await consumer.getmany(timeout_ms=3000):
            values += [record.value for records in fetched_now.values() for record in records]
        return values


async def write_one(settings, topic):
    async with AIOKafkaProducer(**settings.connection()) as producer:
        await producer.send_and_wait(settings.topic(topic), b"forged", b"key", 0)


def test_the_prefixed_acls_are_enough_for_all_of_the_ledgers_own_parts(cluster, connect_as, tenant, tmp_path):
    variables = cluster.deployment.variables
    for name in ("migrate", "lag", "doctor"):
        command(name, variables=variables)
    with Receiver() as receiver:
        file = receiver.write_file(tmp_path / "webhooks.toml", hook={"reasons": ["single_source"], "text": True})
        webhooks = WebhooksChild(tmp_path, variables, file)
        try:
            webhooks.start()
            webhooks.wait_until(webhooks.is_ready)
            with connect_as("fleet", tenant) as ledger:
                assert ledger.submit(attempt(claim())).verdict == "flagged"
            assert receiver.wait_for("hook", tenant=tenant)["text"]
        finally:
            webhooks.kill()


def test_the_first_releases_client_needs_no_more_than_a_fleets_acls(cluster, tenant, tmp_path):
    login = {"EVIDENCE_KAFKA_USER": "fleet", "EVIDENCE_KAFKA_PASSWORD": "fleet"}
    printed = run_with_client("first", tmp_path, PROGRAM, cluster.url, tenant, **login)
    assert all(word in printed for word in HAPPENS)


@pytest.mark.parametrize("user", ["writer", "describer"])
def test_writing_alone_emits_as_any_tenant_and_is_told_why_it_gets_no_answer(cluster, connect_as, tenant, user):
    with connect_as(user, tenant) as ledger:
        ledger.emit(attempt(run_id="emitted"))
        ledger.flush()
        with pytest.raises(DeliveryFailed, match="replies, which this Kafka user cannot read"):
            ledger.submit(attempt(), timeout=20)
    answered = cluster.deployment.rows("SELECT run_id FROM verdicts WHERE tenant = {t:String}", t=tenant)
    assert {"run_id": "emitted"} in answered


def test_a_fleet_reads_every_clients_answers_and_can_reach_no_other_topic(cluster, connect_as, tenant):
    fleet = cluster.users["fleet"]
    with connect_as("ledger", tenant) as ledger:
        ledger.submit(attempt())
    assert tenant in {codec.decode(value).tenant for value in asyncio.run(read_all(fleet, topics.REPLIES))}
    for topic in topics.TOPICS:
        if topic is not topics.ATTEMPTS:
            with pytest.raises(TopicAuthorizationFailedError):
                asyncio.run(write_one(fleet, topic))
    for topic in (topics.ATTEMPTS, topics.VERDICTS, topics.CONTROL):
        assert asyncio.run(read_all(cluster.users["ledger"], topic))
        with suppress(TopicAuthorizationFailedError):  # a topic without any ACL is hidden instead
            assert not asyncio.run(read_all(fleet, topic))


def test_a_fleet_may_erase_until_the_policy_keeps_that_for_those_who_read_control(
    cluster, connect_as, tenant, tmp_path
):
    policy = tmp_path / "policy.toml"
    policy.write_text("[deployment]\nadmin_from_fleets = false\n")
    with connect_as("fleet", tenant) as ledger:
        ledger.erase(claim=stored(ledger, "Initech"))
        kept = stored(ledger)
        command("policy", "apply", policy, variables=cluster.deployment.variables)
        with pytest.raises(Rejected, match="from a fleet"):
            ledger.retract(kept, reason="wrong")
    retract = ("retract", kept, "--reason", "wrong", "--tenant", tenant)
    refused = command(*retract, variables=as_variables(cluster.users["fleet"]), status=None)
    assert "from a fleet" in refused.output
    command(*retract, variables=as_variables(cluster.users["insider"]))
    assert b"Initech" in b"".join(asyncio.run(read_all(cluster.users["insider"], topics.CHANGES)))


def test_a_quota_slows_its_own_user_only_and_the_client_loses_nothing(cluster, connect_as, tenant):
    """Kafka measures over ten seconds, so about that much of the quota passes at once."""

    def seconds_to_emit(user):
        began = time.monotonic()
        with connect_as(user, tenant) as ledger:
            for number in range(60):
                ledger.emit(attempt(run_id=user, step_id=number, metadata=os.urandom(QUOTA // 2).hex()))
                ledger.flush()
        return time.monotonic() - began

    free = seconds_to_emit("writer")
    limited = seconds_to_emit("fleet")
    print(f"30 s of quota took {limited:.1f} s, and {free:.1f} s without one")
    assert limited > max(15, 2 * free)
    counted = cluster.deployment.rows("SELECT count() AS n FROM verdicts WHERE tenant = {t:String}", t=tenant)
    assert counted == [{"n": 120}]
