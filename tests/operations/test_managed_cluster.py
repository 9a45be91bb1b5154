"""A real broker run as a managed service is: tokens, a topic policy, short sessions and ids, a network in between."""

import asyncio
import base64
import json
import os
import random
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiokafka.client import AIOKafkaClient
from aiokafka.errors import InvalidTxnState, ProducerFenced, UnknownError
from aiokafka.protocol.transaction import EndTxnRequest, EndTxnResponse_v0
from msgspec.structs import replace

from evidence_ledger.app.local.broker import Broker, kafka_classpath, missing_tool
from evidence_ledger.app.local.child import LOOPBACK, free_port
from evidence_ledger.app.local.stack import as_variables
from evidence_ledger.client import Rejected
from evidence_ledger.client.kafka import KafkaTransport
from evidence_ledger.connections.kafka_clients import Admin
from evidence_ledger.schemas import Rejection, Verdict, topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.streams.admin import check_topics, create_topics, tombstone_seconds, topic_configs
from evidence_ledger.streams.transactions import Transactions
from tests.operations.helpers import ask, command
from tests.support.deployment import Deployment
from tests.support.events import attempt, claim, unique
from tests.support.links import Network
from tests.support.waiting import eventually

MIB = 2**20
IDLE_SECONDS = 2.5
"""Longer than the broker keeps the id of an idle producer."""


def token(**claims):
    """Unsigned, which Kafka's own validator for development accepts."""
    parts = ({"alg": "none"}, {"sub": "ledger", "exp": time.time() + 3600, **claims})
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


class TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"]))
        client = base64.b64decode(self.headers["Authorization"].removeprefix("Basic "))
        is_known = (client, form) == (b"ledger:right%2B", b"grant_type=client_credentials&scope=kafka")
        self.send_response(200 if is_known else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": token()} if is_known else {"error": "invalid_client"}).encode())

    def log_message(self, *_):
        pass


def managed_broker(folder, network):
    policy = Path(__file__).with_name("ManagedPolicy.java")
    subprocess.run(["javac", "-proc:none", "-cp", kafka_classpath(), "-d", folder / "classes", policy], check=True)
    broker = Broker(folder / "kafka", folder / "kafka.log", free_port())
    for java in (broker.command, broker._java):
        java[java.index("-cp") + 1] += f"{os.pathsep}{folder / 'classes'}"
    port = free_port()
    broker.link = network.link(port)
    login = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
    broker.properties |= {
        "listeners": f"{broker.properties['listeners']},TOKENS://{LOOPBACK}:{port}",
        "advertised.listeners": f"PLAINTEXT://{broker.address},TOKENS://{broker.link.address}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TOKENS:SASL_PLAINTEXT",
        "sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.tokens.oauthbearer.sasl.jaas.config": f"{login} required unsecuredLoginStringClaim_sub=kafka;",
        "connections.max.reauth.ms": "4000",
        "transactional.id.expiration.ms": "1000",
        "transaction.remove.expired.transaction.cleanup.interval.ms": "300",
        "producer.id.expiration.ms": "1000",
        "producer.id.expiration.check.interval.ms": "300",
        "create.topic.policy.class.name": policy.stem,
        "alter.config.policy.class.name": policy.stem,
    }
    return broker


@pytest.fixture(scope="module")
def managed(tmp_path_factory, clickhouse):
    if missing_tool() or not shutil.which("javac"):
        pytest.skip("NO JDK OR MAVEN, so topic policies and OAUTHBEARER are untested")
    folder = tmp_path_factory.mktemp("managed")
    with Network() as network, HTTPServer((LOOPBACK, 0), TokenEndpoint) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        oauth = {
            "kafka_sasl_mechanism": "OAUTHBEARER",
            "kafka_token_url": f"http://{LOOPBACK}:{endpoint.server_port}/token",
            "kafka_token_scope": "kafka",
            "kafka_sasl_extensions": "logicalCluster=one,identityPoolId=two",
            "kafka_user": "ledger",
            "kafka_password": "right+",
        }
        broker = managed_broker(folder, network)
        try:
            broker.start()
            broker.wait_until_ready()
            with Deployment(folder, broker.link.address, clickhouse, partitions=1, **oauth) as deployment:
                worker = deployment.start_worker()
                yield SimpleNamespace(
                    deployment=deployment, streams=deployment.streams, worker=worker, link=broker.link
                )
        finally:
            broker.kill()
            endpoint.shutdown()


@pytest.fixture
def ledger(managed, monkeypatch):
    for name, value in managed.deployment.variables.items():
        monkeypatch.setenv(name, value)
    with managed.deployment.connect(timeout=60) as connected:
        yield connected


def noise(size):
    """Text that does not compress below three quarters."""
    return base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()


def sizes(streams):
    configs = ask(streams, lambda admin: topic_configs(admin, streams, list(topics.TOPICS)))
    return {int(config["max.message.bytes"].value) for config in configs.values()}


def test_topics_get_the_largest_size_allowed_and_the_event_limit_follows(managed, ledger):
    assert sizes(managed.streams) == {8 * MIB}
    assert ledger.submit(attempt(claim(), output=noise(2 * MIB - 1000))).verdict == "flagged"
    with pytest.raises(Rejected, match="the limit is 2 MiB"):
        ledger.submit(attempt(output=noise(7 * MIB)))


def test_an_event_that_kafka_refuses_is_rejected_and_those_beside_it_are_not(managed):
    events = [read_attempt(each) for each in (attempt(), attempt(output=noise(13 * MIB)), attempt())]
    transport = KafkaTransport(managed.streams)
    answers = [each.result(60) for each in transport.ask([("", event) for event in events])]
    transport.close()
    assert [type(each) for each in answers] == [Verdict, Rejection, Verdict]
    assert answers[1].code == "limit_exceeded"


def test_the_size_can_be_chosen_and_raised_but_not_lowered_or_set_past_the_policy(managed, caplog):
    streams = replace(managed.streams, topic_prefix=unique())
    asyncio.run(create_topics(replace(streams, max_message_bytes=2 * MIB)))
    assert "does not allow delete.retention.ms=604800000" in caplog.text
    assert asyncio.run(tombstone_seconds(streams)) == 86_400
    asyncio.run(create_topics(streams))
    assert sizes(streams) == {2 * MIB}
    asyncio.run(create_topics(replace(streams, max_message_bytes=4 * MIB)))
    assert sizes(streams) == {4 * MIB}
    for size, cause in ((MIB, "can only be raised"), (16 * MIB, "is at most 8388608")):
        with pytest.raises(LedgerError, match=cause):
            asyncio.run(create_topics(replace(streams, max_message_bytes=size)))


@pytest.mark.parametrize("shown", [(), ("cleanup.policy", "max.message.bytes")])
def test_commands_do_without_the_settings_that_a_broker_leaves_out(managed, monkeypatch, shown):
    """Apache Kafka reports them all, so they are taken out of its answer."""
    describe = Admin.describe_configs

    async def describe_some(admin, resources):
        responses = await describe(admin, resources)
        for *_, entries in responses[0].resources:
            entries[:] = [entry for entry in entries if entry[0] in shown]
        return responses

    monkeypatch.setattr(Admin, "describe_configs", describe_some)
    variables = managed.deployment.variables
    assert "topics are in order" in command("migrate", variables=variables).stdout
    assert f"{len(topics.TOPICS)} topics" in command("doctor", variables=variables).stdout
    lags = command("lag", variables=variables, status=None)
    assert "classify" in lags.stdout


def test_a_token_can_come_from_a_command_and_a_failure_names_its_cause(managed):
    streams = managed.streams
    no_server = {"kafka_token_url": None, "kafka_user": None, "kafka_password": None}
    assert asyncio.run(check_topics(replace(streams, **no_server, kafka_token_command=f"echo {token()}"))) == 1
    for mistake, cause in (
        ({"kafka_password": "wrong-secret"}, "TOKEN_URL gave no token: status 401"),
        (no_server | {"kafka_token_command": "false wrong-secret"}, "TOKEN_COMMAND gave no token: exit status 1"),
        (no_server | {"kafka_token_command": f"echo {token(exp=1)}"}, "the token was refused"),
    ):
        (line,) = command("lag", variables=as_variables(replace(streams, **mistake)), status=2).output.splitlines()
        assert cause in line
        assert "wrong-secret" not in line


def test_a_worker_outlives_its_transactional_ids_and_its_sessions(managed, ledger):
    for _ in range(2):
        time.sleep(IDLE_SECONDS)
        assert ledger.submit(attempt(claim())).verdict == "flagged"
        managed.deployment.settle()
    assert "InvalidProducerIdMapping); renewing it" in managed.worker.log.read_text()
    assert managed.worker.alive


def test_an_owner_that_slept_through_another_cannot_come_back_when_the_id_has_expired(managed):
    streams = replace(managed.streams, topic_prefix=unique())

    async def scenario():
        await create_topics(streams)
        sleeper = Transactions(streams, "weigh", 0)
        successor = Transactions(streams, "weigh", 0)
        try:
            for owner in (sleeper, successor):
                await owner.start()
                await owner.commit({b"key": b"saved"}, 1)
            await asyncio.sleep(IDLE_SECONDS)
            with pytest.raises(ProducerFenced):
                await sleeper.commit({b"key": b"stale"}, 1)
        finally:
            await sleeper.stop()
            await successor.stop()

    asyncio.run(scenario())


def test_a_transaction_that_a_stale_coordinator_disowns_is_made_again(managed):
    streams = replace(managed.streams, topic_prefix=unique())

    async def disown(*_):
        raise InvalidTxnState

    async def scenario():
        await create_topics(streams)
        owner = Transactions(streams, "weigh", 0)
        await owner.start()
        owner._producer.send_offsets_to_transaction = disown
        try:
            return await owner.commit({b"key": b"saved"}, 1)
        finally:
            await owner.stop()

    assert asyncio.run(scenario()) == 2  # behind the first try and its abort marker


def test_an_owner_whose_commit_meets_its_fencing_learns_that_it_was_fenced(managed, monkeypatch):
    streams = replace(managed.streams, topic_prefix=unique())
    owner = Transactions(streams, "weigh", 0)
    successor = Transactions(streams, "weigh", 0)
    send = AIOKafkaClient.send

    async def fence_at_the_commit(client, node_id, request, **options):
        if not isinstance(request, EndTxnRequest):
            return await send(client, node_id, request, **options)
        monkeypatch.undo()
        await successor.start()
        return EndTxnResponse_v0(0, UnknownError.errno)  # Kafka's answer when the two meet

    async def scenario():
        await create_topics(streams)
        await owner.start()
        monkeypatch.setattr(AIOKafkaClient, "send", fence_at_the_commit)
        try:
            with pytest.raises(ProducerFenced):
                await owner.commit({b"key": b"stale"}, 1)
        finally:
            await owner.stop()
            await successor.stop()

    asyncio.run(scenario())


def test_a_cut_link_makes_a_worker_unready_and_work_goes_on_over_new_connections(managed, ledger):
    ledger.submit(attempt())
    managed.link.cut()
    try:
        eventually(lambda: not managed.worker.is_ready())
    finally:
        managed.link.mend()
    assert ledger.submit(attempt(), timeout=35).verdict == "unchecked"  # aiokafka alone would wait for 40 s
    eventually(managed.worker.is_ready)
