"""Passages as pages show them: in the text around them, and grouped where they count as one source (C2)."""

from collections.abc import Sequence
from typing import NamedTuple

from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.stages.policy import Policy, load_policy
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.weigh.groups import Groups
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.keys import DERIVED, origin_key
from evidence_ledger.checks.text.sources.pieces import Piece, make_piece
from evidence_ledger.sinks.console.reader import Reader, Row, Slice, in_context
from evidence_ledger.sinks.queries.policies import policy_in_force

PASSAGES_A_PAGE = 100
CITATIONS_READ = 20

_COLUMNS = f"""
    run_id, step_id, attempt, claim_position, claim_id, kind, url, locator, document, publisher, derived_from, level,
    stance, reasons, quote_checked, source_group, joined_by, published_at, retrieved_at, recorded_at,
    passage AS quote, {in_context("ifNull(content, '')", "ifNull(quote, '')", 160)} AS around
"""
# A claim may have been made a million times from a few pages, so only the first runs that cited each are read.
_CITING_RUNS = f"""
SELECT run_id FROM (
    SELECT run_id, claim.claim_id AS claim_id, cited.document AS document, cited.stance AS stance, cited.level AS level,
        isNull(cited.group) AS is_uncounted, min(recorded_at) AS first
    FROM verdict_log ARRAY JOIN claims AS claim ARRAY JOIN claim.evidence AS cited
    WHERE hasAny(touches, {{ids:Array(String)}}) AND claim_id IN {{ids:Array(String)}}
    GROUP BY ALL ORDER BY first LIMIT {CITATIONS_READ} BY claim_id, document, stance, level, is_uncounted
)"""
_AS_FIRST_CITED = f"""
SELECT {_COLUMNS}, position FROM evidence WHERE claim_id IN {{ids:Array(String)}} AND run_id IN ({_CITING_RUNS})
ORDER BY isNull(source_group), recorded_at, position LIMIT 1 BY claim_id, document, quote, stance, level
"""
_BEST_FIRST = "level, recorded_at, run_id, claim_position, position"
_REFUTES = "stance = 'refutes' AND level != 'D'"
_KINDS = {
    "supporting": "isNotNull(source_group)",
    "refuting": _REFUTES,
    "uncounted": f"isNull(source_group) AND NOT ({_REFUTES})",
}
_BEST_FEW = f"""
SELECT *, count() OVER (PARTITION BY claim_id, stance) AS total FROM ({_AS_FIRST_CITED})
WHERE {_KINDS["supporting"]} OR {_REFUTES} ORDER BY {_BEST_FIRST} LIMIT 2 BY claim_id, stance
"""


class SourceGroup(NamedTuple):
    """Passages that count as one independent source, and why they were joined."""

    passages: list[Row]
    reasons: list[str]


def passages(reader: Reader, where: str, **parameters: object) -> list[Row]:
    sql = f"SELECT {_COLUMNS} FROM evidence WHERE {where} ORDER BY claim_position, position"
    return reader.rows(sql, **parameters)


def passages_of_claim(reader: Reader, claim_id: str, kind: str, page: int) -> Slice:
    """Its `supporting`, `refuting` or `uncounted` passages, the best first."""
    sql = f"SELECT * FROM ({_AS_FIRST_CITED}) WHERE {_KINDS[kind]} ORDER BY {_BEST_FIRST}"
    return reader.slice(sql, page, PASSAGES_A_PAGE, ids=[claim_id])


def best_passages(reader: Reader, ids: list[str]) -> list[Row]:
    """A few for each claim and a few against it, each with the `total` of its kind."""
    if not ids:
        return []
    return reader.rows(_BEST_FEW, ids=ids)


def sources_among(reader: Reader, claim_text: str, counted: Sequence[Row]) -> list[SourceGroup]:
    """A verdict numbers only its own groups, so the rules are asked again which belong together across attempts."""
    policy = load_policy(policy_in_force(reader.database))
    joined = Groups().add(State(MemoryDisk()), b"", [_piece(row, Text(claim_text), policy) for row in counted])
    groups: dict[int, list[Row]] = {}
    for row, each in zip(counted, joined, strict=True):
        groups.setdefault(each.group, []).append(row)
    return [SourceGroup(group, _reasons(group)) for group in groups.values()]


def _piece(row: Row, claim: Text, policy: Policy) -> Piece:
    passage = Text(row["quote"] or "")
    address = parse_address(row["url"] or "")
    locator = row["locator"] or (None if address else row["url"])
    catalog = policy.for_text.catalog
    origins = catalog.origins(address, locator, row["publisher"], row["derived_from"], passage, None, claim)
    recorded = repr([row[name] for name in ("run_id", "step_id", "attempt", "claim_position", "source_group")])
    origins.append(origin_key(DERIVED, recorded))
    return make_piece(row["document"], origins, passage, claim, policy.for_text.sources.copy_threshold)


def _reasons(group: list[Row]) -> list[str]:
    if len(group) > 1:
        return sorted({reason for row in group for reason in row["joined_by"]})
    return []
