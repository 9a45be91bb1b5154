"""The floor: aiokafka alone decodes each attempt and sends it on."""

import uvloop
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from benchmarks.speed.peers import ATTEMPTS, SETTINGS, forwarded
from evidence_ledger.connections.batches import PRODUCER_OPTIONS


async def main():
    consumer = AIOKafkaConsumer(
        ATTEMPTS,
        bootstrap_servers=SETTINGS.kafka,
        group_id=SETTINGS.stage_group,
        auto_offset_reset="earliest",
        auto_commit_interval_ms=1000,
    )
    async with consumer, AIOKafkaProducer(bootstrap_servers=SETTINGS.kafka, **PRODUCER_OPTIONS) as producer:
        while True:
            for records in (await consumer.getmany(timeout_ms=1000)).values():
                for record in records:
                    for topic, partition, key, value in forwarded(record.value, record.headers, record.partition):
                        await producer.send(topic, value, key, partition)


uvloop.run(main())
