"""Real servers: those named in the environment, else containers, else the parts of `evidence up`."""

import os
import secrets
from contextlib import contextmanager
from functools import cache

from evidence_ledger.app.local.broker import KAFKA_VERSION, Broker, missing_tool
from evidence_ledger.app.local.child import LOOPBACK, free_port, listens
from evidence_ledger.app.local.stack import front_child
from evidence_ledger.sinks.database import ClickHouseSettings

CLICKHOUSE_IMAGE = "clickhouse/clickhouse-server:26.11"
KAFKA_IMAGE = f"apache/kafka:{KAFKA_VERSION}"


@cache
def has_docker():
    import docker

    try:
        return docker.from_env(timeout=5).ping()
    except (docker.errors.DockerException, OSError):
        return False


def why_no_kafka():
    if os.environ.get("EVIDENCE_TEST_KAFKA") or not missing_tool() or has_docker():
        return None
    return f"NO KAFKA, so delivery is untested: install {missing_tool()}, start Docker, or set EVIDENCE_TEST_KAFKA"


@contextmanager
def local_broker(folder, properties=None, port=None):
    broker = Broker(folder / "kafka", folder / "kafka.log", port or free_port(), properties)
    try:
        broker.start()
        broker.wait_until_ready()
        yield broker
    finally:
        broker.kill()


@contextmanager
def local_clickhouse(folder, data=None):
    """The child process, and the settings that reach it."""
    port = free_port()
    settings = ClickHouseSettings(clickhouse=f"http://{LOOPBACK}:{port}", clickhouse_password=secrets.token_hex(8))
    front = front_child(data or folder / "clickhouse", folder / "clickhouse.log", settings)
    try:
        front.start()
        front.wait_until(lambda: listens(port))
        yield front, settings
    finally:
        front.kill()


@contextmanager
def kafka(folder):
    """Its bootstrap address."""
    if named := os.environ.get("EVIDENCE_TEST_KAFKA"):
        yield named
    elif has_docker():
        port = free_port()
        with _kafka_container(port):
            yield f"{LOOPBACK}:{port}"
    else:
        with local_broker(folder) as broker:
            yield broker.address


@contextmanager
def clickhouse(folder):
    if named := os.environ.get("EVIDENCE_TEST_CLICKHOUSE"):
        yield ClickHouseSettings(clickhouse=named)
    elif has_docker():
        from testcontainers.clickhouse import ClickHouseContainer

        with ClickHouseContainer(CLICKHOUSE_IMAGE, username="test", password="test") as container:
            address = f"http://{container.get_container_host_ip()}:{container.get_exposed_port(8123)}"
            yield ClickHouseSettings(clickhouse=address, clickhouse_user="test", clickhouse_password="test")
    else:
        with local_clickhouse(folder) as (_, settings):
            yield settings


def kafka_container_variables(host_port):
    """Two listeners, because the port that the host uses is not open inside, where the broker must reach itself."""
    return {
        "KAFKA_NODE_ID": "1",
        "KAFKA_PROCESS_ROLES": "broker,controller",
        "KAFKA_LISTENERS": "HOST://:9092,INTERNAL://localhost:19092,CONTROLLER://localhost:9093",
        "KAFKA_ADVERTISED_LISTENERS": f"HOST://{LOOPBACK}:{host_port},INTERNAL://localhost:19092",
        "KAFKA_LISTENER_SECURITY_PROTOCOL_MAP": "HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
        "KAFKA_INTER_BROKER_LISTENER_NAME": "INTERNAL",
        "KAFKA_CONTROLLER_LISTENER_NAMES": "CONTROLLER",
        "KAFKA_CONTROLLER_QUORUM_VOTERS": "1@localhost:9093",
        "KAFKA_AUTO_CREATE_TOPICS_ENABLE": "false",
        "KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS": "0",
        "KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR": "1",
        "KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR": "1",
        "KAFKA_TRANSACTION_STATE_LOG_MIN_ISR": "1",
    }


def _kafka_container(port):
    """testcontainers' own class starts only Confluent's images. A broker advertises its port, so that is fixed."""
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    container = DockerContainer(KAFKA_IMAGE).with_envs(**kafka_container_variables(port)).with_bind_ports(9092, port)
    return container.waiting_for(LogMessageWaitStrategy("Kafka Server started"))
