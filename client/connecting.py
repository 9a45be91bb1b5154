"""From a URL to a ledger."""

import logging
import os
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.connection import Connection
from evidence_ledger.client.errors import Refused
from evidence_ledger.client.late_transport import LateTransport
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.client.redaction import Redact
from evidence_ledger.client.transport import Transport
from evidence_ledger.connections.settings import KafkaSettings, from_environment
from evidence_ledger.schemas.errors import LedgerError, Unreachable
from evidence_ledger.schemas.events import DEFAULT_TENANT

log = logging.getLogger(__name__)

DEFAULT_TIMEOUT = 30.0


def connect(
    url: str,
    *,
    tenant: str | None = None,
    token: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    observe: bool = False,
    fail_open: bool = False,
    redact: Redact | None = None,
) -> Ledger:
    """Connect to `kafka://host:port[,host:port]` or `http(s)://host:port`.

    Kafka takes TLS and SASL from the `EVIDENCE_KAFKA_*` variables. HTTP takes `token`, or
    `EVIDENCE_TOKEN`. `tenant` is the token's over HTTP, and otherwise `default`, unless given.
    `timeout` is how many seconds a call waits for its answer.

    With `observe`, steps are ledgered but wait for nothing and are never stopped. With `fail_open`,
    they go on when the ledger does not answer, and are sent later. Neither applies to action plans.
    `redact` is given every text before it leaves the process, and returns what to send in its
    place.
    """
    transport, tenant = _open_or_defer(url, tenant, token, may_defer=observe or fail_open)
    return Ledger(Connection(transport, tenant, timeout, observe=observe, fail_open=fail_open, redact=redact))


def connect_async(
    url: str,
    *,
    tenant: str | None = None,
    token: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    observe: bool = False,
    fail_open: bool = False,
    redact: Redact | None = None,
) -> AsyncLedger:
    """As `connect`. Use it with `async with`."""
    transport, tenant = _open_or_defer(url, tenant, token, may_defer=observe or fail_open)
    return AsyncLedger(Connection(transport, tenant, timeout, observe=observe, fail_open=fail_open, redact=redact))


def _open_or_defer(
    url: str,
    tenant: str | None,
    token: str | None,
    *,
    may_defer: bool,
) -> tuple[Transport, str]:
    open_transport = partial(_open, url, tenant, token)
    try:
        return open_transport()
    except Unreachable as error:
        if not may_defer:
            raise
        log.warning("%s; going on without it for now", error)
    assumed_tenant = DEFAULT_TENANT if tenant is None else tenant
    return LateTransport(open_transport, assumed_tenant), assumed_tenant


def _open(url: str, tenant: str | None, token: str | None) -> tuple[Transport, str]:
    parts = urlsplit(url)
    if parts.scheme == "kafka" and parts.netloc:
        return _open_kafka(parts.netloc, parts.query), DEFAULT_TENANT if tenant is None else tenant
    if parts.scheme in ("http", "https") and parts.netloc:
        from evidence_ledger.client.http import HttpTransport

        transport = HttpTransport(url, token or os.environ.get("EVIDENCE_TOKEN"))
        if tenant not in (None, transport.tenant):
            transport.close()
            raise Refused("forbidden", f"the token is for the tenant {transport.tenant}, not for {tenant}")
        return transport, transport.tenant
    raise LedgerError("the URL must begin with kafka://, http:// or https:// and name a host")


def _open_kafka(servers: str, query: str) -> Transport:
    try:
        from evidence_ledger.client.kafka import KafkaTransport
    except ModuleNotFoundError as error:
        raise LedgerError(f"kafka:// needs the client's extra [kafka], as {error.name} is not installed") from None
    prefix = {name: value for name, value in parse_qsl(query) if name == "topic_prefix"}
    return KafkaTransport(from_environment(KafkaSettings, {"kafka": servers, **prefix}))
