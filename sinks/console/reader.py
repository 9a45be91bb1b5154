"""How the console's queries are run: within a time limit, and a page at a time."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from evidence_ledger.sinks.tenancy import TenantDatabase

Row = dict[str, Any]

NEWEST = "toUnixTimestamp64Micro(max(recorded_at)) AS moment"
"""With a `key` beside it, what `Reader.page` orders by."""
PAGE_ROWS = 50
_TIME_LIMIT = {"max_execution_time": 30}


class NotFound(Exception):
    """The tenant's ledger does not hold what a page is about."""


def not_in_ledger(what: str) -> NotFound:
    return NotFound(f"{what} is not in this tenant's ledger. If it is new, it shows within seconds.")


class Cursor(NamedTuple):
    """Where the last page of a list ended."""

    moment: int
    key: str


class Page(NamedTuple):
    """Some rows of a list."""

    rows: list[Row]
    older: str | None
    """The `before` of the next page."""


class Slice(NamedTuple):
    """One numbered page of a list whose order does not change."""

    rows: Sequence[Any]
    number: int
    """From 1."""
    size: int
    total: int

    @classmethod
    def of(cls, items: Sequence[Any], number: int, size: int) -> "Slice":
        """A number past the end gives the last page."""
        number = min(number, cls([], number, size, len(items)).pages)
        return cls(items[(number - 1) * size : number * size], number, size, len(items))

    @property
    def pages(self) -> int:
        return max(1, math.ceil(self.total / self.size))

    @property
    def first(self) -> int:
        return (self.number - 1) * self.size + 1

    @property
    def last(self) -> int:
        return min(self.number * self.size, self.total)


class Reader:
    """Runs the queries of one page on one tenant's rows."""

    def __init__(self, database: TenantDatabase) -> None:
        self.database = database

    def rows(self, sql: str, **parameters: object) -> list[Row]:
        return self.database.rows(sql, parameters, _TIME_LIMIT)

    def ping(self) -> None:
        """Returns as soon as the server does any work at all."""
        self.rows("SELECT 1")

    def one(self, missing: str, sql: str, **parameters: object) -> Row:
        found = self.rows(sql, **parameters)
        if not found:
            raise not_in_ledger(missing)
        return found[0]

    def slice(self, sql: str, number: int, size: int, **parameters: object) -> Slice:
        """`sql` has an ORDER BY without ties, and no LIMIT. A number past the end gives the last page."""
        if number == 1:  # most lists are short, and need no count
            rows = self.rows(f"{sql} LIMIT {size + 1}", **parameters)
            if len(rows) <= size:
                return Slice.of(rows, number, size)
        [counted] = self.rows(f"SELECT count() AS total FROM ({sql})", **parameters)
        places = Slice.of(range(counted["total"]), number, size)
        return places._replace(rows=self.rows(f"{sql} LIMIT {size} OFFSET {places.first - 1}", **parameters))

    def page(self, sql: str, before: Cursor, size: int = PAGE_ROWS, **parameters: object) -> Page:
        """Newest first, from where the last page ended, so that new rows neither shift nor repeat any."""
        rows = self.rows(
            f"SELECT * FROM ({sql}) WHERE (moment, key) < ({{moment:Int64}}, {{after_key:String}}) "
            f"ORDER BY moment DESC, key DESC LIMIT {size + 1}",
            moment=before.moment,
            after_key=before.key,
            **parameters,
        )
        if len(rows) <= size:
            return Page(rows, None)
        return Page(rows[:size], "{moment}~{key}".format_map(rows[size - 1]))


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
