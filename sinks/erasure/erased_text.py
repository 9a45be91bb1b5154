"""Recognizing erased text where something else repeats it, whatever the case, spacing or JSON escapes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

PHRASE_WORDS = 6
_SHORTEST_PHRASE = 5  # characters
_SHORTEST_WORD = 5

_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts in which each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_COMPOUND = re.compile(r"(?<!\w)\w++(?:[-.@+]\w++)++")
_CODE = re.compile(r"(?=.{8})(?!\d{4}-\d\d-\d\d)(?:.*[\d@_]|[A-Z-]++$|[!-~]{16}|\w++-\w++-)")
"""What is no ordinary word: a key, an address, an account number."""
_ESCAPE = re.compile(r"(?<!\\)\\++(?:u([0-9a-fA-F]{4})|[nrt]|(/))")


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else escape[2] or " ", text)


class _Text:
    """A text as the words and tokens by which it is compared."""

    def __init__(self, text: str) -> None:
        text = unescaped(text)
        self.words = _WORD.findall(text.casefold())
        self.tokens = {*_WORD.findall(text), *_COMPOUND.findall(text)}

    def phrases(self, length: int) -> Iterator[int]:
        return map(hash, zip(*(self.words[start:] for start in range(length)), strict=False))

    def folded_tokens(self) -> Iterator[str]:
        return map(str.casefold, self.tokens)


@dataclass
class ErasedTextMatcher:
    """Collects the phrases, codes and words of erased text, and finds them in other text."""

    _phrases: dict[int, set[int]] = field(default_factory=dict, repr=False)
    _codes: set[str] = field(default_factory=set, repr=False)
    _words: set[str] = field(default_factory=set, repr=False)

    def add(self, texts: Iterable[str | None], *, as_phrases: bool = True) -> None:
        for text in map(_Text, filter(None, texts)):
            self._codes.update(token.casefold() for token in text.tokens if _CODE.match(token))
            self._words.update(w for w in text.words if len(w) >= _SHORTEST_WORD or (len(w) > 2 and w.isdigit()))
            if as_phrases and sum(map(len, text.words)) >= _SHORTEST_PHRASE:
                length = min(len(text.words), PHRASE_WORDS)
                self._phrases.setdefault(length, set()).update(text.phrases(length))

    def spare(self, texts: Iterable[str | None]) -> None:
        """What these texts say stays in the ledger, so repeating it is no reason to go."""
        for text in map(_Text, filter(None, texts)):
            self._codes.difference_update(text.folded_tokens())
            self._words.difference_update(text.words)
            for length, phrases in self._phrases.items():
                phrases.difference_update(text.phrases(length))

    def found_in(self, given: str, *, loosely: bool = False) -> bool:
        """A phrase or a code. `loosely`, for text that is known to be derived, one longer word is enough."""
        text = _Text(given)
        return (
            not self._codes.isdisjoint(text.folded_tokens())
            or (loosely and not self._words.isdisjoint(text.words))
            or any(not phrases.isdisjoint(text.phrases(length)) for length, phrases in self._phrases.items())
        )
