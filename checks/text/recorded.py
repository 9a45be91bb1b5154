"""The sources that a run has recorded, and the names that they go by."""

import re
from collections.abc import Collection
from typing import Protocol

import msgspec

from evidence_ledger.checks.identity.addresses import Address, parse_address
from evidence_ledger.checks.identity.ids import document_id
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.schemas.events import Source

_URL_IN_TEXT = re.compile(r"https?://[^\s'\"<>]+", re.IGNORECASE)


class Named(msgspec.Struct, array_like=True, gc=False):
    """Where a source or a piece of evidence says that it comes from."""

    address: Address | None
    documents: list[str]
    """Its ids, by URL and then by locator; empty when it names nothing."""


def named(url: str | None, locator: str | None) -> Named:
    address = None
    documents = []
    if url:
        address = parse_address(url)
        documents.append(document_id(address, url))
    if locator:
        # A page fetched by a command is still that page, not our own observation (T1).
        inside = _URL_IN_TEXT.search(locator) if address is None else None
        if inside and (address := parse_address(inside[0])):
            documents.insert(0, document_id(address, inside[0]))
        documents.append(document_id(None, locator))
    return Named(address, documents)


class RecordedText(msgspec.Struct, array_like=True, gc=False):
    """A source that a step read, as CLASSIFY stores it. Add fields only at the end, with defaults."""

    source: Source
    documents: list[str]
    instructions: list[str]
    claims: list[str] = []
    """Those that quote it, and whose erasure therefore takes it too (E1)."""


def label_of(source: Source) -> str | None:
    """What an answer would cite the source by."""
    return source.label.strip("[]^ ") if source.label else None


class EarlierSources(Protocol):
    """What the earlier attempts of a run recorded. Lists are newest first."""

    def of_document(self, document: str) -> list[RecordedText]: ...

    def labels(self) -> Collection[str]: ...

    def with_label(self, label: str) -> list[RecordedText]: ...


class RunSources:
    """All that an attempt may quote (T4): its own sources, in front of those of earlier attempts."""

    def __init__(self, own: list[RecordedText], earlier: EarlierSources) -> None:
        self._earlier = earlier
        self._texts: dict[str, Text] = {}
        self._by_document: dict[str, list[RecordedText]] = {}
        self._by_label: dict[str, list[RecordedText]] = {}
        for recorded in reversed(own):
            if recorded.source.content:
                for document in recorded.documents:
                    self._by_document.setdefault(document, []).append(recorded)
            label = label_of(recorded.source)
            if label is not None:
                self._by_label.setdefault(label, []).append(recorded)

    def text(self, content: str) -> Text:
        """One `Text` for each content, so that it is normalized once however often it is quoted."""
        if content not in self._texts:
            self._texts[content] = Text(content)
        return self._texts[content]

    def of(self, name: Named) -> list[RecordedText]:
        """Newest first. A locator such as "p. 3" finds nothing that was read under another URL."""
        for document in name.documents:
            found = self._by_document.get(document, []) + self._earlier.of_document(document)
            if document != name.documents[0]:
                found = [recorded for recorded in found if not recorded.source.url]
            if found:
                return found
        return []

    def labels(self) -> Collection[str]:
        return dict.fromkeys([*self._earlier.labels(), *self._by_label])

    def with_label(self, label: str) -> list[RecordedText]:
        return self._by_label.get(label) or self._earlier.with_label(label)
