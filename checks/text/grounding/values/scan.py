"""All the values of a text. Each distinct token is read once and remembered, so most of the work stays in C."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.identity.numbers import NUMBER_WORDS
from evidence_ledger.checks.text.grounding.values.phrases import east_asian_dates, grouped_digits, reader_for
from evidence_ledger.checks.text.grounding.values.tokens import read_token
from evidence_ledger.checks.text.grounding.values.value import Mention, Value

_SEPARATORS = b"\t\n\r\x0b\x0c\x1c\x1d\x1e\x1f\"'`()[]{}<>|*;!^"
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
# Typographic marks, and the scripts that set no spaces around a value.
_WIDE_SEPARATORS = re.compile("[\x80-\xa0«»°×\u0e00-\u0e7f\u1680\u2000-\u206f\u2190-\ud7ff\ue000-\U0010ffff]")
_PLAIN_NUMBER = re.compile(r"([1-9][0-9]{0,3})(\.[0-9]{1,2})?,?")
_PUNCTUATION = ".,:?"
_LONGEST_FIELD = 80
_SPELLED = {word: str(number) for word, number in NUMBER_WORDS.items()} | {
    f"{tens}-{ones}": str(NUMBER_WORDS[tens] + NUMBER_WORDS[ones])
    for tens in NUMBER_WORDS
    for ones in NUMBER_WORDS
    if NUMBER_WORDS[tens] >= 20 and 0 < NUMBER_WORDS[ones] < 10
}
_SPELLED |= {"noon": "12:00", "midnight": "00:00", "dozen": "12", "half": "50"}


def _read(token: str) -> tuple[Mention, ...]:
    word = token.rstrip(_PUNCTUATION)
    if not word or ((word.isalpha() or word.replace("-", "").isalpha()) and not word.isupper()):
        return ()
    return tuple(read_token(word)) if word == token else _MENTIONS[word]


def _gives(token: str) -> tuple[str, ...]:
    plain = _PLAIN_NUMBER.fullmatch(token)
    if plain:  # most of the new tokens in a table
        return (plain[1] + (plain[2] or "").rstrip("0").rstrip("."),)
    if spelled := _SPELLED.get(token.rstrip(_PUNCTUATION).lower()):
        return (spelled,)
    return tuple(key for mention in _MENTIONS[token] for key in mention.value.gives)


_MENTIONS: WordCache[tuple[Mention, ...]] = WordCache(_read)
_GIVES = WordCache(_gives)
_PHRASE_READERS = WordCache(lambda token: reader_for(token.rstrip(_PUNCTUATION)))
_MATTERS = WordCache(lambda token: bool(_GIVES[token] or _PHRASE_READERS[token]))


def _spaced(text: str) -> str:
    """The text with a space for each separator, and one more at each end."""
    if not text.isascii():
        text = _WIDE_SEPARATORS.sub(" ", text).encode(errors="replace").decode()
    return f" {text.encode().translate(_TO_SPACES).decode()} "


def _phrases(text: str, spaced: str, tokens: Iterable[str]) -> Iterator[Mention]:
    for token in filter(_PHRASE_READERS.__getitem__, tokens):
        read = _PHRASE_READERS[token]
        assert read is not None
        length = len(token.rstrip(_PUNCTUATION))
        start = spaced.find(f" {token} ")
        while start >= 0:
            yield from read(text, start, start + length)
            start = spaced.find(f" {token} ", start + 1)
    yield from grouped_digits(text)
    if not text.isascii():
        yield from east_asian_dates(text)


def keys_given(text: str) -> dict[str, None]:
    """Every key that the text answers for as a ground, in a fixed order."""
    spaced = _spaced(text)
    tokens = dict.fromkeys(filter(_MATTERS.__getitem__, spaced.split()))
    keys = dict.fromkeys(chain.from_iterable(map(_GIVES.__getitem__, tokens)))
    for mention in _phrases(text, spaced, tokens):
        keys.update(dict.fromkeys(mention.value.gives))
    return keys


def find_values(text: str) -> list[Mention]:
    """The values in the order of the text, each as a whole: none lies within another."""
    if len(text) <= _LONGEST_FIELD and " " not in text:
        return list(_OF_FIELD[text])
    return _find_values(text)


def _find_values(text: str) -> list[Mention]:
    spaced = _spaced(text)
    tokens = list(filter(_MATTERS.__getitem__, spaced.split()))
    if not tokens:
        return []
    mentions = list(_phrases(text, spaced, dict.fromkeys(tokens)))
    has_phrases = bool(mentions)
    at = 0
    for token in filter(_MENTIONS.__getitem__, tokens):
        at = spaced.find(f" {token} ", at)
        for within in _MENTIONS[token]:
            mentions.append(Mention(within.value, at + within.start, at + within.end))
        at += len(token)
    if has_phrases:
        mentions.sort(key=lambda mention: (mention.start, -mention.end))
    wholes: list[Mention] = []
    for mention in mentions:
        if not wholes or mention.start >= wholes[-1].end or _is_second_day(mention, wholes[-1]):
            wholes.append(mention)
    return wholes


_OF_FIELD = WordCache(_find_values)


def _is_second_day(mention: Mention, before: Mention) -> bool:
    """Both days of "May 20 to 22" have the whole phrase as their place."""
    return mention.value.kind == "date" and (mention.start, mention.end) == (before.start, before.end)


def value_key(text: str) -> str:
    """The normal form of a value, as verdicts keep it: 48 for $48.00, 2026-03-04 for March 4, 2026."""
    mentions = find_values(text)
    if len(mentions) == 1:
        return mentions[0].value.keys[0]
    return " ".join(text.lower().split())


def _only_value(text: str) -> Value | None:
    if len(text) > _LONGEST_FIELD:
        return None
    mentions = find_values(text)
    if not mentions or mentions[0].start > 1 or len(text) - mentions[-1].end > 4:
        return None
    return mentions[0].value if len(mentions) == 1 or mentions[0].value.kind == "date" else None


only_value = WordCache(_only_value).__getitem__
"""The value that a field's whole text is, if it is one."""
