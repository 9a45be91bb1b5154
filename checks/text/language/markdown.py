"""A model's answer as lines of text: Markdown's structure is taken off, and code blocks are left out."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# A link stands in a line as these three characters around its text and its target.
LINK_START = "\ufff9"
LINK_TARGET = "\ufffa"
LINK_END = "\ufffb"
LINK = rf"{LINK_START}(?P<anchor>[^{LINK_TARGET}]*+){LINK_TARGET}(?P<target>[^{LINK_END}]*+){LINK_END}"

_MOST_PARSED_CHARACTERS = 500_000
_RESERVED = re.compile("[\ufff9-\ufffc]")
_HAS_INLINE_MARKUP = re.compile(r"[\\<]|\]\(")
# Unclosed brackets cost the parser time that grows faster than the text, so a long line is read in pieces.
_PARSED_AT_ONCE = re.compile(r".{1,2000}(?:[.!?。]\s|\Z)|.{1,2000}\s|.{1,2000}", re.DOTALL)
_HREF = re.compile(r"""<a\s[^<>]*?href=["']([^"'<>]++)["']""", re.IGNORECASE)
_CODE_TAG = re.compile(r"</?(?:code|kbd|tt)>", re.IGNORECASE)
_LAYOUT_TAG = re.compile(r"</?(?:p|br|div|ul|ol|li|details|summary|hr)\b", re.IGNORECASE)
_STYLE_TAG = re.compile(r"</?(?:b|i|u|em|strong|span|small)\b", re.IGNORECASE)


class _Verbatim(MarkdownIt):
    """Leaves addresses as they were written: nothing here is rendered."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


# Definitions are read as reference lists are. Emphasis and entities are left alone, as they occur in bare URLs.
_BLOCKS = MarkdownIt("zero").enable(["code", "fence", "blockquote", "hr", "list", "heading"])
_BLOCKS.disable(["inline", "text_join"])
_INLINE = _Verbatim("zero", {"html": True, "maxNesting": 4})
_INLINE.enable(["escape", "backticks", "link", "image", "autolink", "html_inline"])


class Line(NamedTuple):
    """One line of a paragraph, list item or heading."""

    text: str
    starts_block: bool = True
    is_heading: bool = False
    is_item: bool = False
    number: str = ""
    """That of an item in a numbered list."""


def read_lines(output: str) -> Iterator[Line]:
    """Past a length that no model writes, lines are taken as they stand: parsing them would hold up other events."""
    output = _RESERVED.sub("", output).replace("&#91;", "[").replace("&#93;", "]")
    yield from _parsed_lines(output[:_MOST_PARSED_CHARACTERS])
    yield from map(Line, output[_MOST_PARSED_CHARACTERS:].splitlines())


def _parsed_lines(markdown: str) -> Iterator[Line]:
    opening = Line("")
    for token in _BLOCKS.parse(textwrap.dedent(markdown)):
        if token.type == "list_item_open":
            opening = Line("", is_item=True, number=token.info)
        elif token.type == "heading_open":
            opening = Line("", is_heading=True)
        elif token.type == "inline":
            for text in token.content.splitlines():
                yield opening._replace(text=_flatten(text.strip()))
                opening = Line("", starts_block=False)
            opening = Line("")


def _flatten(text: str) -> str:
    if not _HAS_INLINE_MARKUP.search(text):
        return text
    return "".join(_flatten_tokens(piece) for piece in _PARSED_AT_ONCE.findall(text))


def _flatten_tokens(text: str) -> str:
    pieces: list[str] = []
    target = None
    anchor_from = 0
    for token in _INLINE.parseInline(text)[0].children or []:
        opened = _target_opened_by(token)
        if opened is not None:
            target = opened
            anchor_from = len(pieces)
        elif target is not None and (token.type == "link_close" or token.content.lower() == "</a>"):
            anchor = "".join(pieces[anchor_from:])
            pieces[anchor_from:] = [f"{LINK_START}{anchor}{LINK_TARGET}{target}{LINK_END}"]
            target = None
        else:
            pieces.append(_text_of(token))
    return "".join(pieces)


def _target_opened_by(token: Token) -> str | None:
    if token.type == "link_open":
        return _RESERVED.sub("", str(token.attrGet("href")))
    tag = _HREF.match(token.content) if token.type == "html_inline" else None
    return tag[1] if tag else None


def _text_of(token: Token) -> str:
    if token.type == "code_inline":
        return f"`{token.content}`"
    if token.type == "image":
        return ""
    if token.type == "html_inline":
        if _CODE_TAG.match(token.content):
            return "`"
        if _LAYOUT_TAG.match(token.content):
            return " "
        if _STYLE_TAG.match(token.content):
            return ""
    return token.content
