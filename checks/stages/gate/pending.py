"""An event that the gate has heard of and not yet answered."""

import msgspec

from evidence_ledger.checks.stages.items import INTERNAL_ERROR, AnyStart, Compact, SubResult, encode_item
from evidence_ledger.checks.stages.keys import GateKeys
from evidence_ledger.checks.stages.state import State

_MOST_INLINE_BYTES = 16 * 1024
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
    parts: int = 0
    """How many `_Part`s hold what has been moved out of here."""
    results_in_parts: int = 0
    start_is_in_a_part: bool = False
    inline_bytes: int = 0
    gathered_bytes: int = 0
    """Of all its results so far."""

    @property
    def is_started(self) -> bool:
        return self.start_is_in_a_part or self.encoded_start != _NOT_STARTED

    @property
    def has_all_results(self) -> bool:
        return self.is_started and len(self.encoded_results) + self.results_in_parts >= self.expected

    @property
    def is_ready(self) -> bool:
        if not self.is_started:
            return self.is_written_off
        return self.has_all_results and (self.has_follow_ups or not self.follows)

    @property
    def waits_only_for_others(self) -> bool:
        """A full count of results is not enough to tell: after a loss, one that came twice may hide a missing one."""
        return self.has_all_results and self.follows > 0

    def start(self) -> AnyStart | None:
        return _start.decode(self.encoded_start)

    def set_start(self, start: AnyStart) -> None:
        self.encoded_start = msgspec.Raw(encode_item(start))
        self.inline_bytes += len(self.encoded_start)

    def results(self) -> list[SubResult]:
        """In the order of their sub-requests."""
        return sorted(map(_result.decode, self.encoded_results), key=lambda result: result.index)

    def add_result(self, result: SubResult) -> None:
        if result.follow_ups:
            self.has_follow_ups = True
        encoded = msgspec.Raw(encode_item(result))
        self.encoded_results.append(encoded)
        self.inline_bytes += len(encoded)
        self.gathered_bytes += len(encoded)

    def forget_results(self) -> None:
        self.encoded_results = []
        self.inline_bytes = len(self.encoded_start)
        self.gathered_bytes = 0


class _Part(Compact):
    """Some of a large event, stored once. Otherwise each of a thousand results would write all of it again."""

    encoded_start: msgspec.Raw
    encoded_results: list[msgspec.Raw]


_pending = msgspec.msgpack.Decoder(Pending)
_part = msgspec.msgpack.Decoder(_Part)


class PendingEvents:
    """All of one partition's, by event key."""

    def __init__(self, state: State) -> None:
        self._state = state

    def load(self, event_key: bytes) -> Pending | None:
        """Its start and its results can be read only after `join`."""
        return self._state.get(GateKeys.PENDING + event_key, _pending)

    def join(self, pending: Pending) -> None:
        """Bring its parts back. It must then be saved or removed."""
        for number in range(pending.parts):
            key = _part_key(pending.event_key, number)
            part = self._state.get(key, _part)
            assert part is not None
            if part.encoded_start != _NOT_STARTED:
                pending.encoded_start = part.encoded_start
            pending.encoded_results += part.encoded_results
            pending.inline_bytes += len(part.encoded_start) + sum(map(len, part.encoded_results))
            self._state.delete(key)
        pending.parts = pending.results_in_parts = 0
        pending.start_is_in_a_part = False

    def _move_to_a_part(self, pending: Pending) -> None:
        part = _Part(pending.encoded_start, pending.encoded_results)
        self._state.put(_part_key(pending.event_key, pending.parts), part)
        pending.parts += 1
        pending.results_in_parts += len(pending.encoded_results)
        pending.start_is_in_a_part = pending.is_started
        pending.encoded_start = _NOT_STARTED
        pending.encoded_results = []
        pending.inline_bytes = 0

    def save(self, pending: Pending) -> None:
        if pending.inline_bytes > _MOST_INLINE_BYTES:
            self._move_to_a_part(pending)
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


def _part_key(event_key: bytes, number: int) -> bytes:
    return GateKeys.PENDING_PART + event_key + number.to_bytes(4)
