"""No event costs more than its budget, or makes anything that Kafka would refuse (invariant 8)."""

from contextlib import closing
from random import Random

import pytest

from benchmarks.bounds.rig import Rig
from benchmarks.bounds.shapes import shapes
from evidence_ledger.checks.budget import meter
from evidence_ledger.checks.stages import stage
from evidence_ledger.checks.stages.items import Entry
from evidence_ledger.checks.stages.keys import ClassifyKeys
from evidence_ledger.checks.stages.wire import kafka_record
from evidence_ledger.checks.text import clear_caches
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.commands import MESSAGE_SIZE
from evidence_ledger.schemas.limits import SMALLEST_MESSAGE
from evidence_ledger.schemas.times import DAY
from tests.support.events import REVENUE, attempt, claim, evidence, fact
from tests.support.stages import Stages, request

SHAPES = dict(shapes())
URL = "https://news.example/page"


def cost(folder, name, scale):
    *earlier, last = SHAPES[name](scale)
    with closing(Rig(folder)) as rig:
        rig.prepare(earlier)
        return rig.send(last)


def budget_of(monkeypatch, units):
    monkeypatch.setattr(meter.Meter.__init__, "__defaults__", (units,))


@pytest.mark.parametrize("name", Random(1).sample([name for name in SHAPES if " of " in name], 24))
def test_the_charge_and_the_answer_do_not_depend_on_what_is_cached(tmp_path, monkeypatch, name):
    def cold_then_warm(folder):
        clear_caches()
        return [cost(tmp_path / f"{folder}{number}", name, 0.01) for number in range(2)]

    cold, warm = cold_then_warm("whole")
    assert (cold.charged, cold.answer) == (warm.charged, warm.answer)
    budget_of(monkeypatch, cold.charged - 1)
    cold, warm = cold_then_warm("short")
    assert (cold.answer.code, cold.answer) == ("limit_exceeded", warm.answer)


@pytest.mark.parametrize("name", ["sources under one URL", "citations of a page"])
def test_ten_times_the_event_is_charged_about_ten_times_as_much(tmp_path, name):
    small, large = (cost(tmp_path / str(size), name, size) for size in (0.07, 0.7))
    assert large.charged < 15 * small.charged


def test_an_event_over_its_budget_is_told_where_and_leaves_nothing_behind():
    stages = Stages()
    heavy = attempt(claim(), {"text": "Acme has " + "many " * 1_000_000}, run_id="r")
    rejection = stages.send(heavy)
    assert rejection.code == "limit_exceeded"
    assert rejection.message.startswith("claims[1]: checking the event takes more work than one event may have")
    assert stages.send(attempt(claim(), run_id="r")).claims[0].independent_sources == 1


def test_a_quote_is_found_among_hundreds_of_chunks_of_one_page():
    said = [f"Mill {number} of Acme opened in {1700 + number}." for number in range(300)]
    sources = [{"url": URL, "content": f"Some history. {each}"} for each in said]
    quoting = [claim(each, {"url": URL, "passage": each}) for each in (*said[::50], "Mill 7 of Acme opened in 1999.")]
    verdict = Stages().send(attempt(*quoting, sources=sources))
    assert [each.level for each in verdict.claims] == ["C"] * 6 + ["D"]


class SmallMessages(Stages):
    """Holds every item, record and stored value to the smallest message size that a deployment may have."""

    def __init__(self):
        super().__init__(partitions=2, checkpoints=True)
        size = request("policy", tenant="*", target=MESSAGE_SIZE, text=str(SMALLEST_MESSAGE.total), run_id="r")
        self._handle("classify", 0, Entry(self.now, codec.encode(size), is_signed=True))
        self.deliver()

    def _pass_on(self):
        sizes = [len(encoded) for _, _, encoded in self.outbox.items]
        sizes += [len(kafka_record(*record[1:])[1]) for record in self.outbox.records]
        sizes += [len(codec.encode(answer)) for _, answer in self.outbox.replies]
        assert max(sizes, default=0) < SMALLEST_MESSAGE.total
        self.outbox.records.clear()
        super()._pass_on()

    def largest_value(self):
        return max(len(value) for disk in self.disks.values() for value in disk.items.values())


def long_word(number, size):
    return "".join(Random(number).choices("abcdefgh", k=size))


def test_the_event_limit_follows_the_ledgered_size_on_every_partition():
    stages = SmallMessages()
    for run_id in ("a", "b", "c", "d"):
        rejection = stages.send(attempt(run_id=run_id, output="x" * 1_200_000))
        assert (rejection.code, rejection.original_size > 1_200_000) == ("limit_exceeded", True)
    assert stages.send(attempt(output="x" * 240_000)).verdict == "unchecked"


def test_long_labels_and_long_values_do_not_pile_up():
    stages = SmallMessages()
    for step in range(6):
        sources = [{"url": f"{URL}/{step}/{n}", "label": f"{step}.{n}" + "x" * 20_000} for n in range(10)]
        assert stages.send(attempt(run_id="r", step_id=f"s{step}", sources=sources)).verdict == "unchecked"
        told = stages.send(attempt(fact("db", "snapshot", long_word(step, 50_000)))).claims[0]
        assert len(told.rivals) == step
    assert stages.largest_value() < 200_000


def with_many_dependencies(stages, count):
    claim_ids = []
    for number in range(count):
        depends_on = [f"{number}.{n}.".ljust(200, "x") for n in range(1_000)]
        made = fact("Acme", f"item {number}", "blue", depends_on=depends_on)
        claim_ids.append(stages.send(attempt(made)).claims[0].claim_id)
    return claim_ids


def test_a_listing_is_cut_and_a_request_that_gathers_too_much_is_refused():
    stages = SmallMessages()
    claim_ids = with_many_dependencies(stages, 6)
    listing = stages.send(request("context", subject="Acme"))
    assert (listing.truncated, len(listing.standings)) == (True, 2)
    assert stages.send(request("context", claims=claim_ids)).refused == "limit_exceeded"
    assert stages.largest_value() < SMALLEST_MESSAGE.total
    assert not any(key[:1] in b"pr" for key in stages.disks["gate", 0].items | stages.disks["gate", 1].items)


def test_a_claim_that_would_outgrow_a_message_fails_its_attempt_and_stays_as_it_was():
    stages = SmallMessages()
    answers = []
    for step in range(6):
        depends_on = [f"{step}.{n}.".ljust(500, "€") for n in range(150)]
        answers.append(stages.send(attempt(claim(depends_on=depends_on))))
    assert [each.reasons for each in answers] == [[]] * 4 + [["limit_exceeded"]] * 2
    again = stages.send(attempt(claim(REVENUE, evidence(url="https://b.example/"))))
    assert again.reasons == []


def test_an_event_whose_verdict_would_outgrow_a_message_is_rejected():
    stages = SmallMessages()
    stages.send(request("policy", text="[claims]\nfrom_citations = true"))
    page = {"url": f"{URL}/{'x' * 20_000}", "label": "1", "content": REVENUE}
    rejection = stages.send(attempt(producer={"kind": "model"}, sources=[page], output=f"{REVENUE} [1] " * 50))
    assert (rejection.code, "one stage would tell the next" in rejection.message) == ("limit_exceeded", True)


def test_large_runs_expire_a_few_at_a_time(monkeypatch):
    def texts_after_an_event():
        stages.send(attempt())
        return len(stages.pipeline.stages["classify", 0].state.keys(ClassifyKeys.TEXT))

    monkeypatch.setattr(stage, "_SWEEP_WRITES", 50)
    stages = Stages()
    for _ in range(3):
        stages.send(attempt(sources=[{"url": f"{URL}/{n}", "content": "A page."} for n in range(30)]))
    stages.now += 8 * DAY
    left = [texts_after_an_event() for _ in range(7)]
    assert list(dict.fromkeys(left))[-3:] == [60, 30, 0]
