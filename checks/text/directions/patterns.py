"""Regular expressions over UTF-8 bytes, in time linear in the text whatever the pattern (RE2)."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import re2  # type: ignore[import-untyped]

_MEMORY_BYTES = 32 << 20

Span = tuple[int, int]


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.log_errors = False
    options.max_mem = _MEMORY_BYTES
    return options


def matcher(sources: Iterable[str]) -> Callable[[bytes], list[int] | None]:
    """A function that tells, in one pass, the numbers of the patterns that occur, in no particular order."""
    patterns = re2.Set.SearchSet(_options())
    for source in sources:
        patterns.Add(source.encode())
    patterns.Compile()
    match: Callable[[bytes], list[int] | None] = patterns.Match
    return match


class Pattern:
    """One expression, compiled when first used."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def occurs(self) -> Callable[[bytes], object]:
        return matcher([self._source])

    @cached_property
    def _compiled(self) -> Any:
        return re2.compile(self._source.encode(), _options())

    def first(self, data: bytes, start: int) -> Span | None:
        match = self._compiled.search(data, start)
        return match.span() if match else None

    def spans(self, data: bytes, limit: int) -> list[Span]:
        """The first matches that do not overlap.

        Each search may read to the end, hence the limit.
        """
        found: list[Span] = []
        if not self.occurs(data):
            return found
        position = 0
        while len(found) < limit:
            span = self.first(data, position)
            if span is None:
                break
            found.append(span)
            position = span[1]
        return found
