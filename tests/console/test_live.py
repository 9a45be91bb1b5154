"""The overview in front of a deployment, through real Kafka."""

import pytest
from playwright.sync_api import expect

from evidence_ledger.app.local.child import LOOPBACK, free_port
from tests.support.deployment import Deployment
from tests.support.events import attempt
from tests.support.served import Served


@pytest.fixture(scope="module")
def broken(kafka, clickhouse, tmp_path_factory):
    """No worker runs, and the server looks for ClickHouse where there is none."""
    with (
        Deployment(tmp_path_factory.mktemp("broken"), kafka, clickhouse) as deployment,
        Served(deployment, EVIDENCE_CLICKHOUSE=f"http://{LOOPBACK}:{free_port()}") as served,
    ):
        yield served


def test_lag_rises_on_an_open_page_while_workers_and_clickhouse_are_away(broken, page, visit):
    visit(broken, "default")
    classify = page.locator("[data-stage=classify]")
    expect(page.get_by_role("heading", name="ClickHouse does not answer")).to_be_visible()
    expect(classify).to_contain_text("0 waiting")
    with broken.connect() as ledger:
        for _ in range(7):
            ledger.emit(attempt())
    expect(classify).to_contain_text("7 waiting")
    expect(classify.locator(".badge")).to_have_text("stopped")
    assert broken.call("GET", "/runs", broken.token("default")).status == 503
    broken.server.kill()
    expect(page.locator("#flow-age")).to_contain_text("What you see may be old")
