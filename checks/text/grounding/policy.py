"""The policy's `[grounding]` and `[tools]` tables."""

import re
from collections.abc import Iterable
from fnmatch import translate

import msgspec


class GroundingPolicy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[grounding]` table."""

    values: bool = True
    sentences: bool = False


class ToolPolicy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[tools]` table. Each entry is a tool's name, in which * stands for any characters."""

    acts: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()


class ToolNames:
    """The tools that one list names, in any case.

    `refund` also names `mcp__shop__refund` and `shop.refund`.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        either = "|".join(translate(pattern.strip()) for pattern in patterns)
        self._pattern = re.compile(either, re.IGNORECASE) if either else None

    def __contains__(self, name: str) -> bool:
        if self._pattern is None:
            return False
        unqualified = re.split(r"__|[./:]", name)[-1]
        return bool(self._pattern.match(name.strip()) or self._pattern.match(unqualified))
