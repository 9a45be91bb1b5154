"""Tells an index or a list in code, as in "items[1]", from a citation mark."""

import re

from evidence_ledger.checks.text.language.citation_words import any_of

_LOOKS_BACK = 48
_VARIABLE = re.compile(
    r"""(?: \b(?:[a-z](?<!['’].)|arr|array|args|argv|lst|row|xs|vec|buf|nums|matrix)
          | \w_\w++ | [a-z]{2}\.[a-z]++ | \(\) | \b[a-z]{2,}+[A-Z][a-z]++ )\Z""",
    re.VERBOSE,
)
_WORD = re.compile(r"\b[a-z][a-z\d]*+\Z")
_COMMON_VARIABLE = re.compile(any_of("variable_names"))
_BEFORE_A_VARIABLE = re.compile(
    r"""(?: \b(?:is|use|using|access|read|print|returns?|call|set|get|check|try|take|pass|at|with)
          | \b(?:is|stored|value|element)\ (?:in|of) | [=(:] )\ ?\b\w++\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_A_CONNECTIVE = re.compile(r"(?:\b(?:and|or|of|in|to|from|for|not|than|then)|,) \w++\Z")
_BEFORE_A_LIST = re.compile(
    r"(?:\b(?:array|list|vector|interval|range|shape|returns?|returned|is|are|equals|becomes|prints|gives|yields)|=) \Z"
)
_USED_AS_CODE = re.compile(r"(?:\[\w{1,9}\]){0,4} ?[-+!=<>]?=|\.[a-z_]{2}|\[['\"]| [+*/] ")
_INDEXED = re.compile(r"\b(\w{1,40}+)\[(?:0|-\d|[ijkn]|\d*:\d*|['\"]\w++['\"])\]")


def indexed_names(text: str) -> set[str]:
    """The words that have an index which no citation has, as in "items[0]" and "items[i]"."""
    return set(_INDEXED.findall(text))


def is_code(block: str, start: int, end: int, *, is_known: bool, indexed: set[str]) -> bool:
    """Whether the brackets at this place are code.

    `is_known` tells that what they hold is the label of a source.
    """
    before = block[max(start - _LOOKS_BACK, 0) : start]
    if _VARIABLE.search(before) or _USED_AS_CODE.match(block, end):
        return True
    if _BEFORE_A_LIST.search(before):
        return "," in block[start:end] or not is_known
    word = _WORD.search(before)
    if word is None:
        return False
    if word[0] in indexed and not (is_known and "0" in block[start:end]):
        return True
    is_common = _COMMON_VARIABLE.fullmatch(word[0]) is not None
    follows_a_verb = word.start() == 0 or _BEFORE_A_VARIABLE.search(before) is not None
    if is_known:
        return is_common and follows_a_verb
    is_inside_the_sentence = block[end : end + 1] == " " and block[end + 1 : end + 2].islower()
    is_a_bare_noun = is_common and _AFTER_A_CONNECTIVE.search(before) is not None
    return is_a_bare_noun or follows_a_verb or is_inside_the_sentence
