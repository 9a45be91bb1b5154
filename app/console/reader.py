"""What a page is made from: the ledger as one tenant may see it, and the query string."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from evidence_ledger.app.web.problems import Problem
from evidence_ledger.sinks.database import Database

Row = dict[str, Any]

OURS = "tenant = {tenant:String}"
NEWEST = "toUnixTimestamp64Micro(max(recorded_at)) AS moment"
"""With a `key` beside it, what `Reader.page` orders by."""
PAGE_ROWS = 50
_LONGEST_PARAMETER = 600


class Page(NamedTuple):
    rows: list[Row]
    older: str | None
    """The `before` of the next page."""


class Reader:
    def __init__(self, database: Database, tenant: str, query: Mapping[str, str]) -> None:
        self._database, self._tenant, self._query = database, tenant, query

    def text(self, name: str) -> str:
        if len(value := self._query.get(name, "")) > _LONGEST_PARAMETER:
            raise Problem(400, f"{name} may have {_LONGEST_PARAMETER} characters")
        return value.encode(errors="replace").decode()

    def number(self, name: str, otherwise: int = 1) -> int:
        return _whole(name, self.text(name) or str(otherwise), 1, 2**31)

    def rows(self, sql: str, **parameters: object) -> list[Row]:
        """Every table in `sql` must be held to OURS."""
        return self._database.rows(f"{sql} SETTINGS max_execution_time = 30", {**parameters, "tenant": self._tenant})

    def one(self, missing: str, sql: str, **parameters: object) -> Row:
        if not (found := self.rows(sql, **parameters)):
            raise Problem(404, f"{missing} is not in this tenant's ledger. If it is new, it shows within seconds.")
        return found[0]

    def page(self, sql: str, size: int = PAGE_ROWS, **parameters: object) -> Page:
        """Newest first, from where the last page ended, so that new rows neither shift nor repeat any."""
        moment, _, key = (self.text("before") or str(2**62)).partition("~")
        rows = self.rows(
            f"SELECT * FROM ({sql}) WHERE (moment, key) < ({{moment:Int64}}, {{after_key:String}}) "
            f"ORDER BY moment DESC, key DESC LIMIT {size + 1}",
            moment=_whole("before", moment, 0, 2**63),
            after_key=key,
            **parameters,
        )
        return Page(rows[:size], "{moment}~{key}".format_map(rows[size - 1]) if len(rows) > size else None)


def _whole(name: str, text: str, least: int, limit: int) -> int:
    if not (text.isascii() and text.isdigit() and least <= int(text) < limit):
        raise Problem(400, f"{name} must be a whole number, from {least} on")
    return int(text)


def matches(*columns: str) -> str:
    """SQL: one of the columns holds the words that were searched for."""
    tests = (f"positionCaseInsensitiveUTF8(ifNull({column}, ''), {{q:String}}) > 0" for column in columns)
    return f"({{q:String}} = '' OR {' OR '.join(tests)})"


def in_context(text: str, words: str, margin: int) -> str:
    """SQL: what stands before `words` in `text`, the words and what follows; all empty if they are not there."""
    start = f"toInt64(positionCaseInsensitiveUTF8({text}, {words}))"
    return f"""arrayMap((at, n) -> if(at = 0 OR n = 0, ['', '', ''], [
        concat(if(at > {margin + 1}, '…', ''),
               substringUTF8({text}, greatest(at - {margin}, 1), least(at - 1, {margin}))),
        substringUTF8({text}, at, n),
        concat(substringUTF8({text}, at + n, {margin}), if(at + n + {margin} <= lengthUTF8({text}), '…', ''))
    ]), [{start}], [toInt64(lengthUTF8({words}))])[1]"""
