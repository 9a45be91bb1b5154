"""What can be proved of a recorded verdict whatever rules gave it (V2): its hashes, and what no rule may change."""

from collections.abc import Iterator
from typing import Any

from evidence_ledger.app.audit.differences import Difference
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.digests import chain_hash, content_hash, text_hash, without_text
from evidence_ledger.schemas.sequences import count_of
from evidence_ledger.sinks import retention
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.queries.replay import ReplayLog
from evidence_ledger.sinks.records import Step
from evidence_ledger.sinks.tables import Row

Place = tuple[int, int]
"""A partition, and a number in its chain of verdicts."""

_OWN_FAILURES = {"attempt_failed", "check_failed", "check_error"}


class Hashes:
    """Holds the verdicts in scope against their hashes, and remembers only those that fail."""

    def __init__(self, database: Database, log: ReplayLog) -> None:
        self._faults: dict[Place, list[Difference]] = {}
        self._unlinked: set[Place] = set()
        for row, previous in _with_previous_hashes(database, log):
            place = _place(row.record)
            if not previous:
                self._unlinked.add(place)
            faults = [*_chain_faults(row.record, previous), *_text_faults(row)]
            if faults:
                self._faults[place] = faults

    def faults(self, verdict: Verdict) -> list[Difference]:
        return self._faults.get(_place(verdict), [])

    def is_unlinked(self, verdict: Verdict) -> bool:
        """Whether the row before it is missing, so that its place in the chain proves nothing."""
        return _place(verdict) in self._unlinked


def _place(verdict: Verdict) -> Place:
    return verdict.partition, count_of(verdict.sequence)


def _with_previous_hashes(database: Database, log: ReplayLog) -> Iterator[tuple[Row, list[str]]]:
    """Each row, with the hash of every stored version of the row before it."""
    cuts = [cut.record for (stream, _), cut in retention.cuts(database).items() if stream == topics.VERDICTS.name]
    after_cuts = {(cut.partition, count_of(cut.sequence) + 1): cut.chain for cut in cuts}
    rows = log.verdicts()
    links = log.chain_links()
    link = next(links, None)
    for row in rows:
        place = _place(row.record)
        previous = [""] if count_of(row.record.sequence) == 1 else []
        if place in after_cuts:
            previous.append(after_cuts[place])
        while link and (link["partition"], link["next"]) <= place:
            if (link["partition"], link["next"]) == place:
                previous.append(link["chain"])
            link = next(links, None)
        yield row, previous


def _chain_faults(verdict: Verdict, previous: list[str]) -> Iterator[Difference]:
    possible = [chain_hash(before, verdict) for before in previous]
    if possible and verdict.chain not in possible:
        yield Difference("chain", verdict.chain, possible[0])


def _text_faults(row: Row) -> Iterator[Difference]:
    """An erased row is vouched for by its receipt, which is for the integrity check."""
    verdict = row.record
    has_text = verdict.text_hash or without_text(verdict) != verdict
    if has_text and not row.erased and text_hash(verdict) != verdict.text_hash:
        yield Difference("text_hash", verdict.text_hash, text_hash(verdict))


def lasting_differences(step: Step, recomputed: Verdict | None) -> list[Difference]:
    """For a step that is whole. Without `recomputed`, today's stages refuse its attempt."""
    assert step.admitted
    assert step.attempt
    assert step.verdict
    recorded: dict[str, Any] = {"content_hash": step.verdict.content_hash, "policy": step.verdict.policy}
    expected: dict[str, Any] = {"content_hash": content_hash(step.attempt), "policy": step.admitted.record.policy}
    if recomputed:
        recorded |= _lasting_facts(step.verdict)
        expected |= _lasting_facts(recomputed)
    return [Difference(name, fact, expected[name]) for name, fact in recorded.items() if fact != expected[name]]


def _lasting_facts(verdict: Verdict) -> dict[str, Any]:
    """Ids hold for ever (V1), and an attempt that failed by its own account fails under any rules (G1)."""
    return {
        "claim ids": [claim.claim_id for claim in verdict.claims if not claim.derived],
        "source documents": [source.document for source in verdict.sources],
        "own failures": sorted(_OWN_FAILURES.intersection(verdict.reasons)) if verdict.verdict == "failed" else [],
    }
