"""Web archives, caches and redirectors: addresses that carry another address (C2).

Only listed hosts are opened, and only in the form in which they serve the page unchanged. What comes out is parsed
afresh, so a stranger gains nothing by putting a trusted address into a path or a parameter.
"""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from evidence_ledger.checks.identity.lexicon import ADDRESS_FORMS

TRANSLATED = ".translate.goog"
_CACHE_QUERY = re.compile(r"cache:(?:[\w-]{12}:)?(\S+).*", re.DOTALL)
_COLLAPSED_SCHEME = re.compile(r"^(https?):/(?!/)")


class Wrapper(NamedTuple):
    """One form in which a service carries another address: in its path, or in one of these parameters."""

    path: re.Pattern[str]
    parameters: list[str]

    def open(self, target: str) -> str | None:
        """The address inside `target`, which is a path with its query."""
        match = self.path.fullmatch(target)
        if match is None:
            return None
        if self.parameters:
            return self._parameter(target.partition("?")[2])
        inner = unquote(match[1]) if match[1].lower().startswith(("http%3a", "https%3a")) else match[1]
        return _COLLAPSED_SCHEME.sub(r"\1://", inner)

    def _parameter(self, query: str) -> str | None:
        values = [value for name, value in parse_qsl(query) if name in self.parameters and value]
        if len(values) != 1:  # with two, we cannot know which one the service followed
            return None
        cached = _CACHE_QUERY.fullmatch(values[0])
        return cached[1] if cached else values[0]


def wrappers_at(host: str) -> tuple[Wrapper, ...]:
    if not _any_host().fullmatch(host):
        return ()
    return tuple(
        Wrapper(re.compile(entry["path"]), entry.get("parameters", []))
        for entry in ADDRESS_FORMS["wrappers"]
        if re.fullmatch(entry["host"], host)
    )


def translated_host(host: str) -> str:
    """`my--site-example.translate.goog` shows `my-site.example`."""
    return "-".join(part.replace("-", ".") for part in host.removesuffix(TRANSLATED).split("--"))


@cache
def _any_host() -> re.Pattern[str]:
    return re.compile("|".join(entry["host"] for entry in ADDRESS_FORMS["wrappers"]))
