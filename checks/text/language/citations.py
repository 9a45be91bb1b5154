"""Finds the links and citation marks in a block of prose, and what each of them points at."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from evidence_ledger.checks.text.language.indexes import indexed_names, is_code
from evidence_ledger.checks.text.language.labels import Labels, names_a_source
from evidence_ledger.checks.text.language.markdown import LINK
from evidence_ledger.checks.text.language.references import (
    PLAIN_DIGITS,
    RAISED_DIGITS,
    URL,
    ReferenceList,
    trim_url,
    urls_in,
)

_INSIDE = r"[^\[\]【】［］〔〕\ufff9]{1,200}+"
_CITATION = re.compile(
    rf"""
      `[^`]*+`
    | {LINK}
    | (?P<url>{URL})
    | \ue200\w{{0,12}}cite\ue202(?P<private>[^\ue200\ue201]{{1,400}}+)\ue201
    | (?:file)?cite(?P<turns>(?:turn\d++[a-z]++\d++)++)
    | \\cite[pt]?\{{(?P<latex>[^{{}}]{{1,200}}+)\}}
    | <(?P<tag>cite|citation|ref|source)>(?P<tagged>[^<>\ufff9]{{1,200}}+)</(?P=tag)>
    | <(?:cite|citation|ref|source)\ (?:\w{{0,9}}id|index|source|n)=["']?(?P<attribute>[^"'<>]{{1,80}}+)["']?\ ?/?>
    | (?:<sup>|\^)?(?:\[\[(?P<double>{_INSIDE})\]\]|[\[【［〔](?P<square>{_INSIDE})[\]】］〕])(?:</sup>|\^)?
    | <sup>(?P<raised>[^<>\[\ufff9]{{1,40}}+)</sup>
    | \^(?P<carets>\d[\d,\ -]{{0,20}}+)\^
    | ⁽?(?P<digits>[{RAISED_DIGITS}](?:[,˒⁻]?[{RAISED_DIGITS}]){{0,20}}+)⁾?
    | (?:\{{\{{?|\#\#|<)(?P<other>\d[\d,\ ]{{0,20}}+)(?:\}}\}}?|\$\$|>)
    | [(（](?P<round>(?:(?!https?:)[^()（）\[\]【`<\ufff9]){{1,200}}+)[)）]
    """,
    re.VERBOSE,
)
_TURN = re.compile(r"turn\d+[a-z]+\d+")
_BEFORE_A_POWER = re.compile(r"(?:\d|\b[^\W\d]|\b(?:[kcmdµn]m|ft|in|mi|yd|mc|sin|cos))\Z")
_BEFORE_A_NUMBERING = re.compile(
    r"""\b(?: options?|steps?|equations?|eq\.|items?|cases?|points?|rules?
            | and|or|in|to|of|is|by|one|two|three|four|five )\ \Z""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSES_A_SENTENCE = re.compile(r" ?(?:[.。]|\Z)")
_LOOKS_BACK = 16
_LONGEST_NAME = 80


class Citation(NamedTuple):
    """A mark or a link. Whether a link really cites depends on its sentence."""

    start: int
    end: int
    anchor: str
    """The words of a link that may stay in the sentence."""
    urls: list[str]
    labels: list[str]
    is_link: bool = False


class CitationReader:
    """Reads the citations of one answer.

    `was_read` tells whether the run recorded an address or a file.
    """

    def __init__(
        self,
        labels: Collection[str],
        references: ReferenceList,
        was_read: Callable[[str], bool],
    ) -> None:
        self._references = references
        self._was_read = was_read
        self._recorded = Labels(labels, was_read)
        self._is_recorded = set(labels).__contains__
        listed = references.names()
        self._listed = Labels(listed, lambda _: False)
        self._labels = Labels({*labels, *listed}, was_read)
        self._indexed = indexed_names(" ".join(line.text for line in references.body))
        self._meanings: dict[str, tuple[list[str], list[str]]] = {}

    def find(self, block: str) -> Iterator[Citation]:
        citation_end = 0
        code_end = -1
        for match in _CITATION.finditer(block):
            if match.start() < citation_end or match.lastgroup is None:
                continue
            is_in_a_row = match.start() == citation_end > 0
            if match.start() == code_end or (not is_in_a_row and self._is_code(block, match)):
                code_end = match.end()
                continue
            found = self._read(block, match)
            if found:
                citation_end = found.end
                yield found

    def _is_code(self, block: str, match: re.Match[str]) -> bool:
        mark = match["square"] or match["double"]
        if mark is None or not match[0].startswith("[") or not mark[0].isdigit():
            return False
        is_known = self._are_known(self._labels.in_mark(mark))
        return is_code(block, *match.span(), is_known=is_known, indexed=self._indexed)

    def _read(self, block: str, match: re.Match[str]) -> Citation | None:
        start, end = match.span()
        if match["url"]:
            url = trim_url(match["url"])
            return Citation(start, start + len(url), "", [url], [], is_link=True)
        if match["target"] is not None:
            return self._read_link(match)
        names = self._names(block, match)
        if names:
            is_footnote = match[0].startswith("[^")
            return Citation(start, end, "", *self._resolve(names, is_footnote=is_footnote))
        if match["square"]:
            return self._read_other_brackets(block, match)
        return None

    def _read_link(self, match: re.Match[str]) -> Citation:
        """A link to no web address may still name a source, by its target or by its text."""
        start, end = match.span()
        anchor = match["anchor"]
        urls = urls_in(match["target"])[:1]
        if urls:
            whole = match["target"] if match["target"].startswith(urls[0]) else urls[0]
            return Citation(start, end, anchor, [whole.rstrip("*")], [], is_link=True)
        named = self._recorded.known(match["target"])
        if named is not None and not match["target"].startswith("#"):
            return Citation(start, end, anchor, *self._as_recorded(named), is_link=True)
        names = self._labels.in_mark(anchor)
        if names:
            return Citation(start, end, "", *self._resolve(names))
        return Citation(start, end, anchor, [], [], is_link=True)

    def _read_other_brackets(self, block: str, match: re.Match[str]) -> Citation | None:
        """An address in brackets, or a reference-style link: [the docs][queue]."""
        start, end = match.span()
        urls = urls_in(match["square"])
        if urls:
            return Citation(start, end, "", urls, [])
        close = block.find("]", end, end + _LONGEST_NAME) if block.startswith("[", end) else -1
        name = self._labels.known(block[end + 1 : close]) if close > 0 else None
        if name is None:
            return None
        return Citation(start, close + 1, match["square"], *self._resolve([name]), is_link=not name.isdigit())

    def _names(self, block: str, match: re.Match[str]) -> list[str]:
        form = match.lastgroup or ""
        mark = match[form]
        before = block[max(match.start() - _LOOKS_BACK, 0) : match.start()]
        if form == "turns":
            return self._labels.in_mark(",".join(_TURN.findall(mark)), is_surely_a_citation=True)
        if form in ("private", "latex"):
            return self._labels.in_mark(mark.replace("\ue202", ","), is_surely_a_citation=True)
        names = self._labels.in_mark(mark.translate(PLAIN_DIGITS), is_surely_a_citation="†" in mark)
        if form in ("raised", "carets", "digits"):
            follows_punctuation = before.rstrip().endswith((".", ",", "。", '"', "”"))
            if _BEFORE_A_POWER.search(before) and not self._is_after_a_year(before):
                return []
            if self._are_known(names) or (follows_punctuation and form != "digits"):
                return names
            return []
        if form in ("round", "other") and not self._cites_in_round_brackets(block, match, before, names):
            return []
        return names

    def _cites_in_round_brackets(
        self,
        block: str,
        match: re.Match[str],
        before: str,
        names: list[str],
    ) -> bool:
        """Round brackets mostly hold something else, such as the numbers of a list or a function's argument."""
        mark = match["round"] or match["other"]
        if match[0].startswith(("(", "{", "<")) and before[-1:].isascii() and before[-1:].isalnum():
            return False
        if names_a_source(mark):
            return self._are_known(names) or mark.lower().startswith(("source", "doc"))
        if any(map(str.isalpha, mark)):
            return self._are_known(names[:1])
        is_at_the_end = _CLOSES_A_SENTENCE.match(block, match.end()) is not None
        return is_at_the_end and self._are_known(names) and not _BEFORE_A_NUMBERING.search(before)

    @staticmethod
    def _is_after_a_year(before: str) -> bool:
        return before[-4:].isdigit() and before[-4:-2] in ("19", "20")

    def _are_known(self, names: list[str]) -> bool:
        return bool(names) and all(self._labels.known(name) is not None for name in names)

    def _resolve(
        self,
        names: list[str],
        *,
        is_footnote: bool = False,
    ) -> tuple[list[str], list[str]]:
        urls: list[str] = []
        labels: list[str] = []
        for name in names:
            key = f"{is_footnote} {name}"
            if key not in self._meanings:
                self._meanings[key] = self._meaning(name, is_footnote)
            urls += self._meanings[key][0]
            labels += self._meanings[key][1]
        return urls, labels

    def _meaning(self, name: str, is_footnote: bool) -> tuple[list[str], list[str]]:
        """The answer's own list comes before the labels of the run.

        Its footnotes are numbered apart from that list.
        """
        recorded = self._recorded.known(name)
        listed = self._listed.known(name)
        spellings = [listed, f"^{listed}"] if listed else []
        if is_footnote:
            spellings = spellings[1:] if recorded else spellings[::-1]
        for entry in filter(self._references.entries.__contains__, spellings):
            addresses = self._references.addresses(entry)
            if addresses:
                return [next(filter(self._was_read, addresses), addresses[0])], []
            named = self._named_by(self._references.entries[entry])
            if named is not None:
                return self._as_recorded(named)
        return self._as_recorded(recorded or name)

    def _named_by(self, entry: str) -> str | None:
        """An entry without an address may give a source's label or a file's name."""
        title = entry.partition("]")[2] if entry.startswith("[") else entry
        title = title.strip(" :.")[:_LONGEST_NAME]
        candidates = [title, *(word.strip(",.;:()`") for word in title.split() if "." in word)]
        return next(filter(None, map(self._recorded.known, candidates)), None)

    def _as_recorded(self, name: str) -> tuple[list[str], list[str]]:
        if not self._is_recorded(name) and self._was_read(name):
            return [name], []
        return [], [name]
