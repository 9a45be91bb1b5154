"""The benchmark's workloads are what its page says, and its check of the rows can fail."""

from collections import Counter
from itertools import cycle, islice
from random import Random
from statistics import mean

import pytest

from benchmarks.speed.estimates import estimate
from benchmarks.speed.feed import Feed, Receipt, WrongRows
from benchmarks.speed.names import ON_QUIX, OURS
from benchmarks.speed.repeats import Repeats, in_turns
from benchmarks.speed.tables import targets
from benchmarks.speed.turns import turns
from benchmarks.speed.workloads import hot_claim, typical
from evidence_ledger.app import embedded
from evidence_ledger.schemas import codec
from tests.support.sites import InProcess


def test_typical_passages_are_all_different_and_never_only_repeat_the_claim():
    attempts = list(islice(typical(), 1_000))
    pairs = [(attempt.claims[0].text, each.passage) for attempt in attempts for each in attempt.claims[0].evidence]
    assert len({passage for _, passage in pairs}) == 2_000
    assert not any(claim in passage for claim, passage in pairs)
    assert 58 <= mean(len(passage.split()) for _, passage in pairs) <= 62
    assert 1_200 <= mean(len(codec.encode(attempt)) for attempt in attempts) <= 1_350


def test_the_hot_claim_is_one_claim_that_keeps_gaining_sources():
    with embedded() as ledger:
        claims = [ledger.submit(attempt).claims[0] for attempt in islice(hot_claim(), 60)]
    assert len({claim.claim_id for claim in claims}) == 1
    assert claims[-1].independent_sources > 40


def test_turns_have_growing_histories_traced_values_and_pages_that_come_again():
    attempts = list(islice(turns(), 800))
    first_run = [each for each in attempts if each.run_id == attempts[0].run_id]
    histories = [len(each.input) for each in first_run if each.producer.kind == "model"]
    assert histories == sorted(set(histories))
    assert max(Counter(source.content for each in attempts for source in each.sources).values()) > 1
    assert mean(bool(each.claims) for each in attempts) < 0.1
    with embedded() as ledger:
        verdicts = [ledger.submit(each) for each in first_run]
    assert sum(verdict.grounding.traced for verdict in verdicts if verdict.grounding) > 10
    [claim] = [claim for verdict in verdicts for claim in verdict.claims]
    assert claim.evidence[0].quote_checked


def test_a_run_does_not_count_when_a_row_is_missing_or_graded_otherwise(tmp_path):
    *part, last = Feed("rows", typical()).part(0, 6)
    receipt = Receipt()
    with InProcess(tmp_path) as site:
        site.engine.answer([("", each.attempt) for each in part])
        receipt.add(part)
        with site.engine.database() as database:
            receipt.check(database)
            database.command("INSERT INTO verdict_log SELECT * REPLACE ('failed' AS verdict) FROM verdict_log")
            with pytest.raises(WrongRows, match="'failed': True"):
                receipt.check(database)
            receipt.add([last])
            with pytest.raises(WrongRows, match="6 attempts were sent; ClickHouse has 5"):
                receipt.check(database)


@pytest.mark.parametrize("repeats", [3, 6, 9, 20])
def test_the_interval_holds_the_true_median_even_of_lopsided_noise(repeats):
    random = Random(repeats)
    estimates = [estimate([random.lognormvariate(0, 1) for _ in range(repeats)]) for _ in range(1_000)]
    assert mean(each.low <= 1 <= each.high for each in estimates) > 0.94


@pytest.mark.parametrize(
    ("our_rates", "seconds", "row"),
    [
        ([170, 190], 60, "| 1.80 (1.70 to 1.90) | 6 | met |"),
        ([110, 130], 60, "| 1.20 (1.10 to 1.30) | 6 | **missed** |"),
        ([150, *[170] * 20], 60, "| 1.70 (1.70 to 1.70) | 9 | met |"),
        ([150, 190], 0, "| 1.70 (1.50 to 1.90) | 6 | within the noise |"),
    ],
)
def test_contenders_take_turns_until_the_ratio_is_clear_or_time_is_up(our_rates, seconds, row):
    rates = {OURS: cycle(our_rates), ON_QUIX: cycle([100])}
    measured = in_turns(Repeats(6, seconds), ("throughput", "pages"), rates, lambda each: {"rate": next(each)})
    assert f"pages | at least 1.6 {row}" in targets({"throughput": {"pages": measured}})
