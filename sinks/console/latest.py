"""Lists of what changed last. They read the newest rows first, and further back only until a page is full."""

import re
from collections.abc import Iterator

from evidence_ledger.sinks.console.reader import PAGE_ROWS, Cursor, Page, Reader, Row

IN_WINDOW = """
recorded_at >= fromUnixTimestamp64Micro({since:Int64}) AND recorded_at <= fromUnixTimestamp64Micro({as_of:Int64})
"""
"""SQL: the rows that one try looks at. `since` is 0 when that is all of them."""

WINDOW_ROWS = (2_000, 30_000, 500_000)
_AS_OF_AND_KEY = re.compile(r"(?s)([0-9]{1,17})~(.*)")
_HOURS = """
SELECT
    count() AS rows,
    toUnixTimestamp64Micro(min(recorded_at)) AS first, toUnixTimestamp64Micro(max(recorded_at)) AS last
FROM {table} GROUP BY toStartOfHour(recorded_at) ORDER BY last DESC
"""


def latest_page(reader: Reader, table: str, sql: str, before: Cursor, **parameters: object) -> Page:
    """As `Reader.page`, for a query that takes `NEWEST` from the rows of `table` that are `IN_WINDOW`.

    Later pages keep the order of the moment of the first. Otherwise a key that changed in
    between would move to a page that has been read, and be missed.
    """
    hours = reader.rows(_HOURS.format(table=table))
    if not hours:
        return Page([], None)
    as_of = hours[0]["last"]
    continued = _AS_OF_AND_KEY.fullmatch(before.key)
    if continued:
        as_of = int(continued[1])
        before = Cursor(before.moment, continued[2])
    for since in _window_starts(hours, min(before.moment, as_of)):
        page = reader.page(sql, before, PAGE_ROWS, since=since, as_of=as_of, **parameters)
        if page.older:
            last = page.rows[-1]
            return Page(page.rows, f"{last['moment']}~{as_of}~{last['key']}")
    return page


def _window_starts(hours: list[Row], end: int) -> Iterator[int]:
    """Times from which about each of `WINDOW_ROWS` rows lie before `end`, and then 0."""
    wanted = list(WINDOW_ROWS)
    counted = 0.0
    for hour in hours:
        rows_a_microsecond = hour["rows"] / (hour["last"] - hour["first"] + 1)
        counted += max(0, min(hour["last"], end) - hour["first"] + 1) * rows_a_microsecond
        while wanted and counted > wanted[0]:
            yield hour["first"] + int((counted - wanted.pop(0)) / rows_a_microsecond)
    yield 0
