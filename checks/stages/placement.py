"""Which partition each stored key belongs on, whatever the number of partitions.

The stages never ask: they find their keys where their items take them. It is for moving state to more partitions.
A key of a kind that is not known here stops such a move before it begins.
"""

from collections.abc import Iterator
from enum import Enum, auto

import msgspec

from evidence_ledger.checks.identity.ids import SUBJECT_DIGITS
from evidence_ledger.checks.stages.keys import ClassifyKeys, GateKeys, SharedKeys, WeighKeys, request_id_of, run_of
from evidence_ledger.checks.stages.stage import EXPIRY_KEY_BYTES
from evidence_ledger.checks.stages.state import Disk
from evidence_ledger.checks.stages.weigh.claims import StoredClaim
from evidence_ledger.schemas.answers import Outcome
from evidence_ledger.schemas.commands import KINDS
from evidence_ledger.schemas.times import to_micros
from evidence_ledger.schemas.topics import routing_hash

_CLAIM_ID_DIGITS = 32
_SLOT_DIGITS = 20
_TIME_BYTES = 8
_HASH_BYTES = 4

_claim = msgspec.msgpack.Decoder(StoredClaim)
_outcome = msgspec.msgpack.Decoder(Outcome)


class Unrouted(Enum):
    """The home of a key that belongs to no run, subject or request."""

    OWN = auto()
    """It describes the partition that it is on."""
    EVERYWHERE = auto()
    NOWHERE = auto()
    """Nothing refers to it any more."""


Home = int | Unrouted
"""A number is a routing hash: the partition is its remainder."""


class UnknownKey(Exception):
    """No rule says where this key belongs."""


_OWN = (SharedKeys.META, SharedKeys.DRIVER, SharedKeys.FAUST)
_CLASSIFY_BY_RUN = (
    ClassifyKeys.RENUMBERED,
    ClassifyKeys.LAST_NUMBER,
    ClassifyKeys.RUN,
    ClassifyKeys.TEXT,
    ClassifyKeys.TEXTS_OF_DOCUMENT,
    ClassifyKeys.ERASED_WITH,
    ClassifyKeys.GROUNDED_RUN,
    ClassifyKeys.GROUND,
    ClassifyKeys.GROUND_INDEX,
    ClassifyKeys.GROUND_NAMES,
    ClassifyKeys.GROUNDS_OF,
    ClassifyKeys.RUN_REVIEW,
)
_CLASSIFY_EVERYWHERE = (ClassifyKeys.TENANT, ClassifyKeys.TOMBSTONE, ClassifyKeys.RUN_WALK)
_WEIGH_BY_ID = (WeighKeys.CLAIM, WeighKeys.GROUPS, WeighKeys.GUARD, WeighKeys.SKILL)
_WEIGH_BY_SLOT = (WeighKeys.SLOT, WeighKeys.OVERFLOW, WeighKeys.GUEST)
_GATE_BY_RUN = (GateKeys.VERDICT, GateKeys.QUOTED_IN, GateKeys.RECALLED, GateKeys.CLOSING)


class Placement:
    """Finds homes. The key of a slot or a request does not tell its home, so `directory` must hold their entries."""

    def __init__(self, directory: Disk) -> None:
        self._directory = directory
        self._of_stage = {"classify": self._in_classify, "weigh": self._in_weigh, "gate": self._in_gate}

    def home(self, stage: str, key: bytes) -> Home:
        """Raises UnknownKey."""
        key = _without_expiry(key)
        if key.startswith(_OWN):
            return Unrouted.OWN
        return self._of_stage[stage](key[:1], key[1:])

    def _in_classify(self, kind: bytes, rest: bytes) -> Home:
        if kind == ClassifyKeys.CONTENT_HASH and _is_request(rest):
            return self._look_up(_request_entry(rest))
        if kind == ClassifyKeys.CONTENT_HASH or kind in _CLASSIFY_BY_RUN:
            return _hash_of_run(rest)
        if kind == ClassifyKeys.RUN_MARKER:
            return int.from_bytes(rest[:_HASH_BYTES])
        if kind in _CLASSIFY_EVERYWHERE:
            return Unrouted.EVERYWHERE
        raise UnknownKey

    def _in_weigh(self, kind: bytes, rest: bytes) -> Home:
        tenant, _, name = rest.partition(b"\0")
        if kind in _WEIGH_BY_ID:
            return _hash_of_subject(name)
        if kind == WeighKeys.CITATION:
            return _hash_of_subject(name[-_CLAIM_ID_DIGITS:])
        if kind == WeighKeys.DUE:
            return _hash_of_subject(name[_TIME_BYTES:])
        if kind in _WEIGH_BY_SLOT:
            return self._look_up(_slot_entry(tenant, name[:_SLOT_DIGITS]))
        if kind == WeighKeys.REKEYING:
            return Unrouted.EVERYWHERE
        raise UnknownKey

    def _in_gate(self, kind: bytes, rest: bytes) -> Home:
        if kind in _GATE_BY_RUN:
            return _hash_of_run(rest)
        if kind == GateKeys.OUTCOME:
            return self._look_up(_request_entry(rest))
        if kind == GateKeys.PLAN:
            _, _, plan_id = rest.partition(b"\0")
            return routing_hash(plan_id.decode())
        if kind == GateKeys.BARRIER:
            return Unrouted.OWN
        raise UnknownKey

    def _look_up(self, prefix: bytes) -> Home:
        latest = max(self._directory.keys(prefix, prefix), default=None)
        if latest is None:
            return Unrouted.NOWHERE
        return int.from_bytes(latest[-_HASH_BYTES:])


def directory_entries(stage: str, disk: Disk) -> Iterator[bytes]:
    """The keys that one partition adds to the directory. Each ends with a routing hash."""
    if stage == "weigh":
        yield from _slot_entries(disk)
    if stage == "gate":
        yield from _request_entries(disk)


def _slot_entries(disk: Disk) -> Iterator[bytes]:
    for key in disk.keys(WeighKeys.CLAIM, WeighKeys.CLAIM):
        claim = _claim.decode(disk.get(key) or b"")
        if claim.announced:  # one that was never stored has not learnt where its slot lies
            tenant, _, _ = key.removeprefix(WeighKeys.CLAIM).partition(b"\0")
            home = _hash_of_subject((claim.meets_at or claim.claim_id).encode())
            yield _slot_entry(tenant, claim.slot.encode()) + home.to_bytes(_HASH_BYTES)


def _request_entries(disk: Disk) -> Iterator[bytes]:
    """With their time, as two partitions may each have admitted a request under one id. The later is kept."""
    for key in disk.keys(GateKeys.OUTCOME, GateKeys.OUTCOME):
        outcome = _outcome.decode(disk.get(key) or b"")
        fields = {"run_id": outcome.run_id, "request_id": outcome.request_id, "target": outcome.id}
        field = next(kind.partitioned_by for name, kind in KINDS.items() if name == outcome.kind)
        home = routing_hash(fields[field] or outcome.request_id)
        time = to_micros(outcome.recorded_at).to_bytes(_TIME_BYTES)
        yield _request_entry(key.removeprefix(GateKeys.OUTCOME)) + time + home.to_bytes(_HASH_BYTES)


def may_stray(stage: str, key: bytes) -> bool:
    """Whether other partitions than its home may hold a key of this name, which is then not needed.

    The erasure of a claim leaves an empty one on every partition. For requests, see `_request_entries`.
    """
    key = _without_expiry(key)
    if stage == "weigh":
        return key.startswith(WeighKeys.CLAIM)
    if stage == "gate":
        return key.startswith(GateKeys.OUTCOME)
    return key.startswith(ClassifyKeys.CONTENT_HASH) and _is_request(key)


def _without_expiry(key: bytes) -> bytes:
    """An expiry goes where the key goes that it names."""
    if key.startswith(SharedKeys.EXPIRY):
        return key[EXPIRY_KEY_BYTES:]
    return key


def _is_request(event_key: bytes) -> bool:
    _, run_id = run_of(event_key)
    return not run_id


def _hash_of_run(key: bytes) -> int:
    """What comes before the run key must hold no NUL."""
    _, run_id = run_of(key)
    return routing_hash(run_id)


def _hash_of_subject(claim_or_skill: bytes) -> int:
    return routing_hash(claim_or_skill.decode(errors="ignore")[:SUBJECT_DIGITS])


def _slot_entry(tenant: bytes, slot: bytes) -> bytes:
    return b"s" + tenant + b"\0" + slot


def _request_entry(event_key: bytes) -> bytes:
    tenant, _ = run_of(event_key)
    return f"r{tenant}\0{request_id_of(event_key)}\0".encode()
