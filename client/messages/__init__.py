"""One reading of providers' messages, for files, OTLP and live agents alike.

It imports only `schemas`.

`reading` and `exchanges` turn any provider's form into `entries`; `attempts` turns entries into
attempts.
"""

from evidence_ledger.client.messages.turns import Turn, read_turn

__all__ = ["Turn", "read_turn"]
