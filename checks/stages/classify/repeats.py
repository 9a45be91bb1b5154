"""Whether an attempt is in the ledger already (L2)."""

from typing import NamedTuple

import msgspec

from evidence_ledger.checks.stages.keys import ClassifyKeys, attempt_key
from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas.events import Attempt

_FINGERPRINT = "="
"""Sets a stored fingerprint apart from a stored content hash."""
_mark = msgspec.msgpack.Decoder(str)


class Earlier(NamedTuple):
    """A ledgered attempt that stands in the place of a new one."""

    event_key: bytes
    is_same: bool


def mark_of(attempt: Attempt, content_hash: str) -> str:
    """What is stored under an attempt's identity, to know it when it comes again."""
    if attempt.fingerprint:
        return _FINGERPRINT + attempt.fingerprint
    return content_hash


def find_earlier(state: State, attempt: Attempt, event_key: bytes, mark: str) -> Earlier | None:
    first = state.get(ClassifyKeys.CONTENT_HASH + event_key, _mark)
    if first == mark:
        return Earlier(event_key, is_same=True)
    if attempt.formerly:
        former_key = attempt_key(attempt.tenant, attempt.run_id, attempt.formerly.step_id, attempt.attempt)
        former = state.get(ClassifyKeys.CONTENT_HASH + former_key, _mark)
        # A step with a fingerprint is from today's reader, which may have given that id to another message.
        if former and not former.startswith(_FINGERPRINT):
            return Earlier(former_key, is_same=former == attempt.formerly.content_hash)
    return Earlier(event_key, is_same=False) if first else None
