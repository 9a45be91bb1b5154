"""The pages about claims say what the command and the gate say, and cut nothing silently."""

import json
import random
import re

import pytest

from evidence_ledger.sinks.console import claims, passages
from evidence_ledger.sinks.queries.claim_status import claims_now
from tests.console.pages import every_page, text
from tests.support.events import REVENUE, attempt, claim, evidence, fact
from tests.support.gate import check, stored
from tests.support.generated_memory import fill


def listed(html, filters="", **query):
    """What the list of claims says of each one's status, by id."""
    found = {}
    for page in every_page(html, f"/claims{filters}", **query):
        rows = re.findall(r'(?s)claim\?id=(\w+)">.*?<td>(.*?)</td>', page)
        found |= {claim_id: text(status) for claim_id, status in rows}
    return found


@pytest.mark.slow
def test_pages_the_command_and_the_gate_agree_on_a_generated_ledger(console, ledger, html, command):
    claim_ids = fill(ledger, random.Random(1), 120)
    gate = ledger.context(claim_ids).details
    with console.target.tenant_database(ledger.tenant) as database:
        held = claims_now(database, claim_ids)
    assert len({each["withheld"] for each in held.values()}) > 6
    for claim_id, each in held.items():
        assert (each["withheld"], each["because_of"]) == (gate[claim_id].withheld, gate[claim_id].because_of)

    on_pages = listed(html)
    assert on_pages.keys() == held.keys()
    for claim_id, shown in on_pages.items():
        assert (shown in ("current", "contested still used")) == (gate[claim_id].withheld is None)
    printed = [json.loads(line) for line in command("claims", "Acme", "--all", "--json").stdout.splitlines()]
    assert printed
    for each in printed:
        assert each["withheld"] == gate[each["claim_id"]].withheld
        assert on_pages[each["claim_id"]].startswith((each["status"], "withheld"))
    in_disputes = set(re.findall(r"claim\?id=(\w+)", html("/contradictions")))
    assert in_disputes == {claim_id for claim_id, shown in on_pages.items() if shown.startswith("contested")}


def test_dated_claims_have_today_s_status(ledger, html, command):
    made = attempt(fact("Acme", "price", "$12", valid_from="2020-01-01"), run_id="today")
    today = ledger.submit(made).claims[0].claim_id
    future = stored(ledger, value="$99", valid_from="2099-01-01")
    assert listed(html) == {today: "current", future: "not yet valid"}
    assert listed(html, "?status=current").keys() == {today}
    assert "current" in text(html("/claim", id=today, ask=1, at="now", known="Now").partition("<output")[2])
    assert '"status":"current"' in command("impact", today, "--json").stdout
    check(ledger, today, "changed")
    assert "**current**, withheld as `source_changed`" in command("dossier", "today").stdout


def test_a_withheld_claim_says_why_and_so_do_those_that_rest_on_it(ledger, html):
    price = stored(ledger)
    total = stored(ledger, "Order", "$120", "total", depends_on=[price])
    check(ledger, price, "changed")
    assert listed(html) == {price: "withheld source changed", total: "withheld source changed, through a dependency"}
    assert "Source changed probe: GET /price" in text(html("/claim", id=price))


def test_disputes_of_past_years_are_not_open_and_have_a_dated_card_each(ledger, html):
    standing = stored(ledger, value="$10")
    for year in (2020, 2022):
        for price in ("$12", "$14"):
            stored(ledger, value=price, level="C", valid_from=f"{year}-01-01", valid_to=f"{year + 1}-01-01")
    assert listed(html)[standing] == "current"
    assert "No open contradictions" in html("/contradictions")
    headings = [text(each) for each in re.findall(r"(?s)<h2>(.*?)</h2>", html("/contradictions", when="other"))]
    assert headings == [f"Acme › price from {year}-01-01 until {year + 1}-01-01" for year in (2022, 2020)]


def test_many_supporting_passages_do_not_hide_the_one_that_refutes(ledger, html, command):
    pieces = [evidence(url=f"https://site{number}.example/") for number in range(45)]
    denial = evidence("Acme denies the figure.", "https://z.example/", stance="refutes")
    [judged] = ledger.submit(attempt(claim(REVENUE, *pieces, denial, subject="Acme"))).claims
    for shown in (html("/contradictions"), html("/claim", id=judged.claim_id), command("claims", "Acme").stdout):
        assert "Acme denies the figure." in shown
    assert "All 45 passages" in html("/contradictions")


def test_history_tells_a_claim_s_own_retraction_from_its_rival_s(ledger, html):
    winner = stored(ledger)
    loser = stored(ledger, value="$14")
    ledger.retract(loser, reason="misread", by="kim")
    assert "Retracted by kim: misread" in text(html("/claim", id=loser))
    shown = text(html("/claim", id=winner))
    assert "Another value was retracted by kim: misread" in shown
    assert "Retracted" not in shown


def test_search_takes_words_in_any_order_and_subjects_as_the_command_does(ledger, html):
    revenue = stored(ledger, "Acme", "$4 billion", "Q3 revenue")
    price = stored(ledger, "SKU 7")
    other = ledger.submit(attempt(fact("Ærø", "ferries", "3") | {"subject": "Øen_Ærø"})).claims[0].claim_id
    for words, found in (("Acme revenue", revenue), ("sku-7", price), ("øen ærø", other), (price[:20], price)):
        assert listed(html, q=words).keys() == {found}, words
    assert "Nothing matches" in html("/claims", q="Acme price")


def test_long_lists_of_a_claim_are_paged_to_their_end(ledger, html, monkeypatch):
    monkeypatch.setattr(passages, "PASSAGES_A_PAGE", 2)
    monkeypatch.setattr(claims, "HISTORY_ROWS", 2)
    for number in range(3):
        made = fact("Acme", "price", "$12", level="C", url=f"https://site{number}.example/")
        made["depends_on"] = [f"never-made-{each:02}" for each in range(31)]
        claim_id = ledger.submit(attempt(made, run_id=f"run{number}")).claims[0].claim_id
    first = text(html("/claim", id=claim_id))
    last = text(html("/claim", id=claim_id, supporting=2, history=2, rests_on=2))
    for notice in ("Passages 1 to 2 of 3", "Changes 1 to 2 of 3", "Dependencies 1 to 30 of 31"):
        assert notice in first
    for rest in ("site2.example", "never-made-30"):
        assert (rest in first, rest in last) == (False, True)
    assert "run0" in last.partition("History")[2].partition("What relied")[0]
