"""A run without its texts: which attempts it has, how they nest, and which undid which.

The console, `replay` and the dossier all read a run's shape from here.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from evidence_ledger.sinks.records import IN_RUN
from evidence_ledger.sinks.tenancy import TenantDatabase

WAITING = "waiting"
"""Stands for the verdict of an attempt that has none yet."""

_SAID = f"""
SELECT
    step_id, attempt, status, parent_step_id, toUnixTimestamp64Micro(recorded_at) AS arrived,
    toUnixTimestamp64Micro(started_at) AS began, toUnixTimestamp64Micro(finished_at) AS ended,
    arrayFilter(undone -> undone.1 != '', [(ifNull(compensates.step_id, ''), ifNull(compensates.attempt, 0))])
        ::Array(Tuple(String, Int32)) AS undoes
FROM attempt_log WHERE {IN_RUN}
"""
_JUDGED = f"""
SELECT
    step_id, attempt, verdict, reasons, toUnixTimestamp64Micro(received_at) AS arrived,
    length(claims.level) AS claim_count, blocking_inputs::Array(Tuple(String, Int32)) AS blockers
FROM verdict_log WHERE {IN_RUN}
"""


class Ref(NamedTuple):
    """Names one attempt of a run."""

    step_id: str
    attempt: int


class Node(msgspec.Struct, eq=False, gc=False):
    """One attempt. Its times are in microseconds: `arrived` by the log, the others by its producer."""

    step_id: str
    attempt: int
    arrived: int
    status: str = "expired"
    parent_step_id: str | None = None
    began: int | None = None
    ended: int | None = None
    undoes: tuple[Ref, ...] = ()
    verdict: str = WAITING
    reasons: tuple[str, ...] = ()
    claim_count: int = 0
    blockers: tuple[Ref, ...] = ()

    @property
    def ref(self) -> Ref:
        return Ref(self.step_id, self.attempt)

    @property
    def has_failed(self) -> bool:
        return self.verdict == "failed"


class Placed(NamedTuple):
    """An attempt in the drawn tree."""

    node: Node
    parent: Node | None
    depth: int


class RunOutline:
    """All attempts of one run, in the order of their arrival, and the links among them."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = {node.ref: node for node in sorted(nodes, key=lambda node: node.arrived)}
        self._of_step: dict[str, list[Node]] = defaultdict(list)
        self._compensations: dict[Ref, list[Node]] = defaultdict(list)
        for node in self.nodes.values():
            self._of_step[node.step_id].append(node)
            for undone in node.undoes:
                self._compensations[undone].append(node)
        self._children = self._nest()

    @classmethod
    def read(cls, database: TenantDatabase, run_id: str) -> "RunOutline":
        """Without FINAL: an erasure changes none of these columns, so every version of a row says the same."""
        nodes: dict[Ref, Node] = {}
        for line in database.json_lines(_SAID, {"run": run_id}):
            node = msgspec.json.decode(line, type=Node)
            nodes[node.ref] = node
        for line in database.json_lines(_JUDGED, {"run": run_id}):
            judged = msgspec.json.decode(line, type=Node)
            node = nodes.setdefault(judged.ref, judged)
            node.verdict = judged.verdict
            node.reasons = judged.reasons
            node.claim_count = judged.claim_count
            node.blockers = judged.blockers
        return cls(list(nodes.values()))

    @property
    def step_count(self) -> int:
        return len(self._of_step)

    def verdict_counts(self) -> Counter[str]:
        return Counter(node.verdict for node in self.nodes.values())

    def attempts_of(self, step_id: str) -> list[Node]:
        return sorted(self._of_step.get(step_id, ()), key=lambda node: node.attempt)

    def last_attempts(self) -> dict[str, Node]:
        return {step_id: max(nodes, key=lambda node: node.attempt) for step_id, nodes in self._of_step.items()}

    def children(self, node: Node) -> list[Node]:
        return self._children.get(node, [])

    def compensations(self, node: Node) -> dict[str, list[Node]]:
        """The attempts that set out to undo this one, by how they ended: `done`, `failed` or `waiting`."""
        found: dict[str, list[Node]] = {"done": [], "failed": [], WAITING: []}
        for each in self._compensations.get(node.ref, ()):
            if each.has_failed:
                found["failed"].append(each)
            elif each.verdict == WAITING:
                found[WAITING].append(each)
            else:
                found["done"].append(each)
        return found

    def tree(self) -> list[Placed]:
        """Each attempt once, below its parent. Parents that form a circle are drawn from the first to arrive."""
        placed: dict[Node, Placed] = {}
        for top in (*self._children.get(None, ()), *self.nodes.values()):
            waiting = [Placed(top, None, 0)]
            while waiting:
                here = waiting.pop()
                if here.node not in placed:
                    placed[here.node] = here
                    waiting += [Placed(child, here.node, here.depth + 1) for child in self.children(here.node)[::-1]]
        return list(placed.values())

    def _nest(self) -> dict[Node | None, list[Node]]:
        """Siblings are in the order of their producer's clock if each has a start, else in that of the ledger."""
        by_parent_step: dict[str | None, list[Node]] = defaultdict(list)
        for node in self.nodes.values():
            has_parent = node.parent_step_id in self._of_step and node.parent_step_id != node.step_id
            by_parent_step[node.parent_step_id if has_parent else None].append(node)
        children: dict[Node | None, list[Node]] = {None: by_parent_step.pop(None, [])}
        for step_id, nodes in by_parent_step.items():
            for parent, child in _paired(self._of_step[step_id or ""], nodes):
                children.setdefault(parent, []).append(child)
        for siblings in children.values():
            if all(node.began is not None for node in siblings):
                siblings.sort(key=_start)
        return children


def _start(node: Node) -> int:
    return node.began or 0


def _paired(parents: list[Node], children: list[Node]) -> Iterator[tuple[Node, Node]]:
    """A child names its parent's step, and not which attempt of it. Both lists are in the order of arrival."""
    if all(node.began is not None for node in (*parents, *children)):
        parents = sorted(parents, key=_start)
        places = [bisect(parents, _start(child), key=_start) - 1 for child in children]
    else:
        # A step that calls others is sent before them, and one that encloses others is sent after them.
        back = 1 if parents[0].arrived < children[0].arrived else 0
        places = [bisect(parents, child.arrived, key=lambda node: node.arrived) - back for child in children]
    for place, child in zip(places, children, strict=True):
        yield parents[min(max(place, 0), len(parents) - 1)], child
