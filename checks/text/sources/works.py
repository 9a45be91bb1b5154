"""The work behind an address: one paper, video or page, on whichever host it is shown (C2).

A document id is frozen, and tells apart addresses that we have since learned lead to one work. A
work's name is never given out and never erased by, so it may improve.
"""

import re
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from evidence_ledger.checks.identity.addresses import Address
from evidence_ledger.checks.text.sources.shipped import shipped

_LONGEST_DOCUMENT = 2_000
_DOI = re.compile(r"[/=:](10\.\d{4,9}/[^\s?&]+)")
_VIEW_OF_A_DOI = re.compile(
    r"(?:[/.](?:full|abstract|e?pdf|epub|meta|html|xml|long|short|summary|references|metrics|full-text|fulltext)"
    r"|/(?:figures|tables)/\d+)+$"
)
_END_OF_ID = r"(?:v\d{1,3}|[ab]\d?)?(?![\w-])"


class Work(NamedTuple):
    """What an address leads to."""

    name: str
    """The same for all known addresses of the work.

    For an ordinary page it is the document without tracking.
    """
    spellings: tuple[str, ...] = ()
    """Documents under which the work may have been stored before its addresses were known to be one."""


class _Family:
    """Works whose addresses follow the same forms, such as arXiv's papers."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self._name: str = entry["name"]
        self._addresses: list[str] = entry["addresses"]
        self._has_case: bool = entry.get("has_case", False)
        group = f"({entry['id']})"
        self.name_pattern = re.compile(re.escape(self._name).replace(r"\{\}", group) + r"(?:/?v\d+|\.\d)?")
        self.address_patterns: list[tuple[str, re.Pattern[str]]] = []
        for form in [*map(_as_pattern, self._addresses), *entry.get("patterns", [])]:
            host, _, rest = form.partition("/")
            pattern = re.compile(rest.replace("{}", group) + _END_OF_ID, re.IGNORECASE)
            self.address_patterns.append((host, pattern))

    def work(self, work_id: str) -> Work:
        if not self._has_case:
            work_id = work_id.lower()
        spellings = tuple(address.replace("{}", work_id) for address in self._addresses)
        return Work(self._name.replace("{}", work_id), spellings)


def work_at(address: Address) -> Work:
    document = _without_tracking(address.document)
    if len(document) > _LONGEST_DOCUMENT:
        return Work(document)
    for pattern, replacement in _rewrites():
        if pattern.match(document):
            document = pattern.sub(replacement, document)
    host, _, rest = document.partition("/")
    for pattern, family in _families_by_host().get(host, ()):
        match = pattern.match(rest)
        if match:
            return family.work(match[1])
    doi = _DOI.search(unquote(document)) if "10." in rest else None
    if doi:
        return work_of_doi(doi[1])
    return Work(document)


def work_of_doi(doi: str) -> Work:
    plain_doi = _VIEW_OF_A_DOI.sub("", doi[:_LONGEST_DOCUMENT].lower().rstrip("/."))
    name = f"doi {plain_doi}"
    for family in _families():
        match = family.name_pattern.fullmatch(name)
        if match:
            return family.work(match[1])
    by_prefix = shipped("addresses")["doi_addresses"]
    addresses = by_prefix["*"] + by_prefix.get(plain_doi.partition("/")[0], [])
    as_written = doi[: len(plain_doi)]
    spellings = [address.replace("{}", each) for address in addresses for each in (plain_doi, as_written)]
    return Work(name, tuple(dict.fromkeys(spellings)))


def _without_tracking(document: str) -> str:
    page, _, query = document.partition("?")
    if not query:
        return document
    prefixes, names = _tracking()
    kept = []
    for pair in query.split("&"):
        name = pair.partition("=")[0].lower()
        if name not in names and not name.startswith(prefixes):
            kept.append(pair)
    if not kept:
        return page
    return f"{page}?{'&'.join(kept)}"


def _as_pattern(address: str) -> str:
    """The address up to its id. Other parameters may come before the one that holds the id."""
    host, _, rest = address.partition("{}")[0].partition("/")
    return f"{host}/" + re.escape(rest).replace(r"\?", r"\?(?:[^&]*&)*") + "{}"


@cache
def _tracking() -> tuple[tuple[str, ...], frozenset[str]]:
    lists = shipped("addresses")
    return tuple(lists["tracking_prefixes"]), frozenset(lists["tracking_parameters"])


@cache
def _rewrites() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in shipped("addresses")["rewrites"]]


@cache
def _families() -> list[_Family]:
    return [_Family(entry) for entry in shipped("addresses")["works"]]


@cache
def _families_by_host() -> dict[str, list[tuple[re.Pattern[str], _Family]]]:
    by_host: dict[str, list[tuple[re.Pattern[str], _Family]]] = {}
    for family in _families():
        for host, pattern in family.address_patterns:
            by_host.setdefault(host, []).append((pattern, family))
    return by_host
