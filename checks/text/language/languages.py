"""Which language a sentence is in, as far as support needs to know, and how that language writes numbers."""

import re
from collections import Counter

from evidence_ledger.checks.text.language.lexicon import entries, section, word_set

ENGLISH = "en"
UNKNOWN = ""
_COMMON_WORDS = {language: word_set("languages", language) for language in section("languages")}
_ENGLISH_WORDS = _COMMON_WORDS[ENGLISH]
_LANGUAGES_OF: dict[str, list[str]] = {}
for _language in _COMMON_WORDS:
    for _word in entries("languages", _language):
        _LANGUAGES_OF.setdefault(_word, []).append(_language)
_FOREIGN_WORDS = frozenset(_LANGUAGES_OF) - _ENGLISH_WORDS
_DECIMAL_COMMA = word_set("foreign", "decimal_comma")
_POINT_FOR_THOUSANDS = re.compile(r"(?<![\w.,])[1-9]\d{0,2}\.\d{3}(?![.,]?\d)")
_COMMA_FOR_DECIMALS = re.compile(r"(?<![\w.,])(\d{1,3}),(\d{3})(?![.,]?\d)")
_NUMBER_WORDS = {
    word.replace("_", " "): english for english in section("number_words") for word in entries("number_words", english)
}
_NUMBER_WORD = re.compile(
    rf"(?<=\d) ?({'|'.join(map(re.escape, sorted(_NUMBER_WORDS, reverse=True)))})(?!\w)", re.IGNORECASE
)
_CURRENCY_AFTER_OF = re.compile(r"(?<=illion) (?:de |d['’]|di )(?=euro|d[oó]l)", re.IGNORECASE)


def language_of(words: list[str]) -> str:
    """By the commonest words. Plain letters without any are taken for terse English."""
    foreign = _FOREIGN_WORDS.intersection(words)
    if len(foreign) == 1 and "".join(words).isascii() and not _ENGLISH_WORDS.isdisjoint(words):
        return ENGLISH  # "per", "die" or "van"
    if foreign:
        votes = Counter(language for word in words for language in _LANGUAGES_OF.get(word, ()))
        language, count = votes.most_common(1)[0]
        if count > votes[ENGLISH] and (count > 1 or not "".join(words).isascii()):
            return language
    if not _ENGLISH_WORDS.isdisjoint(words) or "".join(words).isascii():
        return ENGLISH
    return UNKNOWN


def in_english_style(raw: str, language: str) -> str:
    """The text with its numbers as English writes them: in German, 1.400 is 1400 and 1,400 is 1.4."""
    if language in _DECIMAL_COMMA:
        raw = _POINT_FOR_THOUSANDS.sub(lambda number: number[0].replace(".", ""), raw)
        raw = _COMMA_FOR_DECIMALS.sub(r"\1.\2", raw)
    raw = _NUMBER_WORD.sub(lambda word: f" {_NUMBER_WORDS.get(word[1].lower(), word[1])}", raw)
    return _CURRENCY_AFTER_OF.sub(" ", raw)
