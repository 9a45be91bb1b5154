"""Two real brokers that ask for TLS, and for a password or a certificate."""

import asyncio
import ipaddress
import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from msgspec.structs import replace

from evidence_ledger.app.local.broker import Broker, missing_tool
from evidence_ledger.app.local.child import LOOPBACK, free_port
from evidence_ledger.app.local.stack import as_variables
from evidence_ledger.schemas import topics
from evidence_ledger.streams.admin import check_topics, require_topics, topic_configs
from tests.operations.helpers import ask, command
from tests.support.deployment import Deployment
from tests.support.events import attempt, claim
from tests.support.waiting import eventually

CLUSTER_ID = "A" * 21 + "Q"
LOGIN = "org.apache.kafka.common.security"


def write_certificate(path):
    """Self-signed, and in one file with its key."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    day = timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, datetime.now(UTC) - day, datetime.now(UTC) + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(LOOPBACK))]), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(Encoding.PEM)
    )
    path.with_suffix(".crt").write_bytes(certificate)
    path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate)


def secured_broker(folder, number, pem):
    broker = Broker(folder / f"kafka-{number}", folder / f"kafka-{number}.log", free_port())
    broker.sasl, broker.mutual = f"{LOOPBACK}:{free_port()}", f"{LOOPBACK}:{free_port()}"
    broker.properties |= {
        "node.id": str(number),
        "listeners": f"{broker.properties['listeners']},SASL_SSL://{broker.sasl},SSL://{broker.mutual}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(pem),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": str(pem.with_suffix(".crt")),
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f"{LOGIN}.plain.PlainLoginModule required user_ledger=right;",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{LOGIN}.scram.ScramLoginModule required;",
    }
    return broker


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, clickhouse):
    if tool := missing_tool():
        pytest.skip(f"NO LOCAL KAFKA, so SASL, TLS and replication are untested: install {tool}")
    folder = tmp_path_factory.mktemp("secured")
    write_certificate(pem := folder / "test.pem")
    first, second = secured_broker(folder, 1, pem), secured_broker(folder, 2, pem)
    second.properties |= {
        "process.roles": "broker",
        "listeners": re.sub(",CONTROLLER[^,]+", "", second.properties["listeners"]),
        "controller.quorum.voters": first.properties["controller.quorum.voters"],
    }
    with ExitStack() as stack:
        stack.callback(first.kill)
        stack.callback(second.kill)
        first.start(CLUSTER_ID, "--add-scram", "SCRAM-SHA-512=[name=ledger,password=right]")
        second.start(CLUSTER_ID)
        second.wait_until_ready()
        tls = {"kafka_tls": True, "kafka_ca_file": str(pem.with_suffix(".crt"))}
        sasl = {"kafka_user": "ledger", "kafka_password": "right", "kafka_sasl_mechanism": "SCRAM-SHA-512"}
        copies = {"partitions": 1, "replication_factor": 2, "min_insync_replicas": 2}
        deployment = stack.enter_context(Deployment(folder, first.sasl, clickhouse, **tls, **sasl, **copies))
        yield SimpleNamespace(deployment=deployment, first=first, second=second, pem=str(pem))


@pytest.mark.long
def test_client_worker_sink_lag_and_doctor_work_over_sasl_and_tls(cluster, monkeypatch):
    deployment = cluster.deployment
    worker = deployment.start_worker()
    for name, value in deployment.variables.items():
        monkeypatch.setenv(name, value)
    with deployment.connect(timeout=120) as ledger:
        assert ledger.submit(attempt(claim())).verdict == "flagged"
    assert deployment.rows("SELECT verdict FROM verdicts") == [{"verdict": "flagged"}]
    assert f"-{worker.process.pid}" in command("lag", variables=deployment.variables).stdout
    assert "brokers: 2" in command("doctor", variables=deployment.variables).stdout
    worker.stop()
    assert worker.process.returncode == 0


def test_sasl_plain_and_a_client_certificate_are_taken_too(cluster):
    streams = cluster.deployment.streams
    mutual = replace(
        streams, kafka=cluster.first.mutual, kafka_user=None, kafka_password=None, kafka_cert_file=cluster.pem
    )
    for settings in (replace(streams, kafka_sasl_mechanism="PLAIN"), mutual):
        assert asyncio.run(check_topics(settings)) == 1


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"kafka_password": "wrong-secret"}, "user or password was refused"),
        ({"kafka_password": "wrong-secret", "kafka_sasl_mechanism": "PLAIN"}, "user or password was refused"),
        ({"kafka_sasl_mechanism": "SCRAM-SHA-256"}, "does not offer SCRAM-SHA-256"),
        ({"kafka_ca_file": None}, "its certificate is not trusted"),
        ({"kafka_tls": False, "kafka_ca_file": None}, "TLS"),
        ({"kafka_user": None, "kafka_password": None}, "SASL"),
    ],
)
def test_a_mistake_in_the_credentials_is_one_line_that_names_it(cluster, mistake, cause):
    variables = as_variables(replace(cluster.deployment.streams, **mistake))
    (line,) = command("lag", variables=variables, status=2).output.splitlines()
    assert cause in line
    assert "wrong-secret" not in line


def test_topics_get_their_replicas_and_doctor_sees_when_too_few_are_left(cluster):
    """Last in this file, since it stops a broker."""
    streams = cluster.deployment.streams
    layout = ask(streams, lambda admin: require_topics(admin, streams))
    configs = ask(streams, lambda admin: topic_configs(admin, streams, list(topics.TOPICS)))
    assert {len(each["replicas"]) for described in layout.values() for each in described} == {2}
    assert {each["min.insync.replicas"][0] for each in configs.values()} == {"2"}

    cluster.second.stop()
    doctor = partial(command, "doctor", variables=cluster.deployment.variables, status=None)
    eventually(lambda: "too few replicas in sync" in doctor().stdout)
