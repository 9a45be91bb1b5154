"""A web address, read as a browser reads it and reduced to the document that it names (T2, C2)."""

import re
from functools import cache

import ada_url
import msgspec

from evidence_ledger.checks.identity.hosts import Host, describe_host, has_known_suffix
from evidence_ledger.checks.identity.lexicon import ADDRESS_FORMS
from evidence_ledger.checks.identity.wrappers import TRANSLATED, translated_host

_LONGEST_URL = 65536
_DEEPEST_WRAPPING = 5
# Addresses that the URL standard leaves as they are need no parser.
_PLAIN = re.compile(
    r"https?://((?:(?!xn--)[a-z0-9-]++\.)++[a-z]++)()((?:/(?!\.)[\w.~,:@+=()!-]*+)*+)"
    r"(?:\?([\w.~,:@+=&%/-]*+))?(?:#([\w-]*+))?",
    re.ASCII,
)
_SCHEME = re.compile(r"https?:", re.IGNORECASE)
_SCHEMELESS = re.compile(r"(?://)?([\w.-]++|\[[0-9a-fA-F:]++\])(:\d++)?(?:[/?#]\S*+)?")
_IP = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}|\[.*")
# These are country codes too, but a name that ends so and has no path is a file.
_FILE_NAME = re.compile(r"(?!www\.)[\w.-]+\.(?:py|md|sh|rs|so|pl|cc|tf|ps|zip|mov|java)")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_EDITION_PATH = re.compile(r"^/amp(?=/.)|(?<=.)/amp/?$|\.amp(?=\.html?$|$)|/index\.(?:html?|php)$")

_Parts = tuple[str, str, str, str, str]
"""Host, port, path, query and fragment."""


class Address(msgspec.Struct, frozen=True, gc=False):
    """The parts of a web address by which sources are named, trusted and joined."""

    document: str
    """The same for every address of one page. It has no scheme."""
    host: str
    """Without labels such as `www` and `m`."""
    path: str
    domain: str
    port: str
    fragment: str
    served_by: str
    """The host that was asked, as it was named: the archive, for an archived page."""


def parse_address(url: str) -> Address | None:
    """None for anything but an HTTP address, with or without its scheme."""
    return _parse(url, "", _DEEPEST_WRAPPING) if len(url) <= _LONGEST_URL else None


def _parse(url: str, served_by: str, depth: int) -> Address | None:
    plain = _PLAIN.fullmatch(url)
    parts = plain.groups("") if plain else _split(url.strip())
    if parts is None:
        return None
    name, port, path, query, fragment = parts
    host = describe_host(name)
    if host is None:
        return None
    served_by = served_by or name
    if depth and (host.wrappers or name.endswith(TRANSLATED)):
        inner = _unwrap(host, f"{path}?{query}" if query else path)
        address = _parse(f"{inner}#{fragment}", served_by, depth - 1) if inner else None
        if address:
            return address
    site = f"{host.site}:{port}" if port else host.site
    document = site + _page(path)
    if query:
        document += _meaningful(query)
    return Address(
        document=document,
        host=host.site,
        path=path or "/",
        domain=host.domain,
        port=port,
        fragment=fragment,
        served_by=served_by,
    )


def _split(url: str) -> _Parts | None:
    if not _SCHEME.match(url):
        if not _lacks_only_scheme(url):
            return None
        url = "https://" + url.removeprefix("//")
    try:
        parts = ada_url.parse_url(url, attributes=("hostname", "port", "pathname", "search", "hash"))
    except ValueError:
        return None
    path = _ESCAPE.sub(_plain_escape, parts["pathname"])
    return parts["hostname"].removesuffix("."), parts["port"], path, parts["search"][1:], parts["hash"][1:]


def _lacks_only_scheme(url: str) -> bool:
    match = _SCHEMELESS.fullmatch(url)
    if match is None or _FILE_NAME.fullmatch(url):
        return False
    name = match[1].lower().removesuffix(".")
    if "." not in name and not name.startswith("["):
        return name == "localhost"
    return bool(_IP.fullmatch(name)) or has_known_suffix(name)


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    needless = character.isascii() and (character.isalnum() or character in "-._~(),@'")
    return character if needless else escape[0].upper()


def _unwrap(host: Host, target: str) -> str | None:
    if not host.wrappers:
        return f"https://{translated_host(host.name)}{target}"
    return next(filter(None, (wrapper.open(target) for wrapper in host.wrappers)), None)


def _page(path: str) -> str:
    if "amp" in path or "/index." in path:
        path = _EDITION_PATH.sub("", path)
    return path.rstrip("/")


def _meaningful(query: str) -> str:
    """The query without its tracking parameters, in a fixed order."""
    prefixes, exact = _tracking()
    kept = []
    for pair in query.split("&"):
        lower = pair.lower()
        is_tracking = lower.startswith(prefixes) or lower in exact or lower.partition("=")[0] in exact
        if lower and not is_tracking:
            kept.append(pair)
    return "?" + "&".join(sorted(kept)) if kept else ""


@cache
def _tracking() -> tuple[tuple[str, ...], frozenset[str]]:
    lists = ADDRESS_FORMS
    exact = frozenset(lists["tracking_parameters"] + lists["edition_parameters"])
    return tuple(lists["tracking_prefixes"]), exact
