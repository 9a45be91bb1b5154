"""Walking the hash chains (E2). It reads every stored row, also those that a view would hide behind another."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

import msgspec

from evidence_ledger.schemas.answers import Mark, Rejection
from evidence_ledger.schemas.digests import chain_hash, content_hash, text_hash, without_text
from evidence_ledger.schemas.sequences import count_of
from evidence_ledger.sinks import records, retention
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.erasure.receipts import Receipt, Receipts
from evidence_ledger.sinks.integrity.problems import Kind, Problem, names_of, names_of_missing
from evidence_ledger.sinks.integrity.signed_checkpoint import ChainHead, SignedCheckpoint
from evidence_ledger.sinks.tables import EXPIRING, TABLES, Row
from evidence_ledger.sinks.writer import erased_rejections

Chain = tuple[str, int]
"""A stream and a partition."""


class _Place(msgspec.Struct):
    partition: int
    sequence: int


_place = msgspec.json.Decoder(_Place).decode


class Inspection:
    """One integrity check over all chains, with its counts."""

    def __init__(self, database: Database, checkpoint: SignedCheckpoint | None, tails: list[Mark] | None) -> None:
        """`tails` are where the chains truly end, if the stages can be asked."""
        self.database = database
        self.checkpoint = checkpoint
        self.receipts = Receipts(database)
        self._erased_rejections = erased_rejections(database)
        self.cuts = retention.cuts(database)
        self.retain_days = retention.retained_days(database)
        self.signed = {(head.stream, head.partition): head for head in (checkpoint.heads if checkpoint else ())}
        self.tails = None if tails is None else {(tail.stream, tail.partition): tail.sequence for tail in tails}
        self.heads: list[ChainHead] = []
        self.rows = self.erased = 0
        self._has_looked_again = False

    def problems(self) -> Iterator[Problem | None]:
        """None for each sound row, so that the caller can show progress."""
        unseen = {*self.signed, *self.cuts, *(self.tails or ())}
        for stream in TABLES:
            lines = records.lines(self.database, stream, "ORDER BY partition, sequence, erased")
            for partition, of_partition in groupby(lines, lambda line: _place(line).partition):
                unseen.discard((stream, partition))
                yield from _Walk(self, (stream, partition)).along(of_partition)
        for chain in sorted(unseen):
            yield from _Walk(self, chain).along(())
        for erasure, receipts in self.checkpoint.erasures.items() if self.checkpoint else ():
            if self.receipts.digests.get(erasure) != receipts:
                yield Problem(
                    "rewritten", f"the receipts of erasure {erasure} are not the signed ones", "redaction_log"
                )

    def as_checkpoint(self) -> SignedCheckpoint:
        expired = {f"{stream}/{partition}": cut.record.sequence for (stream, partition), cut in self.cuts.items()}
        return SignedCheckpoint(datetime.now(UTC), self.heads, self.receipts.digests, self.retain_days, expired)

    def fault_in_content(self, stream: str, row: Row) -> str | None:
        record = row.record
        if row.erased:
            if self._has_receipt(Receipt.of(stream, row)):
                return None
            return "no erasure left it like this"
        if row.event:
            if content_hash(row.event) == record.content_hash:
                return None
            return "its content does not match its hash"
        is_bare = without_text(record) == record
        if isinstance(record, Rejection) and is_bare and record.rejection_id in self._erased_rejections:
            return None  # sent again after its erasure, and so never stored with its text
        is_sound = text_hash(record) == record.text_hash if record.text_hash else is_bare
        if is_sound:
            return None
        return "its text does not match its hash"

    def _has_receipt(self, receipt: Receipt) -> bool:
        if receipt not in self.receipts.valid and not self._has_looked_again:  # an erasure may be under way
            self.receipts.valid = Receipts(self.database).valid
            self._has_looked_again = True
        return receipt in self.receipts.valid


class _Walk:
    """Checks the rows of one chain in order."""

    def __init__(self, inspection: Inspection, chain: Chain) -> None:
        self._inspection = inspection
        self._chain = chain
        self._stream, self._partition = chain
        self._cut = inspection.cuts.get(chain)
        self._signed = inspection.signed.get(chain)
        self._tail = None if inspection.tails is None else inspection.tails.get(chain, 0)
        self._start = self._sequence = self._cut.record.sequence if self._cut else 0
        self._previous = [self._cut.record.chain if self._cut else ""]
        """The hashes that the next row may follow; none when that cannot be known."""
        self._missing: list[dict[str, Any]] | None = None

    def along(self, lines: Iterable[bytes]) -> Iterator[Problem | None]:
        yield from self._check_cut()
        for sequence, same_number in groupby(lines, lambda line: _place(line).sequence):
            versions = list(dict.fromkeys(same_number))
            if sequence == 0 or (self._tail is not None and sequence > self._tail):
                yield self._problem("inserted", sequence, "the pipeline wrote no row with this number", versions[0])
            elif sequence > self._start:  # an earlier row is being expired
                yield from self._step_to(sequence, versions)
        end = max(self._tail or 0, self._signed.sequence if self._signed else 0)
        if self._sequence < end:
            yield self._gap("cut_off", end, "the chain ends early")
        elif self._previous:
            self._inspection.heads.append(ChainHead(*self._chain, self._sequence, self._previous[0]))

    def _check_cut(self) -> Iterator[Problem]:
        if self._cut is None:
            return
        record = self._cut.record
        checkpoint = self._inspection.checkpoint
        if self._stream not in EXPIRING or chain_hash(self._cut.previous, record) != record.chain:
            yield self._problem("deleted", record.sequence, "rows up to this one are marked as expired, without proof")
        elif checkpoint and self._is_early(record.recorded_at, checkpoint):
            days = f"{checkpoint.retain_days} days" if checkpoint.retain_days else "ever"
            yield self._problem("expired_early", record.sequence, f"the checkpoint says that rows are kept for {days}")
        elif self._signed and self._signed.sequence == record.sequence and self._signed.chain != record.chain:
            yield self._problem("rewritten", record.sequence, "the last expired row is not the one that was signed")

    def _is_early(self, expired: datetime, checkpoint: SignedCheckpoint) -> bool:
        if self._start <= checkpoint.expired.get(f"{self._stream}/{self._partition}", 0):
            return False
        return not checkpoint.retain_days or expired > datetime.now(UTC) - timedelta(checkpoint.retain_days)

    def _step_to(self, sequence: int, versions: list[bytes]) -> Iterator[Problem | None]:
        if count_of(sequence) > count_of(self._sequence) + 1:
            yield self._gap("deleted", sequence - 1, "the chain has a hole")
            self._previous = []
        rows = [self._decoded(line) for line in versions]
        faults = [self._fault(row) if row else "it is not a valid record" for row in rows]
        sound = [row for row, fault in zip(rows, faults, strict=True) if row and not fault]
        for line, fault in zip(versions, faults, strict=True):
            if fault:
                yield self._problem("inserted" if sound else "edited", sequence, fault, line)
            else:
                yield None
        if len({row.record.chain for row in sound}) > 1:
            yield self._problem("inserted", sequence, "two different rows have this number", versions[-1])
        if sound and self._signed and self._signed.sequence == sequence and self._signed.chain != sound[0].record.chain:
            yield self._problem("rewritten", sequence, "the chain up to here is not the one that was signed")
        self._sequence = sequence
        self._previous = [row.record.chain for row in sound] or self._successors([*filter(None, rows)])
        self._inspection.rows += 1
        if any(row.erased for row in sound):
            self._inspection.erased += 1

    def _successors(self, rows: list[Row]) -> list[str]:
        """An edit spoils either a row's stored hash or its true one, so the next row is held against both."""
        true = [chain_hash(before, row.record) for before in self._previous[:2] for row in rows]
        return [row.record.chain for row in rows] + true

    def _decoded(self, line: bytes) -> Row | None:
        try:
            return records.decode(self._stream, line)
        except ValueError:
            return None

    def _fault(self, row: Row) -> str | None:
        if self._previous and all(chain_hash(before, row.record) != row.record.chain for before in self._previous):
            return "it does not match its hash in the chain"
        return self._inspection.fault_in_content(self._stream, row)

    def _problem(self, kind: Kind, sequence: int, message: str, line: bytes = b"") -> Problem:
        return Problem(kind, message, TABLES[self._stream].name, self._partition, sequence, names_of(line))

    def _gap(self, kind: Kind, last: int, message: str) -> Problem:
        first = last + 1 - max(1, count_of(last) - count_of(self._sequence))  # numbered as in the era of the last
        if first == last:
            rows = f"row {first} is missing"
        else:
            rows = f"rows {first} to {last} are missing"
        if self._missing is None:
            self._missing = names_of_missing(self._inspection.database, *self._chain)
        named = self._missing[: last - first + 1]
        self._missing = self._missing[last - first + 1 :]
        return Problem(kind, f"{message}: {rows}", TABLES[self._stream].name, self._partition, first, named)
