"""Settings, and the topics that they make on a real broker."""

import asyncio
import re

import pytest
from aiokafka.admin import NewPartitions
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from msgspec.structs import replace

from evidence_ledger.app.semantic.settings import JudgeSettings
from evidence_ledger.connections.settings import from_environment
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.database import ClickHouseSettings, Database
from evidence_ledger.streams.admin import check_topics, create_topics, require_topics, topic_configs
from evidence_ledger.streams.settings import StreamSettings
from tests.operations.helpers import ask, command
from tests.support.docs import ROOT
from tests.support.events import unique
from tests.support.waiting import eventually


def config(streams, topic):
    entries = ask(streams, lambda admin: topic_configs(admin, streams, [topic]))[topic]
    return {name: value for name, (value, _) in entries.items()}


def test_the_manual_has_every_variable_and_topic_and_no_other():
    kinds = (StreamSettings, ClickHouseSettings, JudgeSettings)
    variables = {f"EVIDENCE_{name.upper()}" for kind in kinds for name in kind.__struct_fields__}
    for package in ("app", "checks", "client", "connections", "schemas", "sinks", "streams"):
        for path in (ROOT / package).rglob("*.py"):
            variables.update(re.findall(r'"(EVIDENCE_\w*[A-Z])"', path.read_text()))
    manual = (ROOT / "docs/reference/settings.md").read_text()
    assert set(re.findall(r"(?m)^\| `(EVIDENCE_\w+)`", manual)) == variables
    on_kafka = (ROOT / "docs/reference/kafka.md").read_text()
    assert [topic.name for topic in topics.TOPICS if f"`{topic.name}`" not in on_kafka] == []


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"kafka": "kafka://host:9092"}, "EVIDENCE_KAFKA must be host:port"),
        ({"kafka": "host:99999"}, "EVIDENCE_KAFKA must be host:port"),
        ({"kafka_user": "someone"}, "needs both"),
        ({"kafka_sasl_mechanism": "OAUTHBEARER"}, "needs one of"),
        ({"kafka_token_command": "echo token"}, "would not be used"),
        (
            {"kafka_sasl_mechanism": "OAUTHBEARER", "kafka_token_url": "https://id.example/"},
            "needs EVIDENCE_KAFKA_USER",
        ),
        ({"kafka_ca_file": "ca.pem"}, "set EVIDENCE_KAFKA_TLS=true"),
        ({"kafka_tls": "true", "kafka_ca_file": "no-such.pem"}, "EVIDENCE_KAFKA_CA_FILE=no-such.pem .*No such file"),
        ({"kafka_tls": "true", "kafka_cert_file": __file__}, "cannot load EVIDENCE_KAFKA_CERT_FILE"),
        ({"partitions": "0"}, "EVIDENCE_PARTITIONS: .* >= 1"),
        ({"retention_days": "week"}, "EVIDENCE_RETENTION_DAYS"),
        ({"retention_days": "inf"}, "EVIDENCE_RETENTION_DAYS"),
    ],
)
def test_a_mistaken_setting_is_named(given, cause):
    with pytest.raises(LedgerError, match=cause):
        from_environment(StreamSettings, given).connection()


@pytest.mark.parametrize("file", ["no-such.pem", __file__], ids=["missing", "no PEM"])
def test_a_bad_file_of_authorities_is_not_taken_for_a_clickhouse_that_is_down(file):
    with pytest.raises(LedgerError, match="cannot load EVIDENCE_CLICKHOUSE_CA_FILE"):
        Database.connect(ClickHouseSettings(clickhouse="https://ledger.invalid", clickhouse_ca_file=file))


def test_usual_addresses_are_taken_and_a_password_is_never_shown():
    settings = StreamSettings(
        kafka="b-1.example.com:9093, 10.0.0.1,[::1]:9092", kafka_user="u", kafka_password="secret"
    )
    assert "secret" not in repr(settings)


def test_partitions_are_chosen_once_and_retention_can_be_changed(deploy):
    streams = deploy(partitions=3, retention_days=2).streams
    layout = ask(streams, lambda admin: require_topics(admin, streams))
    assert {len(each) for topic, each in layout.items() if topic is not topics.REPLIES} == {3}

    unset = replace(streams, partitions=None, retention_days=None)
    assert asyncio.run(create_topics(unset)) == 3
    assert config(streams, topics.VERDICTS)["retention.ms"] == str(2 * 86_400_000)
    asyncio.run(create_topics(replace(unset, retention_days=30)))
    eventually(lambda: config(streams, topics.VERDICTS)["retention.ms"] == str(30 * 86_400_000))
    assert config(streams, topics.CHANGELOGS["weigh"])["cleanup.policy"] == "compact"


def test_a_changed_partition_count_is_refused_with_the_reason(deploy):
    deployment = deploy()
    refusal = command("migrate", variables=deployment.variables | {"EVIDENCE_PARTITIONS": "8"}, status=2).stderr
    assert "has 2 partitions, not 8" in refusal
    assert "which partition holds each run" in refusal

    claims = deployment.streams.topic(topics.CLAIMS)
    ask(deployment.streams, lambda admin: admin.create_partitions({claims: NewPartitions(3)}))
    worker = deployment.worker(partitions=None)
    worker.start()
    assert worker.process.wait(120) == 1
    assert f"{claims} has 3 partitions, not 2" in worker.last_words()


def test_a_misconfigured_topic_is_refused_and_migrate_mends_only_that(deploy):
    deployment = deploy()
    streams, wrong = deployment.streams, {"message.timestamp.type": "CreateTime", "retention.bytes": "1000000000"}
    resource = ConfigResource(ConfigResourceType.TOPIC, streams.topic(topics.ATTEMPTS), wrong)
    ask(streams, lambda admin: admin.alter_configs([resource]))
    eventually(lambda: config(streams, topics.ATTEMPTS)["retention.bytes"] != "-1")
    with pytest.raises(LedgerError, match=r"attempts has \S+, but needs \S+; run `evidence migrate`"):
        asyncio.run(check_topics(streams))

    command("migrate", variables=deployment.variables)
    mended = config(streams, topics.ATTEMPTS)
    assert (mended["message.timestamp.type"], mended["retention.bytes"]) == ("LogAppendTime", "1000000000")
    assert "has retention.bytes" in command("doctor", variables=deployment.variables).stdout


def test_replicas_that_cannot_be_had_are_refused_before_anything_changes(deploy):
    streams = deploy(replication_factor=1).streams
    for given, cause in (
        ({"min_insync_replicas": 2}, "no write could be confirmed"),
        ({"replication_factor": 2}, "kafka-reassign-partitions"),
        ({"replication_factor": 99, "topic_prefix": unique()}, "Kafka refused to create the topic .* 99"),
    ):
        with pytest.raises(LedgerError, match=cause):
            asyncio.run(create_topics(replace(streams, **given)))
    assert config(streams, topics.ATTEMPTS)["min.insync.replicas"] == "1"
