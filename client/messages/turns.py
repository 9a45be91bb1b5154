"""One turn of a live agent as attempts, named by their content so that the caller needs no state."""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from evidence_ledger.client.messages.attempts import (
    fingerprint_of,
    name_in_step_id,
    prompt_of,
    reply_fields,
    result_fields,
)
from evidence_ledger.client.messages.decoding import plain
from evidence_ledger.client.messages.entries import Call, Entry, PendingCalls, Reply, Result, Said
from evidence_ledger.client.messages.exchanges import as_one_reply, read_preamble, read_request, read_response
from evidence_ledger.client.messages.values import Object, structured
from evidence_ledger.schemas.events import DEFAULT_TENANT, Attempt
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.limits import InvalidEvent

_ANCHOR_ENTRIES = 2
_ID_DIGITS = 20


class Turn(NamedTuple):
    """What to ledger for a turn, in this order."""

    results: list[Attempt]
    """Of tools, oldest first. Their verdicts say nothing about the reply."""
    reply: Attempt
    """The model's step, whose verdict decides whether the agent goes on."""
    unread: list[Any]
    """Messages of no known form. They are in the reply's prompt, but ground nothing."""


def read_turn(
    run_id: str,
    messages: object,
    response: object,
    *,
    system: object = None,
    tools: object = None,
    agent: str | None = None,
    tenant: str = DEFAULT_TENANT,
    ledgered: Container[str] = (),
) -> Turn:
    """The attempts for a model's `response` to `messages`, both in the provider's own form, as dicts or SDK objects.

    `messages` may also be the whole request, with its system text and tools. Every tool result in
    it is returned, as sending one again is a harmless repeat; to save that work, `ledgered` holds
    step ids of this run to leave out. Raises InvalidEvent if the response holds no reply, or if an
    attempt would be invalid.
    """
    history = read_preamble(plain({"system": system, "tools": tools})) + read_request(plain(messages))
    within, reply = as_one_reply(read_response(plain(response)))
    if reply is None and not within:
        raise InvalidEvent("invalid_field", "response: holds no reply of a model in any known form")
    reply = reply or Reply()
    steps = _merged(history)

    def attempt(name: str, fingerprint: str, fields: Object) -> Attempt:
        identity = {"run_id": run_id, "step_id": _step_id(name, fingerprint), "fingerprint": fingerprint}
        return read_attempt(fields | identity | {"agent": agent}, tenant)

    results: dict[str, Attempt] = {}
    for result, caller in [*_results(steps), *((each, None) for each in within)]:
        name = name_in_step_id(result)
        fingerprint = fingerprint_of(*_essence(result), *_call_essence(result.call))
        if _step_id(name, fingerprint) not in ledgered:
            parent = None
            if caller is not None:
                parent = _step_id("assistant", _reply_fingerprint(steps, caller))
            fields = result_fields(result) | {"parent_step_id": parent}
            results[fingerprint] = attempt(name, fingerprint, fields)

    with_reply = [*steps, *(result for result in within if result.hosted), reply]
    fields = reply_fields(reply, prompt_of(_without_old_attachments(steps)))
    return Turn(
        results=list(results.values()),
        reply=attempt("assistant", _reply_fingerprint(with_reply, len(with_reply) - 1), fields),
        unread=[each.attachments[0] for each in steps if isinstance(each, Said) and each.role == "other"],
    )


def _step_id(name: str, fingerprint: str) -> str:
    return f"{name}-{fingerprint[:_ID_DIGITS]}"


def _merged(history: list[Entry]) -> list[Entry]:
    """With each earlier response as one reply behind its hosted results, as it was when its own turn was read."""
    steps: list[Entry] = []
    response: list[Entry] = []
    for entry in [*history, None]:
        if isinstance(entry, Reply) or (isinstance(entry, Result) and entry.hosted):
            response.append(entry)
            continue
        if response:
            hosted, reply = as_one_reply(response)
            steps += [*hosted, reply or Reply()]
            response = []
        if entry is not None:
            steps.append(entry)
    return steps


def _results(steps: list[Entry]) -> Iterator[tuple[Result, int | None]]:
    """Each with the place of the reply that called it.

    An old one whose call was trimmed away is known already.
    """
    pending = PendingCalls()
    last_reply = _last_reply(steps)
    for place, step in enumerate(steps):
        if isinstance(step, Reply):
            pending.add(step.calls, place)
        elif isinstance(step, Result):
            caller = pending.complete(step)
            if caller is not None or step.hosted or place > last_reply:
                yield step, caller


def _last_reply(steps: list[Entry]) -> int:
    return next((place for place in reversed(range(len(steps))) if isinstance(steps[place], Reply)), -1)


def _reply_fingerprint(steps: list[Entry], place: int) -> str:
    """The same words later in a run are another step, so what they answer counts too.

    Older history may be trimmed.
    """
    anchor: list[Entry] = []
    for before in range(place - 1, -1, -1):
        step = steps[before]
        if not (isinstance(step, Said) and step.role == "system"):
            anchor.append(step)
        if len(anchor) == _ANCHOR_ENTRIES:
            break
    return fingerprint_of(*map(_essence, [steps[place], *anchor]))


def _essence(entry: Entry) -> list[Any]:
    """What stays the same when a framework writes the entry anew for the next request."""
    if isinstance(entry, Result):
        return [entry.content, entry.is_error]
    if isinstance(entry, Reply):
        return [entry.text, [_call_essence(call) for call in entry.calls], entry.sources]
    return [entry.text, entry.attachments]


def _call_essence(call: Call) -> list[Any]:
    return [call.id, call.name, structured(call.arguments)]


def _without_old_attachments(steps: list[Entry]) -> Iterator[Entry]:
    """An image is kept with the turn that first saw it.

    Repeated in every prompt, images would pass the size limit.
    """
    last_reply = _last_reply(steps)
    for place, step in enumerate(steps):
        if place < last_reply and isinstance(step, Said) and step.attachments:
            yield replace(step, attachments=["omitted"])
        else:
            yield step
