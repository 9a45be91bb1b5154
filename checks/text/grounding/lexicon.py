"""The word lists in `data/words.toml`. They may change in any release."""

import re

from evidence_ledger.checks.text.caches import text_cache
from evidence_ledger.checks.text.word_lists import read_lists

WORDS = read_lists(__package__, "words")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_NAME = 100


def word_set(section: str, name: str) -> frozenset[str]:
    return frozenset(WORDS[section][name].split())


@text_cache(4096)
def name_words(name: str) -> tuple[str, ...]:
    """The words of a field's or a tool's name: order and id for orderId and for order_id."""
    return tuple(word.lower() for word in _NAME_WORD.findall(name[:_LONGEST_NAME]))
