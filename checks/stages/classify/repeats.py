"""Whether an attempt or request is in the ledger already (L2)."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.items import ForgetRequest
from evidence_ledger.checks.stages.keys import ClassifyKeys, admission_key, attempt_key, request_key
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas import digests
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.requests import Request
from evidence_ledger.schemas.times import DAY

REQUEST_MEMORY = DAY
"""How long a request's id is known, so that sending it again changes nothing."""
_FINGERPRINT = "="
"""Sets a stored fingerprint apart from a stored content hash."""
_mark = msgspec.msgpack.Decoder(str)


class Earlier(NamedTuple):
    """A ledgered event that stands in the place of a new one."""

    event_key: bytes
    is_same: bool


def mark_of(attempt: Attempt, content_hash: str) -> str:
    """What is stored under an attempt's identity, to know it when it comes again."""
    if attempt.fingerprint:
        return _FINGERPRINT + attempt.fingerprint
    if attempt.let_through:  # the client adds this, and a retry may come when the ledger is back
        return digests.content_hash(replace(attempt, let_through=None))
    return content_hash


def find_earlier(state: State, attempt: Attempt, event_key: bytes, mark: str) -> Earlier | None:
    first = state.get(ClassifyKeys.CONTENT_HASH + event_key, _mark)
    if first == mark:
        return Earlier(event_key, is_same=True)
    if attempt.formerly and (former := _former_hash(state, attempt, attempt.formerly.step_id)):
        return Earlier(_key_of(attempt, attempt.formerly.step_id), is_same=former == attempt.formerly.content_hash)
    return Earlier(event_key, is_same=False) if first else None


def continues_former_import(state: State, attempt: Attempt) -> bool:
    """Whether it is from a log that has grown since format 1 took in its start, of which no grounds were kept."""
    first_step_id = attempt.formerly.first_step_id if attempt.formerly else None
    return bool(first_step_id and _former_hash(state, attempt, first_step_id))


def _former_hash(state: State, attempt: Attempt, step_id: str) -> str | None:
    """A step with a fingerprint is from today's reader, which may have given that id to another message."""
    mark = state.get(ClassifyKeys.CONTENT_HASH + _key_of(attempt, step_id), _mark)
    return None if mark is None or mark.startswith(_FINGERPRINT) else mark


def _key_of(attempt: Attempt, step_id: str) -> bytes:
    return attempt_key(attempt.tenant, attempt.run_id, step_id, attempt.attempt)


def find_earlier_request(state: State, request: Request, content_hash: str) -> Earlier | None:
    admitted = _admission_of(state, request_key(request.tenant, request.request_id))
    if admitted is None:
        return None
    event_key, first_hash = admitted
    return Earlier(event_key, is_same=first_hash == content_hash)


def _admission_of(state: State, request: bytes) -> tuple[bytes, str] | None:
    """The event key and the content hash with which a request's id was admitted."""
    mark = state.get(ClassifyKeys.CONTENT_HASH + request, _mark)
    if mark is None:
        return None
    content_hash, _, day = mark.partition(" ")
    if not day:  # the first release stored none
        return request, content_hash
    return admission_key(request, int(day)), content_hash


def remember_request(stage: Stage, request: Request, content_hash: str) -> bytes:
    """Returns its event key."""
    day = stage.now // DAY
    key = request_key(request.tenant, request.request_id)
    stage.state.put(ClassifyKeys.CONTENT_HASH + key, f"{content_hash} {day}")
    stage.expire_at(stage.now + REQUEST_MEMORY, ClassifyKeys.CONTENT_HASH + key)
    return admission_key(key, day)


def forget_request(stage: Stage, request: bytes) -> None:
    """The gate is told, behind the last repeat. Its own clock would not do, as that can be days ahead of this one."""
    admitted = _admission_of(stage.state, request)
    if admitted:
        event_key, _ = admitted
        stage.state.delete(ClassifyKeys.CONTENT_HASH + request)
        stage.send("gate", stage.partition, ForgetRequest(stage.now, event_key))
