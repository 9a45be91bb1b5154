"""What a retrieval or a tool read, as an attempt's `sources`."""

from typing import Any

from evidence_ledger.client.messages.values import (
    Object,
    as_object,
    first,
    first_text,
    first_time,
    objects_in,
    structured,
)
from evidence_ledger.schemas.json_form import json_text

_URL = ("url", "link", "href", "source_url")
_LOCATOR = ("source", "uri", "file_path", "path", "file_name", "filename", "id", "doc_id")
_CONTENT = ("raw_content", "content", "page_content", "pageContent", "text", "markdown", "snippet", "body")
_PUBLISHED = ("published_at", "published_date", "publishedDate", "published")
_LISTS = ("documents", "results", "organic", "items", "data", "sources")


def retrieved(documents: Any) -> list[Object]:
    """Prose cites a retrieved document by its place in the list, unless it has a label of its own."""
    sources = [_source(each) for each in _listed(structured(documents))]
    return [{**source, "label": source["label"] or place} for place, source in enumerate(sources, 1)]


def read_by_tool(arguments: Any, result: Any) -> list[Object]:
    """The pages in a search's results, or the page that a tool was asked to fetch."""
    found = structured(result)
    sources = [_source(each) for each in objects_in(_listed(found)) or objects_in([found])]
    if pages := [source for source in sources if source["url"] and source["content"]]:
        return pages
    url = first_text(as_object(structured(arguments)), *_URL)
    return [{"url": url, "content": result}] if url and result else []


def _listed(value: Any) -> list[Any]:
    candidates = [value, *(as_object(value).get(name) for name in _LISTS)]
    return next((each for each in candidates if isinstance(each, list)), [])


def _source(document: Any) -> Object:
    if not isinstance(document, dict):
        document = {"content": document}
    own = {
        key.removeprefix("document."): value for key, value in (as_object(document.get("document")) or document).items()
    }
    fields = {**as_object(structured(own.get("metadata"))), **own}
    url, locator, content = first_text(fields, *_URL), first_text(fields, *_LOCATOR), first(fields, *_CONTENT)
    if not url and locator and locator.lower().startswith(("http://", "https://")):
        url = locator
    return {
        "url": url,
        "locator": None if url else locator,
        "label": first_text(fields, "label"),
        "content": content if isinstance(content, str | None) else json_text(content),
        "publisher": first_text(fields, "publisher"),
        "published_at": first_time(fields, *_PUBLISHED),
    }
