"""What the shipped lists and a policy say about a source (T1 to T3, C2, C3)."""

import re
from collections.abc import Sequence

from evidence_ledger.checks.identity.addresses import Address, parse_address
from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources import keys
from evidence_ledger.checks.text.sources.keys import origin_key
from evidence_ledger.checks.text.sources.places import Places, parse_place, segments_of
from evidence_ledger.checks.text.sources.platforms import Platforms
from evidence_ledger.checks.text.sources.policy import PrimarySource, SourcePolicy
from evidence_ledger.checks.text.sources.primary import PrimarySources
from evidence_ledger.checks.text.sources.wires import Wires
from evidence_ledger.checks.text.sources.works import Work, work_at, work_of_doi

__all__ = ["Catalog", "PrimarySource", "SourcePolicy"]

_DOI = re.compile(r"(?:doi:? ?|doi\.org/|[^?]{1,200}/doi/(?:[a-z]+/)?)?(10\.\d{4,9}/[^\s?]+)", re.IGNORECASE)
_PUBMED = re.compile(r"(?:pmcid:? ?)?pmc ?(?P<pmc>\d{4,9})|pmid:? ?(?P<pubmed>\d{1,9})", re.IGNORECASE)
_ARXIV = re.compile(r"arxiv: ?(\d{4}\.\d{4,5}|[a-z.-]{1,20}/\d{7})", re.IGNORECASE)
_INSIDE_A_WORK = re.compile(
    r"[#§¶]|\d+$|(?:pp?|pages?|para(?:graph)?|sec(?:tion)?|ch(?:apter)?|lines?|l|table|fig(?:ure)?|slide|row|item"
    r"|result|chunk|snippet|footnote|art(?:icle)?)[ .:#=_-]*\d",
    re.IGNORECASE,
)
_NAMES_A_WORK = re.compile(
    r"(?:isbn|issn|arxiv|pmid|urn|rfc|cve)\b|[a-z][a-z0-9]{1,15}://|.{1,200}\.(?:pdf|docx?|xlsx?|pptx?|csv|txt)$"
    r"|(?=[\w:/.-]{8,200}$)[a-z]+[:/-].*\d",
    re.IGNORECASE,
)
_MOST_DECLARED_ORIGINS = 100


class Catalog:
    """The shipped lists of publishers, platforms and wire services, joined with one policy's."""

    def __init__(self, policy: SourcePolicy) -> None:
        self._platforms = Platforms(policy.platforms)
        self._platform_names = {
            name_key(name) for domain in self._platforms.by_domain for name in (domain, domain.partition(".")[0])
        }
        self._primary = PrimarySources(policy, self._platforms)
        self._wires = Wires(policy.wire_services)
        self._own = Places(parse_place(entry)._replace(host=_named_host(entry)) for entry in policy.own_hosts)
        self._distrusted = Places(parse_place(entry)._replace(subdomains=True) for entry in policy.distrusted)
        self._owners: dict[str, list[str]] = {}
        for owned in policy.same_owner:
            publishers = list(map(self._listed_publisher, owned))
            for publisher in publishers:
                self._owners.setdefault(publisher, []).append(min(publishers))

    def is_own(self, address: Address) -> bool:
        """Whether one of `own_hosts` served it (T1). An archive's copy of our page is not ours."""
        places = self._own.on(address.served_by.removeprefix("www."))
        return bool(places) and any(place.port in ("", address.port) for place in places)

    def is_distrusted(self, address: Address | None) -> bool:
        """On a listed host or its subdomains, below the listed path.

        Neither a port nor case gets round the list.
        """
        if address is None:
            return False
        for place in self._distrusted.on(address.host):
            start = segments_of(address)[: len(place.segments)]
            if "/".join(start).lower() == "/".join(place.segments).lower():
                return True
        return False

    def is_primary(self, address: Address, subject: str | None, claim: Text) -> bool:
        """Whether the address is a primary source for this claim, and so level B (T2)."""
        return self._primary.include(address, subject, claim)

    def origins(
        self,
        address: Address | None,
        locator: str | None,
        publisher: str | None,
        derived_from: Sequence[str],
        passage: Text,
        content: Text | None,
        claim: Text,
    ) -> list[bytes]:
        """A piece's origin keys. Pieces that share one, first byte aside, are one source (C2)."""
        found = self._of_address(address) if address else []
        if locator:
            found += self._of_locator(locator, address, publisher)
        if publisher:
            found += self._of_publisher(publisher)
        for origin in derived_from[:_MOST_DECLARED_ORIGINS]:
            found += [keys.DERIVED + key[1:] for key in self._of_declared(origin)]
        wires = self._wires.credited_by_passage(passage.raw, claim)
        if content is not None:
            wires += self._wires.credited_by_page(content.raw)
        found += [origin_key(keys.WIRE, f"wire {wire}") for wire in wires]
        return list(dict.fromkeys(found))

    def _of_address(self, address: Address) -> list[bytes]:
        found = [origin_key(keys.DOCUMENT, _first_release_name(address))]
        work = work_at(address)
        if work.name != address.document:
            found = list(dict.fromkeys(found + _of_work(work, keys.DOCUMENT)))
        if address.host == "doi.org" and work.name.startswith("doi "):
            return found  # the resolver publishes nothing
        return found + self._of_site(address)

    def _of_site(self, address: Address) -> list[bytes]:
        publisher = self._platforms.publisher(address)
        found = [origin_key(keys.DOMAIN, f"site {publisher}")]
        if publisher in self._owners:
            found += [origin_key(keys.OWNER, f"owner {owner}") for owner in self._owners[publisher]]
        if publisher in self._wires.by_domain:
            found.append(origin_key(keys.WIRE, f"wire {self._wires.by_domain[publisher]}"))
        return found

    def _of_locator(
        self,
        locator: str,
        beside: Address | None,
        publisher: str | None,
    ) -> list[bytes]:
        locator = " ".join(locator.split())
        doi = _DOI.fullmatch(locator)
        if doi:
            as_written = origin_key(keys.LOCATOR, f"doi {doi[1].lower()}")
            return [as_written, *_of_work(work_of_doi(doi[1]), keys.LOCATOR)]
        preprint = _ARXIV.match(locator)
        if preprint:
            return _of_work(work_of_doi(f"10.48550/arxiv.{preprint[1]}"), keys.LOCATOR)
        article = _PUBMED.fullmatch(locator)
        if article and article.lastgroup:
            names = (f"{article.lastgroup} {article[article.lastgroup]}", f"locator {locator.casefold()}")
            return [origin_key(keys.LOCATOR, name) for name in names]
        address = parse_address(locator)
        if address:
            return self._of_address(address)
        if _INSIDE_A_WORK.match(locator):
            if beside:
                return []
            return [origin_key(keys.LOCATOR, f"in {name_key(publisher or '')} {locator}")]
        if not locator or (beside and not _NAMES_A_WORK.match(locator)):
            return []
        return [origin_key(keys.LOCATOR, f"locator {locator.casefold()}")]

    def _of_publisher(self, publisher: str) -> list[bytes]:
        name = name_key(publisher.strip().lower().removeprefix("the ").removeprefix("www."))
        if not name or name in self._platform_names or name in ("unknown", "na", "none", "null"):
            return []
        wire = self._wires.named(publisher)
        if wire:
            return [origin_key(keys.WIRE, f"wire {wire}")]
        address = parse_address(publisher) if "." in publisher else None
        if address:
            return self._of_site(address)
        return [origin_key(keys.PUBLISHER, f"publisher {name}")]

    def _of_declared(self, origin: str) -> list[bytes]:
        address = parse_address(origin)
        if address:
            return self._of_address(address)
        return self._of_locator(origin, None, None) + self._of_publisher(origin)

    def _listed_publisher(self, entry: str) -> str:
        place = parse_place(entry)
        address = parse_address("/".join((f"https://{place.host}", *place.segments)))
        return self._platforms.publisher(address) if address else place.host


def _of_work(work: Work, why: bytes) -> list[bytes]:
    return [origin_key(why, name) for name in (work.name, *work.spellings)]


def _first_release_name(address: Address) -> str:
    """What stored pieces of this very address are keyed by. It must never change."""
    doi = _DOI.fullmatch(address.document) if "/10." in address.path else None
    if doi:
        return f"doi {doi[1].lower()}"
    return address.document


def _named_host(entry: str) -> str:
    """Unlike a publisher, `m.corp.example` does not stand for `corp.example` here."""
    address = parse_address("https://" + entry.strip().rpartition("://")[2].removeprefix("*."))
    return address.served_by.removeprefix("www.") if address else entry
