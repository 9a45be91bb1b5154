"""Contradictions as pages show them: the sides next to each other, each with passages for it and against it."""

from evidence_ledger.sinks.console.passages import best_passages
from evidence_ledger.sinks.console.reader import Cursor, Page, Reader, Row
from evidence_ledger.sinks.queries.claim_status import claims_now
from evidence_ledger.sinks.queries.disputes import Dispute, disputes_of_other_times, open_disputes

_A_PAGE = 15


def contradictions(reader: Reader, before: Cursor, *, other_times: bool) -> Row:
    """Newest first."""
    find = disputes_of_other_times if other_times else open_disputes
    older = [each for each in find(reader.database) if (each.moment, each.key) < before]
    older.sort(key=lambda each: (each.moment, each.key), reverse=True)
    shown = older[:_A_PAGE]
    cursor = None
    if len(older) > _A_PAGE:
        cursor = f"{shown[-1].moment}~{shown[-1].key}"
    return {"page": Page(cards_of(reader, shown), cursor), "other_times": other_times}


def cards_of(reader: Reader, disputes: list[Dispute]) -> list[Row]:
    claims = claims_now(reader.database, {claim_id for dispute in disputes for claim_id in dispute.claim_ids})
    sides = {side["claim_id"]: side for side in sides_of(reader, list(claims.values()))}
    return [{"dispute": each, "sides": [sides[claim_id] for claim_id in each.claim_ids]} for each in disputes]


def sides_of(reader: Reader, claims: list[Row]) -> list[Row]:
    """Each claim with its best few passages under `supports` and under `refutes`."""
    sides: dict[str, Row] = {claim["claim_id"]: claim | {"supports": [], "refutes": []} for claim in claims}
    for passage in best_passages(reader, list(sides)):
        sides[passage["claim_id"]][passage["stance"]].append(passage)
    return list(sides.values())
