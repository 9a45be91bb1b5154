"""Records into the batches of an aiokafka producer, without the cost of one future for each."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import DefaultRecordBatch

from evidence_ledger.schemas.topics import MAX_RECORD_BYTES

Headers = Sequence[tuple[str, bytes]]
Outgoing = tuple[bytes | None, bytes | None, Headers]
"""Key, value and headers."""
Destination = tuple[str, int]
OnWritten = Callable[[Destination, int, Sequence[Outgoing]], None]
"""Is told of each batch that Kafka has confirmed: where it lies, the offset of its first record, and its records."""

PRODUCER_OPTIONS: dict[str, Any] = {
    "enable_idempotence": True,
    "compression_type": "zstd",  # aiokafka's lz4 is fixed at level 9, which takes five times as long
    "max_batch_size": 512 * 1024,
    "max_request_size": MAX_RECORD_BYTES,
}


async def produce(
    producer: Any,
    records: Mapping[Destination, Sequence[Outgoing]],
    on_written: OnWritten | None = None,
    plain_below_bytes: int = 0,
) -> dict[Destination, int]:
    """Returns, once Kafka has them all, the offset of each partition's last record.

    A partition's next batch leaves only when the last is confirmed, so a failure can never leave a hole.
    A batch with less than `plain_below_bytes` is not compressed; that is only for a producer without transactions.
    """
    waiting = {where: each for where, each in records.items() if each}
    offsets = {}
    while waiting:
        confirmations = []
        sent = {}
        for (topic, partition), unsent in waiting.items():
            batch = _first_batch(producer, unsent, plain_below_bytes)
            sent[topic, partition] = unsent[: batch.record_count()]
            confirmations.append(await producer.send_batch(batch, topic, partition=partition))
        for (where, written), confirmed in zip(sent.items(), await asyncio.gather(*confirmations), strict=True):
            offsets[where] = confirmed.offset + len(written) - 1
            waiting[where] = waiting[where][len(written) :]
            if on_written:
                on_written(where, confirmed.offset, written)
        waiting = {where: unsent for where, unsent in waiting.items() if unsent}
    return offsets


def _first_batch(producer: Any, records: Sequence[Outgoing], plain_below_bytes: int) -> Any:
    """As many of the records as fit. A batch takes its first record whatever the size."""
    if plain_below_bytes and sum(len(value or b"") for _, value, _ in records) < plain_below_bytes:
        batch = BatchBuilder(PRODUCER_OPTIONS["max_batch_size"], DefaultRecordBatch.CODEC_NONE)
    else:
        batch = producer.create_batch()
    for key, value, headers in records:
        if batch.append(timestamp=None, key=key, value=value, headers=list(headers)) is None:
            break
    return batch
