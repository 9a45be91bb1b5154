"""Whoever can write to ClickHouse can hash a chain anew. A signed checkpoint shows that."""

from datetime import datetime

import msgspec


class ChainHead(msgspec.Struct, frozen=True):
    """The last record of one hash chain."""

    stream: str
    partition: int
    sequence: int
    chain: str


class SignedCheckpoint(msgspec.Struct, tag="checkpoint"):
    """Where every chain ended at one moment, under a signature. It is kept outside ClickHouse."""

    made_at: datetime
    heads: list[ChainHead]
    erasures: dict[str, str]
    """A hash of the receipts of each finished erasure."""
    retain_days: int
    expired: dict[str, int]
    """How many rows of each chain had expired already."""
    public_key: str = ""
    signature: str = ""
