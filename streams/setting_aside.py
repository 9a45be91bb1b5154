"""An operator's way past one record."""

from aiokafka import TopicPartition

from evidence_ledger.connections.control import SetAside, order_set_aside
from evidence_ledger.connections.kafka_clients import Consumer
from evidence_ledger.connections.kafka_connect import kafka_deadline
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.admin import check_topics
from evidence_ledger.streams.settings import StreamSettings

_DEADLINE_SECONDS = 30


async def set_record_aside(settings: StreamSettings, order: SetAside) -> None:
    """Raises LedgerError unless the record is still to be handled, so that no order waits for a record to come."""
    partitions = await check_topics(settings)
    if order.partition >= partitions:
        raise LedgerError(f"there is no partition {order.partition}; they go from 0 to {partitions - 1}")
    stage_input = TopicPartition(settings.topic(topics.STAGE_INPUTS[order.stage]), order.partition)
    async with kafka_deadline(settings, _DEADLINE_SECONDS):
        async with Consumer(settings, group_id=settings.stage_group) as consumer:  # it never joins the group
            saved = await consumer.committed(stage_input) or 0
            end = (await consumer.end_offsets([stage_input]))[stage_input]
        task = f"{order.stage} partition {order.partition}"
        if order.offset < saved:
            raise LedgerError(f"{task} has handled offset {order.offset} already; it is at {saved}")
        if order.offset >= end:
            raise LedgerError(f"{task} has no record at offset {order.offset}; its input ends before {end}")
        await order_set_aside(settings, order)
