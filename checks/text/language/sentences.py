"""Splits text into verbatim sentences."""

import re

from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.text.language.lexicon import entries, word_set

_ABBREVIATIONS = word_set("text", "abbreviations")
_AFTER_AN_ORDINAL = tuple(f"{word} " for word in entries("text", "after_an_ordinal"))
_DOUBTFUL_STOP = re.compile(rf"\. (?:\w\.|{'|'.join(_AFTER_AN_ORDINAL)})")
_BREAK = re.compile(r"""[.!?\n。！？।؟](?:(?<=[.!?])["'”’)*_]{0,3}+(?:\[\^?\d{1,3}\]){0,9}+(?=\s)|(?<![.!?]))""")
_ODD_STOP = re.compile(r"\.[^ a-zA-Z0-9]")
_WRAPPED = re.compile(r"[a-z,]\r?\n[ \t]{0,8}[a-z]++[ ,.]")
_BROKEN_OFF = re.compile(r"(?:[a-z] ?-| (?:the|an|of|and|not|than))[ \r]?\Z")
_SHORTEST_WRAPPED = 30


def sentence_ends(raw: str) -> list[int]:
    """Where each sentence ends, the last at the end of the text."""
    ends = [match.end() for match in _BREAK.finditer(raw) if _is_end(raw, match.start(), match.end())]
    return ends if ends and ends[-1] == len(raw) else [*ends, len(raw)]


def _is_end(raw: str, at: int, end: int) -> bool:
    if raw[at] == "\n":
        return not _is_wrapped(raw, at)
    if raw[at] != "." or end > at + 1:
        return True
    word = raw[max(at - 12, 0) : at].rpartition(" ")[2]
    following = raw[at + 2 : at + 14]
    if word == "No":
        return not following[:1].isdigit()
    if len(word) == 1 and word.isalpha() and following[1:2] == ".":  # z. B.
        return False
    if word.isdigit() and len(word) <= 2 and following.startswith(_AFTER_AN_ORDINAL):  # am 3. März
        return False
    return _CAN_END[word]


def _can_end(word: str) -> bool:
    word = word.lstrip("(")
    is_initial = word[-1:].isalpha() and ((len(word) == 1 and word.isupper()) or word[-2:-1] == ".")
    return not (is_initial or word == "No" or word.lower() in _ABBREVIATIONS)


_CAN_END = WordCache(_can_end)


def _is_wrapped(raw: str, at: int) -> bool:
    """A long line that goes on in lower case was only wrapped, as was one that breaks off in a word or a phrase."""
    if _BROKEN_OFF.search(raw, max(at - 8, 0), at) and raw[at + 1 : at + 2].isalnum():
        return True
    if at < _SHORTEST_WRAPPED or "\n" in raw[at - _SHORTEST_WRAPPED : at]:
        return False
    return _WRAPPED.match(raw, at - 1 - (raw[at - 1] == "\r")) is not None


def _has_only_full_stops(raw: str) -> bool:
    if "\n" in raw or "?" in raw or "!" in raw or _ODD_STOP.search(raw) or _DOUBTFUL_STOP.search(raw):
        return False
    return raw.isascii() or not any(map(raw.__contains__, "。！？।؟"))


def split_sentences(raw: str) -> list[str]:
    """The sentences, without the space around them."""
    if _has_only_full_stops(raw):
        *closed, last = raw.split(". ")
        if all(_CAN_END[piece.rpartition(" ")[2]] for piece in closed):
            sentences = [piece.lstrip() + "." for piece in closed]
            if last.strip():
                sentences.append(last.strip())
            return sentences
    ends = sentence_ends(raw)
    pieces = [raw[start:end].strip() for start, end in zip([0, *ends], ends, strict=False)]
    return [piece for piece in pieces if piece]
