"""Records into the batches of an aiokafka producer, without the cost of one future for each."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evidence_ledger.schemas.topics import MAX_RECORD_BYTES

Headers = Sequence[tuple[str, bytes]]
Outgoing = tuple[bytes | None, bytes | None, Headers]
"""Key, value and headers."""
Destination = tuple[str, int]

PRODUCER_OPTIONS: dict[str, Any] = {
    "enable_idempotence": True,
    "compression_type": "zstd",  # aiokafka's lz4 is fixed at level 9, which takes five times as long
    "max_batch_size": 512 * 1024,
    "max_request_size": MAX_RECORD_BYTES,
}


async def produce(producer: Any, records: Mapping[Destination, Sequence[Outgoing]]) -> dict[Destination, int]:
    """Returns, once Kafka has them all, the offset of each partition's last record.

    A partition's next batch leaves only when the last is confirmed, so a failure can never leave a hole.
    """
    waiting = {where: _batches(producer, each) for where, each in records.items()}
    offsets = {}
    while waiting:
        sent, sizes = {}, {}
        for (topic, partition), batches in waiting.items():
            if batch := next(batches, None):
                sizes[topic, partition] = batch.record_count()
                sent[topic, partition] = await producer.send_batch(batch, topic, partition=partition)
        for where, confirmation in zip(sent, await asyncio.gather(*sent.values()), strict=True):
            offsets[where] = confirmation.offset + sizes[where] - 1
        waiting = {where: waiting[where] for where in sent}
    return offsets


def _batches(producer: Any, records: Sequence[Outgoing]) -> Iterator[Any]:
    batch = producer.create_batch()
    for key, value, headers in records:
        while batch.append(timestamp=None, key=key, value=value, headers=list(headers)) is None:
            yield batch
            batch = producer.create_batch()
    yield batch
