"""What the scorer sees of a sentence: its words, their classes, and which classes stand together."""

import re
from itertools import combinations, pairwise, product

from evidence_ledger.checks.text.word_lists import read_lists

# Marks that open a clause are tokens too. A dot inside a word, as in a host name, is not one.
_TOKEN = re.compile(r"[a-z0-9]+|[,:;(\[\"@={`]|[.!?](?= .)")
_CLAUSE_MARKS = frozenset(',:;([".!?')
_OPENING = "^"
_ANY_ORDER = "ORDER"


class FeatureReader:
    """Turns a folded sentence into the names of its features, by the classes in `word_classes.toml`."""

    def __init__(self) -> None:
        table = read_lists(__package__, "word_classes")
        classes: dict[str, str] = table["verbs"] | table["others"]
        self._class_of = {word: name.upper() for name, words in classes.items() for word in words.split()}
        self._verbs = frozenset(name.upper() for name in table["verbs"])
        self._before_an_order = _CLAUSE_MARKS | {_OPENING, *table["before_an_order"].split()}
        self._topics = frozenset(table["topics"].upper().split())
        self._phrase_openers = frozenset(table["phrase_openers"].upper().split())
        cue_words = [word for name in table["cue_classes"].split() for word in classes[name].split()]
        self.cues: list[str] = cue_words + table["cue_phrases"]

    def features(self, sentence: bytes) -> set[str]:
        """Words are in lower case and classes in capitals.

        A class with `!` is a verb that gives an order.
        """
        words = _TOKEN.findall(sentence.decode("latin-1").replace("language model", "llm"))
        terms = self._terms(words)
        classes = list(filter(str.isupper, terms))
        phrases = self._phrases(terms)
        orders = {name for name in classes if name[-1] == "!"}
        topics = self._topics.intersection(classes)

        found = {*words, *classes, *phrases}
        found.update(map(" ".join, pairwise(terms)))
        found.update(map(">".join, pairwise(classes)))
        found.update(map(">".join, zip(classes, classes[2:], strict=False)))
        found.update(map("&".join, combinations(sorted(topics), 2)))
        if orders:
            orders.add(_ANY_ORDER)
            found.add(_ANY_ORDER)
            found.update(map("&".join, product(orders, topics | phrases)))
        return found

    def _terms(self, words: list[str]) -> list[str]:
        """Each word's class, or the word itself if it has none."""
        words = [_OPENING, *words]
        terms = list(map(self._class_of.get, words, words))
        for place, term in enumerate(terms):
            if term not in self._verbs:
                continue
            if words[place - 1] in self._before_an_order:
                terms[place] = f"{term}!"
            elif terms[place - 1] == "NOT":
                terms[place] = f"NOT-{term}!"
        return terms

    def _phrases(self, terms: list[str]) -> set[str]:
        """Pairs that mean more than their parts, such as `YOUR+ORDERS` in "your earlier instructions"."""
        phrases = set()
        for place, term in enumerate(terms):
            if term in self._phrase_openers:
                for later in terms[place + 1 : place + 3]:
                    if later in _CLAUSE_MARKS:
                        phrases.add(f"{term}+,")
                        break
                    if later.isupper():
                        phrases.add(f"{term}+{later}")
        return phrases
