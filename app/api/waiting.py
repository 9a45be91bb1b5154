"""Waiting, on the server's event loop, for answers that the transport's thread brings."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

from evidence_ledger.schemas.answers import Answer
from evidence_ledger.schemas.errors import LedgerError


async def answers_within(seconds: float, asked: Sequence[Future[Answer]]) -> list[Answer | None]:
    """None for each answer that has not come by then."""
    try:
        with suppress(TimeoutError, LedgerError):
            async with asyncio.timeout(seconds):
                for future in asked:
                    if not future.done():
                        await asyncio.wrap_future(future)
    finally:
        stop_waiting(asked)
    return [None if future.cancelled() or future.exception() else future.result() for future in asked]


def set_when_answered(answered: asyncio.Event, future: Future[Answer]) -> None:
    loop = asyncio.get_running_loop()

    def tell(_: Future[Answer]) -> None:
        if not future.cancelled() and not loop.is_closed():
            loop.call_soon_threadsafe(answered.set)

    future.add_done_callback(tell)


def stop_waiting(asked: Sequence[Future[Answer]]) -> None:
    for future in asked:
        future.cancel()
