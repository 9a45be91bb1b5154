"""One turn of an agent as events, for the client and the HTTP route alike."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from msgspec.structs import replace

from evidence_ledger.client.messages import read_turn
from evidence_ledger.client.options import check_options
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.json_form import json_text, parse_json
from evidence_ledger.schemas.limits import InvalidEvent

log = logging.getLogger(__name__)

_MOST_RUNS = 1_000
_MOST_STEPS_OF_A_RUN = 1_000


class TurnOptions(TypedDict, total=False):
    """`system` and `tools` are for providers that take them beside the messages."""

    system: object
    tools: object
    agent: str | None
    agent_version: str | None
    metadata: Mapping[str, Any] | None


class Turns:
    """Remembers which tool results of recent runs are ledgered.

    That only saves work: a repeat changes nothing.
    """

    def __init__(self) -> None:
        self._ledgered: OrderedDict[tuple[str, str], frozenset[str]] = OrderedDict()
        self._lock = threading.Lock()

    def attempts(
        self, tenant: str, run_id: str, messages: object, response: object, **options: Unpack[TurnOptions]
    ) -> list[Attempt]:
        """What is new, and last of all the response, whose verdict is the turn's.

        Raises InvalidEvent.
        """
        check_options("a turn", options, TurnOptions.__optional_keys__)
        turn = read_turn(
            run_id,
            messages,
            response,
            system=options.get("system"),
            tools=options.get("tools"),
            agent=options.get("agent"),
            tenant=tenant,
            ledgered=self._ledgered.get((tenant, run_id), ()),
        )
        if turn.unread:
            log.warning("%d messages of run %r are in no known form, and ground nothing", len(turn.unread), run_id)
        return [_labelled(attempt, options) for attempt in [*turn.results, turn.reply]]

    def remember(self, attempts: Sequence[Attempt]) -> None:
        *results, reply = attempts
        if not results:
            return
        run = (reply.tenant, reply.run_id)
        with self._lock:
            known = self._ledgered.pop(run, frozenset())
            if len(known) < _MOST_STEPS_OF_A_RUN:
                known |= {result.step_id for result in results}
            self._ledgered[run] = known
            if len(self._ledgered) > _MOST_RUNS:
                self._ledgered.popitem(last=False)


def _labelled(attempt: Attempt, options: TurnOptions) -> Attempt:
    agent_version = options.get("agent_version")
    if agent_version is not None:
        attempt = replace(attempt, agent_version=str(agent_version))
    metadata = options.get("metadata")
    if metadata is None:
        return attempt
    if not isinstance(metadata, Mapping):
        raise InvalidEvent("invalid_field", "metadata: must be an object")
    from_message = parse_json(attempt.metadata or "{}")
    return replace(attempt, metadata=json_text(from_message | dict(metadata), sort_keys=True))
