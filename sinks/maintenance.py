"""What one sink of a deployment does every few seconds."""

from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.erasure.apply import finish_erasures
from evidence_ledger.sinks.retention import expire


def run_maintenance(database: Database) -> None:
    try:
        finish_erasures(database)
    finally:
        expire(database)
