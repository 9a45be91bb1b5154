"""The lists that ship in `data/`."""

from functools import cache
from typing import Any

from evidence_ledger.checks.text.word_lists import read_lists


@cache
def shipped(name: str) -> dict[str, Any]:
    return read_lists(__package__, name)
