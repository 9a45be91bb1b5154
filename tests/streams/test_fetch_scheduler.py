"""When a worker may fetch again. Delivery itself is tested on Kafka, in `test_delivery.py`."""

import asyncio

from evidence_ledger.streams import fetch_scheduler
from evidence_ledger.streams.sender import Sender


async def _ends(ending):
    for _ in range(20):
        await asyncio.sleep(0)
    return ending.done()


def test_a_round_ends_once_every_stage_has_handled_its_fetch():
    async def play():
        each = fetch_scheduler.FetchScheduler(Sender(None))
        each.fetched("attempts")
        each.fetched("claims")
        ending = asyncio.create_task(each.wait_for_turn(behind=False))
        each.handled("attempts")
        assert not await _ends(ending)
        each.handled("claims")
        assert await _ends(ending)

    asyncio.run(play())


def test_a_stage_that_waits_holds_up_one_round_and_gets_no_more_than_it_has_room_for(monkeypatch):
    async def play():
        each = fetch_scheduler.FetchScheduler(Sender(None))
        each.fetched("attempts")
        with monkeypatch.context() as hurried:
            hurried.setattr(fetch_scheduler, "_HANDLING_SECONDS", 0)
            await each.wait_for_turn(behind=False)
        each.fetched("attempts")
        assert await _ends(asyncio.create_task(each.wait_for_turn(behind=False)))
        assert (each.has_room("attempts"), each.has_room("claims")) == (False, True)
        each.reset()
        assert each.has_room("attempts")

    asyncio.run(play())


def test_a_fetch_that_reaches_no_stage_is_noticed_but_a_slow_stage_is_not():
    fetches = fetch_scheduler.FetchScheduler(Sender(None))
    fetches.fetched("slow")
    fetches.handling("slow")
    assert fetches.count_ignored_second() == 0
    fetches.fetched("dropped")
    assert [fetches.count_ignored_second() for _ in range(3)] == [1, 2, 3]
    fetches.reset()
    assert fetches.count_ignored_second() == 0
