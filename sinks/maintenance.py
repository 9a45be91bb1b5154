"""What one sink of a deployment does every few seconds."""

import asyncio

from evidence_ledger.sinks.database import ClickHouseSettings, Database
from evidence_ledger.sinks.erasure.apply import due_erasures
from evidence_ledger.sinks.erasure.process import finish_erasures_apart
from evidence_ledger.sinks.retention import expire


async def run_maintenance(database: Database, settings: ClickHouseSettings) -> None:
    """`settings` are those with which the database was opened. Rows expire even if an erasure fails."""
    try:
        if await asyncio.to_thread(due_erasures, database):
            await finish_erasures_apart(settings)
    finally:
        await asyncio.to_thread(expire, database)
