"""The pacer in front of a modelled pipeline, on a clock that jumps to whatever happens next."""

import asyncio
import math
import selectors
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ledger.app.api import pacing, window

RATE = 400


class JumpingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.now = 100.0
        selector = selectors.SelectSelector()
        selector.select = self._jump
        super().__init__(selector)

    def _jump(self, seconds):
        self.now += seconds
        return []

    def time(self):
        return self.now


class Pipeline:
    """One queue, which is worked off at so many events a second."""

    def __init__(self, capacity):
        self._capacity = capacity
        self._free_at = 0
        self.arrivals = []
        """When each event came, the event, and the seconds of work that were ahead of its slice."""

    async def deliver(self, events, answered):
        loop = asyncio.get_running_loop()
        ahead = max(0, self._free_at - loop.time())
        self.arrivals += [(loop.time() - 100, event, ahead) for event in events]
        if self._capacity:
            self._free_at = loop.time() + ahead + len(events) / self._capacity
            loop.call_at(self._free_at, answered.set)


def paced(batches, capacity, hold_seconds=math.inf):
    """Sends batches of these sizes all at once. Returns the arrivals, and what the tenant then owes."""
    pipeline = Pipeline(capacity)

    async def send_all():
        pacer = pacing.Pacer()
        deadline = 100 + min(hold_seconds, 1e6)
        events = [[(number, n) for n in range(size)] for number, size in enumerate(batches)]
        await asyncio.gather(*(pacer.send(each, len(each) / RATE, deadline, pipeline.deliver) for each in events))
        return pipeline.arrivals, pacer.backlog_seconds()

    with asyncio.Runner(loop_factory=JumpingLoop) as runner, pytest.MonkeyPatch.context() as patch:
        for module in (pacing, window):
            patch.setattr(module, "time", SimpleNamespace(monotonic=runner.get_loop().time))
        return runner.run(send_all())


BATCHES = st.lists(st.integers(1, 600), min_size=1, max_size=4) | st.just([1] * 300)


@settings(max_examples=25)
@given(BATCHES, st.integers(30, 5000))
def test_a_flood_builds_no_queue_and_goes_as_fast_as_its_rate_and_the_pipeline_allow(batches, capacity):
    arrivals, _ = paced(batches, capacity)
    assert max(ahead for _, _, ahead in arrivals) <= 6 / capacity
    assert all(count <= RATE * (time + 0.53) for count, (time, _, _) in enumerate(arrivals))
    assert arrivals[-1][0] <= sum(batches) / min(RATE, capacity) + 0.1


@settings(max_examples=25)
@given(BATCHES, st.sampled_from([0, 10, 5000]), st.floats(0, 2))
def test_a_batch_leaves_whole_in_order_and_by_its_deadline_and_the_rest_is_owed(batches, capacity, hold_seconds):
    arrivals, owed = paced(batches, capacity, hold_seconds)
    for number, size in enumerate(batches):
        assert [n for _, (batch, n), _ in arrivals if batch == number] == list(range(size))
    last, _, _ = arrivals[-1]
    assert last <= hold_seconds + 1e-6
    assert last + owed >= sum(batches) / RATE - 0.51


def test_without_answers_a_tenant_gets_a_sixteenth_of_its_rate_and_in_a_long_outage_all_of_it():
    arrivals, _ = paced([6000], capacity=0)

    def rate(start, end):
        return sum(start <= time < end for time, _, _ in arrivals) / (end - start)

    assert rate(5, 25) == pytest.approx(RATE / 16, rel=0.05)
    assert rate(33, 38) == pytest.approx(RATE, rel=0.05)


def test_a_tenants_single_event_does_not_wait_for_its_own_large_batch():
    arrivals, _ = paced([4000, 1], capacity=200)
    (single,) = [time for time, (batch, _), _ in arrivals if batch == 1]
    assert single < 0.1
