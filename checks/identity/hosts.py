"""What a host name alone tells: its registrable domain, and the site of which it is an edition."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from publicsuffixlist import PublicSuffixList

from evidence_ledger.checks.identity.lexicon import ADDRESS_FORMS, read_data
from evidence_ledger.checks.identity.wrappers import Wrapper, wrappers_at

_NAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_LONGEST_NAME = 253


class Host(NamedTuple):
    """A host name, with the site and the registrable domain that it belongs to."""

    name: str
    site: str
    """The name without labels such as `www` and `m`."""
    domain: str
    wrappers: tuple[Wrapper, ...]


def describe_host(name: str) -> Host | None:
    """Takes a host as a URL parser gives it: lower case, and ASCII."""
    return _describe(name) if len(name) <= _LONGEST_NAME else None


@lru_cache(maxsize=16384)
def _describe(name: str) -> Host | None:
    if name.startswith("[") or name.rpartition(".")[2].isdigit():
        return Host(name, name, name, ())
    if not _NAME.fullmatch(name):
        return None
    bare = name.removeprefix("www.") if name.count(".") > 1 else name
    domain: str = _suffixes().privatesuffix(bare) or bare
    site = bare if bare == domain else _without_edition(bare, domain)
    alias = ADDRESS_FORMS["aliases"].get(site)
    return Host(name, alias or site, alias or domain, wrappers_at(bare))


def _without_edition(name: str, domain: str) -> str:
    if domain in ADDRESS_FORMS["subdomain_platforms"]:  # anybody may open the account "amp" there
        return name
    editions = ADDRESS_FORMS["edition_labels"]
    labels = name[: -len(domain) - 1].split(".")
    return ".".join([label for label in labels if label not in editions] + [domain])


def has_known_suffix(name: str) -> bool:
    """Tells `acme.com` from `report.pdf`. The names reserved for examples and private networks count."""
    ending = name.rpartition(".")[2]
    reserved = ending in ("example", "test", "internal", "local", "localhost")
    return reserved or _suffixes().publicsuffix(name, accept_unknown=False) is not None


@cache
def _suffixes() -> Any:
    return PublicSuffixList(read_data("public_suffixes.txt"))
