"""Which table each hash-chained topic is copied to, and what a row of it holds."""

from typing import Any, NamedTuple

from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import Admission, ClaimChange, Ledgered, Outcome, Rejection, Verdict
from evidence_ledger.schemas.commands import KINDS, Erase
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.requests import Request


class Table(NamedTuple):
    """Where one topic is kept, and the records that make up its rows."""

    name: str
    record: type[Ledgered]
    event: type[Attempt] | type[Request] | None = None
    """Behind an admission, the event's fields follow in the same row."""


TABLES = {
    topics.ADMITTED.name: Table("attempt_log", Admission, Attempt),
    topics.REQUESTS.name: Table("request_log", Admission, Request),
    topics.REJECTIONS.name: Table("rejection_log", Rejection),
    topics.CHANGES.name: Table("change_log", ClaimChange),
    topics.VERDICTS.name: Table("verdict_log", Verdict),
    topics.OUTCOMES.name: Table("outcome_log", Outcome),
}
"""By the topic's name, without its prefix."""


EXPIRING = (topics.ADMITTED.name, topics.VERDICTS.name, topics.REJECTIONS.name)
"""The streams that retention applies to. Memory, requests and outcomes stay."""

ERASURE_KINDS = ", ".join(f"'{name}'" for name, kind in KINDS.items() if issubclass(kind.command, Erase))
"""SQL: the kinds of request that erase, as the members of an `IN`."""


class Row(NamedTuple):
    """One stored version of a record."""

    record: Any
    """Of its table's `record` type."""
    event: Any = None
    erased: int = 0
    """How many erasures have rewritten it."""
