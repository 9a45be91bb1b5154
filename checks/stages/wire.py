"""The records that a stage's outbox becomes on their way to the sink."""

from evidence_ledger.schemas import codec, public_form
from evidence_ledger.schemas.answers import Ledgered


def key_and_value(key: str, record: Ledgered, event: bytes) -> tuple[bytes, bytes]:
    """As the sink writes it. An admission goes in the key, so that the event's own bytes pass through untouched."""
    if event:
        return codec.encode(record), event
    return key.encode(), codec.encode(record)


def kafka_record(key: str, record: Ledgered, event: bytes) -> tuple[bytes, bytes, public_form.Headers]:
    """Key, value and headers. Only the topics of admitted events are private; the others take the public form."""
    if event:
        return *key_and_value(key, record, event), ()
    return key.encode(), *public_form.split(record)
