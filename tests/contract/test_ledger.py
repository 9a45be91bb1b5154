"""L1 to L6, on every engine."""

import json

import pytest

from evidence_ledger.client import Rejected
from tests.support.events import REVENUE, attempt, claim, evidence, fact, unique

OF_TENANT = "WHERE tenant = {tenant:String}"


def test_an_attempt_is_recorded_whole_and_once(site, ledger):
    given = attempt(
        claim(REVENUE, evidence(), evidence(), evidence("x'); DROP TABLE attempt_log; --", "https://b.example/")),
        step_id="undo",
        status="failed",
        agent="analyst-7",
        producer={"kind": "tool", "name": "search", "version": "2"},
        finished_at="2026-03-01T09:00:02.5+01:00",
        input={"order": 9007199254740993123456789},
        output="naïve\0\n" + "long " * 50_000,
        error="it broke",
        compensates={"step_id": "charge"},
        policy_decisions=[{"policy": "budget", "decision": "allow", "reason": "under 5 USD"}],
        checks=[{"verifier": "tests", "result": "pass", "detail": "12 of 12"}],
        sources=[{"url": "https://c.example/", "content": "a page"}],
    )
    assert ledger.submit(given) == ledger.submit(given)
    [row] = site.rows(
        f"SELECT *, (SELECT groupArray(passage) FROM (SELECT passage FROM evidence {OF_TENANT} ORDER BY position))"
        f" AS passages, (SELECT count() FROM verdicts {OF_TENANT}) AS verdicts FROM attempts {OF_TENANT}",
        tenant=ledger.tenant,
    )
    for field in ("status", "agent", "output", "error", "policy_decisions", "checks"):
        assert row[field] == given[field]
    assert json.loads(row["input"]) == given["input"]
    assert (row["finished_at"], row["producer_version"]) == ("2026-03-01T08:00:02.500000Z", "2")
    assert (row["compensates_step_id"], row["compensates_attempt"]) == ("charge", 1)
    assert row["sources"][0]["content"] == "a page"
    assert row["passages"] == [piece["passage"] for piece in given["claims"][0]["evidence"]]
    assert row["verdicts"] == 1


def test_a_resend_gets_the_first_verdict_whatever_was_learnt_since(ledger):
    first = attempt(fact("Acme", "seat", "Oslo"), input={"a": 1, "b": 2})
    verdict = ledger.submit(first)
    ledger.submit(attempt(fact("Acme", "seat", "Bergen")))
    assert ledger.submit({**first, "input": {"b": 2, "a": 1}}) == verdict
    assert "contested" not in verdict.claims[0].flags


def test_other_content_under_one_identity_is_rejected_and_the_first_stands(site, ledger):
    first = attempt(output="first")
    ledger.submit(first)
    for _ in range(2):
        with pytest.raises(Rejected) as refused:
            ledger.submit({**first, "output": "second"})
        assert refused.value.code == "identity_conflict"
    kept = f"SELECT output, (SELECT groupArray(original LIKE '%second%') FROM rejections {OF_TENANT}) AS rejected"
    assert site.rows(f"{kept} FROM attempts {OF_TENANT}", tenant=ledger.tenant) == [
        {"output": "first", "rejected": [1]}
    ]


@pytest.mark.every_transport
@pytest.mark.parametrize(
    ("bad", "code", "named"),
    [
        ({"step_id": "s"}, "missing_field", "run_id"),
        (attempt(status="fine"), "invalid_field", "status"),
        (attempt(claim(), claims_=[]), "unknown_field", "claims_"),
        (attempt(*[claim()] * 1_001), "limit_exceeded", "1,000"),
        (attempt(claim(REVENUE, *[evidence()] * 101)), "limit_exceeded", "100"),
        (attempt(input=json.loads("[" * 101 + "]" * 101)), "limit_exceeded", "100"),
        (attempt(output="x" * 9 * 2**20), "limit_exceeded", "8 MiB"),
    ],
    ids=["missing", "mistyped", "misspelt", "claims", "evidence", "depth", "size"],
)
def test_a_bad_event_is_rejected_by_name_and_its_neighbour_goes_on(ledger, bad, code, named):
    with pytest.raises(Rejected) as refused:
        ledger.submit(bad)
    assert (refused.value.code, named in refused.value.message) == (code, True)
    assert ledger.submit(attempt()).verdict == "unchecked"


def test_events_at_the_limits_are_taken(ledger):
    claims = [claim(f"Depot {number} holds {number} crates.") for number in range(1_000)]
    assert len(ledger.submit(attempt(*claims)).claims) == 1_000
    assert ledger.submit(attempt(output="x" * (8 * 2**20 - 1_000))).verdict == "unchecked"


def test_tenants_share_nothing(site, ledger):
    mine = attempt(fact("Acme", "seat", "Oslo"), status="failed")
    ledger.submit(mine)
    ledger.submit(attempt(fact("Acme", "seat", "Bergen"), fact("Acme", "seat", "Oslo", url="https://a.example/")))
    with site.connect(unique()) as other:
        verdict = other.submit({**mine, "status": "succeeded"})
    assert (verdict.claims[0].independent_sources, verdict.claims[0].rivals) == (1, [])


def test_with_a_fingerprint_it_decides_what_is_the_same_content(site, ledger):
    given = attempt(fingerprint="f1", calls=[{"name": "refund", "arguments": {"b": 1, "a": 2}}])
    assert ledger.submit(given) == ledger.submit(given | {"output": "read in a better way"})
    with pytest.raises(Rejected, match="other content"):
        ledger.submit(given | {"fingerprint": "f2"})
    [row] = site.rows(f"SELECT calls FROM attempts {OF_TENANT}", tenant=ledger.tenant)
    assert row["calls"] == [{"name": "refund", "arguments": '{"a":2,"b":1}'}]


def test_an_attempt_is_a_repeat_of_the_step_that_it_formerly_was(ledger):
    old = attempt(step_id="003-tool")
    first = ledger.submit(old)
    formerly = {"step_id": "003-tool", "content_hash": first.content_hash}
    new = old | {"step_id": "003-find", "fingerprint": "f1", "formerly": formerly}
    assert ledger.submit(new) == first
    with pytest.raises(Rejected, match="other content"):
        ledger.submit(new | {"formerly": formerly | {"content_hash": "0" * 32}})
