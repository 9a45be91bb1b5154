"""Splits a sentence into the words, numerals and signs that quantities are read from."""

import re

from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.identity.words import LETTER, MARKS, UNSPACED, plain

_TOKEN = re.compile(
    rf"""
      \d{{4}}-\d\d-\d\dt[\d:.]++(?:z|[-+]\d\d:?\d\d)?            # timestamp
    | v?\d++(?:\.\d++){{2}}[-+][a-z][a-z\d]*+(?:\.[a-z\d]++)*+   # pre-release
    | (?:v|(?<![\w.])\.)?\d++(?:[.,:/']\d++|-\d++)*+(?:e[-+]\d++|[a-z][a-z\d]*+)?
    | [a-z]{{1,2}}\$
    | [{UNSPACED}]
    | {LETTER}(?:[^\W_{UNSPACED}]|[{MARKS}]|(?<=\d)\.(?=\d))*+(?:(?:\+\+?|\#)(?!\w))?
    | (?<![\w%])-(?=[$€£¥]?\.?\d) | (?<=[\w%])-(?=[$€£]) | (?<=[a-z])-(?=\d)
    | [<>]= | [$€£¥₹₽₩₿¢%٪°<>≤≥~≈+/\#:=,;]
    """,
    re.VERBOSE,
)
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "shan't": "shall not"}
_BARE_CONTRACTION = re.compile(r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should)n'?t\b")
_CAPITAL_MILLION = re.compile(r"M\b(?<=\dM)")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})++(?!\d)")
_DIGIT_GAP = re.compile(r" \d\d\d(?<=\d ...)")
_INITIALS = re.compile(r"\b([ap])\.m\b")

SIGNS = frozenset(["-", "‐", "+", "/", "#", ":", "=", ",", ";", "°", "~", "≈"])
# Stands for the hyphen of "GPT-4", which is no minus.
HYPHEN = "‐"


def _split(chunk: str) -> tuple[str, ...]:
    chunk = _CAPITAL_MILLION.sub("mn", chunk).casefold()
    for short, full in _CONTRACTIONS.items():
        chunk = chunk.replace(short, full)
    chunk = _INITIALS.sub(r"\1m", _BARE_CONTRACTION.sub(r"\1 not", chunk))
    found = _TOKEN.finditer(chunk.replace("'s", "s") if chunk.endswith("'s") else chunk)
    return tuple(HYPHEN if _is_hyphen(match) else match[0] for match in found)


def _is_hyphen(match: re.Match[str]) -> bool:
    start = match.start()
    return match[0] == "-" and start > 0 and match.string[start - 1].isalnum()


_CHUNKS = WordCache(_split)


def tokenize(raw: str) -> list[str]:
    raw = plain(raw)
    if _DIGIT_GAP.search(raw):
        raw = _SPACED_THOUSANDS.sub(lambda match: match[0].replace(" ", ","), raw)
    tokens: list[str] = []
    for chunk in raw.split():
        tokens += _CHUNKS[chunk]
    return tokens
