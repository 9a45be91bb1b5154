"""Normalizes text, and splits it into words."""

import re
import unicodedata


def _marks() -> str:
    found = (chr(code) for code in range(0x300, 0x2E00))
    return "".join(mark for mark in found if unicodedata.category(mark)[0] == "M")


# Scripts written without spaces: each character counts as a word.
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
    "\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U0003134f"
)
MARKS = _marks()
LETTER = rf"[^\W\d_{UNSPACED}]"

_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]++|[{MARKS}])++")
_ASCII = bytes(range(128))
ASCII_WORDS = bytes(ord(c.lower()) if c.isascii() and c.isalnum() else 32 for c in map(chr, range(256)))
_ASCII_SPLIT = ASCII_WORDS[:128] + bytes(range(128, 256))
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufe0f\ufeff"
_PLAIN = {
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys("‘’‚‛ʼ′", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐‑‒–−", "-"),
    "—": " - ",
    "٫": ".",
    "٬": ",",
    "⁄": "/",
}
_TYPOGRAPHY = [*((mark, _PLAIN[mark]) for mark in "’“”‘–—"), ("\xa0", " "), ("…", "...")]
_UNUSUAL = re.compile(rf"[{''.join(_PLAIN)}]|[^\D0-9]")
_NON_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*+")
# Unicode normalization sorts a run of marks in quadratic time, so a long text goes in pieces.
_NORMALIZED_AT_ONCE = re.compile(r".{1,300}(?=[\x00-\x7f\u3400-\u9fff]|\Z)|.{1,300}", re.DOTALL)
_NAME_PART = re.compile(rf"(?:[^\W_]|[{MARKS}])++(?:(?:\+{{1,2}}|#)(?!\w))?")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")


def plain(raw: str) -> str:
    """The text with ordinary digits, quote marks, dashes and letter widths, and nothing invisible."""
    if raw.isascii():
        return raw
    typed = raw
    for mark, usual in _TYPOGRAPHY:
        typed = typed.replace(mark, usual)
    if typed.isascii():  # as most English text is by now
        return typed
    pieces = _NORMALIZED_AT_ONCE.findall(raw) if len(raw) > 2000 else [raw]
    raw = "".join([unicodedata.normalize("NFKC", piece) for piece in pieces])
    if not _UNUSUAL.search(non_ascii(raw)):
        return raw
    return _NON_ASCII.sub(lambda match: _UNUSUAL.sub(_usual, match[0]), raw)


def non_ascii(raw: str) -> str:
    """The characters outside ASCII, in order. This is many times faster than a regular expression."""
    return raw.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")


def _usual(match: re.Match[str]) -> str:
    character = match[0]
    return _PLAIN[character] if character in _PLAIN else str(unicodedata.decimal(character))


def split_words(raw: str) -> list[str]:
    """The words in order, without case or punctuation."""
    raw = plain(raw)
    if raw.isascii():
        return raw.encode().translate(ASCII_WORDS).decode().split()
    words: list[str] = []
    # Most words of most texts are letters only, and need no closer look.
    for chunk in raw.encode(errors="replace").translate(_ASCII_SPLIT).decode().split():
        words += (chunk,) if chunk.isascii() else _WORD.findall(chunk.casefold())
    return words


def name_key(name: str) -> str:
    """A subject or predicate without regard to case, spacing and punctuation (X1).

    What tells names apart stays: the signs of C++ and C#, and the break between the numbers of 3.11.
    """
    folded = plain(name).casefold()
    if folded.isalnum():
        return folded
    parts = _NAME_PART.findall(_THOUSANDS.sub("", folded))
    return join_key(parts) or "".join(folded.split())


def join_key(parts: list[str]) -> str:
    """Words without spaces, but with a point between two numbers."""
    joined = "".join(parts)
    if joined.isalpha() or len(parts) == 1:
        return joined
    pieces = []
    after_digit = False
    for part in parts:
        pieces.append("." + part if after_digit and part[0].isdigit() else part)
        after_digit = part[-1].isdigit()
    return "".join(pieces)
