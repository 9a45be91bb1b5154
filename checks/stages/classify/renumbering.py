"""A run that a host opens again goes on with `fetch#2`, though that host cannot know which step ids are taken."""

import re

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.classify import repeats
from evidence_ledger.checks.stages.keys import ClassifyKeys, attempt_key, run_key
from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas.digests import content_hash
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.limits import check_id

_NUMBER = re.compile(r"#\d+\Z")
_text = msgspec.msgpack.Decoder(str)
_integer = msgspec.msgpack.Decoder(int)


def renumbered(state: State, attempt: Attempt) -> Attempt:
    """The attempt itself unless other content has its identity. The same content always gets the same step id."""
    first = _stored_mark(state, attempt, attempt.step_id, attempt.attempt)
    if first is None:
        return attempt
    mark = repeats.mark_of(attempt, content_hash(attempt))
    if first == mark:
        return attempt
    key = ClassifyKeys.RENUMBERED + run_key(attempt.tenant, attempt.run_id) + mark.encode()
    step_id = state.get(key, _text) or _next_free(state, attempt)
    state.put(key, step_id)
    return replace(attempt, step_id=step_id)


def _next_free(state: State, attempt: Attempt) -> str:
    name = _NUMBER.sub("", attempt.step_id)
    key = ClassifyKeys.LAST_NUMBER + run_key(attempt.tenant, attempt.run_id) + name.encode()
    number = state.get(key, _integer) or 1
    while True:
        number += 1
        step_id = f"{name}#{number}"
        if not any(_stored_mark(state, attempt, step_id, tried) for tried in (1, attempt.attempt)):
            check_id("step_id", step_id)
            state.put(key, number)
            return step_id


def _stored_mark(state: State, attempt: Attempt, step_id: str, number: int) -> str | None:
    return state.get(ClassifyKeys.CONTENT_HASH + attempt_key(attempt.tenant, attempt.run_id, step_id, number), _text)
