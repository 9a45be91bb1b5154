"""X1 to X4, and what X6 says of weak claims, on every engine."""

import pytest

from tests.support.events import REVENUE, attempt, claim, evidence, fact, observed


def judge(ledger, *claims, **fields):
    return [ledger.submit(attempt(each, **fields)).claims[0] for each in claims]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (fact("Acme", "Q3 revenue", "$4.2B"), fact("ACME ", "q3-revenue", "$3.1B")),
        (fact("Tool", "version", "1.10"), fact("Tool", "version", "1.1")),
        (fact("Acme", "seat", "Oslo"), fact("Acme", "seat", "Bergen", level="C")),
        (claim("The bridge is 300 m long."), claim("The bridge is 450 m long.")),
        (claim("The bridge is open."), claim("The bridge is not open.")),
        (fact("東京タワー", "高さ", "333 m"), fact("東京タワー", "高さ", "634 m")),
    ],
)
def test_different_values_are_rivals_and_both_stay(ledger, one, other):
    first, second, again = judge(ledger, one, other, one)
    assert (second.rivals, again.rivals) == ([first.claim_id], [second.claim_id])
    assert ("contested" in second.flags, "contested" in again.flags, "contested" in first.flags) == (True, True, False)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (fact("Acme", "revenue", "$4.2B"), fact("Acme", "revenue", "4,200 million USD")),
        (fact("Track", "length", "1 km"), fact("Track", "length", "1000 m")),
        (fact("Fair", "date", "March 3, 2025"), fact("Fair", "date", "2025-03-03")),
        (fact("Acme", "revenue", "$4.2 billion"), fact("Acme", "revenue", "$4,213 million")),
        (claim("Acme's revenue in 2024 was $3 billion."), claim("Acme's revenue in 2025 was $4 billion.")),
        (claim("The north bridge is 300 m long."), claim("The south bridge is 450 m long.")),
        (fact("Acme", "customer", "Globex"), fact("Acme", "customer", "Initech")),
        (
            fact("Acme", "seat", "Oslo", valid_from="2020-01-01", valid_to="2022-01-01"),
            fact("Acme", "seat", "Bergen", level="C", valid_from="2022-01-01"),
        ),
    ],
)
def test_one_meaning_or_different_matters_are_no_contradiction(ledger, one, other):
    ledger.apply_policy('[claims]\nmulti_valued = ["customer"]')
    second = judge(ledger, one, other)[1]
    assert (second.rivals, "contested" in second.flags, second.independent_sources) == ([], False, 1)


def test_rivals_within_one_attempt_name_each_other(ledger):
    one, other = ledger.submit(attempt(fact("Acme", "seat", "Oslo"), fact("Acme", "seat", "Bergen"))).claims
    assert (one.rivals, other.rivals) == ([other.claim_id], [one.claim_id])


def test_refuting_evidence_contests_from_then_on(ledger):
    refuted = claim(REVENUE, evidence("The figure was withdrawn.", "https://b.example/", stance="refutes"))
    assert ["contested" in each.flags for each in judge(ledger, claim(), refuted, claim())] == [False, True, True]


@pytest.mark.parametrize(("level", "flag"), [("A", "supersedes"), ("B", "supersedes"), ("C", "contested")])
def test_a_later_value_succeeds_unless_its_level_is_worse(ledger, level, flag):
    old, new = judge(
        ledger,
        fact("Acme", "seat", "Oslo", valid_from="2020-01-01"),
        fact("Acme", "seat", "Bergen", level=level, valid_from="2024-01-01"),
    )
    assert set(new.flags) - {"single_source"} == {flag}
    assert ledger.context([old.claim_id]).withheld == {old.claim_id: flag.replace("supersedes", "superseded")}


def test_a_backfilled_value_takes_its_place_in_the_past(ledger):
    new, old = judge(
        ledger,
        fact("Acme", "seat", "Bergen", valid_from="2024-01-01"),
        fact("Acme", "seat", "Oslo", valid_from="2020-01-01"),
    )
    assert ("superseded" in old.flags, old.rivals) == (True, [])
    assert ledger.context(subject="Acme").eligible == [new.claim_id]


def test_a_new_reading_succeeds_the_last_even_when_it_returns_to_an_old_value(ledger):
    def reading(depth, day):
        text = f"The queue depth is {depth}."
        piece = observed(text, retrieved_at=f"2026-03-0{day}")
        return claim(text, piece, subject="queue", predicate="depth", value=str(depth))

    _, second, third = judge(ledger, reading(5, 1), reading(9, 2), reading(5, 3))
    assert ("supersedes" in second.flags, "supersedes" in third.flags) == (True, True)
    assert ledger.context(subject="queue").eligible == [third.claim_id]


@pytest.mark.parametrize("piece", [evidence(kind="recall"), evidence("Acme makes anvils.")], ids=["D", "unsupported"])
def test_a_weak_claim_contests_nothing_but_learns_what_it_differs_from(ledger, piece):
    stored, weak = judge(ledger, fact("Acme", "seat", "Oslo"), {**fact("Acme", "seat", "Bergen"), "evidence": [piece]})
    assert (weak.rivals, "contested" in weak.flags) == ([stored.claim_id], False)
    assert ledger.context([stored.claim_id]).eligible == [stored.claim_id]
