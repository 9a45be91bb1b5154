"""Which runs the list shows, in which order, and how little it reads to find them."""

import random

import pytest

from evidence_ledger.app.console.query_string import QueryString
from evidence_ledger.sinks.console import latest, reader, run_list
from evidence_ledger.sinks.console.reader import PAGE_ROWS, Reader
from evidence_ledger.sinks.tenancy import TenantDatabase
from tests.support.events import attempt, claim
from tests.support.sites import InProcess
from tests.support.turns import HISTORY, HONEST, INVENTED

OLD_RUNS = """
INSERT INTO verdict_log (tenant, run_id, step_id, verdict, recorded_at)
SELECT {tenant:String}, hex(intHash64(intDiv(number, 10))), toString(number), 'passed', 1700000000 + intDiv(number, 2)
FROM numbers(200000)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with InProcess(tmp_path_factory.mktemp("runs")) as opened:
        yield opened


@pytest.fixture
def ledger(site, tenant):
    return site.connect(tenant)


@pytest.fixture
def listed(site, tenant):
    def listed(before=None, search="", verdict="", reason=""):
        cursor = QueryString({"before": before or ""}).before()
        with site.engine.database() as database:
            own = Reader(TenantDatabase(database, tenant))
            return run_list.runs(own, cursor, search=search, verdict=verdict, reason=reason)["page"]

    return listed


def keys(page):
    return [row["key"] for row in page.rows]


@pytest.mark.parametrize("window_rows", [(10, 70, 200), latest.WINDOW_ROWS])
def test_paging_meets_each_run_once_while_runs_go_on(ledger, listed, monkeypatch, window_rows):
    monkeypatch.setattr(latest, "WINDOW_ROWS", window_rows)
    dice = random.Random(1)
    sent = [f"run~{dice.randrange(140)}" for _ in range(400)]
    for number, run in enumerate(sent):
        ledger.emit(attempt(run_id=run, step_id=f"s{number}"))
    ledger.flush()
    latest_first = list(dict.fromkeys(reversed(sent)))
    page = listed()
    met = keys(page)
    while page.older:
        moved = latest_first[len(met) + 1]
        ledger.submit(attempt(run_id=moved, step_id="later"))
        page = listed(page.older)
        met += keys(page)
    assert met == latest_first
    assert keys(listed())[0] == moved


def test_one_attempt_must_match_the_search_and_the_filters(ledger, listed):
    def tool(run, name, status):
        ledger.submit(attempt(run_id=run, step_id=name[::-1], producer={"kind": "tool", "name": name}, status=status))

    tool("rates-broke", "fx_quote", "failed")
    tool("other-broke", "fx_quote", "succeeded")
    tool("other-broke", "convert", "failed")
    assert keys(listed(search="FX_quote")) == ["other-broke", "rates-broke"]
    assert keys(listed(search="fx_quote", verdict="failed")) == ["rates-broke"]
    assert keys(listed(search="convert", reason="attempt_failed")) == ["other-broke"]


def test_a_reason_of_a_piece_of_evidence_finds_its_run(ledger, listed):
    url = "https://news.example/acme"
    pieces = {
        "passage_not_found": {"url": url, "passage": "Acme grew a lot.", "content": "Rain fell on Monday."},
        "recall": {"kind": "recall", "passage": "Acme grew a lot."},
        "no_source": {"passage": "Acme grew a lot."},
        "no_passage": {"url": url},
    }
    for reason, piece in pieces.items():
        ledger.submit(attempt(claim("Acme grew a lot.", piece), run_id=reason))
    assert {reason: keys(listed(reason=reason)) for reason in pieces} == {reason: [reason] for reason in pieces}


def test_a_span_name_or_a_value_in_any_spelling_finds_its_run(ledger, listed):
    ledger.submit(attempt(run_id="a", metadata={"name": "Look up Parcel"}))
    ledger.submit(attempt(run_id="b", producer={"kind": "model"}, input=HISTORY, output=HONEST["content"]))
    ledger.submit(attempt(run_id="c", producer={"kind": "model"}, input=HISTORY, output=INVENTED["content"]))
    found = {words: keys(listed(search=words)) for words in ("up parcel", "px-409", "18.450", "$23.10", "postage")}
    assert found == {"up parcel": ["a"], "px-409": ["c", "b"], "18.450": ["b"], "$23.10": ["c"], "postage": []}


def test_a_page_reads_only_a_part_of_a_large_tenant(site, tenant, listed, monkeypatch):
    with site.engine.database() as database:
        database.command(OLD_RUNS, {"tenant": tenant})
    monkeypatch.setitem(reader._TIME_LIMIT, "max_rows_to_read", 100_000)
    page = listed(listed(verdict="passed").older, verdict="passed")
    assert [row["attempts"] for row in page.rows] == [10] * PAGE_ROWS
