"""Parts of the web as lists and policies name them: a host, perhaps with its subdomains, and a path."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from evidence_ledger.checks.identity.addresses import Address, parse_address

_ANY_LABEL = "any-label."


class Place(NamedTuple):
    """A host and a path below it, perhaps only for some subjects."""

    host: str
    subdomains: bool
    port: str
    segments: tuple[str, ...]
    subjects: tuple[str, ...] = ()


def parse_place(entry: str) -> Place:
    scheme, _, rest = entry.strip().rpartition("://")
    subdomains = rest.startswith("*.")
    # A stand-in label keeps `*.gov` from being read as a host without a domain.
    named = _ANY_LABEL + rest[2:] if subdomains else rest
    address = parse_address(f"{scheme or 'https'}://{named}")
    if address is None or "*" in address.path or "@" in rest.partition("/")[0]:
        raise ValueError(f"{entry!r} is not a host or a web address, such as 'https://docs.acme.example/'")
    if "?" in address.document:
        raise ValueError(f"{entry!r} has a query, but only a host and a path can be matched")
    return Place(address.host.removeprefix(_ANY_LABEL), subdomains, address.port, segments_of(address))


def segments_of(address: Address) -> tuple[str, ...]:
    return tuple(filter(None, address.path.split("/")))


def climbs(address: Address) -> bool:
    """Whether a lax server could read the path as leaving its folder, as in `/tool/..%2Fother`."""
    path = unquote(unquote(address.path)).replace("\\", "/").replace(";", "/")
    return ".." in path.split("/")


class Places:
    """Finds the places on a host, by whole labels."""

    def __init__(self, places: Iterable[Place]) -> None:
        self._by_host: dict[str, list[Place]] = {}
        for place in places:
            self._by_host.setdefault(place.host, []).append(place)
        self.on = lru_cache(maxsize=4096)(self._on)

    def _on(self, host: str) -> list[Place]:
        found = list(self._by_host.get(host, ()))
        while "." in host:
            host = host.partition(".")[2]
            if host in self._by_host:
                found += [place for place in self._by_host[host] if place.subdomains]
        return found
