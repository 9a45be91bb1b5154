"""One run as a timeline, with the causes of its failures."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from evidence_ledger.sinks.console import actions
from evidence_ledger.sinks.console.names import IS_PROMPT, MESSAGES, run_names, step_names
from evidence_ledger.sinks.console.reader import Reader, Row, Slice, not_in_ledger
from evidence_ledger.sinks.queries import rejections
from evidence_ledger.sinks.queries.root_causes import Failures
from evidence_ledger.sinks.queries.run_outline import Node, Placed, Ref, RunOutline
from evidence_ledger.sinks.records import IN_RUN

STEPS_A_PAGE = 100
CAUSES_A_PAGE = 5
LINKS_A_LIST = 8
"""How many steps a list of links names here. The attempt's own page has them all."""
_FIRST_CLAIMS = 5
_FIRST_CALLS = 5
_FIRST_MESSAGES = 5


def _opening(text: str, characters: int) -> str:
    """SQL: the beginning of a text, and the length of the whole."""
    return f"(leftUTF8(ifNull({text}, ''), {characters}), lengthUTF8(ifNull({text}, '')))"


_CHOSEN = f"{IN_RUN} AND (step_id, attempt) IN arrayZip({{steps:Array(String)}}, {{attempts:Array(UInt32)}})"
# A prompt may repeat the whole history. What is new in it follows the model's last reply.
_DETAILS = f"""
WITH {MESSAGES} AS history,
    arraySlice(history, arrayLastIndex(message -> message.role = 'assistant', history) + 1) AS news,
    arrayFilter(message -> message.role = 'user' AND message.content != '', news) AS asked
SELECT
    step_id, attempt, agent, producer, started_at, recorded_at, inputs_from, erased > 0 AS is_erased,
    {_opening("error", 300)} AS failure,
    if(error LIKE 'Traceback%', leftUTF8(extract(error, '([^\\n]+)\\s*$'), 300), '') AS raised,
    {_opening(f"if({IS_PROMPT}, '', input)", 160)} AS given,
    {_opening("output", 1200)} AS made,
    arrayMap(message -> {_opening("message.content", 1200)}, arraySlice(asked, -{_FIRST_MESSAGES})) AS messages,
    length(asked) AS message_count,
    arrayMap(
        call -> (leftUTF8(call.name, 200), {_opening("call.arguments", 160)}), arraySlice(calls, 1, {_FIRST_CALLS})
    ) AS proposed,
    length(calls) AS call_count
FROM attempt_log FINAL WHERE {_CHOSEN}
"""
CLAIM_COLUMNS = "step_id, attempt, position, claim_id, text, level, decision, independent_sources, flags, derived"
_CLAIMS = f"SELECT {CLAIM_COLUMNS} FROM claims WHERE {_CHOSEN} AND position <= {_FIRST_CLAIMS} ORDER BY position"
_FINDINGS = f"SELECT step_id, attempt, reason, text, location FROM findings WHERE {_CHOSEN} ORDER BY position"

Links = dict[str, Sequence[Node | Ref]]


class Cause(NamedTuple):
    """A root cause, as the banner tells it."""

    node: Node
    stopped: list[Node]
    last_attempt: Node
    """Of the same step."""


class RunView:
    """A run's outline and failures, and where in its timeline each attempt stands."""

    def __init__(self, reader: Reader, run_id: str) -> None:
        self.id = run_id
        self.outline = RunOutline.read(reader.database, run_id)
        self.failures = Failures(self.outline)
        self.tree = self.outline.tree()
        self.title = run_names(reader, [run_id]).get(run_id)
        self._numbers = {placed.node.ref: number for number, placed in enumerate(self.tree, 1)}

    def number_of(self, node: Node) -> int:
        """From 1."""
        return self._numbers[node.ref]

    def page_of(self, node: Node) -> int:
        return (self.number_of(node) - 1) // STEPS_A_PAGE + 1

    def ancestors(self, node: Node) -> list[Node]:
        """The outermost first."""
        found = []
        parent = self.tree[self.number_of(node) - 1].parent
        while parent:
            found.append(parent)
            parent = self.tree[self.number_of(parent) - 1].parent
        return found[::-1]


def run(reader: Reader, run_id: str, *, page: int, causes_page: int, actions_page: int) -> Row:
    view = RunView(reader, run_id)
    plans = actions.of_run(reader, run_id, actions_page)
    rejected = rejections.count_by_code(reader.database, rejections.Selection(run=run_id))
    if not (view.tree or plans.total or rejected):
        raise not_in_ledger("This run")
    part = Slice.of(view.tree, page, STEPS_A_PAGE)
    roots = Slice.of(view.failures.root_causes(), causes_page, CAUSES_A_PAGE)
    causes = [_cause(view, node) for node in roots.rows]
    above = view.ancestors(part.rows[0].node) if part.rows else []
    details = _details(reader, run_id, [*(placed.node for placed in part.rows), *roots.rows])
    steps = [_step(view, placed, details.get(placed.node.ref)) for placed in part.rows]
    _drop_repeated_messages(steps)
    linked = chain(
        above,
        roots.rows,
        *(cause.stopped[:LINKS_A_LIST] for cause in causes),
        (placed.node for placed in part.rows),
        *(links[:LINKS_A_LIST] for step in steps for links in step["links"].values()),
    )
    return {
        "run": view,
        "span": _span(view),
        "steps": part._replace(rows=steps),
        "above": above,
        "causes": roots._replace(rows=causes),
        "details": details,
        "names": step_names(reader, run_id, (each.step_id for each in linked)),
        "actions": plans,
        "rejected": sum(rejected.values()),
        "most_links": LINKS_A_LIST,
    }


def _cause(view: RunView, node: Node) -> Cause:
    return Cause(node, view.failures.stopped_by(node), view.outline.attempts_of(node.step_id)[-1])


def _span(view: RunView) -> tuple[int, int] | None:
    """From the first start to the last end, by the producers' clocks."""
    timed = [(node.began, node.ended) for node in view.outline.nodes.values() if node.began and node.ended]
    if not timed:
        return None
    return min(began for began, _ in timed), max(ended for _, ended in timed)


def _details(reader: Reader, run_id: str, nodes: list[Node]) -> dict[Ref, Row]:
    """An attempt that has expired has none."""
    if not nodes:
        return {}
    chosen = {"run": run_id, "steps": [node.step_id for node in nodes], "attempts": [node.attempt for node in nodes]}
    found: dict[Ref, Row] = {}
    for row in reader.rows(_DETAILS, **chosen):
        found[Ref(row["step_id"], row["attempt"])] = row | {"claims": [], "findings": []}
    lists = {}
    if any(node.claim_count for node in nodes):
        lists["claims"] = _CLAIMS
    if any(node.reasons for node in nodes):
        lists["findings"] = _FINDINGS
    for name, sql in lists.items():
        for row in reader.rows(sql, **chosen):
            details = found.get(Ref(row["step_id"], row["attempt"]))
            if details:
                details[name].append(row)
    return found


def _step(view: RunView, placed: Placed, details: Row | None) -> Row:
    inputs = [Ref(**each) for each in details["inputs_from"]] if details else []
    return {
        "node": placed.node,
        "depth": placed.depth,
        "details": details,
        "links": links_of(view, placed.node, inputs),
    }


def links_of(view: RunView, node: Node, inputs: list[Ref]) -> Links:
    """The attempts that this one has to do with, under the words that lead to them."""
    compensations = view.outline.compensations(node)
    blockers = set(node.blockers)
    return {
        "Compensates": list(node.undoes),
        "Undone by": compensations["done"],
        "Compensation failed:": compensations["failed"],
        "Compensation under way:": compensations["waiting"],
        "Blocked by": list(node.blockers),
        "Input from": [each for each in inputs if each not in blockers],
    }


def _drop_repeated_messages(steps: list[Row]) -> None:
    """The spans of an agent, its framework and its model's client may all record one prompt."""
    told: list[Row] = []
    for step in steps:
        details = step["details"]
        if not details or not details["messages"]:
            continue
        messages = details["messages"]
        is_span = step["node"].parent_step_id is not None
        if is_span and messages == told:
            details["messages"] = []
            details["message_count"] = 0
        told = messages
