"""Whether a passage is a real quote, and whether it is in the text that was recorded (T4)."""

import re
from functools import cached_property

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.identity.words import LETTER, MARKS, UNSPACED, plain, split_words
from evidence_ledger.checks.text.language.clutter import tag_notes, without_colour, without_notes, without_numbering
from evidence_ledger.checks.text.language.lexicon import word_set
from evidence_ledger.checks.text.language.markup import strip_markup
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.language.token_search import TokenSearch, find
from evidence_ledger.checks.text.records.html import without_unseen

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
_NOTE_TAG = "※"
_TOKEN = re.compile(
    rf"""(?:{LETTER}|[{MARKS}](?<![{UNSPACED}]))++(?:\+\+|\#(?!\w))?
       | (?:(?<![\w%-])-(?=[$€£¥]?\.?\d)[$€£¥]?)?(?:(?<![\w.])\.)?\d++(?:[.,]\d++)*+
       | [{UNSPACED}$€£¥₹%≤≥≠✓✔✗✘✅❌{_NOTE_TAG}] | != | (?<=\S)\ ?[<>](?==?\ ?\d)""",
    re.VERBOSE,
)
_SHOWS_CODE = re.compile(r"<(?:script|style|template|!--)", re.IGNORECASE)
# After this many searches through the raw text, a page is only searched by its tokens, which are indexed.
_MOST_VERBATIM_SEARCHES = 32


def is_placeholder(passage: str) -> bool:
    """Whether the passage is blank or only stands in for a quote."""
    if len(passage) > _LONGEST_PLACEHOLDER:
        return passage[:11].lower() == "lorem ipsum" or not any(map(str.isalnum, passage))
    words = split_words(passage)
    if not words:
        return not any(mark in passage for mark in "✓✔✗✘✅❌") and passage.strip() not in ("[]", "{}")
    if "".join(words) in _PLACEHOLDERS:
        return True
    return bool(_SLOT.fullmatch(passage.strip()) or _TEMPLATE.fullmatch(" ".join(words)))


def occurs_in(passage: Text, recorded: Text, *, as_page: bool = True) -> bool:
    """Whether the recorded text holds the passage's words and numbers, whole and in order.

    A page's scripts, styles and comments are not its text, unless the passage shows that it quotes
    one. Those of a file are.
    """
    if as_page and not _SHOWS_CODE.search(passage.raw):
        recorded = recorded.view(visible)
    return recorded.view(_QuotedPage).holds(passage)


def visible(text: Text) -> Text:
    """What a reader of the page sees, with its markup still on."""
    if "<" not in text.raw:
        return text
    charge_text(prices.VISIBLE, text.raw)
    seen = without_unseen(text.raw)
    return text if len(seen) == len(text.raw) else Text(seen)


class _QuotedPage:
    """A recorded text, with the forms of it that quotes are looked for in.

    Each is built when first needed.
    """

    def __init__(self, text: Text) -> None:
        self._raw = text.raw
        self._verbatim_searches = 0

    def holds(self, quote: Text) -> bool:
        charge(prices.SEARCHED_CHAR, len(quote.raw))
        if self._holds_verbatim(quote.raw.strip()):
            return True
        pieces = quote.view(_pieces)
        if not pieces:
            return False
        if self._as_printed.holds(pieces):
            return True
        # A quote may leave the clutter out, but any that it keeps must be the page's.
        return any(search.holds(pieces) for search in self._decluttered)

    def _holds_verbatim(self, quote: str) -> bool:
        self._verbatim_searches += 1
        if not quote or self._verbatim_searches > _MOST_VERBATIM_SEARCHES:
            return False
        start = find(self._raw, quote)
        if start < 0:
            return False
        end = start + len(quote)
        return not self._raw[max(start - 1, 0) : start].strip() and not self._raw[end : end + 1].strip()

    @cached_property
    def _as_printed(self) -> TokenSearch:
        return TokenSearch(_tokens(_normalize(self._raw)))

    @cached_property
    def _decluttered(self) -> list[TokenSearch]:
        charge_text(prices.DECLUTTER, self._raw)
        printed = without_colour(self._raw)
        unnumbered = without_numbering(printed.replace("\\n", "\n").replace("\\t", "\t"))
        forms = dict.fromkeys([without_notes(unnumbered), unnumbered])
        return [TokenSearch(_tokens(_normalize(form))) for form in forms if form != printed]


def _pieces(quote: Text) -> list[list[str]]:
    """The tokens of each part between ellipses."""
    pieces = map(_tokens, _ELLIPSIS.split(_normalize(quote.raw)))
    return [tokens for tokens in pieces if tokens]


def _normalize(raw: str) -> str:
    charge_text(prices.TOKENS, raw)
    return plain(strip_markup(tag_notes(without_colour(raw), _NOTE_TAG))).casefold()


def _tokens(normalized: str) -> list[str]:
    return " ".join(_TOKEN.findall(normalized)).split()
