"""Every key of the stages' state begins with one of these bytes. They are stored, so none may change or be reused.

A new one also needs a home in `placement.py`.
"""

from hashlib import sha256

from evidence_ledger.schemas.topics import routing_hash

SHARE = b"\0share"
"""Follows the event key of an erasure, to name one partition's share of it."""


class SharedKeys:
    """In the state of every stage."""

    META = b"h"
    EXPIRY = b"x"  # time, key
    OPEN_QUESTION = b"?"  # tenant, question
    WAITING_FOR_JUDGE = b"!"  # tenant, question
    DRIVER = b"@"  # the position in the input, and whatever else the driver keeps
    FAUST = b"_"


class ClassifyKeys(SharedKeys):
    """In CLASSIFY's state."""

    CONTENT_HASH = b"i"  # event key
    RENUMBERED = b"="  # run key, content hash
    LAST_NUMBER = b"#"  # run key, step name
    TENANT = b"t"  # tenant
    TOMBSTONE = b"e"  # tenant, what, name
    RUN = b"u"  # run key
    TEXT = b"s"  # run key, text id
    TEXTS_OF_DOCUMENT = b"n"  # run key, document
    ERASED_WITH = b"d"  # document or claim id, run key, text id
    GROUNDED_RUN = b"r"  # run key
    GROUND = b"g"  # run key, number
    GROUND_INDEX = b"k"  # run key, bucket
    GROUND_NAMES = b"m"  # run key, number
    GROUNDS_OF = b"o"  # document or claim id, run key, number
    RUN_MARKER = b"a"  # hashed run key
    RUN_REVIEW = b"c"  # run key; only as an expiry
    RUN_WALK = b"w"  # tenant, the run key to go on from; only as an expiry


class WeighKeys(SharedKeys):
    """In WEIGH's state. The tenant comes next."""

    CLAIM = b"c"  # claim id
    SLOT = b"s"  # slot
    OVERFLOW = b"o"  # slot, level, start, claim id
    CITATION = b"d"  # document, claim id
    GROUPS = b"p"  # claim id, node or page
    GUARD = b"g"  # claim or skill id
    DUE = b"w"  # time, claim or skill id
    SKILL = b"k"  # skill id
    GUEST = b"m"  # slot, claim id
    REKEYING = b"r"  # for all tenants


class GateKeys(SharedKeys):
    """In GATE's state."""

    PENDING = b"p"  # event key
    PENDING_PART = b"r"  # event key, number
    VERDICT = b"v"  # event key
    OUTCOME = b"o"  # event key
    QUOTED_IN = b"q"  # document, claim id or run name, event key
    RECALLED = b"m"  # run key
    PLAN = b"n"  # tenant, plan id
    BARRIER = b"b"
    CLOSING = b"c"  # the event key to go on from; only as an expiry


def run_key(tenant: str, run_id: str) -> bytes:
    """How the keys of all attempts of a run begin."""
    return f"{tenant}\0{run_id}\0".encode()


def run_of(key: bytes) -> tuple[str, str]:
    """The tenant and the run with which a run key or an event key begins."""
    tenant, run_id, _ = key.split(b"\0", 2)
    return tenant.decode(), run_id.decode()


def hashed_run_key(run: bytes) -> bytes:
    """20 bytes, however long the ids are. The first four are the hash by which the run finds its partition."""
    _, run_id = run_of(run)
    return routing_hash(run_id).to_bytes(4) + sha256(run).digest()[:16]


def run_name(run_id: str) -> str:
    """Stands for a run where the id of a document or a claim could."""
    return "run-" + sha256(run_id.encode()).hexdigest()[:20]


def attempt_key(tenant: str, run_id: str, step_id: str, attempt: int) -> bytes:
    """An event key: the name under which the stages know an event while it is under way, and its answer afterwards."""
    return f"{tenant}\0{run_id}\0{step_id}\0{attempt}".encode()


def request_key(tenant: str, request_id: str) -> bytes:
    """How the event keys of a request begin: with an empty run."""
    return f"{tenant}\0\0{request_id}".encode()


def admission_key(request: bytes, day: int) -> bytes:
    """A request's event key. Its id is forgotten after a day, when the first admission may still be under way."""
    return request + b"\0%d" % day


def attempt_of(event_key: bytes) -> tuple[str, str, str, int] | None:
    """Tenant, run, step and attempt; None for a request."""
    tenant, run_id, *rest = event_key.decode().split("\0")
    if not run_id:
        return None
    return tenant, run_id, rest[0], int(rest[1])


def request_id_of(event_key: bytes) -> str:
    return event_key.decode().split("\0")[2]
