"""Passes all free text of an event through the host's hook, before it leaves the process.

Ids and names are left alone: tenant, run, step, agent, tool and verifier.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

from msgspec.structs import replace

from evidence_ledger.schemas import commands
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.events import (
    Attempt,
    Call,
    Check,
    Claim,
    Evidence,
    PolicyDecision,
    Record,
    Source,
    Unreadable,
)
from evidence_ledger.schemas.json_form import json_text, parse_json
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import Request

R = TypeVar("R", bound=Record)
Redact = Callable[[str], str]

_TEXT_FIELDS: dict[type[Record], tuple[str, ...]] = {
    Attempt: ("input", "output", "error", "metadata", "policy_decisions", "checks", "sources", "claims", "calls"),
    Call: ("arguments",),
    Check: ("detail",),
    PolicyDecision: ("reason",),
    Source: ("url", "locator", "content", "publisher"),
    Claim: ("text", "subject", "predicate", "value", "if_false", "evidence"),
    Evidence: ("url", "locator", "publisher", "passage", "content", "derived_from"),
    Request: ("subject", "evidence", "reason"),
    Unreadable: ("message",),
}


def redacted(event: Event, redact: Redact) -> Event:
    event = _record(event, redact)
    if isinstance(event, Unreadable):
        event.original = _text(event.original.decode(errors="replace"), redact).encode(errors="replace")
    elif isinstance(event, Request):
        _finish_request(event, redact)
    return event


def _finish_request(request: Request, redact: Redact) -> None:
    command = commands.KINDS[request.kind].command
    if command is commands.ProposeSkill:
        request.text = redact(request.text or "")
    elif command is commands.EraseSource:  # the ledger knows the source by its redacted address
        request.target = redact(request.target or "")
    if request.arguments is not None:
        hidden = _text(request.arguments, redact)
        if hidden != request.arguments:  # the hash keeps a plan bound to the arguments that it really has (A3)
            request.arguments = json_text({"redacted": parse_json(hidden), "hash": digest(request.arguments.encode())})


def _record(record: R, redact: Redact) -> R:
    return replace(record, **{name: _field(getattr(record, name), redact) for name in _TEXT_FIELDS[type(record)]})


def _field(value: Any, redact: Redact) -> Any:
    if isinstance(value, str):
        return _text(value, redact)
    if isinstance(value, list):
        return [_field(each, redact) for each in value]
    if isinstance(value, Record):
        return _record(value, redact)
    return value


def _text(text: str, redact: Redact) -> str:
    """JSON is redacted value by value, so that an escape hides nothing from the hook, and the hook breaks no JSON."""
    try:
        data = parse_json(text)
        hidden = _json(data, redact)
        return text if hidden == data else json_text(hidden)
    except (InvalidEvent, RecursionError):
        return redact(text)


def _json(data: Any, redact: Redact) -> Any:
    if isinstance(data, dict):
        return {redact(name): _json(value, redact) for name, value in data.items()}
    if isinstance(data, list):
        return [_json(each, redact) for each in data]
    if isinstance(data, str):
        return _text(data, redact)
    if isinstance(data, int | Decimal) and not isinstance(data, bool):
        hidden = redact(str(data))
        return data if hidden == str(data) else hidden
    return data
