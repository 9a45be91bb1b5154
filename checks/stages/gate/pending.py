"""An event that the gate has heard of and not yet answered."""

import msgspec

from evidence_ledger.checks.stages.items import INTERNAL_ERROR, AnyStart, Compact, SubResult, encode_item
from evidence_ledger.checks.stages.keys import GateKeys
from evidence_ledger.checks.stages.state import State

_NOT_STARTED = msgspec.Raw(encode_item(None))
_start: msgspec.msgpack.Decoder[AnyStart | None] = msgspec.msgpack.Decoder(AnyStart | None)
_result = msgspec.msgpack.Decoder(SubResult)


class Pending(Compact):
    """Its start and its results come in any order. They are kept encoded, as it is stored again with each result."""

    event_key: bytes
    encoded_start: msgspec.Raw = _NOT_STARTED
    encoded_results: list[msgspec.Raw] = []
    expected: int = 0
    """How many sub-requests have been sent for it, which are numbered from 0."""
    rounds: int = 0
    """How often the gate has asked WEIGH again."""
    follows: int = 0
    """How many unanswered events it waits for."""
    followers: list[bytes] = []
    reply_to: list[str] = []
    awaited: bool = False
    """Its start waits for the semantic judge."""
    progressed_at: int = 0
    is_written_off: bool = False
    """What had not come by the last barrier never will."""
    is_faulty: bool = False
    """A rule failed when its start came, so it must fail."""
    followed_up: int = 0
    """The results with a lower number have had their follow-ups sent."""
    has_follow_ups: bool = False
    failure: str = INTERNAL_ERROR
    """The reason to give if it cannot be answered."""

    @property
    def is_started(self) -> bool:
        return self.encoded_start != _NOT_STARTED

    @property
    def has_all_results(self) -> bool:
        return self.is_started and len(self.encoded_results) >= self.expected

    @property
    def is_ready(self) -> bool:
        if not self.is_started:
            return self.is_written_off
        return self.has_all_results and (self.has_follow_ups or not self.follows)

    def start(self) -> AnyStart | None:
        return _start.decode(self.encoded_start)

    def set_start(self, start: AnyStart) -> None:
        self.encoded_start = msgspec.Raw(encode_item(start))

    def results(self) -> list[SubResult]:
        """In the order of their sub-requests."""
        return sorted(map(_result.decode, self.encoded_results), key=lambda result: result.index)

    def add_result(self, result: SubResult) -> None:
        if result.follow_ups:
            self.has_follow_ups = True
        self.encoded_results.append(msgspec.Raw(encode_item(result)))


_pending = msgspec.msgpack.Decoder(Pending)


class PendingEvents:
    """All of one partition's, by event key."""

    def __init__(self, state: State) -> None:
        self._state = state

    def load(self, event_key: bytes) -> Pending | None:
        return self._state.get(GateKeys.PENDING + event_key, _pending)

    def save(self, pending: Pending) -> None:
        self._state.put(GateKeys.PENDING + pending.event_key, pending)

    def event_keys(self, prefix: bytes = b"", limit: int | None = None) -> list[bytes]:
        keys = self._state.keys(GateKeys.PENDING + prefix, limit)
        return [key.removeprefix(GateKeys.PENDING) for key in keys]

    def follow(self, pending: Pending, earlier_key: bytes) -> None:
        """Have an event wait until an earlier one is answered."""
        earlier = self.load(earlier_key)
        if earlier and (earlier.is_started or earlier.awaited):
            earlier.followers.append(pending.event_key)
            pending.follows += 1
            self.save(earlier)

    def remove(self, pending: Pending) -> list[bytes]:
        """Returns the events that waited for this one alone."""
        self._state.delete(GateKeys.PENDING + pending.event_key)
        released = []
        for follower in filter(None, map(self.load, pending.followers)):
            follower.follows -= 1
            self.save(follower)
            if not follower.follows:
                released.append(follower.event_key)
        return released
