"""One attempt in full. It is read as `evidence replay` reads it, and nothing of it is left out."""

from evidence_ledger.schemas.answers import Grounding
from evidence_ledger.sinks import records
from evidence_ledger.sinks.console.names import step_names
from evidence_ledger.sinks.console.passages import passages
from evidence_ledger.sinks.console.reader import Reader, Row, Slice, not_in_ledger
from evidence_ledger.sinks.console.runs import CLAIM_COLUMNS, Links, RunView, links_of
from evidence_ledger.sinks.queries.run_outline import Node, Ref
from evidence_ledger.sinks.records import IN_ATTEMPT

CLAIMS_A_PAGE = 20
SOURCES_A_PAGE = 50
_CLAIMS = f"SELECT {CLAIM_COLUMNS} FROM claims WHERE {IN_ATTEMPT} ORDER BY position"
_OF_CLAIMS = f"{IN_ATTEMPT} AND claim_position BETWEEN {{first:UInt32}} AND {{last:UInt32}}"


def attempt(reader: Reader, run_id: str, ref: Ref, *, claims_page: int, sources_page: int) -> Row:
    which = {"run": run_id, "step": ref.step_id, "attempt": ref.attempt}
    step = next(records.steps(reader.database, IN_ATTEMPT, which), None)
    if step is None or step.attempt is None:
        raise not_in_ledger("This attempt")
    view = RunView(reader, run_id)
    node = view.outline.nodes[ref]
    links = _links(view, node, [Ref(each.step_id, each.attempt) for each in step.attempt.inputs_from])
    grounding = (step.verdict and step.verdict.grounding) or Grounding()
    origins = [each.origin for each in grounding.values] + [each.origin for each in grounding.findings]
    named = [node.step_id, *(each.step_id for linked in links.values() for each in linked)]
    claims = reader.slice(_CLAIMS, claims_page, CLAIMS_A_PAGE, **which)
    return {
        "run": view,
        "node": node,
        "said": step.attempt,
        "judged": step.verdict,
        "is_erased": step.erased,
        "grounding": grounding,
        "links": links,
        "names": step_names(reader, run_id, named + [origin.step_id for origin in origins if origin]),
        "claims": claims,
        "passages": passages(reader, _OF_CLAIMS, first=claims.first, last=claims.last, **which),
        "sources": Slice.of(step.attempt.sources, sources_page, SOURCES_A_PAGE),
    }


def _links(view: RunView, node: Node, inputs: list[Ref]) -> Links:
    place = view.number_of(node) - 1
    return {
        "Root cause": view.failures.root_causes_of(node),
        "It stopped": view.failures.stopped_by(node),
        **links_of(view, node, inputs),
        "Part of": view.ancestors(node)[-1:],
        "Its steps": view.outline.children(node),
        "Before it": [each.node for each in view.tree[max(place - 1, 0) : place]],
        "After it": [each.node for each in view.tree[place + 1 : place + 2]],
    }
