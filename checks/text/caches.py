"""Caches that hold outside text. They only save work, so an erasure empties them all (E1)."""

import sys
from collections.abc import Callable
from functools import lru_cache, partial, wraps
from hashlib import sha256
from threading import Lock
from typing import Any, TypeVar, cast

import msgspec
from cachetools import LRUCache, cached

from evidence_ledger.checks.budget.meter import Meter, charge, uncharged
from evidence_ledger.checks.identity.lexicon import WordCache

F = TypeVar("F", bound=Callable[..., Any])

_SHORTEST_HASHED_CHARS = 800
_HASHED_CACHE_BYTES = 8 * 2**20
_ENTRY_OVERHEAD_BYTES = 400
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[list[str], int]).decode

_clearers: list[Callable[[], None]] = []


def text_cache(size: int) -> Callable[[F], F]:
    """`lru_cache`, for a function of outside text.

    Its work is charged to no budget, so the caller must pay.
    """

    def decorate(function: F) -> F:
        @lru_cache(maxsize=size)
        @wraps(function)
        def remembering(*arguments: Any, **options: Any) -> Any:
            with Meter(sys.maxsize):
                return function(*arguments, **options)

        _clearers.append(remembering.cache_clear)
        return cast("F", remembering)

    return decorate


def cached_by_hash(search: Callable[[str], list[str]]) -> Callable[[str, str], list[str]]:
    """`search` as a function of a tenant and a text, which skips a long text that the tenant has sent lately.

    The hash is cryptographic, so that no page can be made to pass for a harmless one. The tenant is
    part of the key, so that the time to a verdict does not tell what another tenant has read. A
    skipped search is charged in full.
    """

    @cached(LRUCache(_HASHED_CACHE_BYTES, getsizeof=_entry_bytes), key=_tenant_and_hash, lock=Lock())
    def encoded_result(_tenant: str, text: str) -> bytes:
        return _encode(uncharged(partial(search, text)))

    def search_once(tenant: str, text: str) -> list[str]:
        if len(text) < _SHORTEST_HASHED_CHARS:
            return search(text)
        found, cost = _decode(encoded_result(tenant, text))
        charge(cost)
        return found

    _clearers.append(encoded_result.cache_clear)
    return search_once


def _tenant_and_hash(tenant: str, text: str) -> tuple[str, bytes]:
    return tenant, sha256(text.encode()).digest()


def _entry_bytes(encoded: bytes) -> int:
    return len(encoded) + _ENTRY_OVERHEAD_BYTES


def clear_caches() -> None:
    for clear in _clearers:
        clear()
    for cache in WordCache.instances:
        cache.clear()
