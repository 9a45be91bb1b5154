"""A query with no filter of its own sees one tenant. On chDB in process, and over HTTP."""

import json
from contextlib import nullcontext

import pytest

from evidence_ledger.sinks.tenancy import TenantDatabase
from tests.support.events import attempt, claim, unique

NOW = "'2200-01-01'"
QUERIES = (
    "SELECT tenant FROM attempt_log",
    "SELECT tenant FROM verdict_log AS aliased FINAL",
    "SELECT tenant FROM evidence",
    "SELECT tenant FROM requests",
    f"SELECT tenant FROM memory_at(subject = '', at = {NOW}, known_at = {NOW})",
    "SELECT tenant FROM change_log UNION ALL SELECT tenant FROM outcome_log",
    "SELECT other.tenant AS tenant FROM attempt_log CROSS JOIN verdict_log AS other",
    "SELECT arrayJoin((SELECT groupArray(tenant) FROM request_log)) AS tenant",
    "SELECT arrayJoin({both:Array(String)}) AS name WHERE name IN (SELECT tenant FROM verdicts)",
)


@pytest.fixture(scope="module", params=["in_process", "deployment"])
def two_tenants(request):
    """The database, and the names of two tenants with the same rows. The first is hard to quote."""
    site = request.getfixturevalue(request.param)
    names = [f"{unique()}'\\ %s {{x:String}} é", unique()]
    for name in names:
        with site.connect(name) as ledger:
            ledger.context([ledger.submit(attempt(claim())).claims[0].claim_id])
    site.rows("SELECT 1")  # waits for the sink
    with site.engine.database() if hasattr(site, "engine") else nullcontext(site.database) as database:
        yield database, names


def values(rows):
    return {value for row in rows for value in row.values()}


@pytest.mark.parametrize("sql", QUERIES)
def test_a_query_without_a_filter_sees_one_tenant(two_tenants, sql):
    database, names = two_tenants
    own = TenantDatabase(database, names[0])
    assert values(own.rows(sql, {"both": names})) == {names[0]}
    assert values(map(json.loads, own.json_lines(sql, {"both": names}))) == {names[0]}
    assert values(database.rows(sql, {"both": names})) >= set(names)


def test_shared_rows_are_seen_only_when_asked_for(two_tenants):
    database, names = two_tenants
    wider = TenantDatabase(database, names[0]).including(names[1])
    assert values(wider.rows("SELECT tenant FROM attempt_log")) == set(names)


@pytest.mark.parametrize("source", ["attempt_log", "verdicts", "evidence", "claim_changes"])
def test_the_filter_uses_the_primary_key(two_tenants, source):
    database, _ = two_tenants
    estimate = f"EXPLAIN ESTIMATE SELECT run_id FROM {source}"
    assert sum(row["marks"] for row in database.rows(estimate)) > 0
    before_all_others = TenantDatabase(database, "\x01")
    assert sum(row["marks"] for row in before_all_others.rows(estimate)) == 0
