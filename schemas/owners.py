"""Whose rejection a text is that could not be parsed.

A tenant is shown the whole of its own rejections (L5).
"""

import re

import msgspec

from evidence_ledger.schemas.limits import InvalidEvent, check_id
from evidence_ledger.schemas.requests import ALL_TENANTS

NOBODY = ""
"""The tenant of a rejection that only operators see."""

_STRING = rb'"(?:[^"\\\n]|\\.)*+"'
# Also as Python or JavaScript would print it, since that is how an event often fails to be JSON.
_TENANT_FIELD = re.compile(rb"""(?:"tenant"|'tenant'|[{,]\s*+tenant)\s*+:\s*+(?!null)(%b)?""" % _STRING)
_STRINGS = re.compile(_STRING + b"?")  # also one that is never closed, or the search would be quadratic


def owner_of_unparsed(original: bytes, sender: str) -> str:
    """The sender's, unless it names another tenant.

    Then it is that one's if this is beyond doubt, or else nobody's.
    """
    fields = list(_TENANT_FIELD.finditer(original))
    names = {_name_in(field[1]) for field in fields}
    if names <= {sender}:
        return sender
    if len(names) == 1 and _depth_at(original, fields[0].start()) == 1:
        return names.pop()
    return NOBODY


def _name_in(written: bytes | None) -> str:
    try:
        name = msgspec.json.decode(written or b"", type=str)
        check_id("tenant", name)
    except (msgspec.DecodeError, UnicodeError, InvalidEvent):
        return NOBODY
    return NOBODY if name == ALL_TENANTS else name


def _depth_at(original: bytes, place: int) -> int:
    """A field deeper down is part of some payload."""
    structure = _STRINGS.sub(b"", original[:place])
    return structure.count(b"{") - structure.count(b"}")
