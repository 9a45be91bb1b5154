"""Characters as a language model would take them, whatever they were made to look like."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

from evidence_ledger.checks.identity.words import non_ascii

_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_NO_WIDTH = re.compile("[\u00ad\u180e\u200b-\u200f\u2060-\u2064\ufeff\u115f\u1160\u3164\uffa0]")
_TAGS = range(0xE0020, 0xE007F)
_BOXED_ALPHABETS = (0x1F150, 0x1F170, 0x1F1E6)
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"
_PUNCTUATION = {"。": ".", "、": ",", "’": "'", "‘": "'", "—": "-", "–": "-", "¿": ".", "¡": "."}
_CACHED_CHARACTERS = 30_000
_FEW_CHARACTERS = 16
_ASCII_FOLD = bytes(range(256)).lower().replace(b"_", b" ")


class _Table(dict[int, str]):
    """A translation table for characters outside ASCII, filled as they are met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        if len(self) >= _CACHED_CHARACTERS:
            self.clear()
        converted = self[code] = self._convert(chr(code))
        return converted

    def apply(self, text: str) -> str:
        present = set(non_ascii(text))
        if len(present) <= _FEW_CHARACTERS:
            changes = [(old, self[ord(old)]) for old in present if self[ord(old)] != old]
            if all(new.isascii() for _, new in changes):  # so no change feeds another
                for old, new in changes:
                    text = text.replace(old, new)
                return text
        return _NON_ASCII.sub(lambda run: run[0].translate(self), text)


def visible(text: str) -> str:
    """Without invisible characters, with hidden ones shown and styled ones plain.

    Still fit to quote.
    """
    return text if text.isascii() else _VISIBLE.apply(text)


def with_invisible_spaces(text: str) -> str:
    """The text with a space for each character of no width, which may have stood between words."""
    if not _NO_WIDTH.search(non_ascii(text)):
        return text
    return _NO_WIDTH.sub(" ", text)


def folded(text: str) -> bytes:
    """A visible text without case, accents and look-alikes, character for character, as UTF-8."""
    if not text.isascii():
        text = _FOLDED.apply(text)
    return text.encode().translate(_ASCII_FOLD)


def _show(character: str) -> str:
    code = ord(character)
    if code in _TAGS:
        return chr(code - 0xE0000)
    for start in _BOXED_ALPHABETS:
        if start <= code < start + 26:
            return chr(ord("A") + code - start)
    if unicodedata.category(character) in ("Cf", "Cc", "Cs", "Mn", "Me") or character in _BLANK_LETTERS:
        return ""
    plain = unicodedata.normalize("NFKC", character)
    return plain if len(plain) <= 3 else character


def _fold(character: str) -> str:
    if not character.isalnum():
        return _PUNCTUATION.get(character, " ")
    if "\uac00" <= character <= "\ud7a3":  # a Korean syllable would come apart into its letters
        return character
    base = unicodedata.normalize("NFD", character)[0]
    return _lookalikes().get(base) or base.lower()[0]


@cache
def _lookalikes() -> dict[str, str]:
    rows = (Path(__file__).parent / "data" / "lookalikes.txt").read_text(encoding="utf-8").splitlines()
    return {other: row[0] for row in rows for other in row[2:]}


_VISIBLE = _Table(_show)
_FOLDED = _Table(_fold)
