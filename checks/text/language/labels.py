"""What the inside of a citation mark names: "1, 3-5", "Document 2" or "guide.pdf, p. 4"."""

import re
from collections.abc import Callable, Collection

from evidence_ledger.checks.identity.words import name_key, plain
from evidence_ledger.checks.text.language.citation_words import any_of

_SOURCE_WORD = re.compile(
    rf"(?:search )?{any_of('source_words')}(?:[ _-]?id)?(?:\.? ?[:=#] ?#?|\.?[ _-]?(?=\d)|\.? )", re.IGNORECASE
)
_NUMBERS = re.compile(r"(\d{1,3})(?: ?[-~] ?(\d{1,3}))?")
_SEPARATOR = re.compile(r"[,;、|]| and | & ")
_PLACE = r"(?:pp?|pages?|sec|sections?|ch|chapters?|para|lines?|table|fig|figure|slides?)\.? ?\d|§|L\d"
_PLACE_IN_A_SOURCE = re.compile(_PLACE, re.IGNORECASE)
_PLACE_AFTER_A_NAME = re.compile(rf"(?<=.)[#†].*|(?<=\d): \D.*|:L?\d[\dL-]*+\Z|[ :] ?(?:{_PLACE}).*", re.IGNORECASE)
_LEAD_IN = re.compile(r"(?:see also|see|cf\.?|e\.g\.,?|per|from|and) ", re.IGNORECASE)
_WRAPPED_NUMBERS = re.compile(r"(?:Data: \w+ )?\(([\d, ]+)\)")
_DIGITS = re.compile(r"\d+")
_FILE_NAME = re.compile(r"[\w -]+(\.[a-z]{2,4})")
_DECORATION = " ^@#*_\"'[]"
_WIDEST_RANGE = 50


class Labels:
    """The names that a mark may use: the labels of the run's sources, and the entries of the answer's own list."""

    def __init__(self, names: Collection[str], was_read: Callable[[str], bool]) -> None:
        self._was_read = was_read
        self._exact = {name.casefold(): name for name in sorted(names)}
        self._by_key = {_key(name): name for name in sorted(names)}
        self._shapes = {_shape(name) for name in names} - {None}

    def known(self, written: str) -> str | None:
        """The label, as it was given, that this stands for.

        A file that was read goes by its name too.
        """
        written = written.strip(_DECORATION)
        without_place = _PLACE_AFTER_A_NAME.sub("", written)
        for spelling in (written, without_place):
            found = self._exact.get(spelling.casefold())
            if found is None and not _is_a_span_of_numbers(spelling):
                found = self._by_key.get(_key(spelling))
            if found is not None:
                return found
        name = _without_source_word(without_place)
        if "." in name and self._was_read(name):
            return name
        return None

    def in_mark(self, mark: str, *, is_surely_a_citation: bool = False) -> list[str]:
        """The names in a mark, known or not; none if a part of it can be no name."""
        mark = plain(mark)
        wrapped = _WRAPPED_NUMBERS.fullmatch(mark)
        if wrapped:
            mark = wrapped[1]
        whole = None
        if "," not in mark or not mark[:1].isdigit():
            whole = self.known(mark)
        if whole is not None:
            return [whole]
        names: list[str] = []
        for part in _SEPARATOR.split(mark):
            part = part.strip()
            if not part or (names and _PLACE_IN_A_SOURCE.match(part) and self.known(part) is None):
                continue
            found = self._in_part(_without(_LEAD_IN, part), is_surely_a_citation or part.startswith("^"))
            if not found:
                return []
            names += found
        if "0" in names and self.known("0") is None:
            return []
        return names

    def _in_part(self, part: str, is_surely_a_citation: bool) -> list[str]:
        known = self.known(part)
        if known is not None:
            return [known]
        name = _without_source_word(_PLACE_AFTER_A_NAME.sub("", part.strip(_DECORATION)))
        numbers = _NUMBERS.fullmatch(name)
        if numbers:
            first = int(numbers[1])
            last = int(numbers[2] or first)
            if last - first > _WIDEST_RANGE:
                return []
            return [self.known(str(number)) or str(number) for number in range(first, last + 1)]
        # "E9" beside the labels "E1" and "E2" cites a source that the run never read.
        if name and (is_surely_a_citation or _shape(name) in self._shapes):
            return [name.casefold()]
        return []


def names_a_source(mark: str) -> bool:
    """Whether it begins as "Source 2" does."""
    return _SOURCE_WORD.match(_without(_LEAD_IN, mark.strip(_DECORATION))) is not None


def _without(prefix: re.Pattern[str], text: str) -> str:
    match = prefix.match(text)
    return text[match.end() :] if match else text


def _without_source_word(name: str) -> str:
    return _without(_SOURCE_WORD, _without(_SOURCE_WORD, name)).strip(_DECORATION)


def _key(name: str) -> str:
    return name_key(_without_source_word(name.strip(_DECORATION)))


def _is_a_span_of_numbers(name: str) -> bool:
    """Without its punctuation, "1-3" would be the label "1.3", and "-1" or "$1" the label "1"."""
    name = _without_source_word(name)
    return not name.isdigit() and not any(map(str.isalpha, name))


def _shape(name: str) -> str | None:
    """What labels of one series have in common: all but their numbers, or a file's extension."""
    file = _FILE_NAME.fullmatch(name)
    if file:
        return file[1]
    if any(map(str.isalpha, name)) and _DIGITS.search(name):
        return _DIGITS.sub("0", name.casefold())
    return None
