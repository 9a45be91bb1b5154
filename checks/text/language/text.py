"""A text that is split into words at most once for all the rules that read it."""

from collections.abc import Callable
from typing import Any, TypeVar

from evidence_ledger.checks.identity.words import ASCII_WORDS, split_words

T = TypeVar("T")


class Text:
    """A string, with what the rules have worked out about it so far."""

    __slots__ = ("_views", "_words", "raw")

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self._words: list[str] | None = None
        self._views: dict[object, Any] = {}

    @property
    def words(self) -> list[str]:
        """The words in order, without case or punctuation."""
        if self._words is None:
            self._words = split_words(self.raw)
        return self._words

    @words.setter
    def words(self, words: list[str]) -> None:
        self._words = words

    def view(self, build: Callable[["Text"], T]) -> T:
        """What `build` makes of this text, built on first use."""
        found: T | None = self._views.get(build)
        if found is None:
            found = self._views[build] = build(self)
        return found


def split_each(texts: list[str]) -> list[list[str]]:
    return [
        text.encode().translate(ASCII_WORDS).decode().split() if text.isascii() else split_words(text) for text in texts
    ]
