"""Who publishes at an address: its registrable domain, or an account on a hosting platform (C3)."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from evidence_ledger.checks.identity.addresses import Address
from evidence_ledger.checks.identity.hosts import describe_host
from evidence_ledger.checks.text.sources.shipped import shipped

_PATTERN = re.compile(r"\*\.(?P<parent>[a-z0-9.-]+)|(?P<host>[a-z0-9.-]+)(?P<path>/[^*\s]*)(?P<account>\*)?")


class Platform(NamedTuple):
    """One pattern for where a hosting platform puts the name of an account."""

    domain: str
    host: str
    path: str | None
    """What comes before the account's name, or None when that is a subdomain."""
    has_accounts: bool

    def account(self, address: Address) -> str | None:
        """None when the pattern does not fit; empty for a page of no account."""
        if self.path is None:
            labels = address.host.removesuffix("." + self.host)
            return labels.rpartition(".")[2] if labels != address.host else None
        path = address.path.lower() + "/"
        if address.host != self.host or not path.startswith(self.path):
            return None
        name = path[len(self.path) :].partition("/")[0].removeprefix("@")
        return name if self.has_accounts and not name.endswith(".php") else ""


def parse_platform(entry: str) -> Platform:
    match = _PATTERN.fullmatch(entry.lower())
    host = describe_host(match["parent"] or match["host"]) if match else None
    if match is None or host is None:
        raise ValueError(f"platforms takes patterns like '*.blogs.example' or 'blogs.example/*', not {entry!r}")
    if match["parent"] or match["account"]:
        return Platform(host.domain, host.site, match["path"], True)
    return Platform(host.domain, host.site, match["path"].rstrip("/") + "/", False)


class Platforms:
    """The hosting platforms of the shipped list and of a policy."""

    def __init__(self, extra: Iterable[str]) -> None:
        self._accounts_of: dict[str, str] = shipped("platforms")["accounts_of"]
        self.by_domain: dict[str, list[Platform]] = {}
        for platform in map(parse_platform, [*extra, *shipped("platforms")["platforms"]]):
            self.by_domain.setdefault(platform.domain, []).append(platform)

    def publisher(self, address: Address) -> str:
        """`acme.example`, or `github.com/acme` for an account."""
        for platform in self.by_domain.get(address.domain, ()):
            account = platform.account(address)
            if account is not None:
                return f"{platform.domain}/{account}" if account else platform.domain
        label, _, parent = address.domain.partition(".")
        if parent not in self._accounts_of:
            return address.domain
        account = label
        if label in ("raw", "gist"):
            account = address.path.split("/")[1].lower()
        return f"{self._accounts_of[parent]}/{account}"
