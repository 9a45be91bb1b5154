"""The `[sources]` table of a policy. Its lists extend the shipped ones."""

import msgspec

from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.checks.text.sources.copies import COPY_THRESHOLD
from evidence_ledger.checks.text.sources.places import parse_place
from evidence_ledger.checks.text.sources.platforms import parse_platform


class PrimarySource(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A place whose pages are level B: for any claim, or for those about `subjects`."""

    url: str
    subjects: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        parse_place(self.url)
        _require_names("subjects", self.subjects)


class SourcePolicy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What an operator knows of sources beyond the shipped lists."""

    primary: tuple[PrimarySource, ...] = ()
    not_primary: tuple[str, ...] = ()
    distrusted: tuple[str, ...] = ()
    own_hosts: tuple[str, ...] = ()
    same_owner: tuple[tuple[str, ...], ...] = ()
    platforms: tuple[str, ...] = ()
    wire_services: tuple[tuple[str, ...], ...] = ()
    visitor_paths: tuple[str, ...] = ()
    copy_threshold: float = COPY_THRESHOLD

    def __post_init__(self) -> None:
        for entry in (*self.not_primary, *self.distrusted):
            parse_place(entry)
        for entry in self.platforms:
            parse_platform(entry)
        for names in self.wire_services:
            _require_names("wire_services", names)
        self._check_hosts()
        _require_names("visitor_paths", self.visitor_paths)
        if any("/" in entry.strip("/") for entry in self.visitor_paths):
            raise ValueError("visitor_paths takes single path segments; put a longer path in not_primary")
        if not 0.1 <= self.copy_threshold <= 1:
            raise ValueError(f"copy_threshold must be from 0.1 to 1, not {self.copy_threshold}")

    def _check_hosts(self) -> None:
        for entry in self.own_hosts:
            if parse_place(entry).segments:
                raise ValueError(f"own_hosts takes hosts without a path, not {entry!r}")
        for owned in self.same_owner:
            if len([parse_place(entry) for entry in owned]) < 2:
                raise ValueError(f"each row of same_owner needs two sites or more, not {list(owned)!r}")


def _require_names(key: str, names: tuple[str, ...]) -> None:
    for name in names:
        if not name_key(name):
            raise ValueError(f"{key} has an entry without a letter or digit: {name!r}")
