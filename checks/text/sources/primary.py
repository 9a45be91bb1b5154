"""Whether an address is a primary source for a claim (T2)."""

import re

from evidence_ledger.checks.identity.addresses import Address, parse_address
from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.places import Place, Places, climbs, parse_place, segments_of
from evidence_ledger.checks.text.sources.platforms import Platforms
from evidence_ledger.checks.text.sources.policy import SourcePolicy
from evidence_ledger.checks.text.sources.shipped import shipped

_COMMENT_ANCHOR = re.compile(r"(?:issue|commit)?comment[-_]?\d+|comments|disqus_thread|usernotes", re.IGNORECASE)
_REPOSITORY_DEPTH = 2
_RAW_FILES = "raw.githubusercontent.com"


class PrimarySources:
    """The places that the shipped list and a policy call primary, less their exceptions."""

    def __init__(self, policy: SourcePolicy, platforms: Platforms) -> None:
        lists = shipped("publishers")
        listed = [parse_place(entry.url)._replace(subjects=tuple(entry.subjects)) for entry in policy.primary]
        self._listed = Places([*listed, *map(parse_place, lists["primary"])])
        self._excepted = Places(map(parse_place, [*policy.not_primary, *lists["not_primary"]]))
        self._chosen = frozenset(listed)
        self._chosen_exceptions = frozenset(map(parse_place, policy.not_primary))
        self._platforms = platforms
        self._visitors = {name.strip("/").lower() for name in [*policy.visitor_paths, *lists["visitor_paths"]]}
        self._repository_paths = frozenset(lists["repository_paths"])
        self._manual_paths = frozenset(lists["manual_paths"])

    def include(self, address: Address, subject: str | None, claim: Text) -> bool:
        for place in self._listed.on(address.host):
            if self._vouches(place, address) and _is_about(place, subject, claim):
                return True
        if address.host != _RAW_FILES:
            return False
        page = _page_of_raw_file(address)
        return page is not None and self.include(page, subject, claim)

    def _vouches(self, place: Place, address: Address) -> bool:
        if place.port != address.port or not self._holds(place, address) or climbs(address):
            return False
        return not self._is_excepted(place, address) and not self._is_by_visitors(place, address)

    def _holds(self, place: Place, address: Address) -> bool:
        start = segments_of(address)[: len(place.segments)]
        if address.domain in self._platforms.by_domain:  # names of accounts and repositories have no case
            return "/".join(start).lower() == "/".join(place.segments).lower()
        return start == place.segments

    def _is_excepted(self, place: Place, address: Address) -> bool:
        """A shipped exception does not overrule the policy."""
        return any(
            self._holds(exception, address) and (exception in self._chosen_exceptions or place not in self._chosen)
            for exception in self._excepted.on(address.host)
        )

    def _is_by_visitors(self, place: Place, address: Address) -> bool:
        """Looks only below the place, so that a policy can list a wiki that it trusts."""
        subdomains = address.host.removesuffix(place.host).split(".")
        if not self._visitors.isdisjoint(subdomains) or _COMMENT_ANCHOR.fullmatch(address.fragment):
            return True
        on_platform = address.domain in self._platforms.by_domain
        segments = [segment.lower() for segment in segments_of(address)]
        for depth, segment in enumerate(segments[len(place.segments) :], len(place.segments)):
            if segment.partition(";")[0].removesuffix(".php").removesuffix(".html") in self._visitors:
                return True
            if on_platform and depth >= _REPOSITORY_DEPTH and segment in self._repository_paths:
                return segments[depth + 1 : depth + 3] in (["refs", "pull"], ["refs", "merge-requests"])
            if not on_platform and segment in self._manual_paths:
                return False
        return False


def _page_of_raw_file(address: Address) -> Address | None:
    segments = segments_of(address)
    repository = segments[:_REPOSITORY_DEPTH]
    file = segments[_REPOSITORY_DEPTH:]
    return parse_address("/".join(("https://github.com", *repository, "blob", *file)))


def _is_about(place: Place, subject: str | None, claim: Text) -> bool:
    if not place.subjects:
        return True
    if subject:
        return name_key(subject) in map(name_key, place.subjects)
    words = f" {' '.join(claim.words)} "
    return any(f" {' '.join(Text(name).words)} " in words for name in place.subjects)
