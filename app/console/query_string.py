"""The parameters of a page's address, checked before they reach a query."""

from collections.abc import Collection, Mapping
from datetime import datetime

from evidence_ledger.app.web.problems import Problem
from evidence_ledger.schemas.times import parse_time
from evidence_ledger.sinks.console.reader import Cursor

_LONGEST_PARAMETER = 600


class QueryString:
    """Each method raises a Problem that names a parameter which it cannot take."""

    def __init__(self, query: Mapping[str, str]) -> None:
        self._query = query

    def text(self, name: str) -> str:
        value = self._query.get(name, "")
        if len(value) > _LONGEST_PARAMETER:
            raise Problem(400, f"{name} may have {_LONGEST_PARAMETER} characters")
        return value.encode(errors="replace").decode()

    def search(self) -> str:
        return self.text("q").strip()

    def number(self, name: str) -> int:
        return _whole(name, self.text(name) or "1", 1, 2**31)

    def before(self) -> Cursor:
        moment, _, key = (self.text("before") or str(2**62)).partition("~")
        return Cursor(_whole("before", moment, 0, 2**63), key)

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        value = self.text(name) or default
        if value != default and value not in choices:
            raise Problem(400, f"{name} must be one of {', '.join(choices)}")
        return value

    def time(self, name: str, label: str) -> datetime | None:
        """None for now."""
        text = self.text(name).strip()
        if text.lower() in ("", "now"):
            return None
        try:
            time = parse_time(text)
        except ValueError as error:
            raise Problem(400, f"{label} {error}") from None
        if not 1900 <= time.year < 2300:
            raise Problem(400, f"{label} must lie between the years 1900 and 2299")
        return time


def _whole(name: str, text: str, least: int, limit: int) -> int:
    if not (text.isascii() and text.isdigit() and least <= int(text) < limit):
        raise Problem(400, f"{name} must be a whole number, from {least} on")
    return int(text)
