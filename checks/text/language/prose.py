"""Turns a model's cited report into the sentences that cite, each with its sources (T11)."""

import re
from collections.abc import Collection, Iterator

import msgspec

from evidence_ledger.checks.text.language.citations import URL, Citation, CitationReader, trim_url
from evidence_ledger.checks.text.language.sentences import sentence_ends

_FENCE = re.compile(r"\s*+(```|~~~)")
_BULLET = re.compile(r"[\s>]*+(?:(?:[-*+•]|\d{1,3}[.)])\s++)?")
_REFERENCE_HEADING = re.compile(
    r"[#*_\s]*+(?:sources?|references?|citations?|footnotes|bibliography|works cited|links|further reading)"
    r"[*_:\s]*+",
    re.IGNORECASE,
)
_DEFINITION = re.compile(r"[\s*-]*+(?:\[\^?([^\[\]]{1,80})\](:)?|(\d{1,3})[.)]\s)")
_URL = re.compile(URL)
# Stands in a block for the mark of a citation, while sentences are found.
_MARK = "\ufffc"
_MARKS_AFTER_STOP = re.compile(rf"([.!?。][\"'”’*]{{0,3}}+)((?:[ ,(]{{0,3}}+{_MARK}\)?)++)\.?")
_ASIDE = re.compile(
    rf"\((?:(?:sources?|see|via|per|from|also|and|cf)\b|[ ,;:.{_MARK}])*+\)|\b(?:sources?|see):? ?(?={_MARK})",
    re.IGNORECASE,
)
_MARK_RUN = re.compile(rf"{_MARK}(?:[ ,;]{{0,2}}{_MARK})*+")
_ATTRIBUTION = re.compile(rf"\A(?:according to|per) [^,{_MARK}]{{0,60}}+{_MARK}, ", re.IGNORECASE)
_LOOSE_PUNCTUATION = re.compile(r" (?=[.,;:!?](?: |\Z))")
_SOURCE_NAMES = re.compile(
    r"\W*+(?:\d++|sources?|link|here|ref|docs|citation|[\w-]++(?:\.[\w-]++)++|https?:\S++)\W*+", re.IGNORECASE
)


class Cited(msgspec.Struct):
    text: str
    urls: list[str]
    labels: list[str]


class Prose(msgspec.Struct):
    cited: list[Cited]
    uncited: int


def read_prose(output: str, labels: Collection[str]) -> Prose:
    """`labels` are those of the sources that the run recorded."""
    lines, references = _separate_references(_without_code(output.replace(_MARK, "")))
    reader = CitationReader(labels, references)
    sentences: list[tuple[str, list[Citation]]] = []
    for block in _blocks(lines):
        for text, citations in _sentences(block, list(reader.find(block))):
            if any(map(str.isalpha, text)):
                sentences.append((text, citations))
            elif sentences:
                sentences[-1][1].extend(citations)
    cited = [_cited(text, citations) for text, citations in sentences if citations]
    return Prose(cited, len(sentences) - len(cited))


def _cited(text: str, citations: list[Citation]) -> Cited:
    urls = dict.fromkeys(url for citation in citations for url in citation.urls)
    labels = dict.fromkeys(label for citation in citations for label in citation.labels)
    return Cited(text, list(urls), list(labels))


def _without_code(output: str) -> Iterator[str]:
    fence = None
    for line in output.splitlines():
        match = _FENCE.match(line)
        if match and fence in (None, match[1]) and line.count(match[1]) < 2 + line.count(match[1] + match[1][0]):
            fence = None if fence else match[1]
            yield ""
        elif not fence:
            yield line


def _separate_references(lines: Iterator[str]) -> tuple[list[str], dict[str, str]]:
    body, references, in_list = [], dict[str, str](), False
    for line in lines:
        if _REFERENCE_HEADING.fullmatch(line):
            in_list = True
            continue
        entry, url = _DEFINITION.match(line), _URL.search(line)
        if entry and (in_list or entry[2] or (url and _is_entry(line, entry, url))):
            if url:
                references.setdefault((entry[1] or entry[3]).casefold(), trim_url(url[0]))
        elif not (in_list and (url or line.lstrip()[:1] in "-*•")):
            in_list = False
            body.append(line)
    return body, references


def _is_entry(line: str, entry: re.Match[str], url: re.Match[str]) -> bool:
    """Without a heading: "[1] Title, URL" or "1. URL", but no link or numbered sentence."""
    if entry[1]:
        return entry[1].isdigit() and not line.startswith("(", entry.end())
    return not line[entry.end() : url.start()].strip(" <")


def _blocks(lines: list[str]) -> Iterator[str]:
    """Paragraphs, list items and table rows, each on one line. Headings are left out."""
    block: list[str] = []
    for line in lines:
        bullet = _BULLET.match(line)
        prefix = bullet[0] if bullet else ""
        text = line[len(prefix) :].rstrip()
        is_heading = text.startswith("#") and text.lstrip("#").startswith(" ")
        goes_on = bool(block) and (text[:1].islower() or (len(block[-1]) >= 60 and block[-1][-1].isalpha()))
        if block and (prefix.strip(" \t>") or not text or is_heading or not goes_on):
            yield " ".join(block)
            block = []
        if text and not is_heading:
            block.append(text)
    if block:
        yield " ".join(block)


def _sentences(block: str, citations: list[Citation]) -> Iterator[tuple[str, list[Citation]]]:
    pieces, end = [], 0
    for citation in citations:
        pieces += [block[end : citation.start], _anchor_words(block, citation), _MARK]
        end = citation.end
    # A mark after a full stop belongs to the sentence before it.
    marked = _MARKS_AFTER_STOP.sub(r"\2\1 ", "".join([*pieces, block[end:]]))
    start = used = 0
    for end in sentence_ends(marked):
        count = marked.count(_MARK, start, end)
        yield _clean(marked[start:end]), citations[used : used + count]
        start, used = end, used + count


def _anchor_words(block: str, citation: Citation) -> str:
    """A link's text stays, unless it only names the source."""
    before = block[max(citation.start - 12, 0) : citation.start].rstrip().lower()
    after = block[citation.end : citation.end + 2].lstrip()
    is_aside = before.endswith(("(", "(see", "(via", "source:", "sources:")) or (
        before.endswith((",", ";")) and after[:1] == ")"
    )
    is_trailing = before.endswith((".", "!", "?", ")")) and after[:1] in ("", ".", "[", ",")
    return "" if is_aside or is_trailing or _SOURCE_NAMES.fullmatch(citation.anchor) else citation.anchor


def _clean(sentence: str) -> str:
    sentence = _ATTRIBUTION.sub("", sentence.lstrip())
    sentence = _MARK_RUN.sub("", _ASIDE.sub(lambda match: match[0] if match[0] == "()" else "", sentence))
    sentence = " ".join(sentence.replace("**", "").replace("|", " ").split())
    return _LOOSE_PUNCTUATION.sub("", sentence).strip(" ,;:")
