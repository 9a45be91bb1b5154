"""Turns what separates tokens or words into spaces, several times faster than a pattern over the whole text."""

import re

from evidence_ledger.checks.identity.words import ASCII_WORDS, non_ascii

_SEPARATORS = b"\t\n\r\x0b\x0c\x1c\x1d\x1e\x1f\"'`()[]{}<>|*;!^"
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
# Typographic marks, and the scripts that set no spaces around a value.
_WIDE_SEPARATORS = re.compile("[\x80-\xa0«»°×\u0e00-\u0e7f\u1680\u2000-\u206f\u2190-\ud7ff\ue000-\U0010ffff]")
_TO_WORDS = ASCII_WORDS[:128] + bytes(range(128, 256))
_NO_PART_OF_A_WORD = re.compile(r"\W")
_FEW_CHARACTERS = 32


def spaced_tokens(text: str) -> str:
    """The text with a space for each separator, and one more at each end."""
    encoded = _blanked(text, _WIDE_SEPARATORS).encode(errors="replace")
    return f" {encoded.translate(_TO_SPACES).decode()} "


def spaced_words(text: str) -> str:
    """The runs of letters and digits in lower case, with one space between them and at each end."""
    encoded = _blanked(text.lower(), _NO_PART_OF_A_WORD).encode()
    return f" {b' '.join(encoded.translate(_TO_WORDS).split()).decode()} "


def _blanked(text: str, unwanted: re.Pattern[str]) -> str:
    """Most texts use only a few characters outside ASCII."""
    if text.isascii():
        return text
    characters = dict.fromkeys(non_ascii(text))
    if len(characters) > _FEW_CHARACTERS:
        return unwanted.sub(" ", text)
    for character in filter(unwanted.match, characters):
        text = text.replace(character, " ")
    return text
