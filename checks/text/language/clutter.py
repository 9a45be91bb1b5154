"""What a page or a tool prints between the words: note marks, line numbers, page numbers and colour codes."""

import re
from itertools import pairwise

from evidence_ledger.checks.identity.words import non_ascii

_COLOUR_CODE = re.compile(r"(?:\x1b|\\+(?:u001[bB]|x1[bB]|033|e)|\^\[|␛)\[[0-9;?]{0,40}+[A-Za-z]")
_NOTE = r"\^?(?:(?:note|nb|ref\.?) ?)?\d{1,3}(?: ?[,;–-] ?\d{1,3}){0,20}+|\^[\w-]{1,30}+|[a-z]|[a-z]++ needed|edit"
# A mark follows a word. After a colon it is a list, and before an ordinary address it is the text of a link.
_BRACKETED_NOTE = re.compile(
    rf"""(?<=[\w.,;!?)%"”’'*\]]) \ ? (?: \\?\[\\?\[?\ ?(?-x:{_NOTE})\ ?\\?\]\\?\]?
                                         (?: \([^()\s\#]{{0,300}}+\#[^()\s]{{0,300}}+\) | (?<=\]\])\([^()\s]{{0,300}}+\)
                                           | (?!\() )
                                       | 【[^【】]{{1,40}}+】 )""",
    re.VERBOSE,
)
_RAISED_NOTE = re.compile(
    r"""(?:(?<=[^\W\d]{3})|(?<=[.,;)]))
        (?: [¹²³⁰⁴-⁹][¹²³⁰⁴-⁹,˒⁻–]*+(?<!,)
          | [¹²³⁰⁴-⁹]++
          | \ ?<sup\b[^<>]*+>(?:<[^<>]*+>|[\d\s,–\[\]-]|&\#9[13];){1,40}?</sup> )""",
    re.VERBOSE,
)
_RAISED_DIGIT = re.compile("[¹²³⁰⁴-⁹]")
_AUTHOR_AND_YEAR = re.compile(
    r" \((?:[A-Z][\w'-]++(?: et al\.?,?| (?:and|&) [A-Z][\w'-]++,?|,) \d{4}[a-z]?(?:; )?)++\)"
)
_LINE_NUMBER = re.compile(
    r"(?:^|(?<=: \"))[ \t]{0,12}+(?:[\w./-]{1,200}?\.\w{1,8}[:-]|L)?(\d{1,7})(?:\t|→| ?[|│] ?|[:-](?!\d)| {1,8}+|$)",
    re.MULTILINE,
)
_PAGE_NUMBER = r"(?:[-–—\[ ]*+(?:[Pp]age |p\. ?)?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?[-–—\] ]*+)"
_PAGE_BREAK = re.compile(
    rf"""\n\s{{0,8}}(?:(?<=\n\n)|(?<=\f)|(?=[^\n]{{0,30}}\s{{0,8}}\f)|(?=[-–—\[ ]{{0,8}}[Pp]age|[-–—]\ ))
         (?-x:{_PAGE_NUMBER})[\n\f]\s{{0,8}}+
       | \n{{0,4}}\f\s{{0,8}}+""",
    re.VERBOSE,
)


def without_colour(raw: str) -> str:
    return _COLOUR_CODE.sub("", raw) if "[" in raw else raw


def without_notes(raw: str) -> str:
    """The text without the marks that point to its notes and references."""
    if "[" in raw or "【" in raw:
        raw = _BRACKETED_NOTE.sub("", raw)
    if "<sup" in raw or _RAISED_DIGIT.search(non_ascii(raw)):
        raw = _RAISED_NOTE.sub("", raw)
    return _AUTHOR_AND_YEAR.sub("", raw) if " (" in raw else raw


def tag_notes(raw: str, tag: str) -> str:
    """The text with a sign before each bracketed mark, so that its number passes for no figure."""
    return _BRACKETED_NOTE.sub(lambda note: f" {tag} {note[0]}", raw) if "[" in raw else raw


def without_numbering(raw: str) -> str:
    """The text without page numbers, and without the numbers of lines that count up by one."""
    if "\n" not in raw:
        return raw
    raw = _PAGE_BREAK.sub(" ", raw)
    numbered = list(_LINE_NUMBER.finditer(raw))
    counting = set()
    for one, other in pairwise(numbered):
        if int(other[1]) == int(one[1]) + 1 and raw.count("\n", one.start(), other.start()) == 1:
            counting.update([one.start(), other.start()])
    if not counting:
        return raw
    return _LINE_NUMBER.sub(lambda number: "" if number.start() in counting else number[0], raw)
