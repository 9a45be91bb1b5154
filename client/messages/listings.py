"""Search results that a tool writes out as labelled lines, such as `Title:`, `URL:` and `Content:`."""

import re
from collections.abc import Iterator

from evidence_ledger.client.messages.values import Object

_FIELD_OF_LABEL = {
    **dict.fromkeys(("url", "link", "source", "url source"), "url"),
    **dict.fromkeys(("content", "snippet", "description", "text", "summary", "highlights", "excerpt"), "content"),
    **dict.fromkeys(("published", "published date", "date"), "published"),
    "title": "title",
}
_LABEL = re.compile(
    rf"""(?: ^[ \t*-]{{0,8}}+(?:\[?\d{{1,3}}[\].)]\ )?\**+ | ,\ (?=(?-i:snippet|title|link):) )
         (?P<label>{"|".join(map(re.escape, _FIELD_OF_LABEL))})\**+:\**+""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_ADDRESS = re.compile(r"\s*+<?(https?://[^\s<>]+)>?", re.IGNORECASE)
_LINKED_TITLE = re.compile(
    r"^[ \t#*-]{0,8}+(?:\d{1,3}[.)] )?\**+\[([^\[\]\n]{1,300}+)\]\((https?://[^\s()]++)\)[*: -]*+", re.MULTILINE
)
_FIELD_TAG = re.compile(rf"<({'|'.join(_FIELD_OF_LABEL)})>", re.IGNORECASE)
_OTHER_TAG = re.compile(r"</?\w++[^<>]{0,80}+>")


def with_labels(text: str) -> str:
    """A list of results in Markdown or in XML tags, as labelled lines."""
    if _FIELD_TAG.search(text):
        return _OTHER_TAG.sub("\n", _FIELD_TAG.sub(r"\n\1: ", text))
    return _LINKED_TITLE.sub(r"Title: \1\nURL: \2\n", text)


def pages_in_listing(text: str) -> Iterator[Object]:
    if "://" not in text:
        return
    for block in _blocks(text):
        address = _ADDRESS.match(block.get("url", ""))
        if not address:
            continue
        below_address = block["url"][address.end() :] if "title" in block else ""
        content = (block.get("content") or below_address).strip()
        if content:
            yield {"url": address[1], "content": content, "published": block.get("published", "").strip()}


def _blocks(text: str) -> Iterator[dict[str, str]]:
    """A result ends where the label that opened it, or its address or title, comes again."""
    labels = list(_LABEL.finditer(text))
    ends = [label.start() for label in labels[1:]] + [len(text)]
    block: dict[str, list[str]] = {}
    for label, end in zip(labels, ends, strict=False):
        name = _FIELD_OF_LABEL.get(label["label"].lower(), "content")
        if name in block and name in ("url", "title", next(iter(block))):
            yield _joined(block)
            block = {}
        block.setdefault(name, []).append(text[label.end() : end])
    yield _joined(block)


def _joined(block: dict[str, list[str]]) -> dict[str, str]:
    return {name: "".join(texts) for name, texts in block.items()}
