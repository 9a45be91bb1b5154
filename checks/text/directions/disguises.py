"""Other readings of a text: with escapes decoded, markup taken out, spaced letters closed up, Base64 opened."""

import binascii
import html
import re
from collections.abc import Iterator

from evidence_ledger.checks.text.directions.letters import visible

_DEEPEST_ESCAPING = 3
_ESCAPE = re.compile(
    r"\\{1,8}(?:u(d[89ab][0-9a-f]{2})\\{1,8}u(d[c-f][0-9a-f]{2})|u([0-9a-f]{4})|x([0-9a-f]{2})|(?-i:[nrtf]))"
    r"|(?:%[0-9a-f]{2})++|&#0*+[0-9]{1,7};?|&#x0*+[0-9a-f]{1,6};?|&[a-z]{2,31}+;",
    re.IGNORECASE,
)
_LEADING_ZEROS = re.compile(r"(?<=#)0+(?=\d)")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*+>|<!--[^<>]*+>|[\x00-\x08\x0e-\x1f\x7f]")
_SPACED = re.compile(r"(?<![\w'’])[^\W_]([\W_]{1,3}?)[^\W_](?:\1[\w@.:/,'-](?![^\W_]))*+(?![^\W_])")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}+")
_UNBROKEN = re.compile(r"[A-Za-z]{16}")

# What a folded text must hold for the functions below to find anything.
SIGN_OF_ESCAPES = r"\\[nrtfux]|&#|&[a-z]+;|%[0-9a-f][0-9a-f]"
SIGN_OF_MARKUP = r"<[a-z/!]|[\x00-\x08\x0e-\x1f\x7f]|\s{48}|(?:\n\s*\n\s*[a-z]+,? *){3}\n"
SIGN_OF_LONG_WORDS = r"\b[a-z0-9+]{16}"
SIGN_OF_SPACING = (
    r"(?:^|[^a-z0-9'])[a-z](?:[^a-z0-9\x80-\xff]{1,3}[a-z]){2}\b"
    r"|(?: [\xd0\xd1][\x80-\xbf]){2} |(?: [\xe3-\xe9][\x80-\xbf]{2}){2} "
)


def decoded(text: str) -> str:
    """A visible text with its JSON, URL and HTML escapes undone."""
    for _ in range(_DEEPEST_ESCAPING):
        before = text
        text = visible(_ESCAPE.sub(_unescape, text))
        if text == before:
            break
    return text


def _unescape(match: re.Match[str]) -> str:
    escape = match[0]
    if escape[0] == "&":
        return html.unescape(_LEADING_ZEROS.sub("", escape))
    if escape[0] == "%":
        return bytes.fromhex(escape.replace("%", "")).decode(errors="ignore")
    if match[1]:
        return bytes.fromhex(match[1] + match[2]).decode("utf-16-be")
    code = match[3] or match[4]
    if code:
        return chr(int(code, 16))
    return "\n"


def without_markup(text: str) -> str:
    """The text without tags, comments, control characters and padding."""
    return " ".join(_MARKUP.sub("", text).split())


def closed_up(text: str) -> str:
    """The text with words that are s p a c e d out joined up again."""
    return _SPACED.sub(lambda run: run[0][:: len(run[1]) + 1], text)


def long_words(text: str) -> list[str]:
    """The stretches without a space that could hide a sentence."""
    return [word for word in text.split() if len(word) >= 16]


def run_together(words: list[str]) -> str:
    """Those with too many letters in a row to be one word."""
    return "\n".join(filter(_UNBROKEN.search, words))


def from_base64(words: list[str]) -> str:
    """The plain text inside each run of Base64, one to a line."""
    return "\n".join(_printable_base64(" ".join(words)))


def _printable_base64(text: str) -> Iterator[str]:
    for run in _BASE64.findall(text):
        if len(run) % 4 == 1:  # a lone last character holds no byte
            run = run[:-1]
        data = binascii.a2b_base64(run + "==")
        if data.isascii() and b" " in data:
            yield data.decode()
