"""X6, and settling a contradiction, on every engine."""

import pytest

from evidence_ledger.client import Refused, Rejected
from tests.support.events import attempt, evidence, fact
from tests.support.gate import check, planned, refusal_to_run, stored, view, why_not


@pytest.mark.parametrize(
    "weak", [{"kind": "recall"}, evidence("Rain is expected on Tuesday.")], ids=["D", "unsupported"]
)
def test_a_claim_without_support_contests_nothing_but_learns_what_it_differs_from(ledger, weak):
    held = stored(ledger)
    [verdict] = ledger.submit(attempt(fact("Acme", "price", "$14") | {"evidence": [weak]})).claims
    assert verdict.rivals == [held]
    assert "contested" not in verdict.flags
    assert ledger.context([held, verdict.claim_id]).withheld == {verdict.claim_id: "untrusted"}


def test_a_retraction_frees_the_rivals_and_keeps_who_why_and_the_history(site, ledger):
    right, wrong = stored(ledger), stored(ledger, value="$14")
    ledger.retract(wrong, reason="wrong product", by="on-call")
    assert ledger.context([right, wrong]).withheld == {wrong: "retracted"}
    said = view(site, ledger, "target, actor, reason FROM requests AND kind = 'retract'")
    assert said == [{"target": wrong, "actor": "on-call", "reason": "wrong product"}]
    history = view(site, ledger, f"status FROM claim_changes AND claim_id = '{wrong}' ORDER BY sequence")
    assert [row["status"] for row in history] == ["contested", "retracted"]
    assert view(site, ledger, f"value FROM claims AND claim_id = '{wrong}'") == [{"value": "$14"}]


def test_making_or_confirming_a_retracted_claim_does_not_bring_it_back(ledger):
    claim = stored(ledger)
    ledger.retract(claim, reason="misread")
    ledger.retract(claim, reason="misread")
    [again] = ledger.submit(attempt(fact("Acme", "price", "$12", level="A"))).claims
    check(ledger, claim)
    assert (again.decision, why_not(ledger, claim)) == ("do_not_store", "retracted")
    assert why_not(ledger, stored(ledger, value="$14")) is None


def test_retracting_one_of_three_rivals_leaves_two_contested(ledger):
    first, *others = (stored(ledger, value=price) for price in ("$12", "$14", "$16"))
    ledger.retract(first, reason="misread")
    assert ledger.context(others).withheld == dict.fromkeys(others, "contested")


def test_retracting_a_successor_restores_the_earlier_value(ledger):
    old = stored(ledger, valid_from="2024-01-01")
    ledger.retract(stored(ledger, value="$14", valid_from="2024-06-01"), reason="never took effect")
    assert why_not(ledger, old) is None


def test_resolving_retracts_every_rival_of_the_claim_that_is_kept(ledger):
    keep, *losers = (stored(ledger, value=price) for price in ("$12", "$14", "$16"))
    assert sorted(ledger.resolve(keep, reason="the invoice agrees")) == sorted(losers)
    assert ledger.context([keep, *losers]).withheld == dict.fromkeys(losers, "retracted")
    assert ledger.resolve(keep, reason="once more") == []
    with pytest.raises(Refused, match="retracted"):
        ledger.resolve(losers[0], reason="a change of mind")


def test_resolving_sets_aside_the_refutations_so_far_but_not_a_new_one(ledger):
    def refute(url):
        denial = evidence("Acme denies the price.", url, stance="refutes")
        ledger.submit(attempt(fact("Acme", "price", "$12") | {"evidence": [denial]}))

    claim = stored(ledger)
    refute("https://blog.example/a")
    assert why_not(ledger, claim) == "contested"
    ledger.resolve(claim, reason="the blog is about another product")
    refute("https://blog.example/a")
    assert why_not(ledger, claim) is None
    refute("https://forum.example/b")
    assert why_not(ledger, claim) == "contested"


def test_a_reinstated_claim_is_watched_as_before_but_revives_no_plan(ledger):
    claim = stored(ledger)
    plan = planned(ledger, claim)
    ledger.retract(claim, reason="misread")
    ledger.reinstate(claim, reason="it was right")
    assert why_not(ledger, claim) is None
    assert refusal_to_run(ledger, plan) == "dependency_changed"
    ledger.watch(claim, max_age=60)
    ledger.retract(claim, reason="misread")
    assert ledger.due() == []
    ledger.reinstate(claim, reason="it was right")
    assert [due.claim_id for due in ledger.due()] == [claim]


def test_a_mark_needs_a_finding_that_the_verdict_has_and_leaves_the_verdict_alone(ledger):
    recalled = attempt(fact("Acme", "price", "$14") | {"evidence": [{"kind": "recall"}]}, run_id="r", attempt=2)
    verdict = ledger.submit(recalled)
    ledger.mark_finding("r", "research", "no_evidence:1#2", "wrong", reason="common knowledge")
    assert ledger.submit(recalled) == verdict
    with pytest.raises(Refused, match="it has no_evidence:1#2"):
        ledger.mark_finding("r", "research", "stale:1#2", "right", reason="old")
    with pytest.raises(Refused, match=r"attempt 1 .* has no verdict"):
        ledger.mark_finding("r", "research", "no_evidence:1", "right", reason="invented")
    with pytest.raises(Rejected, match="must name a finding"):
        ledger.mark_finding("r", "research", "the first", "right", reason="invented")


def test_a_correction_needs_a_stored_claim_and_a_reason(ledger):
    claim = stored(ledger)
    for correct in (ledger.retract, ledger.reinstate, ledger.resolve):
        with pytest.raises(Refused, match="missing"):
            correct("unknown", reason="misread")
        with pytest.raises(Rejected, match="reason"):
            correct(claim, reason=" ")
