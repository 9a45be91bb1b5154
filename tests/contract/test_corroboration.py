"""C1 to C5, on every engine."""

import pytest

from tests.support.events import REVENUE, attempt, claim, evidence, observed, unique

ONE = "Anvil sales lifted the firm: Acme's third-quarter revenue was $4.2 billion, its filing shows."
OTHER = "Acme's third-quarter revenue was $4.2 billion, which beat what most analysts had pencilled in."
STORY = (
    f"{REVENUE[:-1]}, lifted by strong demand for anvils in the desert states and by a weaker dollar, "
    "while costs at its rocket unit fell for the first time since the unit was founded."
)


def count(ledger, *pieces):
    return ledger.submit(attempt(claim(REVENUE, *pieces))).claims[0].independent_sources


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            evidence(ONE, "https://a.example/q3"),
            evidence(OTHER, "https://web.archive.org/web/2026/https://a.example/q3"),
        ),
        (evidence(ONE, "https://a.example/q3"), evidence(OTHER, "https://markets.a.example/other")),
        (evidence(ONE, "https://a.example/"), evidence(OTHER, "https://sister.example/")),
        (evidence(ONE, "https://a.example/q3"), evidence(OTHER, "https://b.example/", derived_from=["a.example/q3"])),
        (evidence(f"(Reuters) - {ONE}", "https://a.example/"), evidence(f"(Reuters) - {OTHER}", "https://b.example/")),
        (evidence(STORY, "https://a.example/"), evidence(STORY[:120] + ".", "https://b.example/")),
    ],
    ids=["archive", "domain", "owner", "derived", "wire", "excerpt"],
)
def test_pieces_with_one_origin_are_one_source_and_the_verdict_says_why(ledger, first, second):
    ledger.apply_policy('[sources]\nsame_owner = [["a.example", "sister.example"]]')
    count(ledger, first)
    [judged] = ledger.submit(attempt(claim(REVENUE, second))).claims
    assert (judged.evidence[0].stance, judged.independent_sources, judged.flags) == ("supports", 1, ["single_source"])
    assert judged.evidence[0].joined_by


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (evidence(ONE, "https://a.example/"), evidence(OTHER, "https://b.example/")),
        (evidence(ONE, "https://ann.substack.com/p/q3"), evidence(OTHER, "https://bob.substack.com/p/q3")),
        (evidence(ONE, "https://medium.com/@ann/q3"), evidence(OTHER, "https://medium.com/@bob/q3")),
        (evidence(REVENUE, "https://a.example/"), evidence(REVENUE, "https://b.example/")),
    ],
    ids=["own words", "subdomains", "paths", "only the claim's words"],
)
def test_independent_reports_add_up_over_runs(ledger, first, second):
    assert [count(ledger, first), count(ledger, second)] == [1, 2]


def test_a_common_origin_that_comes_to_light_lowers_the_count(ledger):
    assert count(ledger, evidence(ONE, "https://a.example/"), evidence(OTHER, "https://b.example/")) == 2
    digest = evidence(url="https://c.example/", derived_from=["https://a.example/", "https://b.example/"])
    assert count(ledger, digest) == 1


def test_retries_and_other_agents_on_one_page_raise_nothing(ledger):
    run = unique()
    made = [attempt(claim(), run_id=run, attempt=n) for n in (1, 2, 2)] + [attempt(claim(), agent="other")]
    assert [ledger.submit(each).claims[0].independent_sources for each in made] == [1, 1, 1, 1]


def test_only_admissible_support_counts(ledger):
    unrelated, invented = evidence("Acme makes anvils.", "https://b.example/"), evidence(url="c.example", content="No.")
    assert count(ledger, evidence(), unrelated, invented) == 1


def test_the_verdict_on_a_much_cited_claim_stays_small(ledger):
    for hundred in range(3):
        count(ledger, *(evidence(url=f"https://paper{hundred}-{n}.example/") for n in range(100)))
    verdict = ledger.submit(attempt(claim()))
    assert (verdict.claims[0].independent_sources, len(repr(verdict)) < 1_000) == (301, True)


def test_our_own_observation_needs_no_second_source(ledger):
    verdict = ledger.submit(attempt(claim(REVENUE, observed(REVENUE))))
    assert (verdict.verdict, verdict.claims[0].independent_sources, verdict.claims[0].flags) == ("passed", 1, [])
