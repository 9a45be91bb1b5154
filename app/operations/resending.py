"""Reading the kept bytes of a rejected record once more, to send it again."""

import asyncio

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.answers import Rejection
from evidence_ledger.schemas.events import DEFAULT_TENANT, Attempt, Unreadable
from evidence_ledger.schemas.json_form import read_line, unreadable
from evidence_ledger.schemas.limits import InvalidEvent, check_event
from evidence_ledger.streams.lag.backlog import look_up_briefly
from evidence_ledger.streams.registry import Registry

_AVRO_BEGINNINGS = (b"\xc3\x01", b"\0")


def decode_kept(rejection: Rejection, registry: Registry) -> Attempt:
    """The attempt that the kept bytes hold by today's schemas, be it over a limit. Raises InvalidEvent."""
    kept = rejection.original
    if len(kept) < rejection.original_size:
        raise InvalidEvent(rejection.code, f"{len(kept):,} of its {rejection.original_size:,} bytes are kept")
    if kept.startswith(_AVRO_BEGINNINGS):
        asyncio.run(look_up_briefly(kept, registry))
        event = codec.decode(kept, registry.schemas)
    else:
        event = read_line(kept, rejection.tenant or DEFAULT_TENANT)
    if isinstance(event, Unreadable):
        if event.code == "invalid_json":  # then the first cause says more
            raise InvalidEvent(rejection.code, rejection.message)
        raise InvalidEvent(event.code, event.message)
    if not isinstance(event, Attempt):
        raise InvalidEvent(rejection.code, "only attempts are resent; a request must be made again by its caller")
    return event


def read_again(rejection: Rejection, registry: Registry) -> Attempt | Unreadable:
    """The attempt to resend, or why it is sure to be rejected again."""
    try:
        attempt = decode_kept(rejection, registry)
        check_event(attempt)
        if rejection.tenant not in ("", attempt.tenant):  # a resend must not carry it past the token that refused it
            raise InvalidEvent(rejection.code, f"it was sent for the tenant {rejection.tenant}, but names another")
    except InvalidEvent as error:
        return unreadable(error, rejection.original, rejection.tenant)
    return attempt
