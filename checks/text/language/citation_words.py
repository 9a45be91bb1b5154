"""The word lists in `data/citations.toml`."""

import tomllib
from importlib.resources import files

_LISTS = tomllib.loads((files(__package__) / "data" / "citations.toml").read_text(encoding="utf-8"))


def any_of(name: str) -> str:
    """A regular expression for any word of the list."""
    return f"(?:{'|'.join(_LISTS[name].split())})"
