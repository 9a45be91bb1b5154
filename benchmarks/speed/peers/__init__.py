"""What ours is measured beside. Each module is a program that serves the deployment named in `EVIDENCE_*`."""

from io import BytesIO

from fastavro import schemaless_reader

from evidence_ledger.connections.settings import from_environment
from evidence_ledger.schemas import Attempt, Verdict, codec, topics
from evidence_ledger.schemas.versions import versions_of
from evidence_ledger.streams.settings import StreamSettings

SETTINGS = from_environment(StreamSettings)
ATTEMPTS, VERDICTS, REPLIES = map(SETTINGS.topic, (topics.ATTEMPTS, topics.VERDICTS, topics.REPLIES))

ANY_VERDICT = codec.encode(Verdict(tenant="", run_id="", step_id="", attempt=1, verdict="unchecked"))
"""What a peer that only forwards gives a client that waits, so that `submit` can time it too."""

_SCHEMAS = {version.header: version.writer.schema for version in versions_of(Attempt)}


def decoded(value):
    """As a user of these libraries would, with fastavro."""
    return schemaless_reader(BytesIO(value[codec.HEADER_BYTES :]), _SCHEMAS[value[: codec.HEADER_BYTES]])


def reply_to(headers):
    found = dict(headers or ()).get(topics.REPLY_HEADER)
    return found and found.decode()


def forwarded(value, headers, partition):
    """Topic, partition, key and value of what a peer that only forwards sends."""
    yield VERDICTS, partition, decoded(value)["run_id"].encode(), value
    if client := reply_to(headers):
        yield REPLIES, topics.reply_partition(client), client.encode(), ANY_VERDICT
