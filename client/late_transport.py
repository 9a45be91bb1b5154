"""A transport to a ledger that could not be reached at the start, for a host that has chosen to go on without it."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from msgspec.structs import replace

from evidence_ledger.client.transport import Sourced, Transport
from evidence_ledger.schemas.answers import Answer
from evidence_ledger.schemas.errors import LedgerError, Unreachable


class LateTransport:
    """Connects when it is used, and raises Unreachable until that works."""

    def __init__(
        self,
        open_transport: Callable[[], tuple[Transport, str]],
        assumed_tenant: str,
    ) -> None:
        self._open = open_transport
        self._assumed_tenant = assumed_tenant
        self._opened: tuple[Transport, str] | None = None
        self._failure: Unreachable | None = None
        self._closed = False
        self._lock = threading.Lock()

    @property
    def has_room(self) -> bool:
        return self._opened is not None and self._opened[0].has_room

    def send(self, events: Sequence[Sourced]) -> Future[None]:
        transport, tenant = self._connect()
        return transport.send(self._in_tenant(events, tenant))

    def ask(self, events: Sequence[Sourced]) -> list[Future[Answer]]:
        transport, tenant = self._connect()
        return transport.ask(self._in_tenant(events, tenant))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        if self._opened:
            self._opened[0].close()

    def _connect(self) -> tuple[Transport, str]:
        known_failure = self._failure
        with self._lock:
            if self._closed:
                raise LedgerError("the connection is closed")
            if self._opened:
                return self._opened
            # Else each of many callers would wait for the tries of all before it.
            if self._failure is not known_failure:
                raise Unreachable(str(self._failure))
            try:
                self._opened = self._open()
            except Unreachable as error:
                self._failure = error
                raise
            return self._opened

    def _in_tenant(self, events: Sequence[Sourced], tenant: str) -> list[Sourced]:
        """Only the server can say which tenant a token is for."""
        moved: list[Sourced] = []
        for origin, event in events:
            if event.tenant == self._assumed_tenant:
                event = replace(event, tenant=tenant)
            moved.append((origin, event))
        return moved
