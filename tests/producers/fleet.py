"""Somebody else's producer: confluent-kafka, with its own Avro serializer and registry client."""

import json
import shlex
import sys

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from evidence_ledger.schemas import codec, topics
from tests.support.docs import blocks
from tests.support.shell import run_shell

OLDEST = {
    "type": "record",
    "name": "Attempt",
    "namespace": "com.example.agents",
    "fields": [
        {"name": name, "type": {"type": "string", "avro.java.string": "String"}}
        for name in ("tenant", "run_id", "step_id")
    ],
}


def ours(**types):
    """Our schema, with these fields put first, in the place of any of the same name."""
    schema = json.loads(codec.schema_texts("attempt")[-1])
    kept = [field for field in schema["fields"] if field["name"] not in types]
    return {**schema, "fields": [{"name": name, "type": kind} for name, kind in types.items()] + kept}


class Fleet:
    def __init__(self, deployment, registry, tenant):
        self.deployment, self.tenant = deployment, tenant
        self.topic = deployment.streams.topic(topics.ATTEMPTS)
        self._client = SchemaRegistryClient({"url": registry.url})

    def framed(self, event, schema=None):
        serializer = AvroSerializer(self._client, json.dumps(schema or ours()))
        return serializer({"tenant": self.tenant, **event}, SerializationContext(self.topic, MessageField.VALUE))

    def producer(self, **settings):
        return Producer({"bootstrap.servers": self.deployment.streams.kafka, **settings})

    def send(self, *values, settings=None, **placement):
        producer, failures = self.producer(**settings or {}), []
        for value in values:
            producer.produce(self.topic, value, on_delivery=lambda error, _: failures.append(error), **placement)
        producer.flush(60)
        assert failures == [None] * len(values)

    def rows(self, view, *columns):
        query = f"SELECT {', '.join(columns)} FROM {view} WHERE tenant = {{tenant:String}} ORDER BY ALL"
        return [tuple(row.values()) for row in self.deployment.rows(query, tenant=self.tenant)]

    def rejection_of(self, value):
        (found,) = [
            rejection
            for record in self.deployment.records(topics.REJECTIONS)
            if (rejection := codec.decode(record.value)).original == value
        ]
        return found


def run_documented_producers(fleet, folder):
    variables = fleet.deployment.variables
    for block in blocks("reference/kafka.md", "sh"):
        run_shell(block, folder, variables)
    for block in blocks("reference/kafka.md", "python"):
        assert len(block.splitlines()) <= 10
        command = [sys.executable, "-c", block.replace("evidence.attempts", fleet.topic)]
        run_shell(shlex.join(command), folder, variables)
