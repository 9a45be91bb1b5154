"""Passages as pages show them: in the text around them, and grouped where they count as one source (C2)."""

from typing import NamedTuple

from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.stages.policy import Policy, load_policy
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.weigh.groups import Groups
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.keys import DERIVED, origin_key
from evidence_ledger.checks.text.sources.pieces import Piece, make_piece
from evidence_ledger.sinks.console.reader import Reader, Row, in_context
from evidence_ledger.sinks.queries.policies import policy_in_force

MOST_PASSAGES = 300
_RUNS_A_CLAIM = 100

_COLUMNS = f"""
    run_id, step_id, attempt, claim_position, claim_id, kind, url, locator, document, publisher, derived_from, level,
    stance, reasons, quote_checked, source_group, joined_by, published_at, retrieved_at, recorded_at,
    passage AS quote, {in_context("ifNull(content, '')", "ifNull(quote, '')", 160)} AS around
"""
# The runs that changed what memory holds, and the latest that made the claim at all.
_OF_CLAIMS = f"""claim_id IN {{ids:Array(String)}} AND run_id IN (
    (SELECT run_id FROM change_log WHERE claim_id IN {{ids:Array(String)}}
     ORDER BY sequence LIMIT {_RUNS_A_CLAIM} BY claim_id)
    UNION ALL
    (SELECT run_id FROM verdict_log WHERE hasAny(touches, {{ids:Array(String)}})
     ORDER BY recorded_at DESC LIMIT {_RUNS_A_CLAIM})
)"""


class SourceGroup(NamedTuple):
    """Passages that count as one independent source, and why they were joined."""

    passages: list[Row]
    reasons: list[str]


def passages(reader: Reader, where: str, **parameters: object) -> list[Row]:
    sql = f"SELECT {_COLUMNS} FROM evidence WHERE {where} ORDER BY claim_position, position"
    return reader.rows(sql, **parameters)


def passages_of_claims(reader: Reader, ids: list[str], most: int) -> dict[str, list[Row]]:
    """The best first, and each only as it was first cited."""
    distinct = f"""
    SELECT {_COLUMNS}, position FROM evidence WHERE {_OF_CLAIMS} ORDER BY isNull(source_group), recorded_at, position
    LIMIT 1 BY claim_id, document, quote, stance, level
    """
    order = "level = 'D', stance = 'unconfirmed', level, recorded_at, position"
    found: dict[str, list[Row]] = {each: [] for each in ids}
    for row in reader.rows(f"SELECT * FROM ({distinct}) ORDER BY {order} LIMIT {most} BY claim_id", ids=ids):
        found[row["claim_id"]].append(row)
    return found


def sources_among(reader: Reader, claim_text: str, rows: list[Row]) -> list[SourceGroup]:
    """A verdict numbers only its own groups, so the rules are asked again which belong together across attempts."""
    counted = [row for row in rows if row["source_group"] is not None]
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
