"""Every command and page, over a server's HTTP interface, on more and longer ids than one parameter holds.

LONG_IDS=3000 runs it on thousands.
"""

import os
from urllib.parse import urlencode

import pytest

from evidence_ledger.client import ActionRefused
from evidence_ledger.schemas.limits import MAX_ID_LENGTH
from tests.support.crawling import crawl
from tests.support.events import attempt, claim, evidence, fact

COUNT = int(os.environ.get("LONG_IDS", "80"))
PAGE = "https://news.example/acme"
SAID = "Acme keeps its spare keys under the blue pot."


def long_id(kind, number):
    """2 KB in UTF-8."""
    return f"{kind}{number}'\\".ljust(MAX_ID_LENGTH, "𝄞")


def send_fleet(ledger, wide_run):
    """Many runs that rest on one page, and one run with many steps. Returns the id of the page's claim."""
    shared = claim(SAID, evidence(SAID, PAGE))
    for number in range(COUNT):
        ledger.emit(attempt(shared, run_id=long_id("run", number), step_id=long_id("step", 0)))
        own = fact("Acme", f"gauge {number}", str(number), url=PAGE)
        fed = [{"step_id": long_id("step", number - 1)}] if number else []
        ledger.emit(attempt(own, run_id=wide_run, step_id=long_id("step", number), inputs_from=fed))
        ledger.emit(attempt(run_id=long_id("run", number), step_id=long_id("step", 0), output="a conflict"))
    claim_id = ledger.submit(attempt(shared, run_id=wide_run, step_id="last"), timeout=600).claims[0].claim_id
    ledger.context([claim_id], run_id=wide_run)
    with pytest.raises(ActionRefused):
        ledger.prepare_action("open", {}, depends_on=[claim_id], complete=True, run_id=wide_run)
    return claim_id


@pytest.mark.long
def test_commands_and_pages_take_any_number_of_long_ids(served, commands_on, tenant):
    wide_run = long_id("wide", 0)
    with served.connect(tenant) as ledger:
        claim_id = send_fleet(ledger, wide_run)
    served.deployment.settle(600)
    run = commands_on(served.deployment)

    def lines(*arguments):
        return run.json(*arguments, "--tenant", tenant)

    assert sum(line["type"] == "run" for line in lines("impact", PAGE)) == COUNT + 1
    assert sum(line["type"] == "run" for line in lines("impact", claim_id)) == COUNT + 1
    assert len(lines("claims", "Acme")) >= COUNT
    assert len(lines("rejections", "--limit", COUNT)) == COUNT
    assert sum(line["type"] == "attempt" for line in lines("replay", wide_run)) == COUNT + 1
    assert lines("dossier", wide_run)
    assert lines("context", claim_id)
    lines("review")
    lines("replay", wide_run, "--check")

    starts = [f"/run?{urlencode({'id': wide_run})}", f"/claim?id={claim_id}"]
    assert len(crawl(served, tenant, *starts, of_each_kind=1)) > 10

    [erasure] = lines("erase", "--source", PAGE, "--yes")
    assert len(erasure["runs"]) == COUNT + 1
    left = served.rows("SELECT DISTINCT text FROM claims WHERE tenant = {tenant:String}", tenant=tenant)
    assert left == [{"text": "[erased]"}]
