"""What replay reads in order to judge recorded attempts again."""

import heapq
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from evidence_ledger.checks.identity.ids import SUBJECT_DIGITS
from evidence_ledger.checks.stages.items import FOREVER, NEVER
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.sequences import ERA
from evidence_ledger.schemas.times import from_micros, to_micros
from evidence_ledger.sinks import records
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.queries.run_history import no_such_run
from evidence_ledger.sinks.records import IN_RUN, Asked, Step
from evidence_ledger.sinks.tables import ERASURE_KINDS, Row
from evidence_ledger.sinks.tenancy import scoped

_SHARED_SLOTS = f"""
SELECT tenant, groupUniqArray(substring(claim_id, 1, {SUBJECT_DIGITS})) AS subjects FROM change_log
WHERE slot != '' GROUP BY tenant, slot HAVING length(subjects) > 1
"""
_OLD_SUBJECTS = f"""
SELECT DISTINCT tenant, substring(claim_id, 1, {SUBJECT_DIGITS}) AS subject FROM change_log
WHERE recorded_at <= {{cut:DateTime64(6, 'UTC')}}
"""
_SUBJECTS = f"arrayMap(id -> substring(id, 1, {SUBJECT_DIGITS}), claims.claim_id)"
_RIVALS = f"arrayMap(id -> substring(id, 1, {SUBJECT_DIGITS}), arrayFlatten(claims.rivals))"
_OF_RUN = f"SELECT arrayJoin(arrayConcat({_SUBJECTS}, {_RIVALS})) FROM verdict_log WHERE {IN_RUN}"
_MET_BY_RUN = f"""
SELECT arrayJoin(subjects) FROM ({_SHARED_SLOTS}) ARRAY JOIN subjects AS one WHERE one IN ({_OF_RUN})
"""
# A verdict depends on its own run, on claims that its own can meet, and on what the runs behind those had read.
_RELATED = f"""
(run_id = {{run:String}} OR run_id IN (
    SELECT run_id FROM verdict_log ARRAY JOIN {_SUBJECTS} AS subject
    WHERE (subject IN ({_OF_RUN}) OR subject IN ({_MET_BY_RUN}))
))
"""
_CHANGE_VERDICTS = """(kind IN ('retract', 'resolve', 'scores') OR kind = 'report' AND request_id IN (
    SELECT request_id FROM request_log WHERE kind = 'report' AND result = 'reinstated'
))"""
_IN_TIME = "toUnixTimestamp64Micro(received_at) BETWEEN {since:Int64} AND {until:Int64}"
_LAST_ANSWER = "SELECT toUnixTimestamp64Micro(maxOrNull(recorded_at)) AS last FROM verdict_log WHERE {where}"
_PREDECESSORS = f"""
SELECT partition, sequence % {ERA} + 1 AS next, chain FROM verdict_log
WHERE (partition, next) IN (SELECT partition, sequence % {ERA} FROM verdict_log WHERE {{where}})
ORDER BY partition, next
"""


class Scope(NamedTuple):
    """Which verdicts are to be judged again. What is None selects all."""

    tenant: str | None = None
    run: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    """Excluded."""

    def holds(self, step: Step) -> bool:
        in_time = (self.since is None or self.since <= step.time) and (self.until is None or step.time < self.until)
        return in_time and self.run in (None, step.identity[1])


class ReplayLog:
    """The recorded events and verdicts that one scope needs."""

    def __init__(self, database: Database, scope: Scope) -> None:
        self._all_tenants = database
        self._database = scoped(database, scope.tenant)
        self._scope = scope
        self._given = {
            "run": scope.run or "",
            "since": to_micros(scope.since) if scope.since else NEVER,
            "until": to_micros(scope.until) - 1 if scope.until else FOREVER,
        }
        self._in_scope = _IN_TIME
        if scope.run:
            self._in_scope += f" AND {IN_RUN}"

    def events(self, *, every_run: bool) -> Iterator[Step | Asked]:
        """Up to the last verdict in scope, not the last attempt: a later one may have won the race for a claim.

        For one run they are those of the runs that bear on it, unless `every_run` is set.
        """
        scope = self._scope
        last = self._database.rows(_LAST_ANSWER.format(where=self._in_scope), self._given)[0]["last"]
        if last is None:
            if scope.run and not (scope.since or scope.until):
                raise no_such_run(scope.tenant or "", scope.run)
            return iter(())
        where = "{arrival} <= fromUnixTimestamp64Micro({last:Int64})"
        if scope.run and not every_run:
            where += f" AND {_RELATED}"
        steps = records.steps(self._database, where, self._given | {"last": last})
        requests = records.requests(self._database, _CHANGE_VERDICTS)
        events: Iterator[Step | Asked] = heapq.merge(steps, requests, key=lambda event: event.time)
        return (event for event in events if event.time <= from_micros(last))

    def scored_questions(self) -> set[tuple[str, str]]:
        """The tenant and id of each question of WEIGH, or on a reply's statements, that the judge answered."""
        sql = (
            "SELECT tenant, target FROM request_log WHERE kind = 'scores' AND (notEmpty(claims) OR arrayExists("
            "score -> JSONExtractString(score, 'about', 'claim_id') = '',"
            " JSONExtractArrayRaw(ifNull(text, ''), 'scores')))"
        )
        return {(row["tenant"], row["target"]) for row in self._database.rows(sql)}

    def verdicts(self) -> Iterator[Row]:
        """Those in scope, by partition."""
        return records.read(self._database, topics.VERDICTS.name, self._in_scope, self._given, order="partition")

    def chain_links(self) -> Iterator[dict[str, Any]]:
        """The hashes that come before at least the verdicts in scope. A chain runs through all tenants."""
        sql = _PREDECESSORS.format(where=self._in_scope)
        return map(msgspec.json.decode, self._all_tenants.json_lines(sql, self._given))


def erasures(database: Database) -> list[dict[str, Any]]:
    return database.rows(f"SELECT tenant, kind, target FROM request_log WHERE kind IN ({ERASURE_KINDS})")


def shared_slots(database: Database) -> list[dict[str, Any]]:
    """Where claims meet although their ids name different subjects."""
    return database.rows(_SHARED_SLOTS)


def subjects_changed_by(database: Database, time: datetime) -> list[dict[str, Any]]:
    return database.rows(_OLD_SUBJECTS, {"cut": time})
