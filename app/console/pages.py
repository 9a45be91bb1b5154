"""From a page's address to the values of its template, which has the function's name."""

from collections.abc import Callable

from evidence_ledger.app.console.charts import round_up
from evidence_ledger.app.console.query_string import QueryString
from evidence_ledger.app.console.review import queue
from evidence_ledger.app.rejection_text import fault_of, readable
from evidence_ledger.app.web.problems import Problem
from evidence_ledger.schemas.findings import FINDING_REASONS
from evidence_ledger.sinks.console import actions as action_queries
from evidence_ledger.sinks.console import attempts as attempt_queries
from evidence_ledger.sinks.console import claims as claim_queries
from evidence_ledger.sinks.console import contradictions as contradiction_queries
from evidence_ledger.sinks.console import instructions as instruction_queries
from evidence_ledger.sinks.console import overview as overview_queries
from evidence_ledger.sinks.console import rejections as rejection_queries
from evidence_ledger.sinks.console import run_list
from evidence_ledger.sinks.console import runs as run_queries
from evidence_ledger.sinks.console import trends as trend_queries
from evidence_ledger.sinks.console.overview import PERIODS
from evidence_ledger.sinks.console.reader import Reader, Row
from evidence_ledger.sinks.queries.claim_status import STATUSES, claims_at
from evidence_ledger.sinks.queries.rejections import Selection
from evidence_ledger.sinks.queries.reviews import CONTRADICTION
from evidence_ledger.sinks.queries.run_outline import Ref

Page = Callable[[Reader, QueryString], Row]


def overview(reader: Reader, query: QueryString) -> Row:
    period = query.text("period") or overview_queries.shortest_period_with_verdicts(reader)
    if period not in PERIODS:
        raise Problem(400, f"period must be one of {', '.join(PERIODS)}")
    values = overview_queries.overview(reader, period)
    highest = max(bar["counts"].total() for bar in values["bars"])
    return values | {"top": round_up(highest)}


def runs(reader: Reader, query: QueryString) -> Row:
    return run_list.runs(
        reader,
        query.before(),
        search=query.search(),
        verdict=query.text("verdict"),
        reason=query.text("reason"),
    )


def run(reader: Reader, query: QueryString) -> Row:
    return run_queries.run(
        reader,
        query.text("id"),
        page=query.number("page"),
        causes_page=query.number("causes"),
        actions_page=query.number("actions"),
    )


def attempt(reader: Reader, query: QueryString) -> Row:
    return attempt_queries.attempt(
        reader,
        query.text("run"),
        Ref(query.text("step"), query.number("attempt")),
        claims_page=query.number("claims"),
        sources_page=query.number("sources"),
    )


def claims(reader: Reader, query: QueryString) -> Row:
    status = query.choice("status", STATUSES)
    return claim_queries.claims(reader, query.before(), search=query.search(), status=status)


def claim(reader: Reader, query: QueryString) -> Row:
    claim_id = query.text("id")
    values = claim_queries.claim(reader, claim_id, query.number)
    values["then"] = None
    if query.text("ask"):
        at = query.time("at", "The world time")
        known_at = query.time("known", "The time of knowing")
        values["then"] = values["claim"]
        if at or known_at:
            values["then"] = claims_at(reader.database, [claim_id], at, known_at).get(claim_id, {})
    return values


def contradictions(reader: Reader, query: QueryString) -> Row:
    other_times = bool(query.choice("when", ["other"]))
    return contradiction_queries.contradictions(reader, query.before(), other_times=other_times)


def review(reader: Reader, query: QueryString) -> Row:
    reason = query.choice("reason", [CONTRADICTION, *FINDING_REASONS])
    return queue(reader, query.before(), reason=reason, marked=bool(query.text("marked")))


def trends(reader: Reader, query: QueryString) -> Row:
    return trend_queries.trends(
        reader,
        query.choice("by", trend_queries.DIMENSIONS, "agent"),
        query.choice("period", trend_queries.DAYS, "30d"),
        search=query.search(),
        page=query.number("page"),
    )


def instructions(reader: Reader, query: QueryString) -> Row:
    return instruction_queries.instructions(reader, query.before())


def instruction(reader: Reader, query: QueryString) -> Row:
    return instruction_queries.instruction(
        reader, query.text("id"), wordings_page=query.number("wordings"), sightings_page=query.number("page")
    )


def actions(reader: Reader, query: QueryString) -> Row:
    return action_queries.refused(reader, query.before())


def action(reader: Reader, query: QueryString) -> Row:
    return action_queries.action(reader, query.text("id"), query.number("page"))


def rejections(reader: Reader, query: QueryString) -> Row:
    selection = Selection(
        code=query.text("code") or None,
        run=query.text("run") or None,
        since=query.time("since", "The start") if query.text("since") else None,
    )
    return rejection_queries.rejections(reader, query.before(), selection, query.search()) | {"selection": selection}


def rejection(reader: Reader, query: QueryString) -> Row:
    values = rejection_queries.rejection(reader, query.text("id"))
    return values | {"text": readable(values["rejection"]), "fault": fault_of(values["rejection"])}


AT_THEIR_NAMES: tuple[Page, ...] = (
    runs,
    run,
    attempt,
    claims,
    claim,
    contradictions,
    review,
    trends,
    instructions,
    instruction,
    actions,
    action,
    rejections,
    rejection,
)
"""Each is served at the path of its name."""
