"""A ledger of its own on shared servers: topics under one prefix, one database, and worker processes."""

import asyncio
import uuid
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from msgspec.structs import replace

from evidence_ledger.app.local.stack import WorkerChild, as_variables
from evidence_ledger.client import connect
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import Unreachable
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.migrate import migrate
from evidence_ledger.streams.admin import admin_client, create_topics
from evidence_ledger.streams.settings import StreamSettings
from tests.support import commands
from tests.support.waiting import eventually


class Deployment:
    def __init__(self, folder, kafka, clickhouse, **settings):
        name = f"test_{uuid.uuid4().hex[:8]}"
        self.folder, self.workers = folder, []
        self.streams = StreamSettings(**{"kafka": kafka, "topic_prefix": name, "partitions": 2, **settings})
        self.clickhouse = replace(clickhouse, clickhouse_database=name)
        self.url = f"kafka://{kafka}?topic_prefix={name}"
        self.variables = as_variables(self.streams, self.clickhouse)
        self.database = Database.connect(self.clickhouse)
        migrate(self.database)
        eventually(self._create_topics)

    def _create_topics(self):
        with suppress(Unreachable):  # a new broker opens its port before it serves
            return asyncio.run(create_topics(self.streams))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
        self.database.close()

    def use_partitions(self, partitions):
        """After `evidence repartition`."""
        self.streams = replace(self.streams, partitions=partitions)
        self.variables = as_variables(self.streams, self.clickhouse)

    def worker(self, *options, **settings):
        """A worker that has not been started."""
        streams = replace(self.streams, **settings)
        self.workers.append(WorkerChild(f"worker-{len(self.workers)}", self.folder, streams, self.clickhouse, *options))
        return self.workers[-1]

    def start_worker(self, *options, **settings):
        worker = self.worker(*options, **settings)
        worker.start()
        worker.wait_until(worker.is_ready)
        return worker

    def connect(self, tenant="default", **options):
        return connect(self.url, tenant=tenant, **options)

    def evidence(self, *arguments, **options):
        return commands.evidence(*arguments, variables=self.variables, **options)

    def rows(self, sql, **parameters):
        """Once ClickHouse has all that was sent so far."""
        self.settle()
        return self.database.rows(sql, parameters)

    def settle(self, seconds=90, *, sink=True, judge=False):
        """Wait until every stage, and the sink or the judge if asked, has committed all of its input."""
        groups = {self.streams.stage_group: topics.STAGE_INPUTS.values()}
        groups |= {self.streams.sink_group: topics.LEDGERED} if sink else {}
        groups |= {self.streams.judge_group: [topics.QUESTIONS]} if judge else {}
        asyncio.run(asyncio.wait_for(self._settle(groups), seconds))

    async def _settle(self, groups):
        async with admin_client(self.streams) as admin, AIOKafkaConsumer(**self.streams.connection()) as consumer:
            while True:
                # Offsets first: a stage commits only after its outputs are on the next topic.
                committed = {}
                for group in groups:
                    committed |= await admin.list_consumer_group_offsets(group)
                ends = await consumer.end_offsets(self.partitions(*(t for each in groups.values() for t in each)))
                if all(end <= (committed[tp].offset if tp in committed else 0) for tp, end in ends.items()):
                    return
                await asyncio.sleep(0.1)

    def partitions(self, *which):
        return [TopicPartition(self.streams.topic(topic), n) for topic in which for n in range(self.streams.partitions)]

    def produce(self, *values, partition=0, headers=()):
        """Raw bytes onto the entry topic, as a producer of somebody else's would put them."""

        async def produce():
            async with AIOKafkaProducer(**self.streams.connection(), max_request_size=2**25) as producer:
                for value in values:
                    await producer.send_and_wait(
                        self.streams.topic(topics.ATTEMPTS), value, b"any", partition, headers=list(headers)
                    )

        asyncio.run(produce())

    def records(self, topic):
        """All committed Kafka records of a topic, each partition's in order."""

        async def read():
            found = []
            async with AIOKafkaConsumer(
                **self.streams.connection(), isolation_level="read_committed", auto_offset_reset="earliest"
            ) as consumer:
                consumer.assign(self.partitions(topic))
                for tp, end in (await consumer.end_offsets(self.partitions(topic))).items():
                    while await consumer.position(tp) < end:
                        found += (await consumer.getmany(tp, timeout_ms=100)).get(tp, [])
            return found

        return asyncio.run(read())
