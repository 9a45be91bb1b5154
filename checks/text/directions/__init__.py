"""Directions aimed at the agent that reads a text (T5)."""

from functools import cache

from evidence_ledger.checks.text.caches import cached_by_hash
from evidence_ledger.checks.text.directions.detector import Detector

_LONGEST_QUOTE = 200
_detector = cache(Detector)


def find_instructions(text: str) -> list[str]:
    """The matched words of up to five directions, with disguises undone; empty for a clean text."""
    quotes = _detector().find(text)
    return list(dict.fromkeys(map(_tidy, quotes)))


def _tidy(quote: str) -> str:
    words = " ".join(quote.split()).lstrip(".,;:!?->)]\"' ")
    return "".join(filter(str.isprintable, words[:_LONGEST_QUOTE])).rstrip()


@cached_by_hash
def directions_in(text: str) -> list[str]:
    # Undoing an escape such as \ud800 can leave a character that no record may hold.
    return [words.encode(errors="replace").decode() for words in find_instructions(text)]


class DirectionCache(dict[str, list[str]]):
    """The directions in each text of one attempt, so that a page that is quoted often is searched once."""

    def __init__(self, tenant: str) -> None:
        self._tenant = tenant

    def __missing__(self, text: str) -> list[str]:
        found = directions_in(self._tenant, text)
        self[text] = found
        return found
