"""Reading `EVIDENCE_CLICKHOUSE`, the address of a server's HTTP interface."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from evidence_ledger.schemas.errors import LedgerError

_DEFAULT_PORTS = {"http": 8123, "https": 8443}


class ServerUrl(NamedTuple):
    """The parts of an address. `user` and `password` are decoded, and empty where it has none."""

    scheme: str
    host: str
    port: int
    path: str
    """Under which a reverse proxy serves ClickHouse."""
    user: str
    password: str
    shown: str
    """For messages: without the password."""


def parse_server_url(text: str, database: str) -> ServerUrl:
    """No error repeats `text`, which may hold a password."""
    if "://" not in text:
        text = f"http://{text}"
    try:
        url = urlsplit(text)
        port = url.port
    except ValueError:
        raise _invalid("its host or port cannot be read; percent-encode a password") from None
    if url.scheme not in _DEFAULT_PORTS:
        raise _invalid("it must begin with http:// or https://")
    if not url.hostname or "@" in url.path or url.fragment:
        raise _invalid("its host cannot be read; percent-encode a password")
    if url.query:
        raise _invalid("it takes nothing after a ?; the database and user have variables of their own")
    path = url.path
    if path.strip("/") in ("", database):  # a connection string often ends in the database's name
        path = ""
    return ServerUrl(
        scheme=url.scheme,
        host=url.hostname,
        port=port or _DEFAULT_PORTS[url.scheme],
        path=path,
        user=unquote(url.username or ""),
        password=unquote(url.password or ""),
        shown=url.netloc.rpartition("@")[2] + path,
    )


def _invalid(cause: str) -> LedgerError:
    return LedgerError(f"EVIDENCE_CLICKHOUSE is not an address such as https://host:8443: {cause}")
