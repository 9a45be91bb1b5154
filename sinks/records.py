"""Rows back into the records that they were made from, in bounded memory.

A `where` is SQL of ours; outside text comes only through its parameters.
"""

import heapq
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import msgspec

from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import Admission, ClaimVerdict, Outcome, Verdict
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt, Claim, Evidence
from evidence_ledger.schemas.requests import Request
from evidence_ledger.sinks.database import Parameters
from evidence_ledger.sinks.exact_times import AS_NUMBERS, with_iso_times
from evidence_ledger.sinks.tables import TABLES, Row
from evidence_ledger.sinks.tenancy import Readable

ERASED = "[erased]"
"""What stands in place of erased text."""
IN_RUN = "run_id = {run:String}"
IN_ATTEMPT = IN_RUN + " AND step_id = {step:String} AND attempt = {attempt:UInt32}"
_NAMES_IN_A_QUERY = 200
_ABSENT_RECORD = re.compile(rb'":\{(?:"\w+":(?:null|\[\]),?)+\}')
"""A field that is a tuple of nulls and empty arrays. Outside text cannot look like one, as its quotes are escaped."""


class _Version(msgspec.Struct):
    erased: int


class Step(NamedTuple):
    """An attempt with its verdict. One of the two is missing while it is under way, or as it expires."""

    time: datetime
    admitted: Row | None
    judged: Row | None

    @property
    def attempt(self) -> Attempt | None:
        return self.admitted.event if self.admitted else None

    @property
    def verdict(self) -> Verdict | None:
        return self.judged.record if self.judged else None

    @property
    def identity(self) -> tuple[str, str, str, int]:
        known = self.attempt or self.verdict
        assert known is not None
        return known.tenant, known.run_id, known.step_id, known.attempt

    @property
    def own_time(self) -> datetime:
        """By its producer's clock, where it gives one. It stands in for a missing date of reading (T8)."""
        return (self.attempt and (self.attempt.finished_at or self.attempt.started_at)) or self.time

    @property
    def erased(self) -> bool:
        return any(row.erased for row in (self.admitted, self.judged) if row)

    @property
    def claims_said(self) -> list[Claim]:
        """One for each claim of the verdict, as the attempt put it or as it was taken from its prose."""
        if self.attempt and self.attempt.claims:
            return self.attempt.claims
        if self.verdict is None:
            return []
        return [derived_claim(judged) for judged in self.verdict.claims]


def derived_claim(judged: ClaimVerdict) -> Claim:
    """A claim that was taken from cited prose (T11), whose words only the verdict holds."""
    return Claim(text=judged.text or ERASED, evidence=[Evidence(url=e.url, passage=e.passage) for e in judged.evidence])


class Asked(NamedTuple):
    """A request with its outcome, if it has one yet."""

    time: datetime
    request: Request
    outcome: Outcome | None
    erased: bool


def lines(database: Readable, stream: str, clauses: str, parameters: Parameters = None) -> Iterator[bytes]:
    """Whole rows, for `decode`. `clauses` follow the table's name."""
    columns = "*"
    if stream == topics.REJECTIONS.name:
        columns = "* REPLACE (base64Encode(original) AS original)"
    return database.json_lines(f"SELECT {columns} FROM {TABLES[stream].name} {clauses}", parameters, AS_NUMBERS)


def decode(stream: str, line: bytes) -> Row:
    """Raises ValueError for a row that the pipeline cannot have written."""
    table = TABLES[stream]
    line, absent = _ABSENT_RECORD.subn(b'":null', line)
    if absent:  # one absent record may have been the last member of another
        return decode(stream, line)
    line = with_iso_times(line)
    event = msgspec.json.decode(line, type=table.event) if table.event else None
    return Row(msgspec.json.decode(line, type=table.record), event, msgspec.json.decode(line, type=_Version).erased)


def read(
    database: Readable, stream: str, where: str, parameters: Parameters = None, order: str = "recorded_at"
) -> Iterator[Row]:
    """The latest version of each row. FINAL would read every column of every part to find a few rows."""
    clauses = f"WHERE {where} ORDER BY {order}, partition, sequence, erased DESC"
    last = None
    for line in lines(database, stream, clauses, parameters):
        try:
            row = decode(stream, line)
        except ValueError as error:
            mend = "`evidence integrity check` will name it"
            raise LedgerError(f"a row of {TABLES[stream].name} is damaged ({error}); {mend}") from None
        place = (row.record.partition, row.record.sequence)
        if place != last:
            last = place
            yield row


def steps(database: Readable, where: str, parameters: Parameters = None) -> Iterator[Step]:
    """In the order of their arrival. `where` may use the columns of an attempt's identity, and `{arrival}`."""
    attempts = read(database, topics.ADMITTED.name, where.replace("{arrival}", "recorded_at"), parameters)
    verdicts = read(
        database, topics.VERDICTS.name, where.replace("{arrival}", "received_at"), parameters, "received_at"
    )
    for (time, _), together in groupby(heapq.merge(attempts, verdicts, key=_arrival), _arrival):
        rows = {type(row.record): row for row in together}
        yield Step(time, rows.get(Admission), rows.get(Verdict))


def _arrival(row: Row) -> tuple[datetime, int]:
    """Log time rises strictly within a partition, so this names one attempt."""
    return (row.record.recorded_at if row.event else row.record.received_at), row.record.partition


def requests(database: Readable, where: str, parameters: Parameters = None) -> Iterator[Asked]:
    """In the order of their arrival. `where` may use tenant, kind, run_id and request_id."""
    outcomes = read(database, topics.OUTCOMES.name, where, parameters)
    early: dict[tuple[str, str], Outcome] = {}
    for admission, request, erased in read(database, topics.REQUESTS.name, where, parameters):
        key = (request.tenant, request.request_id)
        while key not in early and (row := next(outcomes, None)):
            early[row.record.tenant, row.record.request_id] = row.record
        yield Asked(admission.recorded_at, request, early.pop(key, None), erased > 0)


def in_batches(names: Iterable[str]) -> Iterator[list[str]]:
    """A few at a time, which bounds the size of one query and of its result."""
    ordered = sorted(names)
    return (ordered[start : start + _NAMES_IN_A_QUERY] for start in range(0, len(ordered), _NAMES_IN_A_QUERY))
