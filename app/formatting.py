"""Words for people, as the commands, the dossier and the console share them."""

import re

from evidence_ledger.schemas.reasons import SINGLE_SOURCE

MISLEADING = r"\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
"""Characters that JSON leaves as they are, though they can move a cursor, start a line or reverse what is shown."""
_UNSAFE = re.compile(rf"[\x00-\x1f{MISLEADING}\ud800-\udfff\U000e0000-\U000e007f]")


def safe(text: object, limit: int | None = None) -> str:
    """On one line, with control characters spelt out, and cut to `limit` characters."""
    line = re.sub(r"\s*[\n\r\t]\s*", " ", str(text)[: limit and 4 * limit])
    line = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], line)
    if limit is None or len(line) <= limit:
        return line
    return line[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def corroboration(independent_sources: int, level: str | None) -> str:
    if independent_sources == 0:
        return "no supporting source"
    if independent_sources == 1 and level == "A":
        return "needs no second source"
    if independent_sources == 1:
        return SINGLE_SOURCE
    return counted(independent_sources, "independent source")
