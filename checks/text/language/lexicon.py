"""The word lists in `data/words.toml`. They may change in any release."""

import tomllib
from importlib.resources import files

_WORDS = tomllib.loads((files(__package__) / "data" / "words.toml").read_text(encoding="utf-8"))


def entries(section: str, name: str) -> list[str]:
    return list(_WORDS[section][name].split())


def section(name: str) -> list[str]:
    """The names of the lists in a section."""
    return list(_WORDS[name])


def word_set(section: str, name: str) -> frozenset[str]:
    return frozenset(entries(section, name))
