"""`dossier` and `impact`."""

import shutil
from datetime import UTC, datetime

import pytest

from evidence_ledger.schemas import codec, topics
from tests.audit.stories import BLOG, NEWS, STOCK, dispute, reorder
from tests.support.events import attempt, claim, evidence, fact
from tests.support.sites import Clock

SLY = "# Look ![x](https://x.example/i.png) <script>document.title = 'run'</script> | *now*"


@pytest.fixture(scope="module")
def ids(module_folder):
    clock = Clock(datetime(2026, 3, 1, tzinfo=UTC).timestamp())
    with module_folder.open(clock=clock) as site:
        made = reorder(ledger := site.connect())
        clock.now = datetime(2026, 3, 9, tzinfo=UTC).timestamp()
        dispute(ledger)
        denial = evidence("It has no lift.", "https://b.example/", stance="refutes")
        refuted = claim("The tower has a lift.", evidence("The tower has a lift."), denial)
        sly = claim(SLY, evidence(SLY, "javascript:alert(1)"))
        site.connect("odd").submit(attempt(sly, refuted, claim("From memory.", {"kind": "recall"}), run_id="<b>"))
    return made


@pytest.fixture
def command(module_folder, ids):
    return module_folder.evidence


def test_each_claim_has_its_standing_now_and_the_passages_of_every_run(command):
    [dossier] = command.json("dossier", "buy")
    stock, chief = dossier["claims"]
    assert (stock["status"], stock["level"], stock["independent_sources"]) == ("current", "C", 2)
    assert [(quote["url"], quote["run_id"]) for quote in stock["evidence"]] == [(NEWS, "buy"), (BLOG, "later")]
    assert (stock["evidence"][0]["passage"], stock["evidence"][0]["published_at"]) == (STOCK, "2026-02-27T00:00:00Z")
    assert (chief["status"], chief["corroboration"]) == ("contested", "unverified — single source")
    assert [source["level"] for source in dossier["sources"]] == ["B", "C", "C"]


def test_competing_readings_stand_side_by_side_best_first(command):
    for run in ("buy", "later"):
        [block] = command.json("dossier", run)[0]["competing_readings"]
        assert [(side["level"], side["evidence"][0]["passage"]) for side in block["sides"]] == [
            ("B", "The chief of Acme is Ada Brook."),
            ("C", "The chief of Acme is Cy Dunn."),
        ]
    [odd] = command.json("dossier", "<b>", "--tenant", "odd")
    assert [quote["stance"] for quote in odd["competing_readings"][0]["sides"][0]["evidence"]] == [
        "supports",
        "refutes",
    ]
    assert odd["claims"][2]["status"] == "not_stored"


def test_a_baseline_adds_what_was_held_then_and_the_changes_since(command):
    baseline = command.json("dossier", "later", "--baseline", "2026-03-05")[0]["baseline"]
    assert [(each["status"], len(each["evidence"])) for each in baseline["held"]] == [("current", 1)] * 2
    assert {
        (change["text"], change["after"].split(",")[0], change["before"] is None) for change in baseline["changes"]
    } == {
        (STOCK, "current", False),
        ("The chief of Acme is Ada Brook.", "contested", False),
        ("The chief of Acme is Cy Dunn.", "contested", True),
    }


def test_markdown_has_the_passages_and_keeps_outside_text_as_text(command):
    text = command("dossier", "buy", "--baseline", "2026-03-05").stdout
    for expected in (
        f"> {STOCK}",
        f"<{NEWS}>",
        "2026-02-27",
        "unverified — single source",
        "## Competing",
        "## Changes",
    ):
        assert expected in text
    odd = command("dossier", "<b>", "--tenant", "odd").stdout
    assert r"> \# Look !\[x\](https://x.example/i.png) \<script\>" in odd
    assert "<javascript" not in odd


@pytest.mark.slow
def test_the_page_shows_outside_text_as_text(command):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("NO BROWSER, so the dossier's page is untested: install chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_content(command("dossier", "<b>", "--tenant", "odd", "--format", "html").stdout)
        assert page.title() == "Dossier of run <b>"
        assert page.locator("blockquote").first.inner_text() == SLY
        assert page.locator("script, img, a:not([href^='https://'])").count() == 0


def by_type(lines, kind, *names):
    return {tuple(each[name] for name in names) for each in lines if each["type"] == kind}


@pytest.mark.parametrize("name", [f"{NEWS}?utm_source=mail", "www.news.example"])
def test_all_that_rested_on_a_page_or_domain_is_listed(command, ids, name):
    found = command.json("impact", name)
    assert by_type(found, "claim", "claim_id", "how") == {(ids["stock"], "cited"), (ids["forecast"], "depends")}
    assert by_type(found, "skill", "skill_id", "status") == {(ids["skill"], "promoted")}
    assert by_type(found, "action", "plan_id", "status") == {(ids["plan"], "succeeded")}
    assert by_type(found, "step", "run_id", "step_id", "attempt", "how") == {
        ("buy", "research", 1, "cited"),
        ("buy", "order", 1, "input"),
        ("buy", "order", 2, "context"),
        ("plan", "research", 1, "made"),
        ("later", "research", 1, "made"),
        ("reader", "think", 1, "context"),
        ("skimmer", "research", 1, "read"),
    }


def test_a_claim_reaches_those_who_read_it_and_no_others(command, ids):
    assert by_type(command.json("impact", ids["forecast"]), "run", "run_id") == {("plan",), ("reader",)}
    assert "1 claim, 1 skill, 2 runs, 2 steps rested on this claim" in command("impact", ids["forecast"]).stdout
    assert "Nothing rested" in command("impact", ids["forecast"], "--tenant", "odd").stdout


def test_a_change_of_status_goes_to_the_public_topic(deployment, tenant):
    with deployment.connect(tenant) as ledger:
        first = ledger.submit(attempt(fact("Acme", "chief", "Ada Brook"))).claims[0].claim_id
        ledger.submit(attempt(fact("Acme", "chief", "Cy Dunn")))
        ledger.retract(first, reason="wrong firm")
        ledger.erase(claim=first)
    deployment.settle(sink=False)
    changes = [codec.decode(record.value) for record in deployment.records(topics.CHANGES)]
    statuses = [change.status for change in changes if (change.tenant, change.claim_id) == (tenant, first)]
    assert statuses == ["current", "contested", "retracted", "erased"]
