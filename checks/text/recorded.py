"""The sources that a run has recorded, and the names that they go by."""

import re
from collections.abc import Collection, Sequence
from typing import Protocol

import msgspec

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.identity.addresses import Address, parse_address
from evidence_ledger.checks.identity.ids import document_id
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.shelves import Shelf
from evidence_ledger.checks.text.sources.works import work_at
from evidence_ledger.schemas.events import Source, StepRef

_URL_IN_TEXT = re.compile(r"https?://[^\s'\"<>]+", re.IGNORECASE)
_OF_WORK = "work "
_WITHOUT_TEXT = "bare "


class Named(msgspec.Struct, array_like=True, gc=False):
    """Where a source or a piece of evidence says that it comes from."""

    address: Address | None
    documents: list[str]
    """Its ids, by URL and then by locator; empty when it names nothing."""


def named(url: str | None, locator: str | None) -> Named:
    charge_text(prices.NAME, (url or "") + (locator or ""))
    address = None
    documents = []
    if url:
        address = parse_address(url)
        documents.append(document_id(address, url))
    if locator:
        # A page fetched by a command is still that page, not our own observation (T1).
        inside = _URL_IN_TEXT.search(locator) if address is None else None
        if inside:
            address = parse_address(inside[0])
            if address:
                documents.insert(0, document_id(address, inside[0]))
        documents.append(document_id(None, locator))
    return Named(address, documents)


class RecordedText(msgspec.Struct, array_like=True, gc=False):
    """A source that a step read, as CLASSIFY stores it.

    Add fields only at the end, with defaults.
    """

    source: Source
    documents: list[str]
    instructions: list[str]
    claims: list[str] = []
    """Those that quote it, and whose erasure therefore takes it too (E1)."""


def label_of(source: Source) -> str | None:
    """What an answer would cite the source by."""
    return source.label.strip("[]^ ") if source.label else None


def lookup_names(recorded: RecordedText) -> list[str]:
    """What a run files a source under.

    One without text is filed apart, since no quote can be checked against it.
    """
    charge_text(prices.NAME, recorded.source.url or "")
    names = list(recorded.documents)
    address = parse_address(recorded.source.url or "")
    if address and _work_id(address) not in names:
        names.append(_OF_WORK + _work_id(address))
    if recorded.source.content:
        return names
    return [_WITHOUT_TEXT + name for name in names]


def _work_id(address: Address) -> str:
    return document_id(None, work_at(address).name)


class EarlierSources(Protocol):
    """What the earlier attempts of a run recorded. Lists are newest first."""

    def of_document(self, document: str) -> list[RecordedText]:
        """Those that have this among their `lookup_names`."""

    def labels(self) -> Collection[str]: ...

    def with_label(self, label: str, inputs: Sequence[StepRef]) -> list[RecordedText]:
        """Each search may number its results anew.

        If any of `inputs` gave the label, only theirs are meant.
        """


class _Texts(dict[str, Text]):
    """One `Text` for each content, so that it is normalized once however often it is quoted."""

    def __missing__(self, content: str) -> Text:
        self[content] = Text(content)
        return self[content]

    def of(self, recorded: RecordedText) -> Text:
        return self[recorded.source.content or ""]


class RunSources:
    """All that an attempt may quote (T4): its own sources, in front of those of earlier attempts."""

    def __init__(
        self,
        own: list[RecordedText],
        earlier: EarlierSources,
        inputs: Sequence[StepRef] = (),
    ) -> None:
        self._earlier = earlier
        self._inputs = inputs
        self._was_read: dict[str, bool] = {}
        self._texts = _Texts()
        self._by_document: dict[str, list[RecordedText]] = {}
        self._by_label: dict[str, list[RecordedText]] = {}
        self._shelves: dict[tuple[str, bool], Shelf[RecordedText]] = {}
        self._labelled: dict[str, Shelf[RecordedText]] = {}
        for recorded in reversed(own):
            for name in lookup_names(recorded):
                self._by_document.setdefault(name, []).append(recorded)
            label = label_of(recorded.source)
            if label is not None:
                self._by_label.setdefault(label, []).append(recorded)

    def text(self, content: str) -> Text:
        return self._texts[content]

    def of(self, name: Named, sought: Text) -> list[RecordedText]:
        """Newest first. A locator such as "p. 3" finds nothing that was read under another URL."""
        for document in name.documents:
            shelf = self._shelf(document, without_url=document != name.documents[0])
            if shelf.items:
                return shelf.shortlist(sought)
        return []

    def cited_as(self, name: Named, sought: Text) -> list[RecordedText]:
        """What a citation may mean: that document, else the work at another address, else either without its text."""
        names = name.documents[:1]
        if name.address:
            names += [_work_id(name.address), _OF_WORK + _work_id(name.address)]
        names += [_WITHOUT_TEXT + each for each in names]
        shortlists = (self._shelf(each).shortlist(sought) for each in names)
        return self.of(name, sought) or next(filter(None, shortlists), [])

    def was_read(self, url_or_locator: str) -> bool:
        if url_or_locator not in self._was_read:
            self._was_read[url_or_locator] = bool(self.cited_as(named(url_or_locator, None), Text("")))
        return self._was_read[url_or_locator]

    def _shelf(self, name: str, *, without_url: bool = False) -> Shelf[RecordedText]:
        if (name, without_url) not in self._shelves:
            filed = self._by_document.get(name, []) + self._earlier.of_document(name)
            if without_url:
                filed = [recorded for recorded in filed if not recorded.source.url]
            self._shelves[name, without_url] = Shelf(filed, self._texts.of)
        return self._shelves[name, without_url]

    def labels(self) -> Collection[str]:
        return dict.fromkeys([*self._earlier.labels(), *self._by_label])

    def with_label(self, label: str, sought: Text) -> list[RecordedText]:
        if label not in self._labelled:
            given = self._by_label.get(label) or self._earlier.with_label(label, self._inputs)
            self._labelled[label] = Shelf(given, self._texts.of)
        return self._labelled[label].shortlist(sought)
