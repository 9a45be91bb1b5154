"""Turns a model's cited report into the sentences that cite, each with its sources (T11)."""

import re
from collections.abc import Callable, Collection, Iterator

import msgspec

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.text.language.citations import Citation, CitationReader
from evidence_ledger.checks.text.language.links import is_a_note, link_cites
from evidence_ledger.checks.text.language.markdown import LINK_END, LINK_START, Line, read_lines
from evidence_ledger.checks.text.language.references import ReferenceList
from evidence_ledger.checks.text.language.sentences import sentence_ends
from evidence_ledger.schemas.limits import over_limit

# Stands in a block for a citation, while sentences are found.
_MARK = "\ufffc"
# Keeps an address that begins a sentence from being taken for a mark after the last one.
_NEW_SENTENCE = "\ufff9"
_MARKS_AFTER_STOP = re.compile(rf"([.!?。][\"'”’*]{{0,3}}+)((?:[ ,(]{{0,3}}+{_MARK}\)?)++)\.?")
_ASIDE = re.compile(
    rf"\((?:(?:sources?|see|via|per|from|also|and|cf)\b|[ ,;:.*{_MARK}])*+\)|\b(?:sources?|see):? ?(?={_MARK})",
    re.IGNORECASE,
)
_MARK_RUN = re.compile(rf"\*{_MARK}++\*|{_MARK}(?:[ ,;]{{0,2}}{_MARK})*+")
_ATTRIBUTION = re.compile(rf"\A(?:according to|per) [^,{_MARK}]{{0,60}}+{_MARK}, ", re.IGNORECASE)
_LEFT_OF_A_MARK = re.compile(
    rf"</?(?:sup|cite|citation|ref|source)>|\[cite_start\]|[\ue200-\ue206{_NEW_SENTENCE}]|\*\*"
)
_LOOSE_PUNCTUATION = re.compile(r" (?=[.,;:!?](?: |\Z))")
_SOURCE_NAMES = re.compile(
    r"\W*+(?:\d++|sources?(?: \d++)?|link|here|ref|docs|citation|[\w-]++(?:\.[\w-]++)++|https?:\S++)\W*+", re.IGNORECASE
)
_ENDS_WITH_A_STOP = re.compile(r"[.!?。] \Z")
_WRAPPED_LINE_CHARACTERS = 60
_LOOKS_AROUND = 300
_MOST_LINKS = 20_000


class Cited(msgspec.Struct):
    """A sentence without its marks, and what they point at."""

    text: str
    urls: list[str]
    labels: list[str]


class Prose(msgspec.Struct):
    """The sentences of an answer that cite, and the number of those that do not."""

    cited: list[Cited]
    uncited: int


def read_prose(
    output: str,
    labels: Collection[str],
    was_read: Callable[[str], bool] = lambda _: False,
) -> Prose:
    """`labels` are those of the sources that the run recorded, and `was_read` knows their addresses."""
    charge_text(prices.CITATIONS, "\n".join([output, *labels]))
    references = ReferenceList(read_lines(output))
    reader = CitationReader(labels, references, was_read)
    sentences: list[tuple[str, list[Citation]]] = []
    links = 0
    for block in _blocks(references.body):
        found = list(reader.find(block))
        links += sum(citation.is_link for citation in found)
        if links > _MOST_LINKS:
            raise over_limit("output", links, _MOST_LINKS, "links")
        for marked, citations in _sentences(block, found):
            previous = sentences[-1][0] if sentences else ""
            text, citing = _without_marks(marked, citations, previous, was_read)
            if any(map(str.isalpha, text)):
                sentences.append((text, citing))
            elif sentences:
                sentences[-1][1].extend(citing)
    cited = [_cited(text, citations) for text, citations in sentences if citations]
    return Prose(cited, len(sentences) - len(cited))


def _cited(text: str, citations: list[Citation]) -> Cited:
    urls = dict.fromkeys(url for citation in citations for url in citation.urls)
    labels = dict.fromkeys(label for citation in citations for label in citation.labels)
    return Cited(text, list(urls), list(labels))


def _blocks(lines: list[Line]) -> Iterator[str]:
    """Paragraphs, list items and table rows, each on one line. Headings are left out."""
    block: list[str] = []
    for line in lines:
        if block and (line.starts_block or not _was_wrapped(block[-1], line.text)):
            yield " ".join(block)
            block = []
        if line.text and not line.is_heading:
            block.append(line.text.removeprefix("•").strip())
    if block:
        yield " ".join(block)


def _was_wrapped(line: str, next_line: str) -> bool:
    if next_line.startswith("•"):
        return False
    return next_line[:1].islower() or (len(line) >= _WRAPPED_LINE_CHARACTERS and line[-1].isalpha())


def _sentences(block: str, citations: list[Citation]) -> Iterator[tuple[str, list[Citation]]]:
    """Each sentence has a mark for each of its citations, after the words of the link that stay."""
    pieces = []
    placed = []
    end = 0
    for citation in citations:
        words = _anchor_words(block, citation)
        pieces.append(block[end : citation.start])
        if citation.is_link and _begins_a_sentence(block, citation):
            pieces.append(_NEW_SENTENCE)
        pieces += [words, _MARK]
        is_link = citation.is_link and not is_a_note(citation.anchor)
        placed.append(citation._replace(anchor=words, is_link=is_link))
        end = citation.end
    pieces.append(block[end:])
    # A mark after a full stop belongs to the sentence before it.
    marked = _MARKS_AFTER_STOP.sub(r"\2\1 ", "".join(pieces))
    start = 0
    used = 0
    for end in sentence_ends(marked):
        count = marked.count(_MARK, start, end)
        yield marked[start:end], placed[used : used + count]
        start = end
        used += count


def _begins_a_sentence(block: str, citation: Citation) -> bool:
    before = block[max(citation.start - 2, 0) : citation.start]
    after = block[citation.end : citation.end + 2]
    return _ENDS_WITH_A_STOP.match(before) is not None and after[:1] == " " and after[1:].islower()


def _anchor_words(block: str, citation: Citation) -> str:
    """A link's text stays, unless it only names the source."""
    before = block[max(citation.start - 12, 0) : citation.start].rstrip("* ").lower()
    after = block[citation.end : citation.end + 4].lstrip("* ")[:1]
    opens_an_aside = before.endswith(("(", "(see", "(via", "source:", "sources:"))
    closes_an_aside = before.endswith((",", ";")) and after == ")"
    is_trailing = before.endswith((".", "!", "?", ")", LINK_END)) and after in ("", ".", "[", ",", LINK_START)
    if opens_an_aside or closes_an_aside or is_trailing or _SOURCE_NAMES.fullmatch(citation.anchor):
        return ""
    return citation.anchor


def _without_marks(
    marked: str, citations: list[Citation], previous: str, was_read: Callable[[str], bool]
) -> tuple[str, list[Citation]]:
    """The sentence as a claim, and those of its citations that cite.

    Links that stand alone go with `previous`.
    """
    between = marked.split(_MARK)
    lead_in = ""
    if not any(map(str.isalpha, _clean(marked))):
        lead_in = f"{previous[-_LOOKS_AROUND:].rstrip('.')} "
    plain = lead_in + "".join(between)
    place = len(lead_in)
    pieces = []
    citing = []
    for piece, citation in zip(between, citations, strict=False):
        place += len(piece)
        pieces.append(piece)
        before = plain[max(place - _LOOKS_AROUND, 0) : place].removesuffix(citation.anchor)
        if _cites(citation, before, plain[place : place + _LOOKS_AROUND], was_read):
            citing.append(citation)
            pieces.append(_MARK)
        elif not citation.anchor and not lead_in:
            pieces += citation.urls
    pieces.append(between[-1])
    return _clean("".join(pieces)), citing


def _cites(citation: Citation, before: str, after: str, was_read: Callable[[str], bool]) -> bool:
    if not citation.is_link or not citation.urls:
        return bool(citation.urls or citation.labels)
    charge(prices.LINK)
    url = citation.urls[0]
    return link_cites(url, citation.anchor, before, after, was_read=was_read(url))


def _clean(sentence: str) -> str:
    sentence = _ATTRIBUTION.sub("", _LEFT_OF_A_MARK.sub("", sentence).lstrip())
    sentence = _ASIDE.sub(lambda match: match[0] if match[0] == "()" else "", sentence)
    sentence = " ".join(_MARK_RUN.sub("", sentence).replace("|", " ").split())
    return _LOOSE_PUNCTUATION.sub("", sentence).strip(" ,;:")
