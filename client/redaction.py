"""Passes all free text of an event through the host's hook, before it leaves the process.

Ids and names are left alone: tenant, run, step, agent, tool and verifier.
"""

import re
from collections.abc import Callable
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

_STRING_OR_NUMBER = re.compile(r'"(?:[^"\\]++|\\.)*+"|-?\d[\d.eE+-]*')
_TEXT_FIELDS: dict[type[Record], tuple[str, ...]] = {
    Attempt: ("input", "output", "error", "metadata", "policy_decisions", "checks", "sources", "claims", "calls"),
    Call: ("arguments",),
    Check: ("detail",),
    PolicyDecision: ("reason",),
    Source: ("url", "locator", "label", "content", "publisher"),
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
    command = commands.kind_of(request).command
    if command is commands.ProposeSkill:
        request.text = redact(request.text or "")
    elif command is commands.EraseSource:  # the ledger knows the source by its redacted address
        request.target = redact(request.target or "")
    if request.arguments is not None:
        hidden = _json(request.arguments, redact)
        if hidden != request.arguments:  # the hash keeps a plan bound to the arguments that it really has (A3)
            original = digest(request.arguments.encode())
            request.arguments = json_text({"redacted": parse_json(hidden), "hash": original})


def _record(record: R, redact: Redact) -> R:
    hidden = {}
    for name in _TEXT_FIELDS[type(record)]:
        value = getattr(record, name)
        if value and getattr(record, f"{name}_is_json", False):
            hidden[name] = _json(value, redact)
        else:
            hidden[name] = _field(value, redact)
    return replace(record, **hidden)


def _field(value: Any, redact: Redact) -> Any:
    if isinstance(value, str):
        return _text(value, redact)
    if isinstance(value, list):
        return [_field(each, redact) for each in value]
    if isinstance(value, Record):
        return _record(value, redact)
    return value


def _text(text: str, redact: Redact) -> str:
    if text.lstrip().startswith(("{", "[", '"')):
        return _json(text, redact)
    return redact(text)


def _json(text: str, redact: Redact) -> str:
    """Token by token, so that an escape or a repeated key hides nothing from the hook, and the hook breaks no JSON."""
    try:
        parse_json(text)
        return _STRING_OR_NUMBER.sub(lambda found: _token(found[0], redact), text)
    except (InvalidEvent, RecursionError):
        return redact(text)


def _token(token: str, redact: Redact) -> str:
    text = parse_json(token) if token.startswith('"') else token
    hidden = _text(text, redact)
    return token if hidden == text else json_text(hidden)
