"""Whether a passage is a real quote, and whether it is in the text that was recorded (T4)."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate

from evidence_ledger.checks.identity.words import LETTER, MARKS, UNSPACED, plain, split_words
from evidence_ledger.checks.text.language.lexicon import word_set
from evidence_ledger.checks.text.language.markup import strip_markup
from evidence_ledger.checks.text.language.text import Text

_PLACEHOLDERS = word_set("text", "placeholders")
_THE_QUOTE = r"(?:quote|quotation|passage|excerpt|snippet|text|content|citation|evidence|source)"
_LEADING = r"(?:insert|add|paste|put|your|the|a|no|relevant|exact|verbatim|supporting)"
_TRAILING = r"(?:goes|here|not|available|unavailable|provided|found|given|omitted|missing|from|the|page|source)"
_TEMPLATE = re.compile(rf"lorem ipsum.*|todo {_LEADING}.*|(?:{_LEADING} )*+{_THE_QUOTE}(?: {_TRAILING})*+")
_SLOT = re.compile(
    r"\{\{[\w. ]++\}\}|\$?\{[a-zA-Z_]++\}|<[a-zA-Z_ ]++>|\[(?:insert|your|paste) [^\]]*+\]", re.IGNORECASE
)
_LONGEST_PLACEHOLDER = 120
_ELLIPSIS = re.compile(r"\.(?: ?\.){2,}+")
_FOOTNOTE = re.compile(r"(?<=[a-z][.,])(?:\[\d{1,3}\])++")
_TOKEN = re.compile(
    rf"""(?:{LETTER}|[{MARKS}](?<![{UNSPACED}]))++(?:\+\+|\#(?!\w))?
       | (?:(?<![\w%-])-(?=[$€£¥]?\.?\d)[$€£¥]?)?(?:(?<![\w.])\.)?\d++(?:[.,]\d++)*+
       | [{UNSPACED}$€£¥₹%≤≥≠✓✔✗✘✅❌] | != | (?<=\S)\ ?[<>](?==?\ ?\d)""",
    re.VERBOSE,
)
# Bounds the search for a quote whose words are split differently.
_MOST_TRIES = 50


def is_placeholder(passage: str) -> bool:
    """Whether the passage is blank or only stands in for a quote."""
    if len(passage) > _LONGEST_PLACEHOLDER:
        return passage[:11].lower() == "lorem ipsum" or not any(map(str.isalnum, passage))
    words = split_words(passage)
    if not words:
        return not any(mark in passage for mark in "✓✔✗✘✅❌") and passage.strip() not in ("[]", "{}")
    return "".join(words) in _PLACEHOLDERS or bool(
        _SLOT.fullmatch(passage.strip()) or _TEMPLATE.fullmatch(" ".join(words))
    )


def occurs_in(passage: Text, recorded: Text) -> bool:
    """Whether the recorded text holds the passage's words and numbers, whole and in order."""
    if _occurs_verbatim(passage.raw.strip(), recorded.raw):
        return True
    pieces = [tokens for piece in _ELLIPSIS.split(_normalize(passage.raw)) if (tokens := _tokens(piece))]
    return bool(pieces) and recorded.view(_Page).holds(pieces)


def _occurs_verbatim(quote: str, page: str) -> bool:
    start = page.find(quote)
    if start < 0 or not quote:
        return False
    end = start + len(quote)
    return not page[max(start - 1, 0) : start].strip() and not page[end : end + 1].strip()


def _normalize(raw: str) -> str:
    return _FOOTNOTE.sub("", plain(strip_markup(raw)).casefold())


def _tokens(normalized: str) -> list[str]:
    return " ".join(_TOKEN.findall(normalized)).split()


def _squeeze(tokens: list[str]) -> list[str]:
    """Tokens that can be joined without spaces, yet never run two numbers into one."""
    return [token.replace(",", "|") + "|" if token[-1].isdigit() else token for token in tokens]


class _Page:
    def __init__(self, text: Text) -> None:
        self._spaced = f" {' '.join(_tokens(_normalize(text.raw)))} "

    @cached_property
    def _squeezed(self) -> tuple[str, list[int]]:
        tokens = _squeeze(self._spaced.split())
        return "".join(tokens), list(accumulate(map(len, tokens), initial=0))

    def holds(self, pieces: list[list[str]]) -> bool:
        return self._holds_spaced(pieces) or self._holds_squeezed(pieces)

    def _holds_spaced(self, pieces: list[list[str]]) -> bool:
        at = 0
        for tokens in pieces:
            piece = f" {' '.join(tokens)} "
            at = self._spaced.find(piece, at)
            if at < 0:
                return False
            at += len(piece) - 1
        return True

    def _holds_squeezed(self, pieces: list[list[str]]) -> bool:
        page, at, tries = self._squeezed[0], 0, 0
        for tokens in pieces:
            piece = "".join(_squeeze(tokens))
            at = page.find(piece, at)
            while at >= 0 and not (self._is_boundary(at) and self._is_boundary(at + len(piece))):
                tries += 1
                at = page.find(piece, at + 1) if tries < _MOST_TRIES else -1
            if at < 0:
                return False
            at += len(piece)
        return True

    def _is_boundary(self, at: int) -> bool:
        boundaries = self._squeezed[1]
        return boundaries[bisect_left(boundaries, at)] == at
