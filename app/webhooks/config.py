"""The operator's file of webhooks."""

import base64
import re
import tomllib
from pathlib import Path
from typing import Literal

import msgspec
from urllib3.util import parse_url

from evidence_ledger.app.formatting import safe
from evidence_ledger.app.text_files import read_text
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.reasons import ADVICE

FILE_VARIABLE = "EVIDENCE_WEBHOOKS_FILE"

_NAME = re.compile(r"[A-Za-z0-9_-]{1,60}")
_SECRET_PREFIX = "whsec_"
_SHORTEST_KEY_BYTES = 24


class Webhook(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """One receiver, and what it is told."""

    url: str
    secret: str | None = None
    format: Literal["json", "slack"] = "json"
    reasons: frozenset[str] = frozenset()
    dependencies: frozenset[Literal["contested", "retracted", "erased", "superseded"]] = frozenset()
    tenants: frozenset[str] | None = None
    text: bool = False

    def __post_init__(self) -> None:
        _check_url(self.url)
        if self.secret is not None:
            _check_secret(self.secret)
        elif self.format != "slack":  # whose URL is the secret
            raise ValueError("it needs a secret; `openssl rand -base64 32` makes one")
        if not (self.reasons or self.dependencies):
            raise ValueError("it would never be called; give it reasons or dependencies")
        unknown = self.reasons - ADVICE.keys()
        if unknown:
            raise ValueError(f"{min(unknown)!r} is not one of the reasons {', '.join(sorted(ADVICE))}")

    def __repr__(self) -> str:  # the default would show the secret and the URL
        return f"Webhook(format={self.format!r})"

    def covers(self, tenant: str) -> bool:
        return self.tenants is None or tenant in self.tenants


def _check_url(text: str) -> None:
    try:
        url = parse_url(text)
    except ValueError:  # whose message may quote it
        raise ValueError("its url cannot be read") from None
    if url.scheme not in ("http", "https") or not url.host:
        raise ValueError("its url must start with https:// or http://, and name a host")


def _check_secret(secret: str) -> None:
    try:
        key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True)
    except ValueError:
        key = b""
    if len(key) < _SHORTEST_KEY_BYTES:
        wanted = f"at least {_SHORTEST_KEY_BYTES} bytes in base64"
        raise ValueError(f"its secret must be {wanted}; `openssl rand -base64 32` makes one")


def read_webhooks(path: Path) -> dict[str, Webhook]:
    """By name: each is one table of the file. No error repeats a URL or a secret."""
    try:
        tables = tomllib.loads(read_text(path))
    except ValueError as error:
        raise LedgerError(f"{path} is not TOML: {error}") from None
    if not tables:
        raise LedgerError(f"{path} has no webhook; each is a table, such as [oncall]")
    webhooks = {}
    for name, table in tables.items():
        where = f"{path}, [{safe(name, 60)}]"
        if not (_NAME.fullmatch(name) and isinstance(table, dict)):
            raise LedgerError(f"{where}: a webhook is a table, named with up to 60 letters, digits, - and _")
        try:
            webhooks[name] = msgspec.convert(table, Webhook)
        except msgspec.ValidationError as error:
            raise LedgerError(f"{where}: {error}") from None
    return webhooks
