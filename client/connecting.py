"""From a URL to a ledger."""

import os
from urllib.parse import parse_qsl, urlsplit

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.connection import Connection
from evidence_ledger.client.errors import Refused
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.connections.settings import KafkaSettings, from_environment
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import DEFAULT_TENANT

DEFAULT_TIMEOUT = 30.0


def connect(
    url: str, *, tenant: str | None = None, token: str | None = None, timeout: float = DEFAULT_TIMEOUT
) -> Ledger:
    """Connect to `kafka://host:port[,host:port]` or `http(s)://host:port`.

    Kafka takes TLS and SASL from the `EVIDENCE_KAFKA_*` variables. HTTP takes `token`, or `EVIDENCE_TOKEN`.
    `tenant` is the token's over HTTP, and otherwise `default`, unless given.
    `timeout` is how many seconds a call waits for its answer.
    """
    return Ledger(_connection(url, tenant, token, timeout))


def connect_async(
    url: str, *, tenant: str | None = None, token: str | None = None, timeout: float = DEFAULT_TIMEOUT
) -> AsyncLedger:
    """As `connect`. Use it with `async with`."""
    return AsyncLedger(_connection(url, tenant, token, timeout))


def _connection(url: str, tenant: str | None, token: str | None, timeout: float) -> Connection:
    parts = urlsplit(url)
    if parts.scheme == "kafka" and parts.netloc:
        from evidence_ledger.client.kafka import KafkaTransport

        prefix = {name: value for name, value in parse_qsl(parts.query) if name == "topic_prefix"}
        settings = from_environment(KafkaSettings, {"kafka": parts.netloc, **prefix})
        return Connection(KafkaTransport(settings), DEFAULT_TENANT if tenant is None else tenant, timeout)
    if parts.scheme in ("http", "https") and parts.netloc:
        from evidence_ledger.client.http import HttpTransport

        transport = HttpTransport(url, token or os.environ.get("EVIDENCE_TOKEN"))
        if tenant not in (None, transport.tenant):
            transport.close()
            raise Refused("forbidden", f"the token is for the tenant {transport.tenant}, not for {tenant}")
        return Connection(transport, transport.tenant, timeout)
    raise LedgerError("the URL must begin with kafka://, http:// or https:// and name a host")
