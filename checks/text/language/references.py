"""An answer's own list of references, which decides what its numbers mean (T11)."""

import re
from collections.abc import Iterable

from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.text.language.citation_words import any_of
from evidence_ledger.checks.text.language.markdown import LINK, LINK_END, LINK_START, LINK_TARGET, Line

URL = r"https?://(?:[^\s<>()\[\]\"`|。，、）】］\ue200-\ue202\ufff9-\ufffc]|\([^\s<>()\[\]]*+\))++"

_TITLE = rf"""(?:(?:key|main|cited|my|data|list\ of)\ )? (?:{any_of("list_titles")}|further\ reading)
    (?:\ (?:used|cited|consulted|list|(?:and|&)\ \w++(?:\ reading)?))?"""
_HEADING = re.compile(rf"\W*+{_TITLE}[*_:：\s]*+", re.IGNORECASE | re.VERBOSE)
_HEADING_BEFORE_ENTRIES = re.compile(
    rf"\W*+{_TITLE}[*_]*+[:：][*_\s]*+(?=[\[(]\^?\d{{1,3}}[\])]:?\s*+[^\s\[(,.]|\d{{1,3}}[.)]\s)",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT_ENTRY = re.compile(r"(?<=[\s,;])(?=\[\^?\d{1,3}\]:?\s*+[^\s\[,.])")
_ENTRY = re.compile(
    rf"""[\s*•|]*+
    (?: (?:source\ (?=\[\d{{1,3}}\]:))?[\[【［](?:source\ (?=\d))?
        (?P<name>[^\[\]【】［］]{{1,80}})[\]】］](?P<colon>\**:)?
      | {LINK_START}\[?(?P<linked>\d{{1,3}})\]?(?={LINK_TARGET})
      | (?:source\ |<sup>|\(|\^)?(?P<number>\d{{1,3}})(?:</sup>|[.):]\**\s|\ ?[-–|]\ |\ ) )""",
    re.IGNORECASE | re.VERBOSE,
)
_URL = re.compile(URL)
_LINK_OR_URL = re.compile(rf"{LINK}|{URL}")
_BARE_ADDRESS = re.compile(r"(?<![\w@./-])[\w-]++(?:\.[\w-]++)++/[^\s()\[\]]++")
_CITED_NUMBER = re.compile(r"(?:[\[【［]\^?|<sup>|\d, ?)(\d{1,3})(?=[\]】］<,])")
RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
PLAIN_DIGITS = str.maketrans(RAISED_DIGITS + "˒⁻", "0123456789,-")
_LONGEST_TITLE_WORDS = 14


def trim_url(url: str) -> str:
    return url.rstrip(".,;:!?'*_”’")


def urls_in(text: str) -> list[str]:
    return [trim_url(url) for url in _URL.findall(text)]


class ReferenceList:
    """Takes the lines that define references out of an answer, and keeps what each says."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.body: list[Line] = []
        self.entries: dict[str, str] = {}
        """By name, in lower case. A footnote's name begins with "^"."""
        self._in_list = False
        self._open_entry: str | None = None
        self._cited_numbers: set[str] = set()
        for line in lines:
            self._read(line)

    def names(self) -> list[str]:
        """What a mark may cite. "[guide]: docs/guide.md" defines a link within a project, and no reference."""
        return [
            name.lstrip("^")
            for name in self.entries
            if name.startswith("^") or any(map(str.isdigit, name)) or self.addresses(name)
        ]

    def addresses(self, name: str) -> list[str]:
        entry = self.entries[name]
        bare = [trim_url(each) for each in _BARE_ADDRESS.findall(entry)]
        return urls_in(entry) or [each for each in bare if parse_address(each)]

    def _read(self, line: Line) -> None:
        if _HEADING.fullmatch(line.text):
            self._in_list = True
            self._open_entry = None
            return
        heading = _HEADING_BEFORE_ENTRIES.match(line.text)
        if heading and _URL.search(line.text):
            self._in_list = True
            line = Line(line.text[heading.end() :])
        name = None if line.is_heading else self._name_of_entry(line)
        if name is not None:
            self._define(name, line.text)
        elif self._open_entry is not None and self._continues_entry(line):
            self.entries[self._open_entry] += f" {line.text}"
            if _URL.search(line.text):
                self._open_entry = None
        elif not (self._in_list and _belongs_to_a_list(line)):
            self._in_list = False
            self._open_entry = None
            self._cited_numbers.update(_CITED_NUMBER.findall(line.text))
            self.body.append(line)

    def _name_of_entry(self, line: Line) -> str | None:
        entry = _ENTRY.match(line.text.translate(PLAIN_DIGITS))
        has_url = _URL.search(line.text) is not None
        if entry and entry["name"]:
            name = entry["name"].casefold()
            is_numbered = name.lstrip("^").isdigit()
            if self._in_list or entry["colon"] or (is_numbered and has_url):
                return name
            return None
        number = line.number or (entry and (entry["linked"] or entry["number"]))
        if not number:
            return None
        if self._in_list:
            return number
        # Without a heading: "1. URL", or "1. Title, URL" for a number that was cited, but no numbered sentence.
        text = line.text[entry.end() :] if entry and not line.number else line.text
        title = _LINK_OR_URL.sub("", text)
        is_short = len(title.split()) <= _LONGEST_TITLE_WORDS and not title.rstrip().endswith(").")
        is_bare_url = not any(map(str.isalpha, title)) and LINK_END not in text
        if has_url and (is_bare_url or (is_short and number in self._cited_numbers)):
            return number
        return None

    def _define(self, name: str, text: str) -> None:
        first, *others = _NEXT_ENTRY.split(text)
        if others and others[0].startswith(f"[{name}]"):
            first = others.pop(0)
        if name == "1" and name in self.entries:  # Markdown numbers "1. 1. 1." as 1, 2, 3
            name = str(len(self.entries) + 1)
        self.entries.setdefault(name, first)
        for other in others:
            name = other[1 : other.index("]")]
            self.entries.setdefault(name, other)
        self._open_entry = None if _URL.search(text) else name

    def _continues_entry(self, line: Line) -> bool:
        """An entry's address may stand on a line below its title."""
        words = len(_LINK_OR_URL.sub("", line.text).split())
        return _URL.search(line.text) is not None and (words <= 2 or (self._in_list and not line.starts_block))


def _belongs_to_a_list(line: Line) -> bool:
    if line.is_heading:
        return False
    if line.is_item or not line.starts_block:
        return True
    return line.text.startswith(("•", "|")) or bool(_URL.search(line.text))
