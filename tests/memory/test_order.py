"""X5 and C5 as properties: order and repeats leave no trace in memory, and a copy never raises a count."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ledger.app import embedded
from tests.support.events import PRIMARY_URL, REVENUE, WORDS, attempt, claim, evidence, fact, unique
from tests.support.memory import memory_of


def story(rng):
    return f"{REVENUE} " + " ".join(rng.choices(WORDS, k=25)).capitalize() + "."


def some_attempts(rng, count):
    """Few subjects, values, times and sites, so that they meet in every way."""
    stories = [story(rng) for _ in range(4)]

    def one():
        if rng.random() < 0.3:
            origins = [f"https://site{rng.randrange(20)}.example/"] * (rng.random() < 0.1)
            url = f"https://site{rng.randrange(20)}.example/"
            return claim(REVENUE, evidence(rng.choice([*stories, story(rng)]), url, derived_from=origins))
        level = rng.choice("ABC")
        start = rng.choice([None, 2020, 2021, 2022])
        made = fact(
            rng.choice(["Acme", "ACME", "Globex"]),
            "staff",
            rng.choice(["100", "1,000", "1.0 thousand", "1,013", "250"]),
            level=level,
            url=PRIMARY_URL if level == "B" else f"https://site{rng.randrange(4)}.example/",
            valid_from=start and f"{start}-01-01",
            valid_to=rng.choice([None, None, "2023-01-01"]),
        )
        made["evidence"][0]["stance"] = "refutes" if rng.random() < 0.05 else "supports"
        return made

    status = ["succeeded"] * 9 + ["failed"]
    return [
        attempt(one(), run_id=f"r{n}", status=rng.choice(status), finished_at=f"{rng.randrange(2019, 2025)}-06-01")
        for n in range(count)
    ]


def standings(ledger):
    found = {
        name: each for subject in ("Acme", "Globex") for name, each in ledger.context(subject=subject).details.items()
    }
    assert found
    return found


@given(st.integers())
@settings(max_examples=60)
def test_shuffling_and_repeating_events_leaves_the_same_memory(seed):
    rng = random.Random(seed)
    attempts = some_attempts(rng, rng.choice([4, 10, 60]))
    disturbed = attempts + rng.choices(attempts, k=5) + [{**each, "attempt": 2} for each in rng.choices(attempts, k=5)]
    rng.shuffle(disturbed)
    with embedded() as one, embedded() as other:
        for ledger, events in ((one, attempts), (other, disturbed)):
            for each in events:
                ledger.emit(each)
        assert standings(one) == standings(other)


@given(st.integers())
@settings(max_examples=40)
def test_adding_a_copy_never_raises_a_count(seed):
    rng = random.Random(seed)
    passages = [story(rng) for _ in range(rng.choice([1, 3, 20]))]
    originals = [evidence(passage, f"https://site{n}.example/") for n, passage in enumerate(passages)]
    with embedded() as ledger:
        before = ledger.submit(attempt(claim(REVENUE, *originals))).claims[0].independent_sources
        for n in range(5):
            copy = evidence(
                rng.choice([str, str.upper, "Reposted: {}".format])(rng.choice(passages)), f"copy{n}.example"
            )
            assert 0 < ledger.submit(attempt(claim(REVENUE, copy))).claims[0].independent_sources <= before


@pytest.mark.slow
def test_the_sql_view_agrees_with_the_stages_and_with_itself_in_any_order(in_process):
    for seed in (0, 1, 2, 3, 17):
        rng = random.Random(seed)
        attempts, memories = some_attempts(rng, rng.choice([6, 15, 40])), []
        for _ in range(2):
            rng.shuffle(attempts)
            ledger = in_process.connect(unique())
            for each in attempts:
                ledger.emit(each)
            memories.append([memory_of(in_process, ledger.tenant, at) for at in ("2021-03-01", "2200-01-01")])
        assert memories[0] == memories[1], seed
        said = {"current": None, "unsupported": "untrusted", "ended": "superseded"}
        in_stages = standings(ledger)
        for row in memories[1][1]:
            standing = in_stages.get(row["claim_id"])
            assert standing is None or standing.withheld == said.get(row["status"], row["status"]), seed


def test_both_engines_are_left_with_the_same_memory(in_process, deployment, tenant):
    for site in (in_process, deployment):
        with site.connect(tenant) as ledger:
            for each in some_attempts(random.Random(1), 400):
                ledger.emit(each)
    assert memory_of(deployment, tenant) == memory_of(in_process, tenant) != []
