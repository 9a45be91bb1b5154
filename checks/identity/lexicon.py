"""The frozen lists in `data/`, and the bounded cache that remembers what was worked out about a word."""

import tomllib
from collections.abc import Callable
from importlib.resources import files
from typing import Any, ClassVar, TypeVar

T = TypeVar("T")

VOCABULARY = 50_000
"""Room for the words of ordinary prose, in a cache whose results are small."""
_MOST_WORDS = 15_000
_LONGEST_WORD = 48


def read_data(name: str) -> str:
    return (files(__package__) / "data" / name).read_text(encoding="utf-8")


QUANTITIES = tomllib.loads(read_data("quantities.toml"))
ADDRESS_FORMS = tomllib.loads(read_data("address_forms.toml"))
_WORDS = tomllib.loads(read_data("claim_words.toml"))["frame"]


def entries(name: str) -> list[str]:
    return list(_WORDS[name].split())


def word_set(name: str) -> frozenset[str]:
    return frozenset(entries(name))


class WordCache(dict[str, T]):
    """A function of one word as a dictionary, so that `map(cache.__getitem__, words)` stays in C."""

    instances: ClassVar[list["WordCache[Any]"]] = []
    """So that an erasure can empty them. Make each once, when its module is imported."""

    def __init__(self, compute: Callable[[str], T], most_words: int = _MOST_WORDS) -> None:
        self._compute = compute
        self._most_words = most_words
        self.instances.append(self)

    def __missing__(self, word: str) -> T:
        result = self._compute(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= self._most_words:
                self.clear()
            self[word] = result
        return result
