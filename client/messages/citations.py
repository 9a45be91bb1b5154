"""A provider's own citations (T12), as footnote marks in the reply and sources that carry those labels.

The rules for cited prose (T11) then apply as they do to a model that wrote the marks itself.
"""

import re
from typing import Any

from evidence_ledger.client.messages.values import (
    Object,
    as_list,
    as_object,
    fields_of,
    first_text,
    first_time,
    objects_in,
)
from evidence_ledger.schemas.limits import over_limit

_MOST_CITATIONS = 2_000
_SENTENCE_END = re.compile(r"(?<=[a-z0-9%)]{3}[.!?])(?=\s+[A-Z])")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0+)?")
_ANNOTATIONS = ("url_citation", "file_citation", "container_file_citation", "citation")


class CitedText:
    """A message's text, put together from its parts."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._is_open = False
        self._last_was_cited = False
        self._marks: dict[int, dict[str, None]] = {}
        self._sources: dict[tuple[str | None, str | None], Object] = {}
        self._quotes: dict[str, dict[str, None]] = {}
        self._listed: list[Object] = []

    def add(self, text: str, citations: list[Object], annotations: list[Object]) -> None:
        """Anthropic and Bedrock cut a sentence into parts around what it cites, so those are joined as they are."""
        is_same_sentence = self._is_open and (bool(citations) or self._last_was_cited)
        if self._pieces and not is_same_sentence:
            self._append("\n")
        start = self._length
        self._append(text)
        self._is_open = True
        self._last_was_cited = bool(citations)
        of_the_part = [self._label_citation(fields_of(each)) for each in citations if "sources" not in each]
        if of_the_part:
            self._mark_sentences(start, text, of_the_part)
        for citation in _within_limit([each for each in citations if "sources" in each]):
            self._add_anchored(start, text, citation)
        for annotation in _within_limit(annotations):
            self._annotate(start, text, fields_of(annotation))

    def end_paragraph(self) -> None:
        self._is_open = False

    def add_page(self, url: str | None) -> None:
        """A page that the provider says it read."""
        if url:
            self._listed.append({"url": url})

    def add_reported(self, fields: Object) -> None:
        """What a provider reports beside the message, and not in its parts."""
        text = "".join(self._pieces)
        for annotation in _within_limit(objects_in(fields.get("annotations"))):
            self._annotate(0, text, fields_of(annotation))
        self._add_grounding(text, fields_of(fields.get("grounding_metadata")))
        for page in objects_in(fields_of(fields.get("url_context_metadata")).get("url_metadata")):
            visit = fields_of(page)
            if str(visit.get("url_retrieval_status")).endswith("SUCCESS"):
                self.add_page(first_text(visit, "retrieved_url"))
        self._add_numbered(as_list(fields.get("citations")), objects_in(fields.get("search_results")))

    def marked(self) -> str | None:
        text = "".join(self._pieces)
        pieces = []
        start = 0
        for place in sorted(self._marks):
            pieces.append(text[start:place])
            pieces += [f"[^{label}]" for label in self._marks[place]]
            start = place
        return "".join([*pieces, text[start:]]) or None

    def sources(self) -> list[Object]:
        cited = []
        for source in self._sources.values():
            content = "\n".join(self._quotes[source["label"]])
            cited.append(source | {"content": content or None})
        return cited + self._listed

    def _append(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)

    def _label(self, address: str | None, name: str | None, quote: str | None) -> str:
        is_url = bool(address and address.lower().startswith(("http://", "https://")))
        url = address if is_url else None
        locator = None if is_url else address or name or "document"
        source = {"url": url, "locator": locator, "label": str(len(self._sources) + 1)}
        label: str = self._sources.setdefault((url, locator), source)["label"]
        quotes = self._quotes.setdefault(label, {})
        if quote:
            quotes[quote] = None
        return label

    def _label_citation(self, citation: Object) -> str:
        """Anthropic's `citations`, and Bedrock's, which nest the place and the quoted text."""
        for place in as_object(citation.get("location")).values():
            citation = fields_of(place) | citation
        quoted = [first_text(each, "text") or "" for each in objects_in(citation.get("source_content"))]
        untitled = f"document {citation.get('document_index', 0)}"
        return self._label(
            address=first_text(citation, "url", "source"),
            name=first_text(citation, "document_title", "title") or untitled,
            quote=first_text(citation, "cited_text") or "\n".join(quoted),
        )

    def _add_anchored(self, start: int, text: str, citation: Object) -> None:
        """PydanticAI's, for any provider.

        Its anchor is the cited text, or a mark that the model wrote.
        """
        anchor = as_object(citation.get("anchor"))
        begin = _index(anchor.get("start"), otherwise=0)
        end = _index(anchor.get("end"), otherwise=len(text))
        for source in _within_limit(objects_in(citation["sources"])):
            url = first_text(source, "url")
            name = first_text(source, "title", "document_id")
            quote = "\n".join(each for each in as_list(source.get("excerpts")) if isinstance(each, str))
            if anchor.get("kind") == "marker":
                span = {"start_index": begin, "end_index": end}
                annotation = {"type": "citation", "url": url, "title": name, "content": quote}
                self._annotate(start, text, annotation | span)
            elif text[begin:end]:
                self._mark_sentences(start + begin, text[begin:end], [self._label(url, name, quote)])

    def _mark_sentences(self, start: int, text: str, labels: list[str]) -> None:
        ends = [found.start() for found in _SENTENCE_END.finditer(text)]
        for end in [*ends, len(text.rstrip())]:
            self._marks.setdefault(start + end, {}).update(dict.fromkeys(labels))

    def _annotate(self, start: int, text: str, annotation: Object) -> None:
        """OpenAI's and LangChain's `annotations`.

        One that covers a link which the model wrote needs no mark.
        """
        if annotation.get("type") not in _ANNOTATIONS:
            return
        fields = fields_of(annotation.get("url_citation")) or annotation
        url = first_text(fields, "url")
        label = self._label(
            address=url,
            name=first_text(fields, "filename", "title", "file_id"),
            quote=first_text(fields, "cited_text", "content"),
        )
        end = _index(fields.get("end_index", fields.get("index")), otherwise=len(text))
        begin = _index(fields.get("start_index"), otherwise=0)
        if end and not (url and text.find(url, begin, end + len(url)) >= 0):
            self._marks.setdefault(start + len(text[:end].rstrip()), {})[label] = None

    def _add_grounding(self, text: str, grounding: Object) -> None:
        """Gemini's offsets count bytes within a part, so a segment is found by its text where that can be done."""
        labels = []
        for chunk in objects_in(grounding.get("grounding_chunks")):
            page = next((each for each in chunk.values() if isinstance(each, dict)), {})
            label = self._label(
                address=first_text(page, "uri"),
                name=first_text(page, "title"),
                quote=first_text(page, "text"),
            )
            labels.append(label)
        start = 0
        for support in map(fields_of, _within_limit(objects_in(grounding.get("grounding_supports")))):
            segment = _segment_text(text, fields_of(support.get("segment")))
            found = text.find(segment, start)
            if found < 0:
                found = text.find(segment)
            if segment and found >= 0:
                chunks = as_list(support.get("grounding_chunk_indices"))
                indices = [_index(each, otherwise=len(labels)) for each in chunks]
                cited = [labels[index] for index in indices if index < len(labels)]
                self._mark_sentences(found, segment, cited)
                start = found + len(segment)

    def _add_numbered(self, citations: list[Any], results: list[Object]) -> None:
        """Perplexity's model writes `[1]` itself, for the first of `citations` or else of `search_results`."""
        by_url = {first_text(result, "url"): result for result in results}
        cited: list[str | None] = [each for each in citations if isinstance(each, str)]
        for place, url in enumerate(cited or [first_text(each, "url") for each in results], 1):
            result = by_url.get(url, {})
            content = first_text(result, "snippet")
            published = first_time(result, "date")
            self._listed.append({"url": url, "label": place, "content": content, "published_at": published})


def _within_limit(citations: list[Object]) -> list[Object]:
    """Each one is looked for in the whole text."""
    if len(citations) > _MOST_CITATIONS:
        raise over_limit("a message", len(citations), _MOST_CITATIONS, "citations")
    return citations


def _segment_text(text: str, segment: Object) -> str:
    given = first_text(segment, "text")
    if given and given in text:
        return given
    start = _index(segment.get("start_index"), otherwise=0)
    end = _index(segment.get("end_index"), otherwise=0)
    return text.encode()[start:end].decode(errors="ignore")


def _index(value: Any, otherwise: int) -> int:
    """Protobuf's JSON writes some whole numbers as text, and others as `3.0`."""
    found = _WHOLE_NUMBER.fullmatch(str(value))
    return int(found[1]) if found else otherwise
