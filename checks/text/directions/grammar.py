"""Reads the rules in `data/` and turns them into regular expressions over folded text.

`english.toml` explains the notation.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ledger.checks.text.directions.letters import folded
from evidence_ledger.checks.text.word_lists import read_lists

_TOKEN = re.compile(r"<\w+>|\w[\w?*]*|`[^`]*`|~+|\.\.\.|\)\??|.")
_LETTER = r"[a-z0-9\x80-\xff]"
_SPACE = r"[^a-z0-9\x80-\xff.!?]"
_OTHER = r"[^a-z0-9\x80-\xff]"
_WORD = rf"\.?{_LETTER}+(?:[.?]{_LETTER}+)*"
_UNSPACED_SCRIPT = rf"(?:{_LETTER}*[\x80-\xff])?"


class Choice(NamedTuple):
    """Alternatives, each a sequence of tokens and further choices."""

    branches: tuple["Branch", ...]
    optional: bool = False


Branch = tuple[Choice | str, ...]


class Style(NamedTuple):
    """How words are set off from each other."""

    edge: str
    ending: str
    tokens: dict[str, str]

    def expression(self, branch: Branch) -> str:
        return "".join(map(self._item, branch))

    def _item(self, item: Choice | str) -> str:
        if isinstance(item, str):
            return self._token(item)
        alternatives = "|".join(map(self.expression, item.branches))
        if item.optional:
            return f"(?:{alternatives})?"
        return f"(?:{alternatives})"

    def _token(self, token: str) -> str:
        if token in self.tokens:
            return self.tokens[token]
        if token[0] == "`":
            return token[1:-1]
        if not token[0].isalnum():
            return re.escape(token)
        letters = folded(token).decode()
        edge = self.edge if letters.isascii() else ""  # RE2 knows the edges of ASCII words only
        return edge + letters.replace("*", self.ending) + edge


_GAPS = {
    "~": rf"(?:{_WORD}{_SPACE}+){{0,3}}{_UNSPACED_SCRIPT}",
    "~~": rf"(?:{_WORD}{_SPACE}+){{0,12}}{_UNSPACED_SCRIPT}",
    "...": rf"{_OTHER}*(?:{_LETTER}+{_OTHER}+){{0,20}}?",
}
_UNSPACED_GAPS = {"~": r"[^\n]{0,16}", "~~": r"[^\n]{0,48}", "...": r"[^\n]{0,64}"}
SPACED = Style(r"\b", f"{_LETTER}*", {" ": f"{_SPACE}*", **_GAPS})
RUN_TOGETHER = Style("", "[a-z]{0,5}", {" ": f"{_SPACE}?", **_UNSPACED_GAPS})
LETTERS_ONLY = Style("", "[a-z]{0,5}", {" ": "", **_UNSPACED_GAPS})


class Grammar:
    """The rules of all languages, parsed, with each term put in the place of its name."""

    def __init__(self) -> None:
        tables = [read_lists(__package__, name) for name in ("english", "other_languages")]
        self.terms: dict[str, str] = {}
        for table in tables:
            self.terms.update(table["terms"])
        self._parsed_terms: dict[str, Choice] = {}
        rules = [rule for table in tables for family in table["rules"].values() for rule in family]
        self.rules = [branch for rule in rules for branch in self.parse(rule).branches]

    def parse(self, rule: str) -> Choice:
        one_line = re.sub(r"\n\s*", "", rule)
        return self._choice(iter(_TOKEN.findall(one_line)))

    def _choice(self, tokens: Iterator[str]) -> Choice:
        branches: list[list[Choice | str]] = [[]]
        for token in tokens:
            if token[0] == ")":
                return Choice(tuple(map(tuple, branches)), optional=token == ")?")
            if token == "|":
                branches.append([])
            elif token == "(":
                branches[-1].append(self._choice(tokens))
            elif token[0] == "<":
                branches[-1].append(self._term(token[1:-1]))
            else:
                branches[-1].append(token)
        return Choice(tuple(map(tuple, branches)))

    def _term(self, name: str) -> Choice:
        if name not in self._parsed_terms:
            self._parsed_terms[name] = self.parse(self.terms[name])
        return self._parsed_terms[name]
