"""Where the failures of a run began, and what each of them stopped.

A failure passes along two kinds of link: to the attempts that the gate blocked for it (G2), and to
an enclosing attempt that then reported a failure itself. A step is *stopped* while its last
attempt has failed.
"""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from evidence_ledger.sinks.queries.run_outline import Node, RunOutline
from evidence_ledger.sinks.tenancy import TenantDatabase

_EXPLAINED_ELSEWHERE = {"input_failed", "attempt_failed"}
_FINDINGS = {"instructions_found", "ungrounded_value", "ungrounded_sentence", "untrusted_argument"}
"""A blocked verdict lists them, though they only flag."""
_NO_FAULT_OF_ITS_OWN = _EXPLAINED_ELSEWHERE | _FINDINGS

Links = dict[Node, list[Node]]


class RootCause(msgspec.Struct):
    """An attempt at which a failure began, as reports give it."""

    step_id: str
    attempt: int
    reasons: list[str]
    stopped: list[dict[str, str | int]]
    """The `step_id` and the last `attempt` of each other step that it stopped."""


class Failures:
    """The failed attempts of one run, linked from cause to effect."""

    def __init__(self, outline: RunOutline) -> None:
        failed = [node for node in outline.nodes.values() if node.has_failed]
        self._causes: Links = {node: _direct_causes(outline, node) for node in failed}
        self._effects: Links = defaultdict(list)
        for node, causes in self._causes.items():
            for cause in causes:
                self._effects[cause].append(node)
        self._stopped = {node for node in outline.last_attempts().values() if node.has_failed}
        self._roots = self._find_roots()

    def is_stopped(self, node: Node) -> bool:
        return node in self._stopped

    def root_causes(self) -> list[Node]:
        """Those that still stop a step, their own or another, in the order of their arrival."""
        return _in_order(self._roots & _reached(self._stopped, self._causes))

    def stopped_by(self, cause: Node) -> list[Node]:
        """The other steps that are stopped, and that the links lead to from this attempt."""
        reached = _reached([cause], self._effects) & self._stopped
        return _in_order(node for node in reached if node.step_id != cause.step_id)

    def root_causes_of(self, node: Node) -> list[Node]:
        """Without the attempt itself."""
        return _in_order(self._roots & _reached([node], self._causes) - {node})

    def report(self) -> list[RootCause]:
        return [
            RootCause(
                step_id=cause.step_id,
                attempt=cause.attempt,
                reasons=list(cause.reasons),
                stopped=[node.ref._asdict() for node in self.stopped_by(cause)],
            )
            for cause in self.root_causes()
        ]

    def _find_roots(self) -> set[Node]:
        roots = {
            node
            for node, causes in self._causes.items()
            if not causes or not _NO_FAULT_OF_ITS_OWN.issuperset(node.reasons)
        }
        explained = _reached(roots, self._effects)
        for node in self._causes:
            if node not in explained:  # its links form a circle, which is cut at the first to arrive
                roots.add(node)
                explained |= _reached([node], self._effects)
        return roots


def root_causes_in(database: TenantDatabase, run_id: str) -> list[RootCause]:
    return Failures(RunOutline.read(database, run_id)).report()


def _direct_causes(outline: RunOutline, node: Node) -> list[Node]:
    """An input that came after the attempt blocked it by its absence, whatever became of it then."""
    inputs = [outline.nodes[ref] for ref in node.blockers if ref in outline.nodes]
    causes = [each for each in inputs if each.arrived < node.arrived]
    if "attempt_failed" in node.reasons:
        by_attempt = sorted(outline.children(node), key=lambda child: child.attempt)
        causes += {child.step_id: child for child in by_attempt}.values()
    return [cause for cause in causes if cause.has_failed]


def _reached(starts: Iterable[Node], links: Links) -> set[Node]:
    reached = set(starts)
    waiting = list(reached)
    while waiting:
        for node in links.get(waiting.pop(), ()):
            if node not in reached:
                reached.add(node)
                waiting.append(node)
    return reached


def _in_order(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.arrived)
