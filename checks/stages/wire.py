"""The Kafka records that a stage's outbox becomes. The in-process engine hands the sink the very same bytes."""

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.answers import Ledgered


def key_and_value(key: str, record: Ledgered, event: bytes) -> tuple[bytes, bytes]:
    """An admission goes in the key, so that the event's own bytes pass through untouched."""
    return (codec.encode(record), event) if event else (key.encode(), codec.encode(record))
