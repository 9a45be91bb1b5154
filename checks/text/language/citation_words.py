"""The word lists in `data/citations.toml`."""

from evidence_ledger.checks.text.word_lists import read_lists

_LISTS = read_lists(__package__, "citations")


def any_of(name: str) -> str:
    """A regular expression for any word of the list."""
    return f"(?:{'|'.join(_LISTS[name].split())})"
