"""X3: the policy that keeps a fact usable while only level C speaks against it."""

import pytest

from evidence_ledger.client import ActionRefused
from tests.support.events import PRIMARY_URL, attempt, claim, evidence

POLICY = "[gate]\nfacts_outrank_level_c = true"
FILED = "The night team has 12 members."
DENIAL = "It is not true that the night team has 12 members."
BLOG = "https://blog.example/post"


def fact(text=FILED, *more, **fields):
    return claim(text, evidence(text, PRIMARY_URL), *more, **fields)


def refutation(url):
    return evidence(DENIAL, url, stance="refutes")


def made(ledger, *claims):
    return ledger.submit(attempt(*claims))


# With "now", a claim is stored under another subject than the one at which it meets its rivals.
@pytest.mark.parametrize("text", [FILED, "The night team now has 12 members."])
def test_a_fact_outranks_a_blog_everywhere_until_another_fact_differs(ledger, text):
    ledger.apply_policy(POLICY)
    filed = made(ledger, fact(text)).claims[0].claim_id
    plan = ledger.prepare_action("pay", {}, depends_on=[filed], complete=True, ttl=60)
    [blog] = made(ledger, claim("The night team has 90 members.")).claims
    again = made(ledger, fact(text, consequence="high"))
    assert (again.reasons, again.claims[0].flags, again.claims[0].rivals) == ([], ["single_source"], [blog.claim_id])
    assert ledger.context([filed, blog.claim_id]).withheld == {blog.claim_id: "contested"}
    assert ledger.execute_action(plan, lambda *_: "paid") == "paid"

    plan = ledger.prepare_action("pay", {}, depends_on=[filed], complete=True, ttl=60)
    made(ledger, fact("The night team has 90 members."))
    assert made(ledger, fact(text, consequence="high")).reasons == ["high_consequence_unverified"]
    with pytest.raises(ActionRefused, match="contested"):
        ledger.execute_action(plan, print)


def test_it_is_off_by_default_and_reaches_what_is_stored_once_it_is_on(ledger):
    filed = made(ledger, fact(FILED, refutation(BLOG))).claims[0].claim_id
    assert ledger.context([filed]).withheld == {filed: "contested"}
    ledger.apply_policy(POLICY)
    assert ledger.context([filed]).withheld == {}
    assert made(ledger, fact(FILED, refutation(BLOG), consequence="high")).reasons == []
    ledger.watch(filed, max_age=60)
    assert ledger.context([filed]).withheld == {filed: "needs_check"}


def test_a_primary_refutation_blocks_until_it_is_answered(ledger):
    ledger.apply_policy(POLICY)
    [judged] = made(ledger, fact(FILED, refutation(f"{PRIMARY_URL}/amended"), refutation(BLOG))).claims
    assert "contested" in judged.flags
    assert ledger.context([judged.claim_id]).withheld == {judged.claim_id: "contested"}
    ledger.resolve(judged.claim_id, reason="the amendment was withdrawn")
    made(ledger, fact(FILED, refutation("https://another.example/")))
    assert ledger.context([judged.claim_id]).withheld == {}


def test_two_facts_of_one_attempt_still_contest_each_other(ledger):
    ledger.apply_policy(POLICY)
    verdict = made(ledger, fact(), fact("The night team has 90 members."))
    assert ["contested" in each.flags for each in verdict.claims] == [True, True]
