"""How events reach the ledger: in process, over Kafka or over HTTP."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Protocol

from evidence_ledger.schemas.answers import Answer
from evidence_ledger.schemas.codec import Event

Sourced = tuple[str, Event]
"""An event behind its origin, such as a file and line, which a rejection will name.

The origin may be empty.
"""


class Transport(Protocol):
    """Safe to share among threads.

    Events keep their order. `send` and `ask` block while the buffer is full.
    """

    @property
    def has_room(self) -> bool:
        """Whether `send` and `ask` would return at once."""

    def send(self, events: Sequence[Sourced]) -> Future[None]:
        """The future is done when the ledger has the events for good, or fails with DeliveryFailed."""

    def ask(self, events: Sequence[Sourced]) -> list[Future[Answer]]:
        """Send, and get each event's answer. Cancel a future to stop waiting for it."""

    def close(self) -> None:
        """Deliver what is buffered, then let go of the connection."""
