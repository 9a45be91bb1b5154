"""All the values of a text. Each distinct token is read once and remembered, so most of the work stays in C."""

import re
from collections.abc import Iterator

import msgspec

from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.identity.numbers import NUMBER_WORDS
from evidence_ledger.checks.text.grounding.values.phrases import (
    PhraseReader,
    east_asian_dates,
    grouped_digits,
    reader_for,
)
from evidence_ledger.checks.text.grounding.values.spacing import spaced_tokens
from evidence_ledger.checks.text.grounding.values.tokens import read_token
from evidence_ledger.checks.text.grounding.values.value import Mention, Value

_PLAIN_NUMBER = re.compile(r"[$€£]?([1-9][0-9]{0,3})(\.[0-9]{1,2})?%?")
_THOUSANDS = re.compile(r"([1-9][0-9]{0,2}),([1-9][0-9]{2})")
_PUNCTUATION = ".,:?"
_LONGEST_FIELD = 80
_SPELLED = {word: str(number) for word, number in NUMBER_WORDS.items()} | {
    f"{tens}-{ones}": str(NUMBER_WORDS[tens] + NUMBER_WORDS[ones])
    for tens in NUMBER_WORDS
    for ones in NUMBER_WORDS
    if NUMBER_WORDS[tens] >= 20 and 0 < NUMBER_WORDS[ones] < 10
}
_SPELLED |= {"noon": "12:00", "midnight": "00:00", "dozen": "12", "half": "50"}


class _Token(msgspec.Struct, gc=False):
    """A run of characters between spaces that is a value, holds some, or marks a phrase."""

    padded: str
    """As written, with a space on each side."""
    word: str
    """Without the punctuation at its end."""
    gives: tuple[str, ...]
    read_phrase: PhraseReader | None = None


def _is_ordinary(word: str) -> bool:
    return not word or (word.replace("-", "").isalpha() and not word.isupper())


def _read(word: str) -> tuple[Mention, ...]:
    return () if _is_ordinary(word) else tuple(read_token(word))


def _token(written: str) -> _Token | None:
    word = written.rstrip(_PUNCTUATION)
    # Most new tokens are short numbers, and a ground needs only their keys.
    number = _PLAIN_NUMBER.fullmatch(word)
    if number:
        return _Token(f" {written} ", word, (number[1] + (number[2] or "").rstrip(".0"),))
    number = _THOUSANDS.fullmatch(word)
    if number:
        return _Token(f" {written} ", word, (number[1] + number[2], number[1], number[2]))
    gives: tuple[str, ...] = ()
    spelled = _SPELLED.get(word.lower())
    if spelled:
        gives = (spelled,)
    elif not _is_ordinary(word):
        gives = tuple([key for mention in _MENTIONS[word] for key in mention.value.gives])
    read_phrase = reader_for(word)
    if gives or read_phrase:
        return _Token(f" {written} ", word, gives, read_phrase)
    return None


_MENTIONS = WordCache(_read)
_TOKENS = WordCache(_token)


def _tokens(spaced: str) -> list[_Token]:
    return list(filter(None, map(_TOKENS.__getitem__, spaced.split())))


def _phrases(text: str, spaced: str, tokens: list[_Token]) -> Iterator[Mention]:
    """Those that one token marks stay together."""
    by_token: dict[str, list[Mention]] = {}
    start = -1
    for token in tokens:
        if token.read_phrase:
            start = spaced.find(token.padded, start + 1)
            phrases = token.read_phrase(text, start, start + len(token.word))
            by_token.setdefault(token.padded, []).extend(phrases)
    for mentions in by_token.values():
        yield from mentions
    yield from grouped_digits(text)
    if not text.isascii():
        yield from east_asian_dates(text)


def keys_given(text: str) -> dict[str, None]:
    """Every key that the text answers for as a ground, in a fixed order."""
    spaced = spaced_tokens(text)
    tokens = _tokens(spaced)
    keys: list[str] = []
    for token in tokens:
        keys += token.gives
    for mention in _phrases(text, spaced, tokens):
        keys += mention.value.gives
    return dict.fromkeys(keys)


def find_values(text: str) -> list[Mention]:
    """The values in the order of the text, each as a whole: none lies within another."""
    if len(text) <= _LONGEST_FIELD and " " not in text:
        return list(_OF_FIELD[text])
    return _find_values(text)


def _find_values(text: str) -> list[Mention]:
    spaced = spaced_tokens(text)
    tokens = _tokens(spaced)
    if not tokens:
        return []
    mentions = list(_phrases(text, spaced, tokens))
    has_phrases = bool(mentions)
    at = -1
    for token in tokens:
        at = spaced.find(token.padded, at + 1)
        for within in _MENTIONS[token.word]:
            mentions.append(Mention(within.value, at + within.start, at + within.end))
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
    if len(mentions) == 1 or mentions[0].value.kind == "date":
        return mentions[0].value
    return None


only_value = WordCache(_only_value).__getitem__
"""The value that a field's whole text is, if it is one."""
