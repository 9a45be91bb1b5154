"""A claim or skill is no more usable than what it depends on, all the way down (T10, F3, F5)."""

from collections.abc import Iterable

from evidence_ledger.checks.identity.ids import SKILL_PREFIX
from evidence_ledger.checks.stages.items import Usability
from evidence_ledger.schemas.answers import Standing
from evidence_ledger.schemas.limits import MAX_DEPENDENCIES

MAX_DEPTH = 64
MAX_CHAIN = 5_000

_SHAPES = {
    "cycle": "; its dependencies lead back to themselves",
    "chain_too_large": (
        f"; the limits are {MAX_DEPTH} links deep, {MAX_CHAIN:,} ids in all and {MAX_DEPENDENCIES:,} under one id"
    ),
}

Blocker = tuple[str, str]
"""A reason, and the id that it comes from."""


class Chain:
    """All that has been looked up for one request."""

    def __init__(self, found: Iterable[Usability], *, require_watched: bool) -> None:
        self.known = {each.id: each for each in found}
        self._require_watched = require_watched
        self._judged: dict[str, Blocker | None] = {}

    def unknown(self) -> list[str]:
        return sorted({name for each in self.known.values() for name in each.depends_on} - self.known.keys())

    def standing(self, target: str) -> Standing:
        standing = standing_of(self.known[target])
        blocker = self._blocker(target)
        if blocker:
            standing.withheld, blocked_id = blocker
            if blocked_id != target:
                standing.because_of = blocked_id
            standing.text = None
        return standing

    def _own_blocker(self, target: str) -> Blocker | None:
        found = self.known.get(target)
        if found is None or len(found.depends_on) > MAX_DEPENDENCIES:
            return "chain_too_large", target
        if found.withheld:
            return found.withheld, target
        if self._require_watched and not found.watched and not target.startswith(SKILL_PREFIX):
            return "unwatched", target
        return None

    def _blocker(self, root: str) -> Blocker | None:
        """Depth first, without recursion. A node that is met again on its own path closes a cycle."""
        judged = self._judged
        path = {root: iter(self.known[root].depends_on)}
        blocker = judged[root] if root in judged else self._own_blocker(root)
        while path and not blocker:
            node = next(reversed(path))
            child = next(path[node], None)
            if child is None:
                judged[node] = None
                del path[node]
            elif child in path:
                blocker = "cycle", child
            elif child in judged:
                blocker = judged[child]
            else:
                blocker = self._own_blocker(child)
                if not blocker:
                    path[child] = iter(self.known[child].depends_on)
        judged.update(dict.fromkeys(path, blocker))
        return blocker


def explained(standing: Standing) -> str:
    through = f", through {standing.because_of}" if standing.because_of else ""
    return f"{standing.id} is withheld as {standing.withheld}{through}{_SHAPES.get(standing.withheld or '', '')}"


def standing_of(found: Usability) -> Standing:
    return Standing(
        id=found.id,
        withheld=found.withheld,
        level=found.level,
        attributed=found.level == "C",
        independent_sources=found.independent_sources,
        verifier=found.verifier,
        text=found.text,
    )
