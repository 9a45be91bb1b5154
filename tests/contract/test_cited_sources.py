"""T11 and T12: which of a run's sources a citation means."""

import pytest

from tests.support.events import PRIMARY_URL, REVENUE, attempt, unique

FILING = {"url": PRIMARY_URL, "content": REVENUE, "label": "1", "published_at": "2026-02-20"}
WEATHER = {"url": "https://news.example/rain", "content": "It rained all week.", "label": "1"}


def answer(ledger, searches, output, policy="", **fields):
    """The verdict on a model's answer, after one search step for each source."""
    ledger.apply_policy(f"[claims]\nfrom_citations = true\n{policy}")
    run = unique("run-")
    for number, source in enumerate(searches):
        ledger.submit(attempt(run_id=run, step_id=f"search-{number}", sources=[source]))
    return ledger.submit(attempt(run_id=run, step_id="write", producer={"kind": "model"}, output=output, **fields))


@pytest.mark.parametrize(("inputs", "level"), [([], "B"), (["search-0"], "B"), (["search-1"], "C")])
def test_a_reused_label_means_the_search_that_fed_the_step_or_else_any(ledger, inputs, level):
    inputs_from = [{"step_id": step} for step in inputs]
    verdict = answer(ledger, [FILING, WEATHER], f"{REVENUE} [1]", inputs_from=inputs_from)
    assert verdict.claims[0].level == level


def test_a_work_may_be_cited_by_another_of_its_addresses(ledger):
    read = {"url": "https://www.youtube.com/watch?v=aB3_x-9QrsT", "content": REVENUE}
    [claim] = answer(ledger, [read], f"{REVENUE} (https://youtu.be/aB3_x-9QrsT)").claims
    assert (claim.evidence[0].stance, claim.evidence[0].url) == ("supports", read["url"])


@pytest.mark.parametrize("citation", ["[^1]", f"([filing]({PRIMARY_URL}))"])
def test_a_page_read_without_its_text_makes_neither_a_fact_nor_a_failure(ledger, citation):
    verdict = answer(ledger, [FILING | {"content": None}], f"{REVENUE} {citation}")
    [claim] = verdict.claims
    assert (verdict.verdict, claim.level, claim.decision) == ("flagged", "C", "store_claim")
    assert claim.flags == ["quote_unchecked"]


def test_policy_can_refuse_such_a_page(ledger):
    verdict = answer(ledger, [FILING | {"content": None}], f"{REVENUE} [1]", "require_checked_quote = true")
    assert verdict.reasons == ["no_evidence"]
