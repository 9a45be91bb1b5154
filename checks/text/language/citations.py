"""Finds the citations in a block of prose, and the reference list that defines them."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

URL = r"https?://(?:[^\s<>()\[\]\"`|。，、）]|\([^\s<>()\[\]]*+\))++"
_CITATION = re.compile(
    rf"""
      (?P<code>`[^`\n]*+`)
    | (?P<image>!)?\[(?P<anchor>(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+)\]\(<?(?P<target>{URL})>?(?:\ "[^"\[\n]*+")?\)
    | <a\ [^<>]*?href="(?P<href>{URL})"[^<>]*+>(?P<content>[^<>]*+)</a>
    | <?(?P<url>{URL})>?
    | [\[【](?P<mark>[^\[\]【】\n]{{1,200}}+)[\]】]
    """,
    re.VERBOSE,
)
_NUMBERS = re.compile(r"\^?(\d{1,3})(?:\s?[-–]\s?(\d{1,3}))?\^?(?:†.*+)?")
_SOURCE_WORD = re.compile(r"(?:sources?|refs?\.?|docs?|citation):? ?(?=\d)", re.IGNORECASE)
_VARIABLE = re.compile(
    r"""(?: \b(?:[a-z](?<!['’].)|arr|array|args|argv|lst|row|xs|vec|buf|nums|matrix)
          | \w_\w++ | [a-z]{2}\.[a-z]++ | \(\) | \b[a-z]{2,}+[A-Z][a-z]++ )\Z""",
    re.VERBOSE,
)
_LIST_INTRODUCTION = re.compile(r"(?:\b(?:array|list|vector|interval|range|shape|returns?|returned)|=) \Z")
_ASSIGNED = re.compile(r"(?:\[\w{1,9}\]){0,4} ?=")
_WIDEST_RANGE = 50


class Citation(NamedTuple):
    start: int
    end: int
    anchor: str  # the words that stay in the sentence
    urls: list[str]
    labels: list[str]


def trim_url(url: str) -> str:
    return url.rstrip(".,;:!?'*_”’")


class CitationReader:
    def __init__(self, labels: Collection[str], references: dict[str, str]) -> None:
        self._labels = {label.strip("[]^ ").casefold(): label for label in sorted(labels)}
        self._references = references

    def find(self, block: str) -> Iterator[Citation]:
        previous = index_end = -1
        for match in _CITATION.finditer(block):
            start, end = match.span()
            if match["target"] and not match["image"]:
                yield Citation(start, end, match["anchor"], [match["target"]], [])
            elif match["href"]:
                yield Citation(start, end, match["content"], [match["href"]], [])
            elif match["url"]:
                url = trim_url(match["url"])
                yield Citation(start, end if match[0].endswith(">") else match.start("url") + len(url), "", [url], [])
            elif match["mark"] and start >= previous:
                if start == index_end or (start != previous and self._is_code(block, match)):
                    index_end = end
                elif found := self._read_mark(block, match):
                    end = found.end
                    yield found
                else:
                    continue
            previous = max(end, previous)

    def _is_code(self, block: str, match: re.Match[str]) -> bool:
        before = block[max(match.start() - 24, 0) : match.start()]
        if match["mark"].startswith("^"):
            return False
        if _VARIABLE.search(before) or ("," in match["mark"] and _LIST_INTRODUCTION.search(before)):
            return True
        return _ASSIGNED.match(block, match.end()) is not None

    def _read_mark(self, block: str, match: re.Match[str]) -> Citation | None:
        start, end = match.span()
        if names := self._names(match["mark"]):
            return self._resolve(start, end, "", names)
        # A reference-style link: [the docs][queue].
        if block.startswith("[", end) and (close := block.find("]", end, end + 80)) > 0:
            name = block[end + 1 : close].casefold()
            if self._is_known(name):
                return self._resolve(start, close + 1, match["mark"], [name])
        return None

    def _is_known(self, name: str) -> bool:
        return name in self._labels or name in self._references

    def _names(self, mark: str) -> list[str]:
        """The labels in "1, 3-5"; none if any part is no label."""
        if self._is_known(whole := mark.strip("^ ").casefold()):
            return [whole]
        names = []
        for part in re.split("[,;]", mark):
            part = part.strip().casefold()
            numbers = _NUMBERS.fullmatch(_SOURCE_WORD.sub("", part, count=1))
            if self._is_known(part) or (not numbers and part.startswith("^")):
                names.append(part.strip("^"))
            elif numbers and 0 <= int(numbers[2] or numbers[1]) - int(numbers[1]) <= _WIDEST_RANGE:
                names += map(str, range(int(numbers[1]), int(numbers[2] or numbers[1]) + 1))
            else:
                return []
        return [] if "0" in names and not self._is_known("0") else names

    def _resolve(self, start: int, end: int, anchor: str, names: list[str]) -> Citation:
        urls, labels = [], []
        for name in names:
            if name not in self._labels and name in self._references:
                urls.append(self._references[name])
            else:
                labels.append(self._labels.get(name, name))
        return Citation(start, end, anchor, urls, labels)
