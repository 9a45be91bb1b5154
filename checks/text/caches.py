"""Caches that hold outside text. They only save work, so an erasure empties them all (E1)."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

from evidence_ledger.checks.identity.lexicon import WordCache

F = TypeVar("F", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def text_cache(size: int) -> Callable[[F], F]:
    """`lru_cache`, for a function of outside text."""

    def decorate(function: F) -> F:
        cached = lru_cache(maxsize=size)(function)
        _clearers.append(cached.cache_clear)
        return cast("F", cached)

    return decorate


def clear_caches() -> None:
    for clear in _clearers:
        clear()
    for cache in WordCache.instances:
        cache.clear()
