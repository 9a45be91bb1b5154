"""The pages and documents in what a tool returned, as an attempt's `sources`.

They are told by their shape.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from evidence_ledger.client.messages.decoding import decoded
from evidence_ledger.client.messages.envelopes import innermost
from evidence_ledger.client.messages.listings import pages_in_listing, with_labels
from evidence_ledger.client.messages.values import (
    Object,
    as_list,
    as_object,
    as_text,
    fields_of,
    first,
    first_text,
    first_time,
)

_URL = ("url", "link", "href", "source_url", "page_url")
_LOCATOR = ("source", "uri", "file_path", "path", "file_name", "filename", "id", "doc_id")
_TEXT = ("raw_content", "content", "page_content", "text", "markdown", "snippet", "body")
_EXCERPTS = ("extra_snippets", "snippets", "highlights", "excerpt", "excerpts", "summary", "abstract")
_PUBLISHED = ("published_at", "published_date", "date_published", "publish_date", "published", "page_age", "date")
_QUERY = ("query", "q", "queries", "search_query")
_NOT_READ = ("links", "sitelinks", "images", "related_searches")
_ARGUMENT_WRAPPERS = ("kwargs", "args", "inputs", "input", "input_str", "arguments", "params")
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_SIGNS_OF_A_PAGE = ("http", "url", "link", "href", "page_content", "pagecontent", "file_id", "search_result")
_DEEPEST = 12
_MOST_COMPARED = 10


def pages_read(arguments: Any, result: Any, *, hosted: bool = False) -> list[Object]:
    """The pages that a tool was asked to fetch, or else those that it found, labelled by their place.

    A fetched page may hold anything, so it is not believed about other hosts. Only a provider's own
    search or fetch (`hosted`) counts as having read a page for which it gives no text; its pages
    are cited by address, not by place.
    """
    text = as_text(result).lower()
    may_hold_pages = any(sign in text for sign in _SIGNS_OF_A_PAGE)
    found = [*_pages_in(result, hosted, _DEEPEST)] if may_hold_pages else []
    asked = [*dict.fromkeys(_addresses_in(arguments, depth=3))]
    if not asked:
        if not found and may_hold_pages and first(fields_of(decoded(arguments)), *_QUERY):
            found = [*_pages_in_markup(result)]
        return found if hosted else _labelled(found)
    hosts = {_host(url) for url in asked}
    own = [page for page in found if page["url"] and _host(page["url"]) in hosts]
    if own:
        return own
    text = "\n".join(as_text(each) for each in innermost(result) if each)
    if len(asked) == 1 and (text or hosted):
        return [{"url": asked[0], "content": text or None}]
    return []


def documents_retrieved(documents: Any) -> list[Object]:
    """A retriever's list, of which every item is a document, even a bare text."""
    listed = decoded(documents)
    if isinstance(listed, dict):
        lists = [each for each in listed.values() if isinstance(each, list)]
        listed = listed.get("documents") or next(iter(lists), [])
    items = listed if isinstance(listed, list) else []
    objects = [each if isinstance(each, dict) else {"content": each} for each in items]
    return _labelled([_source(_fields(each)) for each in objects])


def _labelled(sources: list[Object]) -> list[Object]:
    return [source | {"label": source.get("label") or place} for place, source in enumerate(sources, 1)]


def _pages_in(value: Any, hosted: bool, depth: int) -> Iterator[Object]:
    """The search stops at a page: what that page links to was not read."""
    value = decoded(value)
    if isinstance(value, str):
        yield from (_source(fields) for fields in pages_in_listing(value))
    elif isinstance(value, list) and depth:
        for each in value:
            yield from _pages_in(each, hosted, depth - 1)
    elif isinstance(value, dict) and depth:
        fields = _fields(value)
        if _is_page(fields, hosted):
            yield _source(fields)
            return
        inside = fields_of(value)
        if inside.get("structured_content"):  # MCP repeats it as text
            repeated = [*_pages_in(inside["structured_content"], hosted, depth - 1)]
            yield from repeated or _pages_in(inside.get("content"), hosted, depth - 1)
            return
        for name, each in inside.items():
            if name not in _NOT_READ and isinstance(each, str | list | dict):
                yield from _pages_in(each, hosted, depth - 1)


def _pages_in_markup(result: Any) -> Iterator[Object]:
    """Only for a search, as any file may hold a list of links with a remark on each."""
    for text in innermost(result):
        if isinstance(text, str):
            yield from map(_source, pages_in_listing(with_labels(text)))


def _fields(document: Object) -> Object:
    own = as_object(document.get("document")) or as_object(document.get("resource")) or document
    own = fields_of({key.removeprefix("document."): value for key, value in own.items()})
    return fields_of(decoded(own.get("metadata"))) | own


def _is_page(fields: Object, hosted: bool) -> bool:
    if _url_of(fields):
        is_described = first(fields, "title", "name") and fields.get("description")
        return bool(hosted or is_described or _joined(fields, _TEXT + _EXCERPTS))
    is_document = "page_content" in fields or "file_id" in fields or fields.get("type") == "search_result"
    return is_document and bool(_joined(fields, _TEXT))


def _url_of(fields: Object) -> str | None:
    locator = first_text(fields, *_LOCATOR)
    if locator and not _WEB_ADDRESS.match(locator):
        locator = None
    return first_text(fields, *_URL) or locator


def _source(fields: Object) -> Object:
    url = _url_of(fields)
    return {
        "url": url,
        "locator": None if url else first_text(fields, *_LOCATOR, "file_id"),
        "label": first_text(fields, "label"),
        "content": _joined(fields, (*_TEXT, "description", *_EXCERPTS)) or None,
        "publisher": first_text(fields, "publisher"),
        "published_at": first_time(fields, *_PUBLISHED),
    }


def _joined(fields: Object, names: tuple[str, ...]) -> str:
    """All the text that is given of a page, without the snippets that its fullest text holds anyway."""
    values = [each for name in names for each in as_list(fields.get(name))]
    texts = list(filter(None, map(_text_of, values)))
    compared = texts[1:_MOST_COMPARED]
    unrepeated = [text for text in compared if text not in texts[0]]
    return "\n".join(dict.fromkeys([*texts[:1], *unrepeated, *texts[_MOST_COMPARED:]]))


def _text_of(value: Any) -> str:
    if not isinstance(value, dict):
        return "" if value is None else as_text(value)
    if value.get("type") == "document":
        source = as_object(value.get("source"))
        if source.get("type") != "text":  # a PDF
            return ""
        return first_text(source, "data") or ""
    return first_text(value, "text") or as_text(value)


def _addresses_in(arguments: Any, depth: int) -> Iterator[str]:
    """Those that a tool was given to read. One inside a query or a message is not among them."""
    arguments = decoded(arguments)
    if isinstance(arguments, str) and _WEB_ADDRESS.fullmatch(arguments.strip()):
        yield arguments.strip()
    elif isinstance(arguments, list) and depth:
        for each in arguments:
            yield from _addresses_in(each, depth - 1)
    elif depth:
        for name, value in fields_of(arguments).items():
            if name in _URL and isinstance(value, str) and value.strip():
                yield value
            elif name in _ARGUMENT_WRAPPERS or name.endswith(("url", "urls", "uri", "uris", "links", "address")):
                yield from _addresses_in(value, depth - 1)


def _host(url: str) -> str:
    with suppress(ValueError):
        return (urlsplit(url if "//" in url else f"//{url}").hostname or url).removeprefix("www.")
    return url
