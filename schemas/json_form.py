"""The JSON form of events."""

from collections.abc import Mapping
from datetime import datetime

import msgspec

from evidence_ledger.schemas.events import DEFAULT_TENANT, Attempt, Record, Unreadable
from evidence_ledger.schemas.json_fields import read_record, shown
from evidence_ledger.schemas.json_texts import json_text, parse_json
from evidence_ledger.schemas.limits import MAX_KEPT_BYTES, InvalidEvent, check_event, check_id, check_size
from evidence_ledger.schemas.owners import owner_of_unparsed
from evidence_ledger.schemas.requests import ALL_TENANTS

__all__ = [
    "json_text",
    "owner_of",
    "parse_json",
    "read_attempt",
    "read_line",
    "read_record",
    "refused",
    "tenant_named",
    "unreadable",
]

_original = msgspec.json.Encoder(decimal_format="number").encode


class _Tenanted(Record):
    """The one field that is read of a bad event, to learn whose rejection it is."""

    tenant: str


def read_attempt(data: object, tenant: str = DEFAULT_TENANT) -> Attempt:
    """An attempt from its JSON form. `tenant` applies when it names none. Raises InvalidEvent."""
    if isinstance(data, Attempt):
        data = msgspec.to_builtins(data, builtin_types=(datetime,), enc_hook=_not_json)
    if not isinstance(data, Mapping):
        raise InvalidEvent("invalid_json", f"an event must be a JSON object, not {shown(data)}")
    fields = dict(data)
    if fields.get("tenant") is None:
        fields["tenant"] = tenant
    for name in ("input", "output"):
        if not isinstance(fields.get(name), str | None):
            fields[name] = _payload(name, fields[name])
            fields[f"{name}_is_json"] = True
    attempt = read_record(Attempt, fields)
    check_event(attempt)
    return attempt


def read_line(line: bytes, tenant: str = DEFAULT_TENANT) -> Attempt | Unreadable:
    """One JSON text as an attempt, or as the reason why it is none."""
    data = None
    try:
        check_size(len(line))
        data = parse_json(line)
        return read_attempt(data, tenant)
    except InvalidEvent as error:
        return unreadable(error, line, owner_of(data, line, tenant))


def owner_of(data: object, original: bytes, sender: str) -> str:
    """Whose rejection a bad JSON text is. `data` is what it was parsed to, if anything."""
    if isinstance(data, dict):
        return tenant_named(data, sender)
    return owner_of_unparsed(original, sender)


def tenant_named(data: object, otherwise: str) -> str:
    """Whose rejection a bad event is: the tenant that it names, if that can be one."""
    try:
        given = data.get("tenant") if isinstance(data, dict) else None
        named = read_record(_Tenanted, {"tenant": given}).tenant
        check_id("tenant", named)
    except InvalidEvent:
        return otherwise
    if named == ALL_TENANTS:
        return otherwise
    return named


def unreadable(error: InvalidEvent, original: bytes, tenant: str) -> Unreadable:
    return Unreadable(
        tenant=tenant,
        code=error.code,
        message=error.message,
        original=original[:MAX_KEPT_BYTES],
        original_size=len(original),
    )


def refused(error: InvalidEvent, value: object, tenant: str) -> Unreadable:
    """For a part of a larger document, which has no bytes of its own."""
    try:
        return unreadable(error, _original(value), tenant)
    except RecursionError:
        return unreadable(error, b"", tenant)


def _not_json(value: object) -> object:
    raise InvalidEvent("invalid_field", f"a {type(value).__name__} cannot be written as JSON")


def _payload(name: str, value: object) -> str:
    try:
        return json_text(value)
    except InvalidEvent as error:
        raise InvalidEvent(error.code, f"{name}: {error.message}") from None
