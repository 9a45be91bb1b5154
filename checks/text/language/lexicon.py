"""The word lists in `data/words.toml`. They may change in any release."""

from evidence_ledger.checks.text.word_lists import read_lists

_WORDS = read_lists(__package__, "words")


def entries(section: str, name: str) -> list[str]:
    return list(_WORDS[section][name].split())


def section(name: str) -> list[str]:
    """The names of the lists in a section."""
    return list(_WORDS[name])


def word_set(section: str, name: str) -> frozenset[str]:
    return frozenset(entries(section, name))
