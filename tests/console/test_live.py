"""Pages that refresh themselves."""

import re
import socket

import pytest
from playwright.sync_api import expect

from evidence_ledger.app.local.child import LOOPBACK
from tests.support.deployment import Deployment
from tests.support.events import attempt
from tests.support.served import Served


@pytest.fixture(scope="module")
def broken(kafka, clickhouse, tmp_path_factory):
    """No worker runs, and ClickHouse is frozen: its port takes connections and says nothing."""
    with (
        socket.create_server((LOOPBACK, 0)) as frozen,
        Deployment(tmp_path_factory.mktemp("broken"), kafka, clickhouse) as deployment,
        Served(deployment, EVIDENCE_CLICKHOUSE=f"http://{LOOPBACK}:{frozen.getsockname()[1]}") as served,
    ):
        yield served


@pytest.mark.long
def test_lag_rises_on_an_open_page_while_workers_and_clickhouse_are_away(broken, page, visit):
    visit(broken, "default")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url.rpartition("/")[2]))
    classify = page.locator("[data-stage=classify]")
    expect(page.get_by_role("heading", name="ClickHouse does not answer")).to_be_visible()
    expect(classify).to_contain_text("0 waiting")
    with broken.connect() as ledger:
        for _ in range(7):
            ledger.emit(attempt())
    expect(classify).to_contain_text("7 waiting")
    expect(classify.locator(".badge")).to_have_text("stopped")
    assert broken.call("GET", "/runs", broken.token("default")).status == 503
    assert {"pipeline"} <= set(fetched) <= {"pipeline", "counts"}
    broken.server.kill()
    expect(page.locator("#flow-age")).to_contain_text("What you see may be old")


def test_a_click_does_not_stop_the_refreshing_and_a_selection_says_that_it_does(console, ledger, tenant, page, visit):
    def count_another():
        ledger.submit(attempt())
        page.clock.fast_forward(15_000)

    ledger.submit(attempt())
    page.clock.install()
    visit(console, tenant)
    counts = page.locator("#verdicts")
    counts.get_by_text("As a table").click()
    count_another()
    expect(counts).to_contain_text("2 attempts")
    expect(counts.locator("details[open] > summary")).to_be_focused()
    counts.get_by_text("2 attempts").select_text()
    count_another()
    expect(page.locator("#verdicts-age")).to_contain_text(re.compile(r"Updated \d\d s ago. Paused while text is"))
    expect(counts).to_contain_class("old")
    page.evaluate("getSelection().empty()")
    count_another()
    expect(counts).to_contain_text("4 attempts")
    expect(counts).not_to_contain_class("old")
