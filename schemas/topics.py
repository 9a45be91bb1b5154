"""Every topic, declared once, and how records find their partition."""

from dataclasses import dataclass
from typing import Literal
from zlib import crc32

from evidence_ledger.schemas.commands import kind_of
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.limits import LARGEST_MESSAGE, MAX_KEPT_BYTES
from evidence_ledger.schemas.requests import Request

MAX_RECORD_BYTES = LARGEST_MESSAGE.total

REPLY_HEADER = "evidence-reply-to"
"""`<client>:<token>`: also put the answer on the client's partition of `replies`, with this value as its key."""
REPLY_PARTITIONS = 64
ORIGIN_HEADER = "evidence-origin"
"""Where the record came from, such as a file and line, for the message of a rejection."""
ADDED_FIELDS_HEADER = "evidence-added-fields"
"""The fields that later versions of a schema added; see `public_form`."""
PACKET_HEADER = "evidence-packet"
"""The signature of a packet that a stage writes to the entry topic.

Without a valid one, a record is no packet.
"""
SIGNATURE_HEADER = "evidence-signature"
"""The signature of a request from an operator, the HTTP API or the judge."""


@dataclass(frozen=True, eq=False)
class Topic:
    """A topic, by its name without the deployment's prefix, and how long it keeps records."""

    name: str
    purpose: str
    keeps: Literal["days", "minutes", "latest"] = "days"
    max_record_bytes: int = MAX_RECORD_BYTES
    """Less in a deployment whose largest message is smaller."""


ATTEMPTS = Topic(
    "attempts", "The entry: attempts and requests, one to a record.", max_record_bytes=MAX_KEPT_BYTES + 2**20
)
VERDICTS = Topic("verdicts", "One verdict for each attempt.")
REJECTIONS = Topic("rejections", "Records that were refused, with their bytes.")
OUTCOMES = Topic("outcomes", "One outcome for each request.")
CHANGES = Topic("changes", "Changes to stored claims, such as a new status.")
REPLIES = Topic("replies", "Answers for clients that wait.", keeps="minutes")
CLAIMS = Topic("claims", "Private: the input of WEIGH.")
FINDINGS = Topic("findings", "Private: the input of GATE.")
ADMITTED = Topic("admitted", "Private: accepted attempts, for the sink.")
REQUESTS = Topic("requests", "Private: accepted requests, for the sink.")
QUESTIONS = Topic("questions", "Private: pairs of sentences for the semantic judge.")
CONTROL = Topic("control", "Private: the secret that signs records, and orders to set one aside.", "latest")

STAGE_INPUTS = {"classify": ATTEMPTS, "weigh": CLAIMS, "gate": FINDINGS}
CHANGELOGS = {stage: Topic(f"state.{stage}", "Private: a stage's state.", "latest") for stage in STAGE_INPUTS}
LEDGERED = (ADMITTED, REQUESTS, REJECTIONS, CHANGES, VERDICTS, OUTCOMES)
"""The hash-chained topics, each of which the sink copies to one table."""
TOPICS = (*STAGE_INPUTS.values(), *LEDGERED, REPLIES, QUESTIONS, CONTROL, *CHANGELOGS.values())


def routing_hash(key: str) -> int:
    """CRC-32, as librdkafka partitions by default."""
    return crc32(key.encode())


def partition_of(key: str, partitions: int) -> int:
    return routing_hash(key) % partitions


def entry_key(event: Attempt | Request | Unreadable) -> str:
    """What must meet on one partition: the attempts of a run, and the requests about one plan."""
    if isinstance(event, Attempt):
        return event.run_id
    if isinstance(event, Unreadable):
        return event.message
    key: str | None = getattr(event, kind_of(event).partitioned_by)
    return key or event.request_id


def reply_partition(reply_to: str) -> int:
    return partition_of(reply_to.partition(":")[0], REPLY_PARTITIONS)
